//! The SequenceFile reader against files from Hadoop's own writer, and against damage of every kind.
//!
//! `PROPTEST_CASES=1000000` makes a long fuzzing run of this.

use parlab_reference::BadInput;
use parlab_reference::formats::sequence_file::{Compression, Reader, Record, Writer};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

type Pairs = Vec<(Vec<u8>, Vec<u8>)>;

const FORMS: [Compression; 3] = [Compression::None, Compression::Record, Compression::Block];

fn data(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/data/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn images() -> Pairs {
    let names = ["checker.png", "disc.png", "gradient.png", "noise.png"];
    names.map(|name| (name.into(), data(&format!("png/{name}")))).into()
}

/// What Hadoop 3.5 wrote of [`images`], with a sync marker in the middle.
fn hadoops() -> [Vec<u8>; 3] {
    FORMS.map(|form| data(&format!("images-{}.seq", form.name())))
}

fn write(pairs: &Pairs, form: Compression) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new(), form, *b"sixteen bytes ok").unwrap();
    pairs.iter().for_each(|(key, value)| writer.append(key, value).unwrap());
    writer.finish().unwrap()
}

/// The records, and the error that ended them.
fn read(file: &[u8]) -> (Vec<Record>, Option<BadInput>) {
    let mut records = Vec::new();
    let mut read_all = || Reader::new(file)?.try_for_each(|record| record.map(|record| records.push(record)));
    let error = read_all().err();
    (records, error)
}

fn records(pairs: &[(Vec<u8>, Vec<u8>)]) -> Vec<Record> {
    pairs.iter().cloned().map(|(key, value)| Record { key, value: Ok(value) }).collect()
}

#[test]
fn hadoops_files_are_read_in_all_three_forms() {
    for (file, form) in hadoops().iter().zip(FORMS) {
        assert_eq!(Reader::new(file.as_slice()).unwrap().compression(), form);
        assert_eq!(read(file), (records(&images()), None));
    }
}

#[test]
fn many_markers_and_blocks_read_back() {
    let pairs: Pairs = (0..40u8).map(|n| (vec![n; 100 * usize::from(n)], vec![n; 70_000])).collect();
    for form in FORMS {
        assert!(read(&write(&pairs, form)) == (records(&pairs), None), "{form:?}");
    }
}

#[test]
fn a_file_cut_anywhere_gives_its_first_records_and_an_error_unless_it_ends_between_two() {
    for (file, whole_ends) in hadoops().iter().zip([5, 5, 2]) {
        let mut silent = 0;
        for length in 0..file.len() {
            let (found, error) = read(&file[..length]);
            assert_eq!(found, records(&images()[..found.len()]));
            silent += usize::from(error.is_none());
            assert!(error.is_none_or(|error| length < 3 || error.message.contains("cut short")), "{length}");
        }
        assert_eq!(silent, whole_ends);
    }
}

#[test]
fn a_damaged_compressed_value_costs_only_its_own_record() {
    let mut file = write(&images(), Compression::Record);
    let at = file.windows(8).position(|window| window == b"disc.png").unwrap() + 30;
    file[at] ^= 0x10;
    let (found, error) = read(&file);
    let whole: Vec<_> = found.iter().map(|record| record.value.is_ok()).collect();
    assert_eq!((whole, error), (vec![true, false, true, true], None));
}

#[test]
fn a_huge_length_is_refused_or_is_a_short_file() {
    let header = write(&Vec::new(), Compression::None);
    let message = |length: i32| {
        read(&[&header, &length.to_be_bytes()[..], &[0, 0, 0, 1, 0]].concat()).1.unwrap().message
    };
    assert!(message(i32::MAX).contains("over the limit of 1 GiB"));
    assert!(message(1 << 30).contains("cut short after 0 records"));
    assert!(message(-2).contains("negative"));
}

fn pairs() -> impl Strategy<Value = Pairs> {
    let bytes = |most| prop::collection::vec(any::<u8>(), 0..most);
    prop::collection::vec((bytes(200), bytes(400)), 0..6)
}

/// Where to cut bytes out, how many, and what to put in their place. Lengths turn on the extreme bytes.
fn edits() -> impl Strategy<Value = Vec<(Index, usize, Vec<u8>)>> {
    let byte = prop_oneof![any::<u8>(), prop::sample::select(vec![0, 1, 0x7f, 0x80, 0x8c, 0x8f, 0xff])];
    let bytes = prop::collection::vec(byte, 0..5);
    let overwrite = bytes.clone().prop_map(|bytes| (bytes.len(), bytes));
    let edit = (any::<Index>(), prop_oneof![3 => overwrite, 1 => (0usize..30, bytes)]);
    prop::collection::vec(edit.prop_map(|(at, (length, bytes))| (at, length, bytes)), 1..4)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn what_is_written_reads_back(pairs in pairs(), form in 0usize..3) {
        prop_assert_eq!(read(&write(&pairs, FORMS[form])), (records(&pairs), None));
    }

    #[test]
    fn damage_ends_the_reading_and_no_compressed_value_comes_out_changed(edits in edits()) {
        for (mut file, form) in hadoops().into_iter().zip(FORMS) {
            for (at, length, bytes) in &edits {
                let start = at.index(file.len());
                file.splice(start..(start + length).min(file.len()), bytes.iter().copied());
            }
            let (found, _) = read(&file);
            prop_assert!(found.len() <= 4);
            let images = images();
            let mut values = found.into_iter().filter_map(|record| record.value.ok());
            prop_assert!(form == Compression::None || values.all(|value| images.iter().any(|image| image.1 == value)));
        }
    }

    /// Damage to a compressed file seldom gets past its checksums, so here it is done before they are made.
    #[test]
    fn a_block_of_any_contents_is_read_or_refused(
        count in 0u8..4,
        buffers in prop::array::uniform4(prop::collection::vec(prop_oneof![0u8..6, any::<u8>()], 0..12)),
    ) {
        let mut file = [&write(&Vec::new(), Compression::Block), &[0xff; 4][..], b"sixteen bytes ok", &[count]].concat();
        for buffer in &buffers {
            let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::none());
            std::io::Write::write_all(&mut encoder, buffer).unwrap();
            let packed = encoder.finish().unwrap();
            file.extend([&[packed.len() as u8], packed.as_slice()].concat());
        }
        let (found, error) = read(&file);
        prop_assert!(error.map_or(found.len() == usize::from(count), |error| error.message.contains("damaged")));
    }
}
