//! One side of a comparison: a solution, a track and a precision.

use parlab_base::error::Result;
use parlab_base::terminal;
use parlab_cuda::SimulatorMode;
use parlab_lab::{Lab, Submission, Track};
use parlab_reference::{BadInput, Precision, Value, Values};
use parlab_report::Build;
use parlab_runner::device::lease::Lease;
use parlab_runner::{Call, Outcome};

use crate::context::Context;
use crate::solution::Solution;

/// A side as the command line gives it: words such as `plain`, `gpu`, `f32` and `no-fma`, joined by colons.
#[derive(Debug, Clone, Default)]
pub struct SideSpec {
    pub solution: Option<String>,
    pub track: Option<Track>,
    pub precision: Option<Precision>,
    pub no_fma: bool,
}

impl std::str::FromStr for SideSpec {
    type Err = BadInput;

    fn from_str(text: &str) -> Result<Self, BadInput> {
        let mut spec = Self::default();
        for word in text.split([':', ',']) {
            let is_repeated = if let Ok(track) = clap::ValueEnum::from_str(word, true) {
                spec.track.replace(track).is_some()
            } else if let Ok(precision) = word.parse() {
                spec.precision.replace(precision).is_some()
            } else if word == "no-fma" {
                std::mem::replace(&mut spec.no_fma, true)
            } else {
                word.is_empty() || spec.solution.replace(word.to_owned()).is_some()
            };
            if is_repeated {
                return Err(BadInput::new(
                    "a side is at most one each of a solution, a track and a precision, as in plain:gpu:f32",
                ));
            }
        }
        Ok(spec)
    }
}

/// A side with every choice made.
pub struct SidePlan {
    pub submission: Submission,
    pub track: Track,
    pub precision: Precision,
    /// Whether a kernel's multiplies may be fused with its adds.
    pub may_fuse: bool,
}

pub struct Side<'a> {
    pub solution: Solution<'a>,
    pub precision: Precision,
    /// Whether the kernel compiler may fuse. The host's code never does unless it is told to.
    pub fuses: bool,
}

impl<'a> Side<'a> {
    /// The two share a card.
    pub fn build_both(
        context: &Context,
        lab: &'a Lab,
        [a, b]: &[SidePlan; 2],
        builds: [Build; 2],
    ) -> Result<[Self; 2]> {
        let lease = Lease::default();
        let build = |plan: &SidePlan, build| -> Result<Self> {
            terminal::progress(&format!("{} {}: building", lab.name, plan.track));
            let subject = format!("{} {} ({})", lab.name, plan.track, plan.submission.label());
            let solution = Solution::prepare_as(context, lab, &plan.submission, plan.track, &lease, build)?
                .map_err(|failure| failure.into_error(&subject))?;
            Self::new(context, &solution, plan.precision, plan.may_fuse)
        };
        Ok([build(a, builds[0])?, build(b, builds[1])?])
    }

    /// The simulator runs the optimised kernels here, as a card would.
    pub fn new(
        context: &Context,
        solution: &Solution<'a>,
        precision: Precision,
        may_fuse: bool,
    ) -> Result<Self> {
        let Solution { lab, submission, track, lease, .. } = solution;
        let rebuild = || {
            let built = Solution::prepare_as(context, lab, submission, *track, lease, Build::Unfused)?;
            built.map_err(|failure| failure.into_error(&lab.name))
        };
        // Any other solution has its kernels compiled by the device.
        let unfused = (!may_fuse && submission.language(*track).holds_kernels()).then(rebuild).transpose()?;
        let solution = unfused.as_ref().unwrap_or(solution).with_device(|device| {
            device.fuse_multiply_add = may_fuse;
            if device.simulator.is_some() {
                device.simulate(SimulatorMode::Plain);
            }
        });
        Ok(Self { fuses: may_fuse && solution.track == Track::Gpu, solution, precision })
    }

    pub fn label(&self) -> String {
        let Solution { lab, submission, track, .. } = &self.solution;
        let precision =
            if lab.problem.signature().has_real() { format!(" {}", self.precision) } else { String::new() };
        let unfused = if *track == Track::Gpu && !self.fuses { " no-fma" } else { "" };
        format!("{} {track}{precision}{unfused}", submission.label())
    }

    /// `inputs` in this side's precision, for `steps` steps if the lab has any.
    pub fn inputs(&self, inputs: &Values, steps: usize) -> Values {
        let converted = inputs.in_precision(self.precision);
        match self.solution.lab.problem.dynamics() {
            Some(dynamics) => converted.with(dynamics.steps_parameter(), Value::Count(steps)),
            None => converted,
        }
    }

    /// Each run starts from the beginning, so that a solution's own loop over the steps is what is tested.
    pub fn try_after(&mut self, inputs: &Values, steps: usize) -> Outcome<Values> {
        // A user's own file may be far more work than a case.
        let call = Call::within(10 * self.solution.case_limit());
        self.solution.outputs(&self.inputs(inputs, steps), &call)
    }

    pub fn after(&mut self, inputs: &Values, steps: usize) -> Result<Values> {
        self.try_after(inputs, steps).map_err(|failure| failure.into_error(&self.label()))
    }
}
