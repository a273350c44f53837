//! The encoding survives a round trip, and anything that a student's program may send.

use parlab_api::wire::ranks::RankEvent;
use parlab_api::wire::{self, Bytes, CallBatch, DeviceOperation, DeviceRequest, Region, SolutionStatus};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_request_reads_back_whole_and_never_when_cut(line: u32, offset: u64, data: Vec<u8>, cut in 1usize..20) {
        let to = Region { buffer: 1, offset, bytes: data.len() as u64 };
        let request = DeviceRequest { file: "gpu.rs".to_owned(), line, operation: DeviceOperation::Upload { stream: 0, to, data: Bytes(data) } };
        let mut frame = Vec::new();
        wire::send(&mut frame, &request).unwrap();
        prop_assert_eq!(wire::receive::<DeviceRequest>(frame.as_slice()).unwrap(), request);
        prop_assert!(wire::receive::<DeviceRequest>(&frame[..frame.len() - cut]).is_err());
    }

    #[test]
    fn junk_is_refused_or_is_a_message_with_that_encoding(body in prop::collection::vec(0u8..4, 0..40)) {
        let frame = [&(body.len() as u32).to_le_bytes(), body.as_slice()].concat();
        if let Ok(status) = wire::receive::<SolutionStatus>(frame.as_slice()) {
            let mut again = Vec::new();
            wire::send(&mut again, &status).unwrap();
            prop_assert_eq!(again, frame);
        }
    }
}

#[test]
fn a_huge_length_is_refused_before_any_allocation() {
    assert!(wire::receive::<CallBatch>([0xff; 8].as_slice()).is_err());
}

#[test]
fn an_absent_text_is_told_from_an_empty_one() {
    for place in [None, Some(String::new()), Some("mpi.rs:7".to_owned())] {
        let sent = RankEvent::Place { place };
        let mut frame = Vec::new();
        wire::send(&mut frame, &sent).unwrap();
        assert_eq!(wire::receive::<RankEvent>(frame.as_slice()).unwrap(), sent);
    }
}
