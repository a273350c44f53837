//! One hand-in as a download showed it, and the order in which a student's hand-ins were made.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

use parlab_base::hash;
use parlab_lab::Track;
use serde::{Deserialize, Serialize};

use crate::download_format::DownloadFormat;
use crate::evidence::Absence;
use crate::moment::Moment;

/// Two files' times that differ by less than this say nothing of their order.
const SAME_CLOCK_MILLISECONDS: i64 = 60_000;
/// The same, where one is a zip's local time and the other is in UTC.
const OTHER_CLOCK_MILLISECONDS: i64 = 86_400_000;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Attempt {
    /// What a decision knows it by. It never changes.
    pub key: String,
    pub owner: Owner,
    /// A hash of all that was read of it.
    pub fingerprint: Option<String>,
    /// The number of the download that first had it, and the path of the last.
    pub download: usize,
    pub source: PathBuf,
    /// A number that the platform raises with time: Canvas's attachment, or Gradescope's submission.
    pub serial: Option<u64>,
    /// As the platform wrote it.
    pub submitted: Option<String>,
    pub marked_late: bool,
    /// Of its newest entry in the download.
    pub file_time: Option<FileTime>,
    /// Set if its download was graded for this track alone, and so says nothing of a track that it lacks.
    pub only_for: Option<Track>,
    /// Sentences on what could not be opened, and may hold other work.
    pub unopened: Vec<String>,
    /// For a track, a sentence on a file that was read and not taken, and may be the work or a part of it.
    pub passed_over: BTreeMap<Track, String>,
    /// What was refused, renamed or filled in.
    pub notes: Vec<String>,
    pub work: BTreeMap<Track, TrackWork>,
}

/// Whom the download names. That may be a group, or a number that stands for one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Owner {
    pub platform: DownloadFormat,
    pub id: String,
    pub name: String,
    pub anonymous: bool,
    /// Gradescope's list of those who handed it in.
    pub submitters: Vec<Submitter>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Submitter {
    pub name: Option<String>,
    pub sid: Option<String>,
    pub email: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FileTime {
    pub milliseconds: i64,
    /// A zip gives the time on its maker's clock, without a zone.
    pub in_zip: bool,
}

/// What an attempt has for one track.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TrackWork {
    /// The key of its files in the store.
    Stored(String),
    /// The same, for the stub's files as they were handed out.
    Stub(String),
    Missing(Absence),
    /// Something may be the work, and could not be taken for it.
    Unread {
        reason: String,
        is_ambiguous: bool,
    },
}

impl FileTime {
    /// `None` for the start of 1970, which stands for no time.
    pub fn in_utc(milliseconds: i64) -> Option<Self> {
        (milliseconds > 0).then_some(Self { milliseconds, in_zip: false })
    }

    pub fn of(time: SystemTime) -> Option<Self> {
        Self::in_utc(time.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_millis().try_into().ok()?)
    }
}

impl TrackWork {
    pub fn key(&self) -> Option<&str> {
        match self {
            Self::Stored(key) | Self::Stub(key) => Some(key),
            Self::Missing(_) | Self::Unread { .. } => None,
        }
    }

    /// Whether the student has, or may have, written anything.
    pub fn is_begun(&self) -> bool {
        matches!(self, Self::Stored(_) | Self::Unread { .. })
    }
}

impl Owner {
    pub fn is(&self, other: &Self) -> bool {
        (self.platform, &self.id, self.anonymous) == (other.platform, &other.id, other.anonymous)
    }
}

impl Attempt {
    /// With the key that follows from its other fields.
    pub fn keyed(self) -> Self {
        let content =
            serde_json::json!([self.owner.id, self.submitted, self.serial, self.fingerprint, self.work]);
        Self { key: hash::key(&[&content.to_string()]), ..self }
    }

    /// The key of the files of `track`, if there are any.
    pub fn stored(&self, track: Track) -> Option<&str> {
        self.work.get(&track)?.key()
    }

    /// Whether `seen`, from a new download, is this attempt again.
    pub fn is_repeated_by(&self, seen: &Self) -> bool {
        let same_content = match &self.fingerprint {
            Some(_) => self.fingerprint == seen.fingerprint && self.serial == seen.serial,
            None => self.work.keys().all(|&track| self.stored(track) == seen.stored(track)),
        };
        self.owner.is(&seen.owner) && self.submitted == seen.submitted && same_content
    }

    /// Their order by the files' times, if those are far enough apart to tell.
    fn file_order(&self, other: &Self) -> Option<Ordering> {
        let (own, theirs) = self.file_time.zip(other.file_time)?;
        let margin =
            if own.in_zip == theirs.in_zip { SAME_CLOCK_MILLISECONDS } else { OTHER_CLOCK_MILLISECONDS };
        let gap = own.milliseconds - theirs.milliseconds;
        (gap.abs() > margin).then(|| gap.cmp(&0))
    }

    fn are_zipped(&self, other: &Self) -> bool {
        [self, other].iter().all(|attempt| attempt.file_time.is_some_and(|time| time.in_zip))
    }

    fn time_order(&self, other: &Self) -> Option<Ordering> {
        let moment = |attempt: &Self| Moment::parse(attempt.submitted.as_deref()?);
        moment(self)?.partial_cmp(&moment(other)?).filter(|order| order.is_ne())
    }

    /// Their order by what the platform says. Moodle says nothing, but dates the entries of its zip.
    fn platform_order(&self, other: &Self) -> Option<Ordering> {
        if self.owner.platform != other.owner.platform {
            return None;
        }
        let by_serial = || Some(self.serial?.cmp(&other.serial?)).filter(|order| order.is_ne());
        let is_dated = self.owner.platform == DownloadFormat::Moodle && self.are_zipped(other);
        self.time_order(other).or_else(by_serial).or_else(|| self.file_order(other).filter(|_| is_dated))
    }

    /// Whether something suggests that this was made after `last`, which is ordered after it.
    pub fn may_be_newer_than(&self, last: &Self) -> bool {
        let has_newer_files = self.file_order(last) == Some(Ordering::Greater);
        if self.time_order(last).is_some() {
            // On Gradescope a student may make an earlier submission the active one again.
            has_newer_files
                && self.owner.platform == DownloadFormat::Gradescope
                && self.download > last.download
        } else if self.work.values().all(|work| work.key().is_none()) {
            // What a partner sent beside the work is no rival of it. Nor is an archive from a platform, once the
            // instructor has unpacked it into a folder.
            let is_unordered =
                self.owner.platform == last.owner.platform && self.platform_order(last).is_none();
            has_newer_files && is_unordered && self.download != last.download
        } else if self.platform_order(last).is_some() {
            // On Canvas a student may hand in an old attachment again.
            has_newer_files && self.are_zipped(last)
        } else {
            let lost_its_mark = self.marked_late && !last.marked_late && self.owner.is(&last.owner);
            has_newer_files || lost_its_mark || self.download == last.download
        }
    }
}

/// Oldest first. Where the platform gives no order, they stay in the order in which they were read.
pub fn in_order<'a>(as_read: impl IntoIterator<Item = &'a Attempt>) -> Vec<&'a Attempt> {
    let mut ordered: Vec<&Attempt> = Vec::new();
    for attempt in as_read {
        let first_newer =
            ordered.iter().position(|known| attempt.platform_order(known) == Some(Ordering::Less));
        ordered.insert(first_newer.unwrap_or(ordered.len()), attempt);
    }
    ordered
}
