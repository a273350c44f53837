//! `parlab check` and `parlab grade`.

use std::path::{Path, PathBuf};

use clap::Args;
use parlab_reference::Precision;
use parlab_reference::figure::Exhibit;

use super::options::{self, MachineOptions, SolutionOptions};
use crate::context::Context;
use crate::course::Track;
use crate::error::{Exit, Result};
use crate::grade::{self, Depth};
use crate::judge::Selection;
use crate::report::{self, Report, Verdict};
use crate::run::device::DeviceChoice;
use crate::{files, terminal};

/// So that the cases stay the same from one edit to the next.
pub const CHECK_SEED: u64 = 1;

/// What `check` and `grade` have in common.
#[derive(Debug, Clone, Args)]
pub struct Subject {
    /// Built-in names or paths of labs' folders [default: every lab in the folder]
    #[arg(value_name = "LAB")]
    pub labs: Vec<String>,
    #[command(flatten)]
    pub solution: SolutionOptions,
    /// Only this track
    #[arg(long, value_enum)]
    pub track: Option<Track>,
    #[command(flatten)]
    pub machine: MachineOptions,
    /// Confine the compilers and the solution as `class grade` does, for code that is not your own
    #[arg(long)]
    pub confined: bool,
    /// Print one JSON document instead of text
    #[arg(long)]
    pub json: bool,
}

/// Check that solutions are right, in seconds
#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  parlab check\n  parlab check sobel --track cpu --watch\n  parlab check nbody --case two-bodies --precision f32"
)]
pub struct Check {
    #[command(flatten)]
    subject: Subject,
    /// Only this case; `parlab list LAB` names them
    #[arg(long, value_name = "NAME")]
    case: Option<String>,
    /// Only this precision
    #[arg(long, value_name = "f32|f64")]
    precision: Option<Precision>,
    /// The seed of the generated inputs
    #[arg(long, default_value_t = CHECK_SEED)]
    seed: u64,
    /// Also write a report, with pictures of what is wrong, into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Changes nothing: `check` never times
    #[arg(long, hide = true)]
    correctness_only: bool,
}

/// Check, time and score solutions, and write a report with plots
#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  parlab grade\n  parlab grade nbody sobel --solution reference\n  parlab grade --bundle labs.bundle --out results"
)]
pub struct Grade {
    #[command(flatten)]
    subject: Subject,
    /// The folder for report.html, report.json, samples.csv and the plots
    #[arg(long, value_name = "DIR", default_value = "parlab-report")]
    out: PathBuf,
    /// Time nothing, and withhold the points for speed
    #[arg(long)]
    correctness_only: bool,
    /// The seed of the generated inputs [default: a random one]
    #[arg(long)]
    seed: Option<u64>,
}

impl Check {
    pub fn run(self) -> Result<Exit> {
        self.once(&self.subject.context()?)
    }

    fn once(&self, context: &Context) -> Result<Exit> {
        let selection = Selection { seed: self.seed, case: self.case.clone(), precision: self.precision };
        self.subject.judge_and_show(context, &selection, Depth::Check, self.out.as_deref())
    }
}

impl Grade {
    pub fn run(self) -> Result<Exit> {
        let selection =
            Selection { seed: self.seed.map_or_else(options::random_seed, Ok)?, ..Selection::default() };
        let depth = if self.correctness_only { Depth::Correctness } else { Depth::Speed };
        self.subject.judge_and_show(&self.subject.context()?, &selection, depth, Some(&self.out))
    }
}

impl Subject {
    fn context(&self) -> Result<Context> {
        let mut context = self.machine.context()?;
        if self.confined {
            let labs = self.labs.iter().map(Path::new).filter(|lab| lab.join("solution").is_dir());
            context.confine(&labs.chain(self.machine.bundle.as_deref()).collect::<Vec<_>>(), false)?;
            terminal::note(&crate::confine::describe(&context.layers()));
        }
        Ok(context)
    }

    /// Every wrong flag is refused before anything is built. So is an `out` that cannot be written.
    pub fn judge(
        &self,
        context: &Context,
        selection: &Selection,
        depth: Depth,
        out: Option<&Path>,
    ) -> Result<Report> {
        let mut work = Vec::new();
        for (assignment, submission) in self.solution.choose(context.builder.bundle(), &self.labs)? {
            selection.validate(&assignment)?;
            work.push((options::tracks(&assignment, &submission, self.track)?, assignment, submission));
        }
        out.map(|folder| files::check_writable(&folder.join("report.json"))).transpose()?;
        let labs = work.iter().map(|(tracks, assignment, submission)| {
            grade::lab(context, assignment, submission, tracks, selection, depth)
        });
        Ok(Report::new(context, selection.seed, labs.collect::<Result<_>>()?))
    }

    fn judge_and_show(
        &self,
        context: &Context,
        selection: &Selection,
        depth: Depth,
        out: Option<&Path>,
    ) -> Result<Exit> {
        let report = self.judge(context, selection, depth, out)?;
        terminal::clear_progress();
        if self.json {
            terminal::print_json(&report)?
        } else {
            report::terminal::render(&report).print()
        }
        let has_pictures = report
            .tracks()
            .flat_map(|(_, track)| &track.exhibits)
            .any(|exhibit| matches!(exhibit, Exhibit::Picture { .. }));
        let say = if self.json { terminal::note } else { terminal::say };
        match out {
            Some(folder) => say(&format!("Report: {}", report::write(&report, folder)?.display())),
            None if has_pictures && !self.json => say(
                "\nFor pictures of the difference, add `--out parlab-report` and open parlab-report/report.html.",
            ),
            None => {}
        }
        Ok(self.exit(&report))
    }

    /// A skip counts against the machine only if its track or device was asked for by name.
    pub fn exit(&self, report: &Report) -> Exit {
        let by_name = self.track.is_some() || self.machine.device != DeviceChoice::Auto;
        let exit = |verdict| match verdict {
            Verdict::Passed => Exit::Passed,
            Verdict::Skipped if !by_name => Exit::Passed,
            Verdict::Skipped | Verdict::MachineFault => Exit::Machine,
            _ => Exit::FellShort,
        };
        report.tracks().map(|(_, track)| exit(track.verdict)).max().unwrap_or(Exit::Passed)
    }
}
