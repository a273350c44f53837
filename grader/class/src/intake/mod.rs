//! From a platform's download to a list of students, with each one's source files in the store.

mod choose;
mod download;
mod gradescope;
mod packed;
mod platform;
mod unpack;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use choose::Chooser;
use download::{Download, Item, Kind};
use gradescope::{Metadata, Submitter};
use parlab_base::error::{Error, Result};
use parlab_base::format;
use parlab_lab::{Lab, Language, Origin, Submission, Track};
use parlab_reference::formats::text;
use unpack::{Haul, Unpacker};

use crate::course_file::Course;
use crate::ledger::{Absence, Student, Work};
use crate::store::Store;

pub use platform::Platform;

const MAX_METADATA_BYTES: u64 = 1 << 30;
const MAX_RECEIPT_BYTES: u64 = 1 << 20;
const NAMED_STRAYS: usize = 20;

/// A download, sorted into hand-ins but not yet read.
pub struct Intake {
    pub platform: Platform,
    /// Sentences on entries that are nobody's.
    pub notices: Vec<String>,
    download: Download,
    hand_ins: Vec<HandIn>,
}

/// What one student or one group handed in.
#[derive(Default)]
struct HandIn {
    /// The platform's id for it, which is also the student's unless `people` says otherwise.
    id: String,
    name: String,
    people: Vec<Submitter>,
    late: bool,
    submitted: Option<String>,
    /// Blackboard's time of the attempt that `entries` belong to.
    attempt: String,
    /// Each with its path as the student knows it.
    entries: Vec<(String, Item)>,
}

/// The first part of a path, whether it is a folder, and the rest.
fn top(path: &str) -> (&str, bool, &str) {
    path.split_once('/').map_or((path, false, ""), |(folder, rest)| (folder, true, rest))
}

/// The distinct entries at the top of sorted `items`.
fn top_names(items: &[Item]) -> Vec<(&str, bool)> {
    let mut names: Vec<_> =
        items.iter().map(|item| top(&item.path)).map(|(name, is_folder, _)| (name, is_folder)).collect();
    names.dedup();
    names
}

/// Takes off the folders that wrap the whole class, as Gradescope's `assignment_1_export` does.
fn without_wrappers(mut items: Vec<Item>, lab: &Lab) -> Vec<Item> {
    loop {
        items.retain(|item| !item.path.is_empty() && !download::is_hidden(top(&item.path).0));
        let only = match top_names(&items)[..] {
            [(name, true)] if Platform::recognise(&[(name, true)]) == Platform::Folders => name.len() + 1,
            _ => return items,
        };
        let mut inside = items.clone();
        inside.iter_mut().for_each(|item| drop(item.path.drain(..only)));
        inside.retain(|item| !item.path.is_empty() && !download::is_junk(top(&item.path).0));
        let names = top_names(&inside);
        let is_own =
            |name: &str| name == lab.name || name == "src" || lab.listed_files().any(|file| file == name);
        let students =
            names.iter().filter(|&&(name, is_folder)| Platform::Folders.label(name, is_folder).is_some());
        let is_class = students.count() > 1 && !names.iter().any(|(name, _)| is_own(name));
        if !is_class && Platform::recognise(&names) == Platform::Folders {
            return items;
        }
        items = inside;
    }
}

impl Intake {
    /// `results` is left out if it lies inside the download.
    pub fn open(path: &Path, results: &Path, lab: &Lab) -> Result<Self> {
        let (download, items) = Download::open(path, &results.canonicalize().unwrap_or_default())?;
        let mut items = without_wrappers(items, lab);
        let metadata = items.extract_if(.., |item| item.path == gradescope::FILE).last();
        let platform = Platform::recognise(&top_names(&items));
        let mut intake = Self { platform, notices: Vec::new(), download, hand_ins: Vec::new() };
        intake.sort(items);
        if intake.hand_ins.is_empty() {
            let expected =
                "a download from Canvas, Moodle, Blackboard or Gradescope, or a folder for each student";
            return Err(Error::in_file(path, format!("no submission is in it; it should be {expected}")));
        }
        match platform {
            Platform::Blackboard => intake.read_receipts(),
            Platform::Gradescope => intake.read_metadata(metadata).map_err(|cause| {
                Error::in_file(&path.join(gradescope::FILE), format!("{cause}; export the submissions again"))
            })?,
            _ => {}
        }
        Ok(intake)
    }

    /// Gives each entry to its hand-in. Of several attempts, the last counts.
    fn sort(&mut self, items: Vec<Item>) {
        let mut hand_ins = BTreeMap::<String, HandIn>::new();
        let mut strays = Vec::new();
        for item in items {
            let (name, is_folder, rest) = top(&item.path);
            // A link may stand for a student's folder, who must then hear that it was refused.
            let may_be_folder = is_folder || (self.platform == Platform::Folders && item.kind != Kind::File);
            let label = self.platform.label(name, is_folder).or(self.platform.label(name, may_be_folder));
            let escapes_at_once =
                matches!(item.kind, Kind::Refused(_)) && (name == ".." || name.ends_with(':'));
            let Some(label) = label.filter(|label| !label.id.is_empty() && !escapes_at_once) else {
                strays.push(if escapes_at_once { item.path.clone() } else { name.to_owned() });
                continue;
            };
            let hand_in = hand_ins.entry(label.id.to_owned()).or_default();
            if label.attempt > hand_in.attempt.as_str() {
                *hand_in = HandIn { attempt: label.attempt.to_owned(), ..HandIn::default() };
            }
            if label.attempt == hand_in.attempt {
                hand_in.id = label.id.to_owned();
                hand_in.name = label.name.to_owned();
                hand_in.late |= label.late;
                let path = download::tidy(&format!("{}/{rest}", label.file));
                if is_of_interest(&path, &item) {
                    hand_in.entries.push((path, item));
                }
            }
        }
        strays.dedup();
        if !strays.is_empty() {
            let count =
                format::counted(strays.len(), "entry of the download is", "entries of the download are");
            strays.truncate(NAMED_STRAYS);
            self.notices.push(format!("{count} nobody's, and left out: {}.", strays.join(", ")));
        }
        self.hand_ins = hand_ins.into_values().collect();
    }

    /// Both an assignment's name and a user's may hold underscores, so the receipt says where one ends.
    /// Without any receipt, the assignment's name is what all entries start with.
    fn read_receipts(&mut self) {
        let mut assignment_length = None;
        for hand_in in &mut self.hand_ins {
            hand_in.submitted = Some(hand_in.attempt.clone());
            let receipt = hand_in.entries.extract_if(.., |(path, _)| path.is_empty()).last();
            let text =
                receipt.and_then(|(_, item)| read_text(&mut self.download, &item, MAX_RECEIPT_BYTES).ok());
            if let Some((name, user)) = text.as_deref().and_then(platform::receipt) {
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

    fn read_metadata(&mut self, item: Option<Item>) -> Result<(), String> {
        let Some(item) = item else {
            self.notices.push(format!(
                "There is no {}, so students are known by their submissions' numbers.",
                gradescope::FILE
            ));
            return Ok(());
        };
        let text =
            read_text(&mut self.download, &item, MAX_METADATA_BYTES).map_err(|error| error.to_string())?;
        let mut all = gradescope::parse(&text)?;
        for hand_in in &mut self.hand_ins {
            let Metadata { submitters, created_at } =
                all.remove(&format!("submission_{}", hand_in.id)).unwrap_or_default();
            hand_in.people = submitters;
            hand_in.submitted = created_at;
        }
        Ok(())
    }

    /// Reads one hand-in at a time, and puts the files of each track into the store.
    pub fn read(&mut self, lab: &Lab, course: &Course, store: &Store) -> Result<Vec<Student>> {
        let chooser = Chooser::new(lab)?;
        let mut students = BTreeMap::<String, Student>::new();
        for hand_in in std::mem::take(&mut self.hand_ins) {
            let mut haul = unpack(&mut self.download, &hand_in.entries, &chooser, &lab.name);
            let members = hand_in.members(self.platform);
            let take: Vec<String> =
                members.iter().flat_map(|member| course.take(&member.id)).cloned().collect();
            let mut notes = std::mem::take(&mut haul.problems);
            let mut work = BTreeMap::new();
            for path in take.iter().filter(|path| !haul.sources.iter().any(|source| source.path == **path)) {
                notes.push(format!("The course file says to take {path}, and there is no such source file."));
            }
            for track in lab.tracks() {
                let found = match chooser.track(track, &haul, &take, &mut notes)? {
                    Ok(sources) => Work::Stored(store.keep_work(&sources)?),
                    Err(absence) => Work::Absent(absence),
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
fn unpack(download: &mut Download, entries: &[(String, Item)], chooser: &Chooser, lab: &str) -> Haul {
    let wants = |path: &str| chooser.wants(path) || packed::is_index(path);
    let unpacked_bytes = Cell::new(0);
    let mut unpacker = Unpacker { wants: &wants, haul: Haul::default(), unpacked_bytes: &unpacked_bytes };
    for (path, item) in entries {
        let shown = if path.is_empty() { &item.path } else { path };
        unpacker.entry(shown, &item.kind, download.reader(item), 0);
    }
    packed::apply(&mut unpacker.haul, lab);
    unpacker.haul
}

/// Whether an entry is worth reading, or a note: a folder is only if it was refused.
fn is_of_interest(path: &str, item: &Item) -> bool {
    !download::is_junk(path) && (!item.is_folder() || item.kind != Kind::File)
}

/// Each track's files, or why there are none.
pub type HandedIn = Vec<(Track, Result<Submission, Absence>)>;

/// The work in a folder that is all one student's, and notes on what was refused, renamed or filled in.
pub fn one_student(folder: &Path, lab: &Lab, tracks: &[Track]) -> Result<(HandedIn, Vec<String>)> {
    let (mut download, items) = Download::open(folder, Path::new(""))?;
    let items = items.into_iter().filter(|item| is_of_interest(&item.path, item));
    let entries: Vec<_> = items.map(|item| (item.path.clone(), item)).collect();
    let chooser = Chooser::new(lab)?;
    let mut haul = unpack(&mut download, &entries, &chooser, &lab.name);
    let mut notes = std::mem::take(&mut haul.problems);
    let mut work = Vec::new();
    for &track in tracks {
        let files = chooser.track(track, &haul, &[], &mut notes)?;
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
    fn members(&self, platform: Platform) -> Vec<Student> {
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
            student([sid, email, name].into_iter().find(|id| !id.is_empty()).unwrap_or(&self.id), name, email)
        };
        match self.people.is_empty() {
            true => vec![student(&self.id, &self.name, "")],
            false => self.people.iter().map(member).collect(),
        }
    }
}

fn read_text(download: &mut Download, item: &Item, limit: u64) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    download.reader(item)?.take(limit).read_to_end(&mut bytes)?;
    Ok(text::decode(&bytes))
}
