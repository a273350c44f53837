//! `parlab selftest`.

use clap::Args;
use parlab_base::error::{Exit, Result};
use parlab_base::terminal;
use parlab_engine::selftest;
use parlab_lab::{Lab, Language, Track};
use parlab_report::Verdict;
use parlab_report::selftest::SolutionResult;

use super::options::{self, MachineOptions};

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
    /// Only the solutions in this language; give it again for more. The gpu track's CUDA C++ goes with c and with cpp
    #[arg(long, value_enum)]
    lang: Vec<Language>,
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
        let context = self.machine.context()?;
        let mut results = Vec::new();
        let with_track = |lab: Lab| {
            self.track.map(|track| lab.plan(track)).transpose()?;
            Ok(lab)
        };
        let labs = options::open_labs(context.builder.bundle(), &self.labs)?;
        for lab in options::fitting(&self.labs, labs.into_iter().map(with_track).collect())? {
            terminal::stage(&format!("{}: trying every solution", lab.name));
            let result = selftest::run(
                &context,
                &lab,
                self.track,
                if self.lang.is_empty() { &Language::CHOICES } else { &self.lang },
                self.seeds,
            )?;
            terminal::clear_progress();
            if !self.json {
                parlab_render::selftest::text(&result).print();
            }
            results.push(result);
        }
        let by_name = self.track.is_some() || self.machine.names_device();
        let exit = |entry: &SolutionResult| match entry.verdict {
            Verdict::Skipped | Verdict::MachineFault => entry.verdict.exit(by_name),
            _ if entry.problem.is_some() => Exit::FellShort,
            _ => Exit::Passed,
        };
        let exit = results.iter().flat_map(|result| &result.solutions).map(exit);
        let faults = results.iter().flat_map(|result| &result.faults).map(|_| Exit::FellShort);
        let exit = exit.chain(faults).max().unwrap_or(Exit::Passed);
        if self.json {
            terminal::print_json(
                &serde_json::json!({ "format": 1, "passed": exit == Exit::Passed, "labs": results }),
            )?;
        }
        Ok(exit)
    }
}
