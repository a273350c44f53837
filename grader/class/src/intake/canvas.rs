//! Chooses between the two readings of a Canvas name such as `mon_1_501_7001_cpu.rs`: user 1's attachment 501, or
//! attachment 7001 of user 501 in the group `mon_1`.

use std::collections::{BTreeMap, BTreeSet};

use super::entry_name::{EntryName, canvas_readings};

/// A number below this is a group's, since a site's first users are its administrators.
const FIRST_STUDENT_ID: u64 = 100;
/// One assignment's attachments are numbered within this factor of each other.
const ATTACHMENT_SPREAD: f64 = 2.0;

/// Whether a reading, which is the first or the second, is plausible.
type Test<'a> = &'a dyn Fn(usize, &EntryName) -> bool;

/// What a download's names that can be read in one way only say about the others.
struct Evidence<'a> {
    users: BTreeSet<(&'a str, &'a str)>,
    attachments: Vec<f64>,
    /// For each of the two readings, how often each attachment occurs, and the names of each user.
    attachment_counts: [BTreeMap<u64, usize>; 2],
    names: [BTreeMap<&'a str, BTreeSet<&'a str>>; 2],
}

/// The reading of each of `entries`, except those that nothing decides. `is_known` tells a student's id.
pub fn read_names<'a>(
    entries: &[&'a str],
    is_known: impl Fn(&str) -> bool,
) -> BTreeMap<&'a str, EntryName<'a>> {
    let readings: Vec<_> = entries.iter().map(|entry| canvas_readings(entry)).collect();
    let evidence = Evidence::gather(&readings);
    let choose = |(entry, mut readings): (&&'a str, Vec<EntryName<'a>>)| {
        let chosen = match &readings[..] {
            [] => None,
            [first, second] => evidence.choose([first, second], &is_known),
            _ => Some(0),
        };
        Some((*entry, readings.swap_remove(chosen?)))
    };
    entries.iter().zip(readings).filter_map(choose).collect()
}

impl<'a> Evidence<'a> {
    fn gather(readings: &[Vec<EntryName<'a>>]) -> Self {
        let certain = || readings.iter().filter(|readings| readings.len() == 1).flatten();
        let mut evidence = Self {
            users: certain().map(|reading| (reading.name, reading.id)).collect(),
            attachments: certain().filter_map(|reading| Some(reading.serial? as f64)).collect(),
            attachment_counts: Default::default(),
            names: Default::default(),
        };
        for (which, reading) in
            readings.iter().filter(|both| both.len() == 2).flat_map(|both| both.iter().enumerate())
        {
            reading
                .serial
                .inspect(|&serial| *evidence.attachment_counts[which].entry(serial).or_default() += 1);
            evidence.names[which].entry(reading.id).or_default().insert(reading.name);
        }
        evidence
    }

    /// The first test that just one reading passes decides.
    fn choose(&self, readings: [&EntryName; 2], is_known: &dyn Fn(&str) -> bool) -> Option<usize> {
        let is_group_number = readings[0].id.parse().is_ok_and(|number: u64| number < FIRST_STUDENT_ID);
        let tests: [Test; 6] = [
            &|_, reading| self.users.contains(&(reading.name, reading.id)),
            &|_, reading| is_known(reading.id),
            // An attachment is one file, and a user has one name.
            &|which, reading| {
                reading.serial.is_none_or(|serial| self.attachment_counts[which][&serial] == 1)
                    && self.names[which][reading.id].len() == 1
            },
            &|_, reading| {
                let is_near = |serial: u64, known: f64| {
                    (serial as f64 / known).max(known / serial as f64) < ATTACHMENT_SPREAD
                };
                reading
                    .serial
                    .is_some_and(|serial| self.attachments.iter().any(|&known| is_near(serial, known)))
            },
            // A site has more files than users.
            &|_, reading| {
                reading.serial.is_none_or(|serial| reading.id.parse().is_ok_and(|user: u64| user < serial))
            },
            &|which, _| which == 1 && is_group_number,
        ];
        tests.iter().find_map(|test| match [0, 1].map(|which| test(which, readings[which])) {
            [true, false] => Some(0),
            [false, true] => Some(1),
            _ => None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn users(entries: &[&str], known: &[&str]) -> Vec<String> {
        let read = read_names(entries, |id| known.contains(&id));
        entries.iter().map(|entry| read.get(entry).map_or("?", |reading| reading.id).to_owned()).collect()
    }

    #[test]
    fn a_number_that_ends_a_groups_name_is_no_user() {
        let entries = [
            "mon_1_501_7001_cpu.rs",
            "tue_1_503_7002_cpu.rs",
            "mon_2_504_7003_cpu.rs",
            "wed_3_505_text.html",
        ];
        assert_eq!(users(&entries, &[]), ["501", "503", "504", "505"]);
        assert_eq!(users(&["room_210_501_7001_cpu.rs", "room_210_501_7002_gpu.rs"], &[]), ["501", "501"]);
    }

    #[test]
    fn a_number_that_starts_a_files_name_is_no_attachment() {
        assert_eq!(users(&["doe_7_88_2_cpu.rs"], &[]), ["7"]);
        assert_eq!(users(&["doe_501_7001_20231234_cpu.rs", "roe_502_7002_cpu.rs"], &[]), ["501", "502"]);
        assert_eq!(
            users(&["doe_501_7001_20231234_cpu.rs", "doe_501_7002_20231234_gpu.rs"], &[]),
            ["501", "501"]
        );
    }

    #[test]
    fn without_evidence_only_a_roster_decides() {
        let entries = ["doe_501_7001_20231234_cpu.rs"];
        assert_eq!(users(&entries, &[]), ["?"]);
        assert_eq!(users(&entries, &["501"]), ["501"]);
        assert_eq!(users(&entries, &["7001"]), ["7001"]);
    }
}
