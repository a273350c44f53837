//! `parlab diverge`.

use std::path::{Path, PathBuf};

use clap::Args;
use parlab_base::error::{Error, Exit, Result};
use parlab_base::{files, terminal};
use parlab_engine::Context;
use parlab_engine::diverge::{self, SidePlan, SideSpec, plan};
use parlab_lab::{Lab, Submission, Track};
use parlab_reference::{Precision, Values};
use parlab_report::divergence::DivergenceVerdict;

use super::check::CHECK_SEED;
use super::options::{self, DataOptions, MachineOptions, SolutionOptions};

const EXAMPLES: &str = "\
A side is a solution, a track and a precision, joined by colons; leave out any that you like. The solution is
`yours`, one of the lab's own, or a folder. `no-fma` compiles a side's kernels without fused multiply-add.

Examples:
  parlab diverge nbody                              # cpu against gpu
  parlab diverge nbody plain:cpu:f64 plain:gpu:f64
  parlab diverge nbody yours reference --case jovian
  parlab diverge nbody f32 f64 --input bodies.txt --steps 3000 --dt 0.001";

/// Run two solutions side by side, and find out whether they differ by rounding or by a bug
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Diverge {
    /// A built-in name or the path of a lab's folder
    lab: String,
    /// The first side
    #[arg(default_value = "cpu")]
    a: SideSpec,
    /// The second side
    #[arg(default_value = "gpu")]
    b: SideSpec,
    #[command(flatten)]
    solution: SolutionOptions,
    /// For a side that names no precision [default: f64, if the lab is built for it]
    #[arg(long, value_name = "f32|f64")]
    precision: Option<Precision>,
    /// The lab's case to run [default: the one that the lab suggests]
    #[arg(long, value_name = "NAME", conflicts_with_all = ["input", "dt", "softening", "gravity"])]
    case: Option<String>,
    /// Your own file, in place of a case
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// The seed of a generated case
    #[arg(long, default_value_t = CHECK_SEED)]
    seed: u64,
    /// The folder for diverge.html, diverge.json and the plots
    #[arg(long, value_name = "DIR", default_value = "parlab-report")]
    out: PathBuf,
    #[command(flatten)]
    machine: MachineOptions,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    data: DataOptions,
}

impl Diverge {
    pub fn run(self) -> Result<Exit> {
        let context = self.machine.context()?;
        let lab = options::open_lab(context.builder.bundle(), &self.lab)?;
        let a = plan::precision(&lab, self.a.precision.or(self.precision))?;
        let b = plan::precision(&lab, self.b.precision.or(self.precision))?;
        let inputs = self.inputs(&lab, a.min(b))?;
        let steps = plan::steps(&lab, &inputs, self.data.steps)?;
        files::check_writable(&self.out.join("diverge.json"))?;
        let side = |spec: &SideSpec, precision| -> Result<SidePlan> {
            let submission = self.submission(&context, &lab, spec)?;
            let track =
                options::tracks(&lab, &submission, spec.track)?.first().copied().unwrap_or(Track::Cpu);
            Ok(SidePlan { submission, track, precision, may_fuse: !spec.no_fma })
        };
        let divergence = diverge::compare(
            &context,
            &lab,
            &[side(&self.a, a)?, side(&self.b, b)?],
            &inputs,
            steps,
            self.seed,
        )?;
        let page = parlab_render::divergence::write(&divergence, &self.out)?;
        terminal::clear_progress();
        if self.json {
            terminal::print_json(&divergence)?;
        } else {
            parlab_render::divergence::text(&divergence)
                .blank()
                .line(terminal::PLAIN, &format!("Plots: {}", page.display()))
                .print();
        }
        Ok(if divergence.verdict == DivergenceVerdict::Bug { Exit::FellShort } else { Exit::Passed })
    }

    fn submission(&self, context: &Context, lab: &Lab, spec: &SideSpec) -> Result<Submission> {
        let bundle = context.builder.bundle();
        let dir = self.solution.dir.clone();
        match spec.solution.as_deref() {
            Some("yours") => SolutionOptions { dir, solution: None }.submission(bundle, lab),
            Some(name) => lab.shipped(name).or_else(|error| {
                if Path::new(name).is_dir() {
                    SolutionOptions { dir: Some(name.into()), solution: None }.submission(bundle, lab)
                } else {
                    Err(error)
                }
            }),
            None if self.solution.is_given() => self.solution.submission(bundle, lab),
            None => plan::default_solution(lab, self.solution.submission(bundle, lab).ok()),
        }
    }

    fn inputs(&self, lab: &Lab, precision: Precision) -> Result<Values> {
        Ok(match &self.input {
            Some(file) => self.data.import(lab, file, precision)?.inputs,
            None if self.data.settings().0.keys().any(|name| name != "steps") => {
                return Err(Error::usage(
                    "--dt, --softening and --gravity describe your own file; name it with --input",
                ));
            }
            None => lab.inputs(plan::case(lab, self.case.as_deref())?, Some(precision), self.seed, 0)?,
        })
    }
}
