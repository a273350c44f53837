//! `parlab profile`.

use std::path::PathBuf;

use clap::Args;
use parlab_base::error::{Error, Exit, Result};
use parlab_base::{files, terminal};
use parlab_engine::{Context, profile};
use parlab_lab::{Lab, Submission, Track};
use parlab_runner::device::spec::DeviceChoice;

use super::check::CHECK_SEED;
use super::options::{self, MachineOptions, SolutionOptions};

/// Show what each line of a lab's kernels costs, and the one change most worth making
#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  parlab profile sobel\n  parlab profile nbody --solution reference --html profile.html"
)]
pub struct Profile {
    /// Built-in names or paths of labs' folders [default: every lab in the folder]
    #[arg(value_name = "LAB")]
    labs: Vec<String>,
    #[command(flatten)]
    solution: SolutionOptions,
    /// The case to count on [default: the one that the lab's points for counters use]
    #[arg(long, value_name = "NAME")]
    case: Option<String>,
    /// Also write a page, with pictures of the addresses that a warp touched
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Only a gpu track has kernels
    #[arg(long, value_parser = ["gpu"], hide = true)]
    track: Option<String>,
    #[command(flatten)]
    machine: MachineOptions,
    #[command(flatten)]
    card: super::card_option::CardOption,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
}

impl Profile {
    pub fn run(self) -> Result<Exit> {
        if self.machine.device == DeviceChoice::Cuda {
            return Err(Error::usage(
                "the counters come from the simulator; for times on a card, run `parlab grade`",
            ));
        }
        let context = MachineOptions { device: DeviceChoice::Sim, ..self.machine.clone() }.context()?;
        let context = self.card.apply(context)?;
        let work = self.choose(&context)?;
        if let Some(page) = &self.html {
            options::refuse_to_replace_source(page)?;
            files::check_writable(page)?;
        }
        let profile = |(lab, submission): &(_, _)| {
            profile::run(&context, lab, submission, profile::case(lab, self.case.as_deref())?, CHECK_SEED)
        };
        let labs = work.iter().map(profile).collect::<Result<Vec<_>>>()?;
        terminal::clear_progress();
        if self.json {
            terminal::print_json(&serde_json::json!({ "format": 1, "labs": labs }))?;
        } else {
            parlab_render::profile::text(&labs).print();
        }
        let titled: Vec<_> = labs
            .iter()
            .filter_map(|lab| {
                Some((
                    format!("{} ({})", lab.lab, lab.solution),
                    Some(lab.case.as_str()),
                    lab.profile.as_ref()?,
                ))
            })
            .collect();
        if let Some(page) = self.html.as_ref().filter(|_| !titled.is_empty()) {
            files::write(page, parlab_render::profile::page(&titled, &[])?)?;
            terminal::note(&format!("Wrote {}.", page.display()));
        }
        Ok(labs.iter().map(|lab| lab.verdict.exit(true)).max().unwrap_or(Exit::Passed))
    }

    /// The labs to profile. Every wrong flag is refused before anything is built.
    fn choose(&self, context: &Context) -> Result<Vec<(Lab, Submission)>> {
        let with_case = |(lab, submission)| {
            options::tracks(&lab, &submission, Some(Track::Gpu))?;
            profile::case(&lab, self.case.as_deref())?;
            Ok((lab, submission))
        };
        let chosen = self.solution.choose(context.builder.bundle(), &self.labs)?;
        options::fitting(&self.labs, chosen.into_iter().map(with_case).collect())
    }
}
