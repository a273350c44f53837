//! Working out a results folder's marks, and writing them.

use std::collections::BTreeMap;

use parlab_base::error::Result;

use super::folder::ClassSession;
use crate::enrolment::Enrolment;
use crate::evidence::Hold;
use crate::exports::Destinations;
use crate::exports::history::{self, History};
use crate::grading::{self, NextStep};
use crate::lists::StudentLists;
use crate::marks::{Evidence, Marks, Results};
use crate::publish;
use crate::stored_result::StoredResult;

impl ClassSession {
    pub(super) fn destinations(&self) -> Destinations<'_> {
        let worksheet = self
            .lists
            .worksheet
            .as_ref()
            .filter(|_| self.index.attempts.is_empty() || self.enrolment().worksheet_fits);
        Destinations { assignment: &self.assignment, roster: self.lists.roster.as_ref(), worksheet }
    }

    /// The marks as they stand, without writing anything.
    pub fn marks(&self) -> Result<Marks> {
        self.marks_of(self.enrolment())
    }

    /// A table that has changed where it lay may have been corrected, or may be the next lab's. Only a person knows.
    fn marks_of(&self, enrolment: Enrolment) -> Result<Marks> {
        let mut marks = self.marks_by(enrolment, &self.lists, &self.history)?;
        let copies = self.store.private("");
        let (changed, advice) = self.index.lists.changed(&copies);
        let (course, lab) = (self.course(), &self.assignment.lab.name);
        let newer =
            (!advice.is_empty()).then(|| StudentLists::load(&copies, &changed, course, course.title(lab)));
        if let Some(Ok(lists)) = newer {
            let mut history = self.history.clone();
            changed.roster.and(lists.roster.as_ref()).inspect(|roster| history.see_export(roster));
            let otherwise = self.marks_by(Enrolment::of(&self.index, &lists, course), &lists, &history)?;
            let otherwise: BTreeMap<_, _> =
                otherwise.students.iter().map(|row| (&row.student.id, row.mark.value())).collect();
            for row in &mut marks.students {
                if otherwise.get(&row.student.id).is_some_and(|mark| *mark != row.mark.value()) {
                    row.mark = row.mark.clone().held_by(advice.iter().map(Hold::for_person));
                }
            }
        }
        Ok(marks)
    }

    fn marks_by(&self, enrolment: Enrolment, lists: &StudentLists, history: &History) -> Result<Marks> {
        let Self { assignment, index, .. } = self;
        // Times that are only unreliable have been tried for as often as a run tries.
        let is_unfinished = |result: &StoredResult| {
            let next = grading::next_step(
                assignment,
                Some(result),
                index.timed.contains(&result.report.track),
                || false,
            );
            next.is_some_and(|step| step != NextStep::Time || result.report.timing.is_none())
        };
        let results = Results {
            points: self.tracks().into_iter().map(|track| (track, assignment.points(track))).collect(),
            timed: &index.timed,
            assignment_key: &index.assignment_key,
            load: &|path| self.store.result(path),
            is_unfinished: &is_unfinished,
        };
        let (course, decisions) = (self.course(), &self.decisions.decisions);
        let worksheet = lists.worksheet.as_ref().filter(|_| enrolment.worksheet_fits);
        let evidence = Evidence {
            lab: &index.lab,
            students: &enrolment.students,
            results,
            course,
            lists,
            decisions,
            seed: assignment.seed,
        };
        let mut marks = evidence.marks()?;
        let changed = self.assignment_has_changed().then(|| {
            "The cases or the seed have changed, and these marks are from the old ones. `parlab class regrade --all` runs the new ones.".to_owned()
        });
        marks.notices.splice(..0, index.notices.iter().cloned().chain(changed).chain(enrolment.notices));
        marks.problems.splice(..0, enrolment.problems);
        Destinations { assignment, roster: lists.roster.as_ref(), worksheet }
            .hold_marks_of_others(&mut marks, history);
        Ok(marks)
    }

    /// Works out the marks and writes every file again, without running anything.
    pub fn rescore(mut self) -> Result<Marks> {
        let enrolment = self.enrolment();
        self.index.listed_times.clone_from(&enrolment.listed_times);
        self.store.save_index(&self.index)?;
        let mut marks = self.marks_of(enrolment)?;
        publish::flag_similar_work(&mut marks, &self.store, &self.assignment)?;
        let mut history = self.history.clone();
        let gradebooks = self.destinations().files(&mut marks, &mut history);
        // No mark may reach a platform before it is on record as parlab's.
        self.store.save_record(history::FILE, &history)?;
        gradebooks.write(&self.store.output())?;
        publish::write_pages(&marks, &self.store, &self.assignment)?;
        Ok(marks)
    }
}
