//! The gradebooks. None overwrites a mark that someone else gave, and none clears a mark.

pub mod csv_file;
mod gradebook;
pub mod history;
mod plain;
mod worksheet;

use csv_file::CsvRows;
use gradebook::SETTLE;
pub use gradebook::{Column, Gradebook};
use history::History;
use parlab_base::error::Result;
use parlab_base::format;

use crate::assignment::Assignment;
use crate::download_format::DownloadFormat;
use crate::lists::{Roster, Worksheet};
use crate::marks::{Marks, StudentMarks};
use crate::output::OutputFolder;
use crate::student::{self, Student};

/// Where a class's marks go.
pub struct Destinations<'a> {
    pub assignment: &'a Assignment,
    pub roster: Option<&'a Roster>,
    pub worksheet: Option<&'a Worksheet>,
}

/// Each file's rows, or `None` if there should be no such file.
pub struct Files([(&'static str, Option<CsvRows>); 4]);

impl Files {
    pub fn write(&self, folder: &OutputFolder) -> Result<()> {
        self.0.iter().try_for_each(|(name, rows)| csv_file::save(folder, name, rows.as_ref()))
    }
}

/// Whether any of `students` has handed in under a name of `platform`'s.
pub fn comes_from<'a>(students: impl IntoIterator<Item = &'a Student>, platform: DownloadFormat) -> bool {
    students
        .into_iter()
        .flat_map(|student| &student.attempts)
        .any(|attempt| attempt.owner.platform == platform && !attempt.owner.anonymous)
}

impl Destinations<'_> {
    fn column(&self, out_of: f64, history: &History) -> Column {
        let title = self.assignment.course.title(&self.assignment.lab.name);
        Column::new(title, out_of, &history.column, self.roster.is_some())
    }

    /// Says so if the gradebook's export has assignments, and none with this one's title. Returns false if that title
    /// was given, since the marks would then go beside the assignment's column and over others' marks.
    fn check_title(&self, marks: &mut Marks, history: &History) -> bool {
        let titles = self.roster.map_or(&[][..], |roster| &roster.assignments);
        if titles.is_empty() || history.column.heading.is_some() {
            return true;
        }
        let Some(title) = &self.assignment.course.gradebook_title else {
            marks.notices.push(format!(
                "Before you import, set `assignment` in the course file to its title in the gradebook, and rescore. The gradebook has {}.",
                format::listed(titles)
            ));
            return true;
        };
        marks.problems.push(format!(
            "No file was written for the gradebook, because its export has no assignment `{title}`. {} Correct the course file or pass a newer export, and rescore.",
            format::sentence(&format::suggestion(title, titles))
        ));
        false
    }

    /// A mark that someone else gave on the platform is not overwritten, and parlab's is not the student's until a
    /// person has settled it.
    pub fn hold_marks_of_others(&self, marks: &mut Marks, history: &History) {
        let column = self.column(marks.out_of, history);
        for row in &mut marks.students {
            // Canvas shows a late student's mark less its own penalty.
            let was_imported = row.total.is_late_on_canvas
                && self.assignment.course.late.canvas_deducts != Some(false)
                && self
                    .for_canvas(row, &column, history)
                    .is_some_and(|mark| self.was_written(row, mark, &column, history));
            let given = column
                .given_by_another(&row.student, &row.mark, &history.gradebook, SETTLE)
                .filter(|_| !was_imported);
            row.mark = row.mark.clone().held_by(given);
        }
        self.worksheet.inspect(|sheet| worksheet::hold_marks_of_others(marks, sheet, history));
    }

    /// Lets parlab overwrite what the platform now has for `student`, whose mark a person has set.
    pub fn release(&self, student: &Student, history: &mut History) {
        history.column.cell(student).inspect(|cell| history.gradebook.add(&student.id, cell));
        let participant = self.worksheet.and_then(|sheet| worksheet::participant(sheet, student));
        participant
            .filter(|one| !one.grade.is_empty())
            .inspect(|one| history.worksheet.add(&one.id, &one.grade));
    }

    fn was_written(&self, row: &StudentMarks, mark: f64, column: &Column, history: &History) -> bool {
        column
            .id(Gradebook::Canvas, &row.student)
            .is_some_and(|id| history.gradebook.has(id, &column.cell(mark)))
    }

    /// Canvas applies its own late policy to what it imports. `None` also if it is not known whether it has one.
    fn for_canvas(&self, row: &StudentMarks, column: &Column, history: &History) -> Option<f64> {
        let (mark, on_time) = row.mark.value().zip(row.with_penalty(0.0).value())?;
        match self.assignment.course.late.canvas_deducts {
            _ if !row.total.is_late_on_canvas || mark == on_time => Some(mark),
            Some(true) => Some(on_time),
            Some(false) => Some(mark),
            None => Some(mark).filter(|_| self.was_written(row, mark, column, history)),
        }
    }

    fn canvas(&self, marks: &mut Marks, history: &mut History) -> CsvRows {
        let column = self.column(marks.out_of, history);
        let given: Vec<_> = marks
            .students
            .iter()
            .filter(|row| row.mark.value().is_some())
            .map(|row| (row, self.for_canvas(row, &column, history)))
            .collect();
        let unsure = student::list_in_sentence(
            "Canvas would take its own late penalty off marks that have paid parlab's. Under [late] in the course file, set `canvas_deducts` \
             to true if the course has a late policy in Canvas, or else to false, and rescore. Until then canvas.csv lacks",
            given.iter().filter(|(_, mark)| mark.is_none()).map(|(row, _)| &row.student),
        );
        let is_excused = |row: &StudentMarks| {
            row.total.is_late_on_canvas && (!row.lateness.late || row.total.before_lateness.is_none())
        };
        let excused = given
            .iter()
            .filter(|(row, _)| is_excused(row) && self.assignment.course.late.canvas_deducts != Some(false));
        let excused = student::list_in_sentence(
            "If Canvas has a late policy, clear the status Late there for",
            excused.map(|(row, _)| &row.student),
        );
        // What Canvas has for one of these is not parlab's to write again.
        let is_free = |row: &StudentMarks| {
            column.given_by_another(&row.student, &row.mark, &history.gradebook, SETTLE).is_none()
        };
        let given: Vec<_> = given
            .iter()
            .filter(|(row, _)| is_free(row))
            .filter_map(|(row, mark)| Some((&row.student, (*mark)?)))
            .collect();
        let rows = column.rows(Gradebook::Canvas, given.into_iter(), &mut history.gradebook);
        marks.problems.extend(unsure);
        marks.notices.extend(excused);
        rows
    }

    /// Records in `history` what the files hold, and in `marks` whatever keeps a mark from arriving.
    pub fn files(&self, marks: &mut Marks, history: &mut History) -> Files {
        let [canvas, moodle, blackboard, gradescope, folders] = [
            DownloadFormat::Canvas,
            DownloadFormat::Moodle,
            DownloadFormat::Blackboard,
            DownloadFormat::Gradescope,
            DownloadFormat::Folders,
        ]
        .map(|platform| comes_from(marks.students.iter().map(|row| &row.student), platform));
        let may_be_canvas =
            canvas || folders && !moodle || self.roster.is_some() && (blackboard || gradescope);
        let has_column = !(canvas || blackboard) || self.check_title(marks, history);
        let canvas = (may_be_canvas && has_column).then(|| self.canvas(marks, history));
        let given = marks.students.iter().filter_map(|row| Some((&row.student, row.mark.value()?)));
        let blackboard = (blackboard && has_column).then(|| {
            self.column(marks.out_of, history).rows(Gradebook::Blackboard, given, &mut history.gradebook)
        });
        if moodle && self.worksheet.is_none() {
            let advice = "For a file that Moodle imports, download its grading worksheet, and give it to `parlab class rescore` with --worksheet.";
            marks.notices.push(advice.to_owned());
        }
        let moodle =
            self.worksheet.and_then(|sheet| worksheet::rows(marks, sheet, &self.assignment.lab, history));
        Files([
            ("grades.csv", Some(plain::rows(marks))),
            ("canvas.csv", canvas),
            ("blackboard.csv", blackboard),
            ("moodle.csv", moodle),
        ])
    }
}
