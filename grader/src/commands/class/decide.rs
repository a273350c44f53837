//! `parlab class set` and `parlab class share`: what people decide.

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use parlab_base::error::{Exit, Result};
use parlab_base::{format, private, terminal};
use parlab_class::session::{ClassSession, InstructorFiles, Request, Subject};
use parlab_lab::Track;

use super::session;

const CHANGES: [&str; 6] = ["mark", "adjust", "on_time", "excuse", "attempt", "comment"];

/// Decide about a student: set or adjust the mark, waive lateness, choose an attempt, or comment
#[derive(Debug, Args)]
#[command(
    group = ArgGroup::new("decision").required(true).multiple(true).args(CHANGES).args(["undo", "from"]),
    group = ArgGroup::new("points").multiple(true).args(["mark", "attempt"]),
    after_help = "Examples:\n  parlab class set results 12345 --mark 42 --why \"appeal upheld\"\n  parlab class set results 12345 --on-time --group --why \"the site was down\"\n  parlab class set results 12345 --undo\n  parlab class set results --from section-a/decisions.csv"
)]
pub struct Set {
    /// The results folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// An id, email or name, as in grades.csv
    #[arg(value_name = "STUDENT", required_unless_present = "from")]
    student: Option<String>,
    /// The final mark, out of the total in review.html, from which lateness takes nothing; with --track, that track's points
    #[arg(long, value_name = "N", allow_negative_numbers = true, requires = "why")]
    mark: Option<f64>,
    /// Add this to the mark, or take it off
    #[arg(long, value_name = "N", allow_negative_numbers = true, requires = "why")]
    adjust: Option<f64>,
    /// Waive lateness
    #[arg(long, requires = "why")]
    on_time: bool,
    /// Give no mark, and leave this lab out of the student's term
    #[arg(long, requires = "why", conflicts_with_all = ["mark", "adjust"])]
    excuse: bool,
    /// Count this attempt, as numbered on the student's page
    #[arg(long, value_name = "N", requires = "why")]
    attempt: Option<usize>,
    /// Apply --mark or --attempt to this track alone
    #[arg(long, value_enum, requires = "points")]
    track: Option<Track>,
    /// A comment that the student will read
    #[arg(long, value_name = "TEXT")]
    comment: Option<String>,
    /// The reason, which only the course's staff see
    #[arg(long, value_name = "TEXT")]
    why: Option<String>,
    /// Who decides [default: your user name]
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
    /// Decide alike for everyone in the student's group
    #[arg(long)]
    group: bool,
    /// Undo the last command about this student, or the decision with this number
    #[arg(long, value_name = "N", conflicts_with_all = CHANGES)]
    undo: Option<Option<usize>>,
    /// Take the decisions on a table from `parlab class share`
    #[arg(long, value_name = "FILE", conflicts_with_all = CHANGES, conflicts_with_all = ["student", "undo", "group", "why"])]
    from: Option<PathBuf>,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
}

/// Write a folder for an assistant, with one section's pages and a table for their decisions
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  parlab class share results --section A --out section-a")]
pub struct Share {
    /// The results folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The section, as the roster has it
    #[arg(long, value_name = "NAME")]
    section: String,
    /// The new folder to write
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

fn open(folder: &std::path::Path) -> Result<ClassSession> {
    ClassSession::open(folder, |stored| session::open_lab(None, None, stored), InstructorFiles::default())
}

impl Set {
    pub fn run(self) -> Result<Exit> {
        let mut class = open(&self.folder)?;
        let user = || ["USER", "LOGNAME"].iter().find_map(|name| std::env::var(name).ok());
        let by = self.by.clone().or_else(user).unwrap_or_else(|| format!("user {}", private::user()));
        let subject = Subject { who: self.student.as_deref().unwrap_or_default(), with_group: self.group };
        let said = match (&self.from, self.undo) {
            (Some(table), _) => class.import(table, self.by.as_deref())?,
            (None, Some(number)) => {
                class.undo(&subject, number, &by, self.why.as_deref().unwrap_or_default())?
            }
            (None, None) => {
                let Self { mark, adjust, on_time, excuse, attempt, .. } = self;
                let request = Request {
                    mark,
                    adjust,
                    on_time,
                    excuse,
                    attempt,
                    comment: self.comment.clone(),
                    why: self.why.clone(),
                };
                class.decide(&subject, &request, self.track, &by)?
            }
        };
        if said.is_empty() {
            terminal::note("The table holds no new decision.");
        }
        said.iter().for_each(|line| terminal::note(line));
        session::print(&class.rescore()?, &self.folder, self.json)
    }
}

impl Share {
    pub fn run(self) -> Result<Exit> {
        let students =
            format::counted(open(&self.folder)?.share(&self.section, &self.out)?, "student", "students");
        let [out, folder, table] =
            [&self.out, &self.folder, &self.out.join("decisions.csv")].map(format::shell_word);
        terminal::say(&format!(
            "Wrote {out}, on {students}. It has names and hidden cases, so it is for the course's staff alone."
        ));
        terminal::say(&format!("When its table comes back, run: parlab class set {folder} --from {table}"));
        Ok(Exit::Passed)
    }
}
