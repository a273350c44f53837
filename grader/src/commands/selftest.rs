//! `parlab selftest`.

use clap::Args;

use super::options::{self, MachineOptions};
use crate::course::{Assignment, Track};
use crate::error::{Exit, Result};
use crate::report::Verdict;
use crate::selftest::{self, Entry, Extreme, Proof, Role};
use crate::terminal::{self, BAD, BOLD, GOOD, PLAIN, Text, WARN};
use crate::words::{self, figure};

/// Prove labs: stubs are not started, rungs and variants pass, and mistakes fail as stated
#[derive(Debug, Args)]
#[command(after_help = "Examples:\n  parlab selftest\n  parlab selftest nbody --track cpu --seeds 200")]
pub struct Selftest {
    /// Built-in names or paths of labs' folders [default: every built-in lab]
    #[arg(value_name = "LAB")]
    labs: Vec<String>,
    /// Only this track
    #[arg(long, value_enum)]
    track: Option<Track>,
    /// How many seeds to try
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..))]
    seeds: u64,
    #[command(flatten)]
    machine: MachineOptions,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
}

impl Selftest {
    pub fn run(self) -> Result<Exit> {
        let (context, mut proofs) = (self.machine.context()?, Vec::new());
        let with_track = |assignment: Assignment| {
            self.track.map(|track| assignment.plan(track)).transpose()?;
            Ok(assignment)
        };
        let labs = options::open_labs(context.builder.bundle(), &self.labs)?;
        for assignment in options::fitting(&self.labs, labs.into_iter().map(with_track).collect())? {
            terminal::stage(&format!("{}: trying every solution", assignment.name));
            let proof = selftest::prove(&context, &assignment, self.track, self.seeds)?;
            terminal::clear_progress();
            if !self.json {
                render(&proof).print();
            }
            proofs.push(proof);
        }
        let by_name = self.track.is_some() || self.machine.names_device();
        let exit = |entry: &Entry| match entry.verdict {
            Verdict::Skipped | Verdict::MachineFault => entry.verdict.exit(by_name),
            _ if entry.problem.is_some() => Exit::FellShort,
            _ => Exit::Passed,
        };
        let exit = proofs.iter().flat_map(|proof| &proof.solutions).map(exit).max().unwrap_or(Exit::Passed);
        if self.json {
            terminal::print_json(
                &serde_json::json!({ "format": 1, "passed": exit == Exit::Passed, "labs": proofs }),
            )?;
        }
        Ok(exit)
    }
}

fn size(extreme: &Extreme) -> String {
    extreme.times_over_limit.map_or_else(
        || format!("off by {}", words::trimmed(extreme.error)),
        |times| format!("{} times the limit", figure(times)),
    )
}

fn render(proof: &Proof) -> Text {
    let mut text = Text::default();
    let row = |entry: &Entry| {
        let mark = match &entry.problem {
            None => (GOOD, "ok"),
            Some(_) if !entry.verdict.is_judged() => (WARN, "not run"),
            Some(_) => (BAD, "FAILED"),
        };
        let cells = [
            format!("{:?}", entry.role).to_lowercase(),
            entry.track.to_string(),
            entry.solution.clone(),
            entry.verdict.words().to_owned(),
            entry.diagnosis.clone().unwrap_or_default(),
            entry.extreme.as_ref().map(size).unwrap_or_default(),
        ];
        std::iter::once((mark.0, mark.1.to_owned())).chain(cells.map(|cell| (PLAIN, cell))).collect()
    };
    text.table(
        &["", "role", "track", "solution", "verdict", "diagnosis", "worst error"],
        &proof.solutions.iter().map(row).collect::<Vec<_>>(),
    );

    let count =
        |role| proof.solutions.iter().filter(|entry| entry.role == role && entry.problem.is_none()).count();
    let rungs = words::counted(count(Role::Rung), "rung", "rungs");
    let variants = words::counted(count(Role::Variant), "variant", "variants");
    let mistakes = words::counted(count(Role::Mistake), "mistake fails", "mistakes fail");
    let seeds = words::counted(proof.seeds as usize, "seed", "seeds");
    let summary =
        format!("{}: {rungs} and {variants} pass, and {mistakes} as stated, on {seeds}.", proof.lab);
    text.blank().line(BOLD, &summary);
    for entry in &proof.solutions {
        if let Some(problem) = &entry.problem {
            text.paragraph(&format!("{} {}", entry.solution, entry.track), problem);
        }
    }
    let place = |extreme: &Extreme| {
        format!("{}, by {} in case {}, seed {}.", size(extreme), extreme.solution, extreme.case, extreme.seed)
    };
    text.paragraph(
        "Worst honest error",
        &proof.worst_honest.as_ref().map_or("none; every honest answer is exact.".to_owned(), place),
    );
    if let Some(mildest) = &proof.mildest_mistake {
        text.paragraph("Mildest mistake", &place(mildest));
    }
    if let Some(margin) = proof.margin {
        text.paragraph("Margin", &format!("{} times.", figure(margin)));
    }
    if let Some(proposal) = &proof.proposal {
        text.paragraph("Tolerance", &proposal.message);
    }
    text.blank();
    text
}
