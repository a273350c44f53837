//! The calls of one measurement. Every answer is checked, so that no work can be left out for it.

use parlab_base::error::{Error, Result};
use parlab_base::format::duration;
use parlab_cuda::SimulatorMode;
use parlab_lab::{Submission, Track};
use parlab_reference::Values;
use parlab_report::{SharedAmong, Sharing};
use parlab_runner::{Call, Run};

use super::input;
use crate::context::Context;
use crate::judge::{Controls, Standing};
use crate::solution::Solution;
use crate::trial::{FailedTrial, Trial};

/// Threads and ranks earn nothing up to this parallelism, which overheads alone can show.
const SEQUENTIAL: f64 = 1.25;
/// Beyond this many times the work that the answer needs, the rest is taken for padding. Less may be noise.
pub(super) const PADDED: f64 = 1.5;

/// The parallelism that earns nothing: that of one warp, or less where little earns full points.
pub(super) fn none_at_on_gpu(full_at: f64) -> f64 {
    full_at.powf(0.6).floor().clamp(1.0, 32.0)
}

/// Why a measurement has no result.
pub(super) enum Halt {
    /// It ends the command.
    Command(Error),
    Failed(Box<FailedTrial>),
    /// For this reason, which is the machine's or the lab's.
    Unmeasurable(String),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Command(error)
    }
}

pub(super) struct Runs<'a, 'b> {
    pub context: &'a Context,
    pub solution: &'b Solution<'a>,
    pub trial: Trial,
    pub seed: u64,
    /// The result, without any work.
    pub blank: Sharing,
    /// The latest outputs that were right.
    accepted: Option<Values>,
}

impl<'a, 'b> Runs<'a, 'b> {
    pub fn new(context: &'a Context, solution: &'b Solution<'a>, trial: Trial, seed: u64) -> Result<Self> {
        let Solution { lab, track, .. } = *solution;
        let (among, full_at) = match track {
            // Three of eight leave room for a serial quarter of the work, and for four tasks that are not quite even.
            Track::Cpu => (SharedAmong::Threads, 3.0),
            // Three multiprocessors.
            Track::Gpu => (SharedAmong::GpuThreads, 384.0),
            Track::Mpi => (SharedAmong::Ranks, 2.0),
        };
        let full_at = lab.plan(track)?.parallel.full.unwrap_or(full_at);
        let blank = Sharing {
            among,
            input: lab.problem.describe(&trial.inputs),
            key: input::key(lab, track),
            work: 0.0,
            chain: 0.0,
            none_at: if track == Track::Gpu { none_at_on_gpu(full_at) } else { SEQUENTIAL },
            full_at,
            remark: None,
        };
        Ok(Self { context, solution, trial, seed, blank, accepted: None })
    }

    /// The solution in processes of its own. Its kernels run on the simulator.
    pub fn fresh(&self) -> Solution<'a> {
        self.solution.with_device(|device| device.simulate(SimulatorMode::Profile))
    }

    /// The same of one of the lab's own solutions, if it builds here.
    pub fn beside(&self, own: &Submission) -> Option<Solution<'a>> {
        let Solution { lab, track, lease, .. } = self.solution;
        let own = Solution::prepare(self.context, lab, own, *track, lease).ok()?.ok()?;
        Some(own.with_device(|device| device.simulate(SimulatorMode::Profile)))
    }

    pub fn call(&mut self, solution: &mut Solution<'a>, call: &Call) -> Result<Run, Halt> {
        let trial =
            |trial: &Trial| Trial { call: Call { tunables: Vec::new(), ..call.clone() }, ..trial.clone() };
        let mut run = solution
            .call(std::slice::from_ref(&self.trial.inputs), call)
            .map_err(|failure| Halt::Failed(Box::new(FailedTrial::NoAnswer(trial(&self.trial), failure))))?;
        let outputs = run.outputs.pop().unwrap_or_default();
        if !solution.oracle.knows_any_input() || self.accepted.as_ref() == Some(&outputs) {
            return Ok(run);
        }
        let judgement = self.trial.judge(&solution.oracle, &outputs)?;
        if judgement.passed() {
            self.accepted = Some(outputs);
            return Ok(run);
        }
        let failed = FailedTrial::Wrong(trial(&self.trial), outputs, judgement);
        match Controls::new(self.context).standing(solution, &failed)? {
            Standing::Convicted => Err(Halt::Failed(Box::new(failed))),
            Standing::Excused(_) => Ok(run),
            Standing::Undecided(note) => Err(Halt::Unmeasurable(note)),
        }
    }

    /// Whether a plain call on the same input gives an answer.
    pub fn returns_unmeasured(&self) -> bool {
        self.fresh().outputs(&self.trial.inputs, &self.trial.call).is_ok()
    }

    /// Two figures of one of the lab's own solutions, which `measure` finds once for a whole class.
    pub fn yardstick(&self, measure: impl FnOnce() -> Option<[f64; 2]>) -> Option<[f64; 2]> {
        let Solution { lab, track, .. } = self.solution;
        self.context.yardstick(format!("{} {track} {} {}", lab.name, self.blank.key, self.seed), measure)
    }
}

/// `sharing`, with only the `needed` seconds of work if the rest is padding. `alone` says how those were found.
pub(super) fn without_padding(sharing: Sharing, needed: f64, alone: &str) -> Sharing {
    if sharing.work <= PADDED * needed {
        return sharing;
    }
    let all = duration(sharing.work);
    let remark = Some(format!("that is all that the answer needs {alone}, of {all} that were used"));
    Sharing { work: needed, remark, ..sharing }
}
