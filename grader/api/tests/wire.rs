//! The encoding survives a round trip, and anything that a student's program may send.

use parlab_api::wire::ranks::RankEvent;
use parlab_api::wire::{
    self, Argument, Bytes, CallBatch, DeviceOperation, DeviceRequest, Region, SolutionStatus, Tunable,
};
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

/// A handout holds programs that an earlier release built, and these are all that they say and hear.
#[test]
fn what_a_handouts_programs_exchange_keeps_its_encoding() {
    fn encoded(message: &impl wire::Wire) -> String {
        let mut frame = Vec::new();
        wire::send(&mut frame, message).unwrap();
        frame.iter().map(|byte| format!("{byte:x}.")).collect()
    }
    let arguments = vec![
        Argument::Array { offset: 1, bytes: 2 },
        Argument::Count { value: 3 },
        Argument::Real { value: 2.0 },
    ];
    let tunables = vec![Tunable { name: "t".to_owned(), value: 5 }];
    let job = CallBatch { arena_bytes: 6, threads: 7, real_bytes: 8, tunables, calls: vec![arguments] };
    let panicked = SolutionStatus::Panicked { message: "m".to_owned(), file: "f".to_owned(), line: 9 };
    assert_eq!([wire::CONTROL_FD, wire::ARENA_FD], [3, 4]);
    assert_eq!(
        encoded(&job),
        "45.0.0.0.6.0.0.0.0.0.0.0.7.0.0.0.8.1.0.0.0.1.0.0.0.74.5.0.0.0.1.0.0.0.3.0.0.0.\
         0.1.0.0.0.0.0.0.0.2.0.0.0.0.0.0.0.1.3.0.0.0.0.0.0.0.2.0.0.0.0.0.0.0.40."
    );
    assert_eq!(
        [SolutionStatus::Ready, SolutionStatus::Done, panicked].map(|status| encoded(&status)).join(" "),
        "1.0.0.0.0. 1.0.0.0.1. f.0.0.0.2.1.0.0.0.6d.1.0.0.0.66.9.0.0.0."
    );
}
