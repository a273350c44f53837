//! `parlab status`.

use std::path::{Path, PathBuf};

use clap::Args;
use parlab_base::error::{Exit, Result};
use parlab_base::terminal::{self, BAD, BOLD, DIM, GOOD, PLAIN, Text, WARN};
use parlab_base::{files, format};
use parlab_engine::status::{self, Step, TrackStatus};
use parlab_lab::{Lab, Origin, StudentFolder, Submission};
use parlab_report::Verdict;
use serde::Serialize;

use super::options::SolutionOptions;

/// Show every lab and track, its points so far, and the next step
#[derive(Debug, Args)]
#[command(
    after_help = "It runs nothing: it shows what `check`, `grade` and `submit` last found.\n\nExample:\n  parlab status"
)]
pub struct Status {
    /// A student's folder [default: the current one]
    #[arg(long)]
    dir: Option<PathBuf>,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct LabStatus {
    lab: String,
    title: String,
    tracks: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    status: TrackStatus,
    /// The step in words, or its command.
    next: String,
}

impl Status {
    pub fn run(self) -> Result<Exit> {
        let root = StudentFolder::open(self.dir.as_deref())?.root();
        let dir = Some(root.clone()).filter(|root| !root.as_os_str().is_empty());
        let mut labs = Vec::new();
        for (lab, submission) in (SolutionOptions { dir, solution: None }).choose(None, &[])? {
            let row = |track| {
                let status = status::of_track(&lab, &submission, track)?;
                Ok(Row { next: self.next(&lab, &submission, &status, &root), status })
            };
            let tracks = lab.tracks().map(row).collect::<Result<_>>()?;
            labs.push(LabStatus { lab: lab.name.clone(), title: lab.manifest.title.clone(), tracks });
        }
        let rows = || labs.iter().flat_map(|lab| &lab.tracks);
        let sum = |of: fn(&TrackStatus) -> f64| format::hundredths(rows().map(|row| of(&row.status)).sum());
        let [earned, possible, withheld] =
            [sum(|one| one.earned), sum(|one| one.possible), sum(|one| one.withheld)];
        let has_choice =
            labs.iter().filter(|lab| lab.tracks.iter().any(|row| row.status.step == Step::Begin)).count() > 1;
        let next = match rows().min_by_key(|row| row.status.step) {
            Some(row) if row.status.step != Step::Begin || !has_choice => &row.next,
            _ => "choose a lab that is not started, and read its README.md",
        };
        if self.json {
            let document = serde_json::json!({
                "format": 1, "labs": labs, "earned": earned, "possible": possible, "withheld": withheld, "next": next,
            });
            return terminal::print_json(&document).map(|()| Exit::Passed);
        }
        let mut text = table(&labs);
        text.blank().line(PLAIN, &format!("So far: {}.", points(earned, possible, withheld)));
        if rows().any(|row| !row.status.graded && row.status.earned > 0.0) {
            text.line(
                DIM,
                "A check shows only the points for right answers; `parlab grade` adds the others.",
            );
        }
        text.push(BOLD, "Next: ").line(PLAIN, next).print();
        Ok(Exit::Passed)
    }

    fn next(&self, lab: &Lab, submission: &Submission, status: &TrackStatus, root: &Path) -> String {
        // Without --dir, a lab's name finds its work from anywhere in the student's folder.
        let dir =
            self.dir.as_ref().map(|dir| format!(" --dir {}", format::shell_word(dir))).unwrap_or_default();
        let whole_lab = |verb: &str| format!("parlab {verb} {}{dir}", lab.name);
        let of_track = |verb: &str| format!("{} --track {}", whole_lab(verb), status.track);
        let is_here =
            matches!(&submission.origin, Origin::Student(folder) if files::is_same(folder, Path::new(".")));
        match status.step {
            Step::Check | Step::Install => of_track("check"),
            Step::Debug => of_track("debug"),
            Step::Grade => of_track("grade"),
            Step::Submit => whole_lab("submit"),
            Step::Begin if is_here => "read README.md".to_owned(),
            Step::Begin => format!("read {}", submission.path("README.md")),
            Step::Restore => {
                format!("parlab init {} {}", format::shell_word(Path::new(".").join(root)), lab.name)
            }
            Step::Upload => "upload the zip that `parlab submit` wrote".to_owned(),
        }
    }
}

fn points(earned: f64, possible: f64, withheld: f64) -> String {
    let held_back =
        if withheld > 0.0 { format!(", {} withheld", format::points(withheld)) } else { String::new() };
    format!("{} of {}{held_back}", format::points(earned), format::points(possible - withheld))
}

fn table(labs: &[LabStatus]) -> Text {
    let rows = || labs.iter().flat_map(|lab| lab.tracks.iter().map(|row| (&lab.lab, row)));
    let cells = |(lab, Row { status, next }): (&String, &Row)| {
        let verdict = match status.verdict {
            None => (WARN, "not checked"),
            Some(verdict @ Verdict::Passed) => (GOOD, verdict.words()),
            Some(verdict @ (Verdict::NotStarted | Verdict::Skipped)) => (DIM, verdict.words()),
            Some(verdict) => (BAD, verdict.words()),
        };
        vec![
            (PLAIN, lab.clone()),
            (PLAIN, status.track.to_string()),
            (verdict.0, verdict.1.to_owned()),
            (PLAIN, points(status.earned, status.possible, status.withheld)),
            (WARN, status.changed.join(", ")),
            (PLAIN, next.clone()),
        ]
    };
    let mut text = Text::default();
    text.table(
        &["lab", "track", "last check", "points", "changed since", "next"],
        &Vec::from_iter(rows().map(cells)),
    );
    for (lab, Row { status, .. }) in
        rows().filter(|(_, row)| row.status.changed.is_empty() && !row.status.message.is_empty())
    {
        text.blank().paragraph("", &format!("{lab} {}: {}", status.track, status.message));
    }
    text
}
