//! Opens the solution that a demo runs, and calls it.

use parlab_base::error::{Error, Result};
use parlab_base::os;
use parlab_cuda::Card;
use parlab_engine::{Context, Solution, timing};
use parlab_lab::{Lab, Submission, Track};
use parlab_reference::{Precision, Settings, Value, Values};
use parlab_runner::device::lease::Lease;
use parlab_runner::device::spec::DeviceChoice;
use parlab_runner::{Call, Run};

/// Whose code a demo runs.
pub struct SolutionSource<'a> {
    pub context: &'a Context,
    pub lab: &'a Lab,
    pub submission: Submission,
    /// Whether the user named the submission. If not, it is the demo's default rung.
    pub is_named: bool,
}

/// Why a demo does not run the gpu track.
#[derive(Debug, Clone, Copy)]
pub(crate) enum GpuSkipReason {
    NoCard,
    NoCode,
}

impl GpuSkipReason {
    pub fn message(self) -> &'static str {
        match self {
            Self::NoCard => {
                "No GPU is in use here, and the simulator says nothing of a card's speed. \
                 Record this demo on a card with --export, and it plays anywhere."
            }
            Self::NoCode => "This solution has no GPU code yet.",
        }
    }
}

impl<'a> SolutionSource<'a> {
    pub(crate) fn open(&self, track: Track) -> Result<Solution<'a>> {
        Solution::require(self.context, self.lab, &self.submission, track, &Lease::default())
    }

    /// The gpu track on a card, or why it will not run on one.
    pub(crate) fn open_on_card(&self) -> Result<Result<Solution<'a>, GpuSkipReason>> {
        let Self { context, lab, submission, .. } = self;
        // Asking for the driver first spares a machine without one the search for a kernel compiler.
        let has_card =
            || Card::driver_version().is_some() && context.gpus().is_ok_and(|gpus| gpus.card.is_some());
        if context.device != DeviceChoice::Cuda && !has_card() {
            return Ok(Err(GpuSkipReason::NoCard));
        }
        if !submission.has(lab, Track::Gpu) || lab.is_stub(submission, Track::Gpu)? {
            return Ok(Err(GpuSkipReason::NoCode));
        }
        self.open(Track::Gpu).map(Ok)
    }
}

pub fn generate_inputs(lab: &Lab, recipe: &Settings, precision: Precision, seed: u64) -> Result<Values> {
    lab.problem
        .generate(recipe, precision, seed)
        .map_err(|cause| Error::usage(format!("{}: {cause}", lab.name)))
}

pub fn run_once(solution: &mut Solution, inputs: &Values, call: &Call) -> Result<Run> {
    let subject = format!("{} {} ({})", solution.lab.name, solution.track, solution.submission.label());
    solution.call(std::slice::from_ref(inputs), call).map_err(|failure| failure.into_error(&subject))
}

/// Takes `steps` steps from `state`, leaves the result there, and returns the seconds that they took.
pub fn advance(solution: &mut Solution, state: &mut Values, steps: usize, call: &Call) -> Result<f64> {
    *state = std::mem::take(state).with("steps", Value::Count(steps));
    let run = run_once(solution, state, call)?;
    for (name, array) in run.outputs.iter().flat_map(Values::arrays) {
        *state = std::mem::take(state).with(name, Value::Array(array.clone()));
    }
    Ok(run.elapsed.as_secs_f64())
}

/// The thread counts that a control offers, up to this machine's cores.
pub fn thread_choices() -> Vec<usize> {
    let mut counts = timing::thread_counts(os::cores());
    counts.push(os::cores());
    counts.sort_unstable();
    counts.dedup();
    counts
}
