//! From a platform's download to a list of students, with each one's source files in the store.

mod download;
mod gradescope;
mod select;
mod submit_index;
mod unpack;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use download::{Download, DownloadEntry, EntryKind};
use gradescope::{MetadataError, SubmissionMetadata, Submitter};
use parlab_base::error::{Error, Result};
use parlab_base::format;
use parlab_lab::{Lab, Language, Origin, Submission, Track};
use parlab_reference::formats::text;
use select::FileSelector;
use unpack::{UnpackedFiles, Unpacker};

use crate::course_file::Course;
use crate::download_format::{self, DownloadFormat};
use crate::store::ClassStore;
use crate::student::{MissingWork, Student, TrackWork};

const MAX_METADATA_BYTES: u64 = 1 << 30;
const MAX_RECEIPT_BYTES: u64 = 1 << 20;
const MAX_NAMED_ENTRIES: usize = 20;

/// A download, sorted into hand-ins but not yet read.
pub struct Intake {
    pub path: PathBuf,
    pub platform: DownloadFormat,
    /// Sentences on entries that belong to no student.
    pub notices: Vec<String>,
    download: Download,
    hand_ins: Vec<HandIn>,
}

/// What one student or one group handed in.
#[derive(Default)]
struct HandIn {
    /// The platform's id for it, which is also the student's unless `submitters` says otherwise.
    id: String,
    name: String,
    submitters: Vec<Submitter>,
    late: bool,
    submitted: Option<String>,
    /// Blackboard's time of the attempt that `entries` belong to.
    attempt: Option<String>,
    /// Each with its path as the student knows it.
    entries: Vec<(String, DownloadEntry)>,
}

/// The first part of a path, whether it is a folder, and the rest.
fn split_top(path: &str) -> (&str, bool, &str) {
    path.split_once('/').map_or((path, false, ""), |(folder, rest)| (folder, true, rest))
}

/// The distinct entries at the top of sorted `entries`.
fn top_names(entries: &[DownloadEntry]) -> Vec<(&str, bool)> {
    let mut names: Vec<_> = entries
        .iter()
        .map(|entry| split_top(&entry.path))
        .map(|(name, is_folder, _)| (name, is_folder))
        .collect();
    names.dedup();
    names
}

/// Takes off the folders that wrap the whole class, as Gradescope's `assignment_1_export` does.
fn without_wrappers(mut entries: Vec<DownloadEntry>, lab: &Lab) -> Vec<DownloadEntry> {
    loop {
        entries.retain(|entry| !entry.path.is_empty() && !download::is_hidden(split_top(&entry.path).0));
        let only = match top_names(&entries)[..] {
            [(name, true)] if DownloadFormat::recognise(&[(name, true)]) == DownloadFormat::Folders => {
                name.len() + 1
            }
            _ => return entries,
        };
        let mut inside = entries.clone();
        inside.iter_mut().for_each(|entry| drop(entry.path.drain(..only)));
        inside.retain(|entry| !entry.path.is_empty() && !download::is_junk(split_top(&entry.path).0));
        let names = top_names(&inside);
        let is_own =
            |name: &str| name == lab.name || name == "src" || lab.listed_files().any(|file| file == name);
        let students = names
            .iter()
            .filter(|&&(name, is_folder)| DownloadFormat::Folders.parse_name(name, is_folder).is_some());
        let is_class = students.count() > 1 && !names.iter().any(|(name, _)| is_own(name));
        if !is_class && DownloadFormat::recognise(&names) == DownloadFormat::Folders {
            return entries;
        }
        entries = inside;
    }
}

impl Intake {
    /// `results` is left out if it lies inside the download.
    pub fn open(path: &Path, results: &Path, lab: &Lab) -> Result<Self> {
        let (download, entries) = Download::open(path, results.canonicalize().ok().as_deref())?;
        let mut entries = without_wrappers(entries, lab);
        let metadata = entries.extract_if(.., |entry| entry.path == gradescope::FILE).last();
        let platform = DownloadFormat::recognise(&top_names(&entries));
        let mut intake =
            Self { path: path.to_owned(), platform, notices: Vec::new(), download, hand_ins: Vec::new() };
        intake.group_by_hand_in(entries);
        if intake.hand_ins.is_empty() {
            let expected =
                "a download from Canvas, Moodle, Blackboard or Gradescope, or a folder for each student";
            return Err(Error::in_file(path, format!("no submission is in it; it should be {expected}")));
        }
        match platform {
            DownloadFormat::Blackboard => intake.read_receipts(),
            DownloadFormat::Gradescope => intake.read_metadata(metadata).map_err(|cause| {
                Error::in_file(&path.join(gradescope::FILE), format!("{cause}; export the submissions again"))
            })?,
            _ => {}
        }
        Ok(intake)
    }

    /// Gives each entry to its hand-in. Of several attempts, the last counts.
    fn group_by_hand_in(&mut self, entries: Vec<DownloadEntry>) {
        let mut hand_ins = BTreeMap::<String, HandIn>::new();
        let mut unassigned = Vec::new();
        for entry in entries {
            let (name, is_folder, rest) = split_top(&entry.path);
            // A link may stand for a student's folder, who must then hear that it was refused.
            let may_be_folder =
                is_folder || (self.platform == DownloadFormat::Folders && entry.kind != EntryKind::File);
            let parsed =
                self.platform.parse_name(name, is_folder).or(self.platform.parse_name(name, may_be_folder));
            let escapes_at_once =
                matches!(entry.kind, EntryKind::Refused(_)) && (name == ".." || name.ends_with(':'));
            let Some(parsed) = parsed.filter(|parsed| !parsed.id.is_empty() && !escapes_at_once) else {
                unassigned.push(if escapes_at_once { entry.path.clone() } else { name.to_owned() });
                continue;
            };
            let hand_in = hand_ins.entry(parsed.id.to_owned()).or_default();
            if parsed.attempt > hand_in.attempt.as_deref() {
                *hand_in = HandIn { attempt: parsed.attempt.map(str::to_owned), ..HandIn::default() };
            }
            if parsed.attempt == hand_in.attempt.as_deref() {
                hand_in.id = parsed.id.to_owned();
                hand_in.name = parsed.name.to_owned();
                hand_in.late |= parsed.late;
                let path = download::normalise_path(&format!("{}/{rest}", parsed.file.unwrap_or_default()));
                if is_relevant(&path, &entry) {
                    hand_in.entries.push((path, entry));
                }
            }
        }
        unassigned.dedup();
        if !unassigned.is_empty() {
            let count =
                format::counted(unassigned.len(), "entry of the download is", "entries of the download are");
            unassigned.truncate(MAX_NAMED_ENTRIES);
            self.notices.push(format!("{count} nobody's, and left out: {}.", unassigned.join(", ")));
        }
        self.hand_ins = hand_ins.into_values().collect();
    }

    /// Both an assignment's name and a user's may hold underscores, so the receipt says where one ends.
    /// Without any receipt, the assignment's name is what all entries start with.
    fn read_receipts(&mut self) {
        let mut assignment_length = None;
        for hand_in in &mut self.hand_ins {
            hand_in.submitted.clone_from(&hand_in.attempt);
            let receipt = hand_in.entries.extract_if(.., |(path, _)| path.is_empty()).last();
            let text =
                receipt.and_then(|(_, entry)| read_text(&mut self.download, &entry, MAX_RECEIPT_BYTES).ok());
            if let Some((name, user)) = text.as_deref().and_then(download_format::parse_receipt) {
                hand_in.name = name.to_owned();
                let before = hand_in.id.strip_suffix(user).filter(|before| before.ends_with('_'));
                assignment_length = assignment_length.or(before.map(str::len));
            }
        }
        let first = self.hand_ins[0].id.clone();
        let prefixes = first.rmatch_indices('_').map(|(at, _)| &first[..=at]);
        let mut shared = prefixes.filter(|prefix| self.hand_ins.iter().all(|one| one.id.starts_with(prefix)));
        let length = shared
            .find(|prefix| assignment_length.is_none_or(|known| prefix.len() <= known))
            .map_or(0, str::len);
        self.hand_ins.iter_mut().for_each(|hand_in| drop(hand_in.id.drain(..length)));
    }

    fn read_metadata(&mut self, entry: Option<DownloadEntry>) -> Result<(), MetadataError> {
        let Some(entry) = entry else {
            self.notices.push(format!(
                "There is no {}, so students are known by their submissions' numbers.",
                gradescope::FILE
            ));
            return Ok(());
        };
        let text = read_text(&mut self.download, &entry, MAX_METADATA_BYTES)?;
        let mut all = gradescope::parse(&text)?;
        for hand_in in &mut self.hand_ins {
            let SubmissionMetadata { submitters, created_at } =
                all.remove(&format!("submission_{}", hand_in.id)).unwrap_or_default();
            hand_in.submitters = submitters;
            hand_in.submitted = created_at;
        }
        Ok(())
    }

    /// Reads one hand-in at a time, and puts the files of each track into the store.
    pub fn read(&mut self, lab: &Lab, course: &Course, store: &ClassStore) -> Result<Vec<Student>> {
        let selector = FileSelector::new(lab)?;
        let mut students = BTreeMap::<String, Student>::new();
        for hand_in in std::mem::take(&mut self.hand_ins) {
            let mut unpacked = unpack(&mut self.download, &hand_in.entries, &selector, &lab.name);
            let members = hand_in.members(self.platform);
            let take: Vec<String> =
                members.iter().flat_map(|member| course.take(&member.id)).cloned().collect();
            let mut notes = std::mem::take(&mut unpacked.problems);
            let mut work = BTreeMap::new();
            for path in
                take.iter().filter(|path| !unpacked.sources.iter().any(|source| source.path == **path))
            {
                notes.push(format!("The course file says to take {path}, and there is no such source file."));
            }
            for track in lab.tracks() {
                let found = match selector.track(track, &unpacked, &take, &mut notes)? {
                    Ok(sources) => TrackWork::Stored(store.save_work(&sources)?),
                    Err(missing) => TrackWork::Absent(missing),
                };
                work.insert(track, found);
            }
            for mut member in members {
                member.notes = notes.clone();
                member.work = work.clone();
                // Two people may have typed the same id, so neither hand-in may replace the other.
                if students.contains_key(&member.id) {
                    member.notes.push(format!("An earlier submission has the id {} too.", member.id));
                    member.id = format!("{} ({})", member.id, hand_in.id);
                }
                students.insert(member.id.clone(), member);
            }
        }
        Ok(students.into_values().collect())
    }
}

/// The sources among one hand-in's entries, without those that `parlab submit` packed for other labs.
fn unpack(
    download: &mut Download,
    entries: &[(String, DownloadEntry)],
    selector: &FileSelector,
    lab: &str,
) -> UnpackedFiles {
    let wants = |path: &str| selector.wants(path) || submit_index::is_index(path);
    let unpacked_bytes = Cell::new(0);
    let mut unpacker =
        Unpacker { wants: &wants, unpacked: UnpackedFiles::default(), unpacked_bytes: &unpacked_bytes };
    for (path, entry) in entries {
        let shown = if path.is_empty() { &entry.path } else { path };
        unpacker.entry(shown, &entry.kind, download.reader(entry), 0);
    }
    submit_index::apply(&mut unpacker.unpacked, lab);
    unpacker.unpacked
}

/// Whether an entry is worth reading, or a note: a folder is only if it was refused.
fn is_relevant(path: &str, entry: &DownloadEntry) -> bool {
    !download::is_junk(path) && (!entry.is_folder() || entry.kind != EntryKind::File)
}

/// Each track's files, or why there are none.
pub type HandedIn = Vec<(Track, Result<Submission, MissingWork>)>;

/// The work in a folder that is all one student's, and notes on what was refused, renamed or filled in.
pub fn read_one_student(folder: &Path, lab: &Lab, tracks: &[Track]) -> Result<(HandedIn, Vec<String>)> {
    let (mut download, entries) = Download::open(folder, None)?;
    let entries = entries.into_iter().filter(|entry| is_relevant(&entry.path, entry));
    let entries: Vec<_> = entries.map(|entry| (entry.path.clone(), entry)).collect();
    let selector = FileSelector::new(lab)?;
    let mut unpacked = unpack(&mut download, &entries, &selector, &lab.name);
    let mut notes = std::mem::take(&mut unpacked.problems);
    let mut work = Vec::new();
    for &track in tracks {
        let files = selector.track(track, &unpacked, &[], &mut notes)?;
        work.push((
            track,
            files.map(|files| Submission {
                origin: Origin::Student(PathBuf::new()),
                language: Language::Rust,
                files,
            }),
        ));
    }
    Ok((work, notes))
}

impl HandIn {
    /// A student for each who handed it in, as yet without work.
    fn members(&self, platform: DownloadFormat) -> Vec<Student> {
        let student = |id: &str, name: &str, email: &str| Student {
            name: name.to_owned(),
            email: email.to_owned(),
            platform: Some(platform),
            hand_in: self.id.clone(),
            marked_late: self.late,
            submitted: self.submitted.clone(),
            ..Student::new(id)
        };
        let member = |Submitter { name, sid, email }: &Submitter| {
            let id = sid.as_ref().or(email.as_ref()).or(name.as_ref()).unwrap_or(&self.id);
            student(id, name.as_deref().unwrap_or_default(), email.as_deref().unwrap_or_default())
        };
        match self.submitters.is_empty() {
            true => vec![student(&self.id, &self.name, "")],
            false => self.submitters.iter().map(member).collect(),
        }
    }
}

fn read_text(download: &mut Download, entry: &DownloadEntry, limit: u64) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    download.reader(entry)?.take(limit).read_to_end(&mut bytes)?;
    Ok(text::decode(&bytes))
}
