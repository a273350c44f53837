//! `parlab hint`.

use clap::Args;
use parlab_base::error::{Error, Exit, Result};

use parlab_base::terminal::{self, BOLD, DIM, Text};
use parlab_engine::Selection;
use parlab_engine::grade::{self, Depth};
use parlab_engine::hint::{self, Topic};
use parlab_lab::{Lab, Origin, StudentFolder, layout};
use parlab_report::{TrackReport, Verdict};

use super::check::CHECK_SEED;
use super::subject::Subject;

/// Get a hint that fits where you are; ask again for a stronger one
#[derive(Debug, Args)]
#[command(after_help = "Examples:\n  parlab hint\n  parlab hint sobel --track gpu")]
pub struct Hint {
    #[command(flatten)]
    subject: Subject,
    /// Show the hints up to this one [default: one more than last time]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    level: Option<u16>,
}

impl Hint {
    pub fn run(self) -> Result<Exit> {
        let context = self.subject.context()?;
        let selection = Selection { seed: CHECK_SEED, ..Selection::default() };
        let work = self.subject.work(&context, &selection)?;
        let mut candidates = Vec::new();
        for (lab, submission, tracks) in &work {
            for &track in tracks {
                candidates.push((
                    lab,
                    submission,
                    grade::track(&context, lab, submission, track, &selection, Depth::Check)?,
                ));
            }
        }

        let chosen = candidates.iter().min_by_key(|(.., report)| hint::rank(report.verdict));
        let (lab, submission, report) =
            chosen.ok_or_else(|| Error::usage("there is no track to give a hint for"))?;
        let topic = Topic::of(lab, report)?;
        let root = StudentFolder::open(self.subject.solution.dir.as_deref())?.root();
        let remembers = layout::is_student_root(&root) && matches!(submission.origin, Origin::Student(_));
        let level = match self.level {
            Some(level) => level.into(),
            None if remembers => topic.next_level(&root)?,
            None => topic.first_level,
        };
        let hints = &topic.hints;
        terminal::clear_progress();
        self.show(lab, report, &hints[..level.min(hints.len())], hints.len()).map(|()| Exit::Passed)
    }

    fn show(&self, lab: &Lab, report: &TrackReport, hints: &[String], total: usize) -> Result<()> {
        let lab = &lab.name;
        let TrackReport { track, verdict, diagnosis, .. } = report;
        if self.subject.json {
            let document = serde_json::json!({ "format": 1, "lab": lab, "track": track, "verdict": verdict, "diagnosis": diagnosis, "hints": hints, "total": total });
            return terminal::print_json(&document);
        }
        let mut text = Text::default();
        text.push(BOLD, &format!("{lab} {track}: "))
            .line(parlab_render::verdict::style(*verdict), verdict.words());
        match report.causes.first() {
            Some(cause) => text.paragraph("Likely cause", &cause.cause),
            None if *verdict == Verdict::Passed => {
                text.paragraph("", "It is right. These hints are for making it fast.")
            }
            None => text.paragraph("", &report.message),
        };
        for (number, hint) in (1..).zip(hints) {
            text.paragraph(&format!("Hint {number} of {total}"), hint);
        }
        let next = match (hints.len() < total, self.subject.track.is_some() && !self.subject.labs.is_empty())
        {
            (true, true) => "Ask again for the next.",
            (true, false) => {
                "Ask again for the next. For another track, name it: parlab hint LAB --track TRACK"
            }
            (false, _) => {
                "That was the last. The handout's worked example is small enough to follow by hand."
            }
        };
        text.blank().line(DIM, next).print();
        Ok(())
    }
}
