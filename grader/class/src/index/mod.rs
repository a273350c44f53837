//! The index of a results folder: the lab, what has been asked for, and every attempt of every download.

mod format_1;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub use format_1::IndexFormat1;
use parlab_lab::Track;
use serde::{Deserialize, Serialize};

use crate::attempt::{Attempt, FileTime};
use crate::download_format::DownloadFormat;
use crate::lists::ListFiles;

pub const FORMAT: u32 = 2;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ClassIndex {
    pub format: u32,
    pub lab: String,
    /// What opens the lab again: its name, or its folder's absolute path.
    pub lab_argument: String,
    /// Whether the lab came from a bundle, so that its name alone may open another.
    pub lab_is_bundled: bool,
    /// The instructor's own course file, if one was named.
    pub course: Option<PathBuf>,
    /// The key of the lab, the cases and the seed that the current results were made with.
    pub assignment_key: String,
    /// The tracks that runs have been asked for, and the one that the last run was limited to.
    pub tracks: BTreeSet<Track>,
    pub last_track: Option<Track>,
    /// The tracks whose speed counts.
    pub timed: BTreeSet<Track>,
    /// What was wrong with the last download.
    pub notices: Vec<String>,
    /// How many downloads have been read.
    pub downloads: usize,
    /// In the order in which they were read.
    pub attempts: Vec<Attempt>,
    /// For each download, its entries that look like work and are nobody's.
    pub unclaimed: BTreeMap<PathBuf, Vec<String>>,
    /// The time that a worksheet or a list of times gave to an attempt, by the attempt's key.
    pub listed_times: BTreeMap<String, String>,
    /// When the worksheet was saved. Without it, its times do not count.
    pub worksheet_saved: Option<FileTime>,
    /// Where the instructor's tables lay when they were last passed.
    pub lists: ListFiles,
}

/// What one download held.
pub struct DownloadContents {
    pub source: PathBuf,
    pub platform: DownloadFormat,
    pub attempts: Vec<Attempt>,
    pub unclaimed: Vec<String>,
    pub notices: Vec<String>,
}

impl ClassIndex {
    /// Of a class that has no student yet.
    pub fn new(lab: &str) -> Self {
        Self { format: FORMAT, lab: lab.to_owned(), ..Self::default() }
    }

    pub fn from_format_1(old: IndexFormat1) -> Self {
        let attempts = old.attempts();
        let in_lab = attempts.iter().flat_map(|attempt| attempt.work.keys().copied());
        let tracks: BTreeSet<_> = old.track.map_or_else(|| in_lab.collect(), |track| [track].into());
        Self {
            lab_argument: old.lab_argument,
            course: old.course,
            assignment_key: old.exam,
            timed: if old.timed { tracks.clone() } else { BTreeSet::new() },
            tracks,
            last_track: old.track,
            notices: old.notices,
            attempts,
            ..Self::new(&old.lab)
        }
    }

    /// Adds the attempts that are new.
    pub fn add_download(&mut self, contents: DownloadContents, only_for: Option<Track>) {
        let DownloadContents { source, attempts, unclaimed, notices, .. } = contents;
        self.downloads += 1;
        self.notices = notices;
        format_1::drop_misread(&mut self.attempts, &attempts);
        self.drop_renamed(&source, &attempts);
        for seen in attempts {
            self.add_attempt(Attempt { download: self.downloads, source: source.clone(), only_for, ..seen });
        }
        // A download whose hand-ins have all been seen elsewhere since has been replaced.
        let last: BTreeMap<_, _> =
            self.attempts.iter().map(|attempt| (&attempt.owner.id, &attempt.source)).collect();
        self.unclaimed
            .retain(|earlier, _| *earlier != source && last.values().any(|in_use| *in_use == earlier));
        self.unclaimed.extend((!unclaimed.is_empty()).then_some((source, unclaimed)));
    }

    /// A folder that has been renamed where it lay was never the work of the student whose name it had.
    fn drop_renamed(&mut self, source: &Path, read: &[Attempt]) {
        let is_new = |seen: &&Attempt| !self.attempts.iter().any(|known| known.is_repeated_by(seen));
        let new: Vec<_> = read
            .iter()
            .filter(is_new)
            .filter(|seen| seen.file_time.is_some_and(|time| !time.in_zip))
            .collect();
        self.attempts.retain(|known| {
            let is_moved = |seen: &&Attempt| {
                (&seen.fingerprint, seen.file_time) == (&known.fingerprint, known.file_time)
            };
            known.source != source
                || !source.is_dir()
                || read.iter().any(|seen| known.is_repeated_by(seen))
                || !new.iter().any(is_moved)
        });
    }

    fn add_attempt(&mut self, seen: Attempt) {
        let Some(place) = self.attempts.iter().position(|known| known.is_repeated_by(&seen)) else {
            return self.attempts.push(seen);
        };
        let known = &self.attempts[place];
        let last = self.attempts.iter().rfind(|other| other.owner.is(&seen.owner)).unwrap_or(known);
        // A folder that is graded again shows its own changes, even one that brings earlier files back.
        let is_restored = last.key != known.key
            && last.source == seen.source
            && seen.file_time > last.file_time.max(known.file_time);
        let is_older_copy = seen.file_time.zip(known.file_time).is_some_and(|(seen, known)| seen < known);
        if seen.file_time > known.file_time {
            self.listed_times.remove(&known.key);
        }
        let again = Attempt {
            key: known.key.clone(),
            download: if is_restored { seen.download } else { known.download },
            // An extension that is granted later takes Canvas's mark away.
            marked_late: if is_older_copy { known.marked_late } else { seen.marked_late },
            file_time: seen.file_time.max(known.file_time),
            only_for: seen.only_for.filter(|_| seen.only_for == known.only_for),
            ..seen
        };
        if is_restored {
            self.attempts.remove(place);
            self.attempts.push(again);
        } else {
            self.attempts[place] = again;
        }
    }
}
