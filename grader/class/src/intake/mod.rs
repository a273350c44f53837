//! From a platform's download to a list of attempts, with each one's source files in the store.

mod archive;
mod canvas;
mod download;
mod entry;
mod entry_name;
mod gradescope;
mod hand_ins;
mod known;
mod select;
mod submit_index;
mod unpack;
mod wrapper;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use download::{Download, DownloadEntry};
use hand_ins::HandIn;
pub(crate) use known::KnownStudents;
use parlab_base::error::{Error, Result};
use parlab_base::{files, format, hash};
use parlab_lab::{Lab, Language, Origin, Submission, Track};
use select::{FileSelector, SelectedFiles};
use unpack::{ByteCounts, UnpackedFiles, Unpacker};
use wrapper::Unwrapper;

use crate::attempt::{Attempt, TrackWork};
use crate::course_file::Course;
use crate::download_format::DownloadFormat;
use crate::index::DownloadContents;
use crate::store::ClassStore;
use crate::student::MissingWork;

const MAX_NAMED_ENTRIES: usize = 20;

/// A download that is open and listed.
pub struct Intake {
    pub path: PathBuf,
    download: Download,
    entries: Vec<DownloadEntry>,
}

impl Intake {
    /// `results` is left out if it lies inside the download.
    pub fn open(path: &Path, results: &Path) -> Result<Self> {
        let (download, entries) = Download::open(path, results.canonicalize().ok().as_deref())?;
        Ok(Self { path: path.to_owned(), download, entries })
    }

    /// Reads one hand-in at a time, and puts the files of each track into the store.
    pub(crate) fn read(
        self,
        lab: &Lab,
        course: &Course,
        store: &ClassStore,
        known: &KnownStudents,
    ) -> Result<DownloadContents> {
        let Self { path, mut download, entries } = self;
        let selector = FileSelector::new(lab, &course.languages())?;
        let may_be_work = |path: &str| {
            !entry::is_ignored(path)
                && (selector.wants(path) || entry_name::without_archive_ending(path).is_some())
        };
        let is_on_disk = matches!(download, Download::Folder);
        let unwrapper = Unwrapper { lab, known, may_be_work: &may_be_work, is_on_disk };
        let mut entries = unwrapper.unwrap(entries).map_err(|cause| Error::in_file(&path, cause))?;
        let metadata = entries.extract_if(.., |entry| entry.path == gradescope::FILE).last();
        let platform = entry_name::recognise(&wrapper::top_names(&entries));
        let (mut hand_ins, strays) = hand_ins::sort(platform, &entries, known);
        if hand_ins.is_empty() {
            let cause = match platform {
                DownloadFormat::Canvas => {
                    "its names do not show which number is the user's; pass Canvas's gradebook export as --roster"
                }
                _ => {
                    "no submission is in it; it should be a download from Canvas, Moodle, Blackboard or Gradescope, or a folder for each student"
                }
            };
            return Err(Error::in_file(&path, cause));
        }
        let (unclaimed, others): (Vec<_>, Vec<_>) = strays.iter().partition(|path| may_be_work(path));
        let mut notices: Vec<_> = left_out(&top_level(&others)).into_iter().collect();
        match (platform, metadata) {
            (DownloadFormat::Blackboard, _) => hand_ins::read_receipts(&mut hand_ins, &mut download, known),
            (DownloadFormat::Gradescope, Some(entry)) => {
                hand_ins::read_metadata(&mut hand_ins, &mut download, &entry).map_err(|cause| {
                    Error::in_file(
                        &path.join(gradescope::FILE),
                        format!("{cause}; export the submissions again"),
                    )
                })?
            }
            (DownloadFormat::Gradescope, None) => notices.push(format!(
                "There is no {}, so students are known by their submissions' numbers.",
                gradescope::FILE
            )),
            _ => {}
        }
        let mut functions = Vec::new();
        let read = |hand_in: HandIn| {
            let take: Vec<_> = known
                .ids_of(&hand_in.attempt.owner)
                .into_iter()
                .flat_map(|id| course.take(id))
                .cloned()
                .collect();
            let unpacked = unpack(&mut download, &hand_in.entries, &selector);
            functions.push(selector.functions_in(&unpacked.sources));
            read_hand_in(hand_in, unpacked, &selector, &take, store)
        };
        let attempts = hand_ins.into_iter().map(read).collect::<Result<_>>()?;
        if functions.iter().all(|[has_own, _]| !has_own)
            && functions.iter().filter(|[_, has_other]| *has_other).count() > 1
        {
            let function = &lab.problem.signature().function;
            return Err(Error::in_file(
                &path,
                format!(
                    "nobody's work in it defines `{function}`, so it is for another lab than {}; check the download and --lab",
                    lab.name
                ),
            ));
        }
        Ok(DownloadContents {
            source: files::resolve(&path),
            platform,
            attempts,
            unclaimed: top_level(&unclaimed),
            notices,
        })
    }
}

/// How many students the download names.
pub(crate) fn count_students(attempts: &[Attempt]) -> usize {
    let owners: BTreeMap<_, _> =
        attempts.iter().map(|attempt| (&attempt.owner.id, attempt.owner.submitters.len().max(1))).collect();
    owners.values().sum()
}

/// The entries at the top of the download that hold `paths`.
fn top_level(paths: &[&String]) -> Vec<String> {
    let top = |path: &&String| match entry::split_top(path).0 {
        name if name == ".." || name.ends_with(':') => (*path).clone(),
        name => name.to_owned(),
    };
    paths.iter().map(top).collect::<BTreeSet<_>>().into_iter().collect()
}

fn left_out(names: &[String]) -> Option<String> {
    let count = format::counted(names.len(), "entry of the download is", "entries of the download are");
    let named = names[..names.len().min(MAX_NAMED_ENTRIES)].join(", ");
    (!names.is_empty()).then(|| format!("{count} nobody's, and left out: {named}."))
}

fn read_hand_in(
    hand_in: HandIn,
    mut unpacked: UnpackedFiles,
    selector: &FileSelector,
    take: &[String],
    store: &ClassStore,
) -> Result<Attempt> {
    let mut attempt = hand_in.attempt;
    if hand_in.is_lost {
        unpacked
            .unopened
            .push("The platform lists an attempt, and the download has no file of it.".to_owned());
    }
    attempt.notes = std::mem::take(&mut unpacked.problems);
    for path in take.iter().filter(|path| !unpacked.sources.iter().any(|source| source.path == **path)) {
        attempt.notes.push(format!("The course file says to take {path}, and there is no such source file."));
    }
    for track in selector.lab.tracks() {
        let work = match selector.track(track, &unpacked, take, &mut attempt.notes)? {
            Ok(SelectedFiles { files, is_stub: true, .. }) => TrackWork::Stub(store.save_work(&files)?),
            Ok(SelectedFiles { files, passed_over, .. }) => {
                attempt.passed_over.extend(passed_over.map(|sentence| (track, sentence)));
                TrackWork::Stored(store.save_work(&files)?)
            }
            Err(lacking) => lacking,
        };
        attempt.work.insert(track, work);
    }
    let sources = unpacked.sources.iter().map(|source| &source.sha256);
    let read: BTreeSet<_> = sources.chain(&unpacked.unopened).map(String::as_str).collect();
    let fingerprint = Some(hash::key(&read.into_iter().collect::<Vec<_>>()));
    Ok(Attempt { fingerprint, unopened: unpacked.unopened, ..attempt }.keyed())
}

/// The sources among one hand-in's entries, without those that `parlab submit` packed for other labs.
fn unpack(
    download: &mut Download,
    entries: &[(String, DownloadEntry)],
    selector: &FileSelector,
) -> UnpackedFiles {
    let wants = |path: &str| selector.wants(path) || submit_index::is_index(path);
    let mut unpacker =
        Unpacker { wants: &wants, unpacked: UnpackedFiles::default(), bytes: &ByteCounts::default() };
    for (path, entry) in entries {
        let shown = if path.is_empty() { &entry.path } else { path };
        unpacker.entry(shown, path, &entry.kind, download.reader(entry), 0);
    }
    submit_index::apply(&mut unpacker.unpacked, &selector.lab.name);
    unpacker.unpacked
}

/// Each track's files, or why there are none.
pub type HandedIn = Vec<(Track, Result<Submission, MissingWork>)>;

/// The work in a folder that is all one student's, and notes on what was refused, renamed or filled in.
pub fn read_one_student(
    folder: &Path,
    lab: &Lab,
    tracks: &[Track],
    languages: &[Language],
) -> Result<(HandedIn, Vec<String>)> {
    let (mut download, entries) = Download::open(folder, None)?;
    let entries: Vec<_> = entries.into_iter().map(|entry| (entry.path.clone(), entry)).collect();
    let selector = FileSelector::new(lab, languages)?;
    let mut unpacked = unpack(&mut download, &entries, &selector);
    let mut notes = std::mem::take(&mut unpacked.problems);
    let submission =
        |SelectedFiles { files, .. }| Submission { origin: Origin::Student(PathBuf::new()), files };
    let mut work = Vec::new();
    for &track in tracks {
        let selected = selector.track(track, &unpacked, &[], &mut notes)?;
        work.push((track, selected.map(submission).map_err(|lacking| MissingWork::of(&lacking))));
    }
    Ok((work, notes))
}
