//! The work that a command judges: the flags that select it, and how its report is shown.

use std::path::Path;

use clap::Args;
use parlab_base::error::{Exit, Result};
use parlab_base::{files, layer, terminal};
use parlab_engine::grade::{self, Depth};
use parlab_engine::status::{self, Occasion};
use parlab_engine::{Context, Selection, diverge};
use parlab_lab::{Lab, Submission, Track};
use parlab_reference::figure::Figure;
use parlab_report::{LabReport, Report, Verdict};

use super::options::{self, MachineOptions, SolutionOptions};

/// What `check`, `grade`, `hint`, `submit` and `bench` have in common.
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

impl Subject {
    pub fn context(&self) -> Result<Context> {
        let mut context = self.machine.context()?;
        if self.confined {
            let labs = self.labs.iter().map(Path::new).filter(|lab| lab.join("solution").is_dir());
            context.confine(&labs.chain(self.machine.bundle.as_deref()).collect::<Vec<_>>(), false)?;
            terminal::note(&layer::describe(&context.layers()));
        }
        Ok(context)
    }

    /// Each lab with its solution and tracks. A wrong flag is refused here, before anything is built.
    pub fn work(
        &self,
        context: &Context,
        selection: &Selection,
    ) -> Result<Vec<(Lab, Submission, Vec<Track>)>> {
        let with_tracks = |(lab, submission)| {
            selection.validate(&lab)?;
            options::tracks(&lab, &submission, self.track).map(|tracks| (lab, submission, tracks))
        };
        let chosen = self.solution.choose(context.builder.bundle(), &self.labs)?;
        options::fitting(&self.labs, chosen.into_iter().map(with_tracks).collect())
    }

    /// With `out`, the report gets what only its page shows.
    pub fn judge(
        &self,
        context: &Context,
        selection: &Selection,
        depth: Depth,
        out: Option<&Path>,
    ) -> Result<Report> {
        let work = self.work(context, selection)?;
        let mut labs = Vec::new();
        out.map(|folder| files::check_writable(&folder.join("report.json"))).transpose()?;
        for (lab, submission, tracks) in &work {
            let mut report = grade::lab(context, lab, submission, tracks, selection, depth)?;
            if out.is_some() {
                report.trajectory =
                    diverge::for_report(context, lab, submission, &report.tracks, selection.seed)?;
            }
            self.remember(lab, submission, &report, Occasion::of(selection));
            labs.push(report);
        }
        Ok(context.report(selection.seed, labs))
    }

    /// For `parlab status`. Code that is confined is somebody else's, and that of a bundle lies elsewhere.
    pub fn remember(&self, lab: &Lab, submission: &Submission, report: &LabReport, occasion: Occasion) {
        if !self.confined && self.machine.bundle.is_none() {
            status::remember(lab, submission, report, occasion);
        }
    }

    pub fn judge_and_show(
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
            parlab_render::report::text::render(report).print()
        }
        let has_pictures = report
            .tracks()
            .flat_map(|(_, track)| &track.figures)
            .any(|figure| matches!(figure, Figure::Picture { .. }));
        let say = if self.json { terminal::note } else { terminal::say };
        match out {
            Some(folder) => {
                say(&format!("Report: {}", parlab_render::report::write(report, folder)?.display()))
            }
            None if has_pictures && !self.json => say(
                "\nFor pictures of the difference, add `--out parlab-report` and open parlab-report/report.html.",
            ),
            None => {}
        }
        Ok(self.exit_of(report.tracks().map(|(_, track)| track.verdict)))
    }

    /// A skip counts against the machine only if its track or device was asked for by name.
    pub fn exit_of(&self, verdicts: impl Iterator<Item = Verdict>) -> Exit {
        let by_name = self.track.is_some() || self.machine.names_device();
        verdicts.map(|verdict| verdict.exit(by_name)).max().unwrap_or(Exit::Passed)
    }
}
