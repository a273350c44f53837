//! Samples a solution. Every call gets a fresh input, and every answer of the work that is being judged is checked.

use std::time::Duration;

use parlab_api::wire::Tunable;
use parlab_base::terminal;
use parlab_cuda::OperationKind;
use parlab_report::Sample;
use parlab_runner::{Call, Run};
use rayon::prelude::*;

use super::input::{Batch, TimedInput};
use super::sampling::{Pace, Sampler, TimingError};
use crate::solution::Solution;
use crate::trial::{FailedTrial, Trial};

/// Starting and stopping a solution takes about 0.1 ms, so quick calls are timed in batches this long.
const BATCH_SECONDS: f64 = 0.010;

/// The same where no points follow from the time.
const BRIEF_BATCH_SECONDS: f64 = 0.005;

const MAX_BATCH_CALLS: usize = 256;

/// The inputs of a batch, for each core: more cores make calls quicker, and come with more memory.
const BATCH_BYTES_PER_CORE: usize = 16 << 20;

/// The page faults for so many new bytes add little to a slow call.
const FEW_PAGES_BYTES: usize = 4 << 20;

/// The turn of the calls whose times do not count.
pub const WARM_UP: &str = "warm";

pub struct TimedSolution<'a> {
    /// What its measurements are filed under.
    pub name: String,
    pub solution: Solution<'a>,
    pub tunables: Vec<Tunable>,
    /// It is one of the lab's own, so only its first answer on each input is checked.
    pub is_trusted: bool,
    /// The most bytes of input that one of its calls has had, if it has been called.
    pub largest_input: Option<usize>,
}

impl<'a> TimedSolution<'a> {
    pub fn new(name: &str, solution: Solution<'a>) -> Self {
        Self { name: name.to_owned(), solution, tunables: Vec::new(), is_trusted: false, largest_input: None }
    }
}

impl Sampler for TimedSolution<'_> {
    fn name(&self) -> &str {
        &self.name
    }

    /// Runs until the size of a batch has settled, which also touches its memory.
    fn warm_up(&mut self, input: &TimedInput) -> Result<Pace, TimingError> {
        let Solution { lab, track, .. } = self.solution;
        terminal::progress(&format!("{} {track}: timing {} on {}", lab.name, self.name, input.blank.input));
        let most = (BATCH_BYTES_PER_CORE * input.cores / input.input_bytes.max(1)).clamp(1, MAX_BATCH_CALLS);
        let is_warm = self.largest_input.is_some_and(|bytes| input.input_bytes <= bytes + FEW_PAGES_BYTES);
        let batch = if input.brief.contains(&self.name) { BRIEF_BATCH_SECONDS } else { BATCH_SECONDS };
        let mut calls = 1;
        let mut round = 0;
        loop {
            let sample = self.run(input, calls, WARM_UP, round == 0)?;
            let seconds = sample.seconds;
            let wanted = ((batch / seconds).ceil() as usize).clamp(1, most);
            // The first call pays for page faults, so it may hide that a batch is needed.
            let may_be_quicker = round == 0 && most > 1 && seconds < if is_warm { 2.0 } else { 10.0 } * batch;
            if round == 4 || (2 * wanted <= 3 * calls && !may_be_quicker) {
                return Ok(Pace { calls_per_sample: calls, seconds, sample: is_warm.then_some(sample) });
            }
            calls = calls.max(wanted);
            round += 1;
        }
    }

    fn sample(&mut self, input: &TimedInput, calls: usize, turn: &str) -> Result<Sample, TimingError> {
        self.run(input, calls, turn, false)
    }
}

impl TimedSolution<'_> {
    /// One sample. `is_first` says that it is the first on `input`.
    pub(super) fn run(
        &mut self,
        input: &TimedInput,
        calls: usize,
        turn: &str,
        is_first: bool,
    ) -> Result<Sample, TimingError> {
        let is_checked = is_first || !self.is_trusted;
        let mut batch = input.batch(self.solution.lab, turn, calls)?;
        let Batch { inputs, guides, .. } = &mut *batch;
        let inputs = &inputs[..calls];
        let is_guide = self.is_trusted && guides.len() < calls && self.solution.oracle.takes_a_guide();
        self.largest_input = self.largest_input.max(Some(input.input_bytes));
        let call = Call {
            threads: input.threads,
            tunables: self.tunables.clone(),
            wants_outputs: is_checked || is_guide,
            ..Call::within(input.time_limit)
        };
        let seed = |index| input.seed_for("judge", turn, index);
        let trial = |index: usize| Trial {
            name: "a timed run".to_owned(),
            inputs: inputs[index].clone(),
            call: call.clone(),
            seed: seed(index),
        };
        let run = self.solution.call(inputs, &call);
        let mut run =
            run.map_err(|failure| TimingError::failed(&self.name, FailedTrial::NoAnswer(trial(0), failure)))?;
        if is_guide {
            guides.clone_from(&run.outputs);
        }
        let judge = |(index, outputs)| {
            let judgement = self.solution.oracle.judge_beside(
                &inputs[index],
                &outputs,
                guides.get(index),
                seed(index),
            )?;
            if judgement.passed() {
                Ok(())
            } else {
                Err(TimingError::failed(&self.name, FailedTrial::Wrong(trial(index), outputs, judgement)))
            }
        };
        let answers = std::mem::take(&mut run.outputs).into_par_iter().enumerate().filter(|_| is_checked);
        answers.find_map_first(|answer| judge(answer).err()).map_or_else(|| Ok(per_call(&run, calls)), Err)
    }
}

fn per_call(run: &Run, calls: usize) -> Sample {
    let each = |total: Duration| total.as_secs_f64() / calls as f64;
    let on_device = |kinds: &[OperationKind]| {
        run.trace.as_ref().map(|trace| each(kinds.iter().map(|&kind| trace.total(kind).duration).sum()))
    };
    Sample {
        seconds: each(run.elapsed),
        cpu_seconds: run.cpu_time.map(each),
        // Fills and copies within the card are the solution's work as much as its kernels are.
        kernel_seconds: on_device(&[OperationKind::Launch, OperationKind::Fill, OperationKind::Copy]),
        copy_in_seconds: on_device(&[OperationKind::Upload]),
        copy_out_seconds: on_device(&[OperationKind::Download]),
        rank_seconds: run.ranks.as_ref().map(|ranks| each(ranks.time)),
    }
}
