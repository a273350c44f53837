//! `parlab profile`.

use std::path::PathBuf;

use clap::Args;
use parlab_base::error::{Error, Exit, Result};
use parlab_base::terminal::{self, BOLD, PLAIN, Text};
use parlab_base::{files, format};
use parlab_engine::grade::{self, Depth};
use parlab_engine::{Context, Selection, Solution};
use parlab_lab::manifest::Case;
use parlab_lab::{KERNEL_FILE, Lab, Submission, Track};
use parlab_render::report::text::style;
use parlab_report::Verdict;
use parlab_runner::device::lease::Lease;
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
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
}

/// One lab's entry in the JSON document.
#[derive(serde::Serialize)]
struct LabProfile {
    lab: String,
    solution: String,
    case: String,
    /// Of that case alone. Only a kernel that passes it is profiled.
    verdict: Verdict,
    message: String,
    profile: Option<parlab_report::profile::Profile>,
}

impl Profile {
    pub fn run(self) -> Result<Exit> {
        if self.machine.device == DeviceChoice::Cuda {
            return Err(Error::usage(
                "the counters come from the simulator; for times on a card, run `parlab grade`",
            ));
        }
        let context = MachineOptions { device: DeviceChoice::Sim, ..self.machine.clone() }.context()?;
        let work = self.choose(&context)?;
        if let Some(page) = &self.html {
            options::refuse_to_replace_source(page)?;
            files::check_writable(page)?;
        }
        let profile = |(lab, submission): &(_, _)| self.profile(&context, lab, submission);
        let labs = work.iter().map(profile).collect::<Result<Vec<_>>>()?;
        terminal::clear_progress();
        if self.json {
            terminal::print_json(&serde_json::json!({ "format": 1, "labs": labs }))?;
        } else {
            render(&labs).print();
        }
        let titled: Vec<_> =
            labs.iter().filter_map(|lab| Some((lab.title(), lab.profile.as_ref()?))).collect();
        if let Some(page) = self.html.as_ref().filter(|_| !titled.is_empty()) {
            files::write(page, parlab_render::profile::page(&titled)?)?;
            terminal::note(&format!("Wrote {}.", page.display()));
        }
        Ok(labs.iter().map(|lab| lab.verdict.exit(true)).max().unwrap_or(Exit::Passed))
    }

    /// The labs to profile. Every wrong flag is refused before anything is built.
    fn choose(&self, context: &Context) -> Result<Vec<(Lab, Submission)>> {
        let with_case = |(lab, submission)| {
            options::tracks(&lab, &submission, Some(Track::Gpu))?;
            self.case(&lab)?;
            Ok((lab, submission))
        };
        let chosen = self.solution.choose(context.builder.bundle(), &self.labs)?;
        options::fitting(&self.labs, chosen.into_iter().map(with_case).collect())
    }

    fn case<'a>(&self, lab: &'a Lab) -> Result<&'a Case> {
        let scored = lab.plan(Track::Gpu)?.counters.as_ref().map(|plan| plan.case.get_ref());
        let case = match self.case.as_ref().or(scored) {
            Some(name) => Some(lab.case(name)?),
            None => lab.manifest.cases.iter().rfind(|case| !case.large),
        };
        case.filter(|case| !case.large).ok_or_else(|| {
            Error::usage(format!(
                "that case is too large for the simulator; `parlab list {}` names others",
                lab.argument
            ))
        })
    }

    fn profile(&self, context: &Context, lab: &Lab, submission: &Submission) -> Result<LabProfile> {
        let case = self.case(lab)?;
        let precision = case.precision.or(lab.precisions()[0]);
        let selection = Selection {
            seed: CHECK_SEED,
            case: Some(case.name().to_owned()),
            precision,
            ..Selection::default()
        };
        let checked = grade::track(context, lab, submission, Track::Gpu, &selection, Depth::Check)?;
        let mut result = LabProfile {
            lab: lab.name.clone(),
            solution: submission.label().to_owned(),
            case: case.name().to_owned(),
            verdict: checked.verdict,
            message: checked.message,
            profile: None,
        };
        if let (Verdict::Passed, Ok(gpus)) = (result.verdict, context.gpus()) {
            let runner = Solution::require(context, lab, submission, Track::Gpu, &Lease::default())?;
            let trace = grade::profile(&runner, case, CHECK_SEED)?
                .map_err(|failure| failure.into_error(&lab.name))?;
            let source = submission.kernel().unwrap_or_default();
            let compiler = gpus.toolchain.to_string();
            result.profile =
                Some(parlab_report::profile::Profile::new(KERNEL_FILE, source, &compiler, trace.profiles));
        }
        Ok(result)
    }
}

impl LabProfile {
    fn title(&self) -> String {
        format!("{} ({}), case {}", self.lab, self.solution, self.case)
    }
}

fn render(labs: &[LabProfile]) -> Text {
    let mut text = Text::default();
    for (index, lab) in labs.iter().enumerate() {
        if index > 0 {
            text.blank();
        }
        text.push(BOLD, &lab.title());
        if let Some(profile) = &lab.profile {
            parlab_render::profile::write_listing(profile, text.blank().blank());
            continue;
        }
        text.push(PLAIN, ": ").line(style(lab.verdict), lab.verdict.words());
        text.paragraph("", &format::sentence(&lab.message));
        if lab.verdict.is_judged() {
            text.paragraph("Next", "Only a kernel that is right is profiled; `parlab check` says more.");
        }
    }
    text
}
