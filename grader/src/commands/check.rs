//! `parlab check` and `parlab grade`.

use std::path::{Path, PathBuf};

use clap::Args;
use parlab_reference::Precision;
use parlab_reference::figure::Exhibit;

use super::options::{self, MachineOptions, SolutionOptions};
use crate::context::Context;
use crate::course::{Assignment, Submission, Track};
use crate::error::{Exit, Result};
use crate::grade::{self, Depth};
use crate::judge::Selection;
use crate::report::{self, Report, Verdict};
use crate::run::device::DeviceChoice;
use crate::{diverge, files, terminal};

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
    /// Check again whenever a file is saved
    #[arg(long, conflicts_with_all = ["solution", "bundle", "json"])]
    watch: bool,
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
    #[command(flatten)]
    cluster: crate::slurm::SlurmOptions,
}

impl Check {
    pub fn run(self) -> Result<Exit> {
        let context = self.subject.context()?;
        let selection =
            Selection { seed: self.seed, case: self.case, precision: self.precision, ..Selection::default() };
        if self.watch {
            return super::watch::watch(&self.subject, &context, &selection, self.out.as_deref());
        }
        self.subject.judge_and_show(&context, &selection, Depth::Check, self.out.as_deref())
    }
}

impl Grade {
    pub fn run(self) -> Result<Exit> {
        if self.cluster.slurm {
            let depth = self.correctness_only.then(|| "--correctness-only".to_owned());
            let flags: Vec<_> =
                self.seed.map(|seed| format!("--seed={seed}")).into_iter().chain(depth).collect();
            return super::on_node::grade(&self.subject, &self.cluster, &self.out, &flags);
        }
        let selection =
            Selection { seed: self.seed.map_or_else(options::random_seed, Ok)?, ..Selection::default() };
        let depth = if self.correctness_only { Depth::Correctness } else { Depth::Speed };
        self.subject.judge_and_show(&self.subject.context()?, &selection, depth, Some(&self.out))
    }
}

impl Subject {
    pub fn context(&self) -> Result<Context> {
        let mut context = self.machine.context()?;
        if self.confined {
            let labs = self.labs.iter().map(Path::new).filter(|lab| lab.join("solution").is_dir());
            context.confine(&labs.chain(self.machine.bundle.as_deref()).collect::<Vec<_>>(), false)?;
            terminal::note(&crate::confine::describe(&context.layers()));
        }
        Ok(context)
    }

    /// Each lab with its solution and tracks. A wrong flag is refused here, before anything is built.
    pub fn work(
        &self,
        context: &Context,
        selection: &Selection,
    ) -> Result<Vec<(Assignment, Submission, Vec<Track>)>> {
        let with_tracks = |(assignment, submission)| {
            selection.validate(&assignment)?;
            options::tracks(&assignment, &submission, self.track)
                .map(|tracks| (assignment, submission, tracks))
        };
        self.solution.choose(context.builder.bundle(), &self.labs)?.into_iter().map(with_tracks).collect()
    }

    /// With `out`, the report gets what only its page shows.
    pub fn judge(
        &self,
        context: &Context,
        selection: &Selection,
        depth: Depth,
        out: Option<&Path>,
    ) -> Result<Report> {
        let (work, mut labs) = (self.work(context, selection)?, Vec::new());
        out.map(|folder| files::check_writable(&folder.join("report.json"))).transpose()?;
        for (assignment, submission, tracks) in &work {
            let mut lab = grade::lab(context, assignment, submission, tracks, selection, depth)?;
            if out.is_some() {
                lab.trajectory =
                    diverge::for_report(context, assignment, submission, &lab.tracks, selection.seed)?;
            }
            labs.push(lab);
        }
        Ok(Report::new(context, selection.seed, labs))
    }

    fn judge_and_show(
        &self,
        context: &Context,
        selection: &Selection,
        depth: Depth,
        out: Option<&Path>,
    ) -> Result<Exit> {
        self.show(&self.judge(context, selection, depth, out)?, out)
    }

    /// Prints `report`, and writes it into `out`.
    pub fn show(&self, report: &Report, out: Option<&Path>) -> Result<Exit> {
        terminal::clear_progress();
        if self.json {
            terminal::print_json(report)?
        } else {
            report::terminal::render(report).print()
        }
        let has_pictures = report
            .tracks()
            .flat_map(|(_, track)| &track.exhibits)
            .any(|exhibit| matches!(exhibit, Exhibit::Picture { .. }));
        let say = if self.json { terminal::note } else { terminal::say };
        match out {
            Some(folder) => say(&format!("Report: {}", report::write(report, folder)?.display())),
            None if has_pictures && !self.json => say(
                "\nFor pictures of the difference, add `--out parlab-report` and open parlab-report/report.html.",
            ),
            None => {}
        }
        Ok(self.exit(report))
    }

    pub fn exit(&self, report: &Report) -> Exit {
        self.exit_of(report.tracks().map(|(_, track)| track.verdict))
    }

    /// A skip counts against the machine only if its track or device was asked for by name.
    pub fn exit_of(&self, verdicts: impl Iterator<Item = Verdict>) -> Exit {
        let by_name = self.track.is_some() || self.machine.device != DeviceChoice::Auto;
        verdicts.map(|verdict| verdict.exit(by_name)).max().unwrap_or(Exit::Passed)
    }
}
