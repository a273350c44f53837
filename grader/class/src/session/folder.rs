//! A results folder that is open, with the instructor's files read.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use parlab_base::error::{Error, Result};
use parlab_base::{files, hash};
use parlab_lab::{Lab, Track};

use super::earlier_exports;
use crate::assignment::{Assignment, lab_folder};
use crate::attempt::FileTime;
use crate::course_file::{self, Course};
use crate::decisions::{self, Decisions};
use crate::enrolment::Enrolment;
use crate::exports::history::{self, History};
use crate::index::ClassIndex;
use crate::lists::{self, ListFiles, Roster, StudentLists};
use crate::output;
use crate::store::ClassStore;

/// The files that the instructor named this time. The results folder remembers each.
#[derive(Debug, Clone, Default)]
pub struct InstructorFiles {
    pub course: Option<PathBuf>,
    pub lists: ListFiles,
    /// Whether a lab that differs from the folder's is meant to take its place.
    pub replaces_lab: bool,
}

pub struct ClassSession {
    pub(super) store: ClassStore,
    pub(super) index: ClassIndex,
    pub(super) assignment: Assignment,
    pub(super) lists: StudentLists,
    pub(super) decisions: Decisions,
    pub(super) history: History,
    pub(super) files: InstructorFiles,
}

impl ClassSession {
    /// Opens the results folder, making it if need be.
    pub fn create(folder: &Path, lab: Lab, files: InstructorFiles) -> Result<Self> {
        let store = ClassStore::create(folder)?;
        let index = store.index()?.unwrap_or_else(|| ClassIndex::new(&lab.name));
        Self::new(store, index, lab, files)
    }

    /// Opens a folder that has been graded into. `open_lab` is given the name or path of the lab that was used then.
    pub fn open(
        folder: &Path,
        open_lab: impl FnOnce(&str) -> Result<Lab>,
        files: InstructorFiles,
    ) -> Result<Self> {
        let (store, index) = ClassStore::open(folder)?;
        let lab = open_lab(&index.lab_argument)?;
        Self::new(store, index, lab, files)
    }

    /// Reads all of the instructor's files, so that a fault in one shows before anything runs or is kept.
    fn new(store: ClassStore, mut index: ClassIndex, lab: Lab, files: InstructorFiles) -> Result<Self> {
        let files = InstructorFiles { lists: files.lists.sorted(), ..files };
        if index.lab != lab.name {
            let cause =
                format!("this folder holds the results of {}; choose another for {}", index.lab, lab.name);
            return Err(Error::in_file(&store.root, cause));
        }
        let seed = store.seed(hash::random_seed()?)?;
        let own = store.root.join(course_file::FILE);
        if let Some(named) = &files.course {
            index.course = Some(files::resolve(named)).filter(|path| *path != files::resolve(&own));
        }
        if index.course.is_none() && !own.exists() {
            course_file::write_new(&own, &lab, seed)?;
        }
        output::keep_to_owner(&own);
        let course = Course::read(files.course.as_ref().or(index.course.as_ref()).unwrap_or(&own), &lab)?;
        let lists = StudentLists::load(&store.private(""), &files.lists, &course, course.title(&lab.name))?;
        let origin = LabOrigin::of(&lab);
        let assignment = Assignment::of_results(lab, course, &store)?;
        origin
            .record(&mut index, &assignment, files.replaces_lab)
            .map_err(|cause| Error::in_file(&store.root, cause))?;
        let history = match store.record(history::FILE, history::FORMAT)? {
            Some(history) => history,
            None => earlier_exports::read(&store.root, &assignment.course),
        };
        let decisions = store.record(decisions::FILE, decisions::FORMAT)?.unwrap_or_default();
        let mut session = Self { store, index, assignment, lists, decisions, history, files };
        session.take_roster();
        session.take_worksheet();
        session.index.lists.remember(&session.files.lists);
        session.store.save_record(history::FILE, &session.history)?;
        session.files.lists.keep(&session.store.private(""))?;
        Ok(session)
    }

    /// The kept roster says nothing new, unless another of its columns is now the assignment's.
    fn take_roster(&mut self) {
        let is_retitled = self.history.set_title(self.assignment.course.title(&self.assignment.lab.name));
        let news = self.lists.roster.as_ref().filter(|_| is_retitled || self.files.lists.roster.is_some());
        news.inspect(|roster| self.history.see_export(roster));
    }

    /// Takes in the marks that a later export of the gradebook shows, and nothing else of it.
    pub(crate) fn see_export(&mut self, path: &Path) -> Result<()> {
        let title = self.assignment.course.title(&self.assignment.lab.name);
        self.history.see_export(&lists::read(path, |text| Roster::parse(text, title, None))?);
        self.store.save_record(history::FILE, &self.history)
    }

    /// A worksheet that differs from the kept one, or was saved after the last was filled in, is a new download.
    fn take_worksheet(&mut self) {
        let Some((named, worksheet)) = self.files.lists.worksheet.as_ref().zip(self.lists.worksheet.as_ref())
        else {
            return;
        };
        let saved = |path: &Path| fs::metadata(path).and_then(|about| about.modified()).ok();
        let differs = fs::read(named).ok() != fs::read(self.store.private(lists::WORKSHEET_FILE)).ok();
        if differs || saved(named) > saved(&self.store.root.join("moodle.csv")) {
            self.history.see_worksheet(worksheet);
        }
        self.index.worksheet_saved = FileTime::of(saved(named).unwrap_or_else(SystemTime::now));
    }

    pub fn course(&self) -> &Course {
        &self.assignment.course
    }

    pub(super) fn assignment_has_changed(&self) -> bool {
        self.index.assignment_key != self.assignment.key
    }

    /// Those that any run was asked for, unless the course file has taken them out since.
    pub(super) fn tracks(&self) -> Vec<Track> {
        let set = self.course().tracks_to_grade(&self.assignment.lab, None);
        let counts = |track: &Track| {
            self.index.last_track == Some(*track) || self.index.tracks.contains(track) && set.contains(track)
        };
        self.assignment.lab.tracks().filter(counts).collect()
    }

    pub(super) fn enrolment(&self) -> Enrolment {
        Enrolment::of(&self.index, &self.lists, self.course())
    }
}

/// Where a lab was opened from.
enum LabOrigin {
    /// What opens it again: a built-in lab's name, or the absolute path of a folder.
    Lasting(String),
    /// A bundle's copy, which is gone when the command ends.
    Bundle,
}

impl LabOrigin {
    fn of(lab: &Lab) -> Self {
        match lab_folder(lab) {
            None => Self::Lasting(lab.name.clone()),
            Some(folder) if *folder == *lab.argument => {
                Self::Lasting(files::resolve(folder).to_string_lossy().into_owned())
            }
            Some(_) => Self::Bundle,
        }
    }

    /// A lab may be edited where it is, or moved as it is. One that differs in both is another lab with the same name.
    fn record(
        self,
        index: &mut ClassIndex,
        assignment: &Assignment,
        replaces_lab: bool,
    ) -> Result<(), String> {
        let is_same_place = match &self {
            Self::Lasting(argument) => *argument == index.lab_argument && !index.lab_is_bundled,
            Self::Bundle => index.lab_argument == index.lab,
        };
        let is_first = index.attempts.is_empty();
        if !(is_first || is_same_place || replaces_lab || index.assignment_key == assignment.key) {
            let known = match &index.lab_argument {
                _ if index.lab_is_bundled => "a bundle's lab".to_owned(),
                name if *name == index.lab => format!("the built-in {name}"),
                folder => format!("the lab in {folder}"),
            };
            return Err(format!(
                "these results are of {known}, and this lab differs from it; name that one with --lab, \
                 or change over with `parlab class regrade --all --lab`"
            ));
        }
        match self {
            Self::Lasting(argument) => (index.lab_argument, index.lab_is_bundled) = (argument, false),
            Self::Bundle if is_first || index.assignment_key != assignment.key => {
                (index.lab_argument, index.lab_is_bundled) = (index.lab.clone(), true)
            }
            Self::Bundle => {}
        }
        Ok(())
    }
}
