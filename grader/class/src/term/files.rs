//! What a term's folder holds, and what the terminal says of it.

use std::path::Path;

use minijinja::context;
use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::format::{self, counted};
use parlab_base::terminal::{BOLD, Text};

use super::gradebook::Term;
use super::total::TermRow;
use crate::download_format::DownloadFormat;
use crate::evidence::Mark;
use crate::exports::history::{self, History};
use crate::exports::{Column, Gradebook, csv_file};
use crate::lists::Roster;
use crate::output::OutputFolder;
use crate::publish::{summary, templates};
use crate::store::ClassStore;
use crate::student::{self, Student};

const OUTPUTS: [(&str, &str); 6] = [
    ("term.html", "for you: who is falling behind, and how each mark was reached"),
    ("canvas.csv", "to import into Canvas"),
    ("blackboard.csv", "to upload to Blackboard's Grade Center"),
    ("moodle.csv", "to import into Moodle's gradebook, by email address"),
    ("grades.csv", "every lab's mark, and the total"),
    ("term.json", "the same, for scripts"),
];

impl Term {
    pub(super) fn write(&mut self, out: &Path, roster: Option<&Roster>) -> Result<()> {
        let store = ClassStore::without_lock(out);
        if out.is_dir() && store.index()?.is_some() {
            return Err(Error::in_file(out, "this folder holds one lab's results; choose another --out"));
        }
        let folder = OutputFolder::create(out, OUTPUTS.iter().map(|(name, _)| *name), "parlab class term")?;
        let mut history: History = store.record(history::FILE, history::FORMAT)?.unwrap_or_default();
        history.set_title(&self.title);
        roster.inspect(|roster| history.see_export(roster));
        let column = Column::new(&self.title, self.rules.out_of, &history.column, roster.is_some());
        for row in &mut self.students {
            let way_on = "To replace it, clear it on the platform, and export the gradebook again.";
            row.mark = row.mark.clone().held_by(column.given_by_another(
                &row.student,
                &row.mark,
                &history.gradebook,
                way_on,
            ));
        }
        let has = |platform| self.platforms.contains(&platform);
        let wanted = [
            (
                "canvas.csv",
                Gradebook::Canvas,
                has(DownloadFormat::Canvas)
                    || !has(DownloadFormat::Moodle) && !has(DownloadFormat::Blackboard),
            ),
            ("blackboard.csv", Gradebook::Blackboard, has(DownloadFormat::Blackboard)),
            ("moodle.csv", Gradebook::Moodle, has(DownloadFormat::Moodle)),
        ];
        let given = || self.students.iter().filter_map(|row| Some((&row.student, row.mark.value()?)));
        let mut files = Vec::new();
        for (name, gradebook, is_wanted) in wanted {
            let unnamed = given()
                .map(|(student, _)| student)
                .filter(|student| is_wanted && column.id(gradebook, student).is_none());
            let opening = format!("No id is known that {name} could use, so pass a --roster with it for");
            self.problems.extend(student::list_in_sentence(&opening, unnamed));
            files.push((name, is_wanted.then(|| column.rows(gradebook, given(), &mut history.gradebook))));
        }
        store.save_record(history::FILE, &history)?;
        files.iter().try_for_each(|(name, rows)| csv_file::save(&folder, name, rows.as_ref()))?;
        csv_file::save(&folder, "grades.csv", Some(&self.plain()))?;
        folder.write("term.html", self.page()?)?;
        folder.write("term.json", serde_json::to_string_pretty(self).or_machine("write JSON")? + "\n")
    }

    fn plain(&self) -> csv_file::CsvRows {
        let by_lab = self
            .labs
            .iter()
            .flat_map(|lab| ["mark", "late_days_spent"].map(|column| format!("{}_{column}", lab.name)));
        let first =
            ["id", "name", "email", "section", "mark", "out_of", "late_days_left", "dropped", "behind"];
        let line = |row: &TermRow| {
            let student = &row.student;
            let dropped: Vec<_> = self
                .labs
                .iter()
                .zip(&row.labs)
                .filter(|(_, own)| own.dropped)
                .map(|(lab, _)| lab.name.as_str())
                .collect();
            let mut cells = vec![
                student.id.clone(),
                student.name.clone(),
                student.email.clone(),
                student.section.clone(),
            ];
            cells.extend([
                row.mark.value().map(format::points).unwrap_or_default(),
                format::points(self.rules.out_of),
            ]);
            cells.extend([row.late_days_left.to_string(), dropped.join("; "), row.behind.join("; ")]);
            cells.extend(row.labs.iter().flat_map(|lab| {
                [lab.mark.value().map(format::points).unwrap_or_default(), lab.late_days_spent.to_string()]
            }));
            cells
        };
        csv_file::as_text(
            std::iter::once(first.map(str::to_owned).into_iter().chain(by_lab).collect())
                .chain(self.students.iter().map(line)),
        )
    }

    fn marks(&self) -> impl Iterator<Item = (&Student, &Mark)> {
        self.students.iter().map(|row| (&row.student, &row.mark))
    }

    fn page(&self) -> Result<String> {
        let tags = |row: &TermRow| -> Vec<String> {
            let section = Some(&row.student.section)
                .filter(|section| !section.is_empty())
                .map(|section| format!("section:{section}"));
            let shows = [
                ("behind", !row.behind.is_empty()),
                ("no mark", row.mark.is_held()),
                ("late", row.labs.iter().any(|lab| lab.late_days > 0)),
            ];
            shows
                .into_iter()
                .filter(|&(_, applies)| applies)
                .map(|(words, _)| format!("show:{words}"))
                .chain(section)
                .collect()
        };
        let student = |row: &TermRow| context! { row, label => row.student.label(), tags => serde_json::json!(tags(row)).to_string() };
        let mut behind: Vec<_> = self.students.iter().filter(|row| !row.behind.is_empty()).collect();
        behind.sort_by(|a, b| {
            a.mark.value().unwrap_or(f64::MAX).total_cmp(&b.mark.value().unwrap_or(f64::MAX))
        });
        let all_tags: Vec<_> = self.students.iter().flat_map(tags).collect();
        let values = context! {
            term => self,
            script => templates::script(),
            waiting => self.students.iter().filter(|row| row.mark.is_held()).count(),
            holds => summary::labels_by_reason(self.marks()).into_iter().map(|(reason, students)| context! { reason, students }).collect::<Vec<_>>(),
            behind => behind.into_iter().map(student).collect::<Vec<_>>(),
            students => self.students.iter().map(student).collect::<Vec<_>>(),
            sections => templates::choices(&all_tags, "section"),
            shows => templates::choices(&all_tags, "show"),
        };
        templates::render(include_str!("term.html"), values)
    }

    pub fn summary(&self, folder: &Path) -> Text {
        let mut text = Text::default();
        let median = summary::median_clause(self.marks().map(|(_, mark)| mark), self.rules.out_of);
        let behind = self.students.iter().filter(|row| !row.behind.is_empty()).count();
        let (labs, students) =
            (counted(self.labs.len(), "lab", "labs"), counted(self.students.len(), "student", "students"));
        text.line(BOLD, &format!("{}: {labs}, {students}{median}, {behind} falling behind", self.title));
        for line in summary::no_mark_lines(self.marks(), "term.html").iter().chain(&self.problems) {
            text.paragraph("", line);
        }
        summary::push_written(&mut text, folder, &OUTPUTS);
        text
    }
}
