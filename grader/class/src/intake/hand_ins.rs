//! Sorts a download's entries into hand-ins.

use std::collections::BTreeMap;
use std::io::Read;

use parlab_reference::formats::text;

use super::download::{Download, DownloadEntry};
use super::entry::{EntryKind, normalise_path, split_top};
use super::gradescope::{self, MetadataError, SubmissionMetadata};
use super::known::KnownStudents;
use super::wrapper::top_names;
use super::{canvas, entry_name};
use crate::attempt::{Attempt, Owner};
use crate::download_format::DownloadFormat;

const MAX_METADATA_BYTES: u64 = 1 << 30;
const MAX_RECEIPT_BYTES: u64 = 1 << 20;

/// One attempt of one student or one group, not yet read.
#[derive(Default)]
pub struct HandIn {
    pub attempt: Attempt,
    /// Each with its path as the student knows it.
    pub entries: Vec<(String, DownloadEntry)>,
    /// The platform lists it, and the download has no entry of it.
    pub is_lost: bool,
}

/// The hand-ins, by owner and then by time, and the paths of the entries that are nobody's.
pub fn sort(
    platform: DownloadFormat,
    entries: &[DownloadEntry],
    known: &KnownStudents,
) -> (Vec<HandIn>, Vec<String>) {
    let names: Vec<_> = top_names(entries).into_iter().map(|(name, _)| name).collect();
    let on_canvas =
        (platform == DownloadFormat::Canvas).then(|| canvas::read_names(&names, |id| known.has(id)));
    let mut hand_ins = BTreeMap::<_, HandIn>::new();
    let mut strays = Vec::new();
    for entry in entries {
        let (name, is_folder, rest) = split_top(&entry.path);
        let is_refused = matches!(entry.kind, EntryKind::Refused(_));
        let parsed = match &on_canvas {
            Some(read) => read.get(name).cloned(),
            // A link may stand for a student's folder, who must then hear that it was refused.
            None => entry_name::parse(platform, name, is_folder)
                .or_else(|| entry_name::parse(platform, name, is_refused)),
        };
        let escapes_at_once = is_refused && (name == ".." || name.ends_with(':'));
        let Some(parsed) = parsed.filter(|parsed| !parsed.id.is_empty() && !escapes_at_once) else {
            strays.extend((entry.kind != EntryKind::Folder).then(|| entry.path.clone()));
            continue;
        };
        let HandIn { attempt, entries, .. } = hand_ins.entry((parsed.id, parsed.attempt)).or_default();
        let (id, name) = (parsed.id.to_owned(), parsed.name.to_owned());
        attempt.owner = Owner { platform, id, name, anonymous: parsed.anonymous, submitters: Vec::new() };
        attempt.submitted = parsed.attempt.map(str::to_owned);
        attempt.marked_late |= parsed.late;
        attempt.serial = attempt.serial.max(parsed.serial);
        if entry.kind != EntryKind::Folder {
            attempt.file_time = attempt.file_time.max(entry.time);
            entries.push((
                normalise_path(&format!("{}/{rest}", parsed.file.unwrap_or_default())),
                entry.clone(),
            ));
        }
    }
    (hand_ins.into_values().collect(), strays)
}

/// Takes the assignment's name off each of Blackboard's ids. Both it and a user's name may hold underscores, so the
/// receipts say where it ends, or else the students who are known. Failing both, it is what all entries start with.
pub fn read_receipts(hand_ins: &mut [HandIn], download: &mut Download, known: &KnownStudents) {
    let mut assignment_length = None;
    for HandIn { attempt, entries, is_lost } in hand_ins.iter_mut() {
        let receipt = entries.extract_if(.., |(path, _)| path.is_empty()).last();
        // An attempt with no file has its text in the receipt.
        *is_lost = entries.is_empty();
        let text = receipt.and_then(|(_, entry)| read_text(download, &entry, MAX_RECEIPT_BYTES).ok());
        if let Some((name, user)) = text.as_deref().and_then(entry_name::parse_receipt) {
            attempt.owner.name = name.to_owned();
            let before = attempt.owner.id.strip_suffix(user).filter(|before| before.ends_with('_'));
            assignment_length = assignment_length.or(before.map(str::len));
        }
    }
    let ids: Vec<_> = hand_ins.iter().map(|hand_in| hand_in.attempt.owner.id.as_str()).collect();
    let prefixes = ids.iter().take(1).flat_map(|first| first.match_indices('_').map(|(at, _)| &first[..=at]));
    let shared = prefixes.filter(|prefix| ids.iter().all(|id| id.starts_with(prefix))).map(str::len);
    let length = shared.filter(|&length| assignment_length.is_none_or(|known| length <= known)).max_by_key(
        |&length| {
            (assignment_length == Some(length), ids.iter().filter(|id| known.has(&id[length..])).count())
        },
    );
    for hand_in in hand_ins {
        hand_in.attempt.owner.id.drain(..length.unwrap_or(0));
    }
}

/// Adds who made each of Gradescope's submissions, and when.
pub fn read_metadata(
    hand_ins: &mut Vec<HandIn>,
    download: &mut Download,
    entry: &DownloadEntry,
) -> Result<(), MetadataError> {
    let mut all = gradescope::parse(&read_text(download, entry, MAX_METADATA_BYTES)?)?;
    let present: Vec<_> =
        hand_ins.iter().map(|hand_in| format!("submission_{}", hand_in.attempt.owner.id)).collect();
    for folder in all.keys().filter(|folder| !present.contains(folder)) {
        if let Some(parsed) = entry_name::parse(DownloadFormat::Gradescope, folder, true) {
            let owner =
                Owner { platform: DownloadFormat::Gradescope, id: parsed.id.to_owned(), ..Owner::default() };
            let attempt = Attempt { owner, serial: parsed.serial, ..Attempt::default() };
            hand_ins.push(HandIn { attempt, entries: Vec::new(), is_lost: true });
        }
    }
    for HandIn { attempt, .. } in hand_ins {
        let SubmissionMetadata { submitters, created_at } =
            all.remove(&format!("submission_{}", attempt.owner.id)).unwrap_or_default();
        attempt.owner.submitters = submitters;
        attempt.submitted = created_at;
    }
    Ok(())
}

fn read_text(download: &mut Download, entry: &DownloadEntry, limit: u64) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    download.reader(entry)?.take(limit).read_to_end(&mut bytes)?;
    Ok(text::decode(&bytes))
}
