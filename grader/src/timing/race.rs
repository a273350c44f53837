//! Times solutions side by side: warm up, then take turns. Every call gets a fresh input, and is checked.

use std::time::Duration;

use parlab_api::wire::Tunable;
use parlab_cuda::OperationKind;
use parlab_reference::{Precision, Settings, Values};
use rayon::prelude::*;

use crate::course::Assignment;
use crate::error::{Error, Result};
use crate::judge::{Miss, Trial};
use crate::report::{Measurement, Sample};
use crate::run::{Call, Run, Runner};
use crate::{files, os, terminal};

/// Starting and stopping a solution takes about 0.1 ms, so quick calls are timed in batches this long.
const BATCH_SECONDS: f64 = 0.010;
const MAX_BATCH_CALLS: usize = 256;
/// The inputs of a batch, for each core: more cores make calls quicker, and come with more memory.
const BATCH_BYTES_PER_CORE: usize = 16 << 20;
/// A solution that takes longer than this a call gets only [`FEW_SAMPLES`].
const SLOW_SECONDS: f64 = 0.25;
pub const FEW_SAMPLES: usize = 3;
pub const MANY_SAMPLES: usize = 7;

/// A solution in a race.
pub struct Contestant<'a> {
    /// What its measurements are filed under.
    pub name: String,
    pub runner: Runner<'a>,
    pub tunables: Vec<Tunable>,
}

/// One input to race on.
#[derive(Debug, Clone)]
pub struct Heat {
    pub recipe: Settings,
    pub precision: Option<Precision>,
    pub threads: usize,
    pub samples: usize,
    /// For one call.
    pub time_limit: Duration,
    /// A measurement of this heat with no samples and no name.
    pub blank: Measurement,
    pub input_bytes: usize,
    pub seed: u64,
}

/// The contestant, by name, that failed a timed call.
pub struct Upset {
    pub name: String,
    pub miss: Miss,
}

/// The outer error ends the command, and the inner one the race.
pub type Raced<T> = Result<Result<T, Box<Upset>>>;

impl<'a> Contestant<'a> {
    pub fn new(name: &str, runner: Runner<'a>) -> Self {
        Self { name: name.to_owned(), runner, tunables: Vec::new() }
    }

    /// Times `calls` calls as one.
    pub fn sample(&mut self, heat: &Heat, calls: usize, turn: &str) -> Raced<Sample> {
        let assignment = self.runner.assignment;
        let seed = |call: usize, purpose: &str| {
            files::derive_seed(
                heat.seed,
                &format!("{purpose} {} {} {turn}/{call}", heat.blank.input, heat.threads),
            )
        };
        let inputs = (0..calls)
            .into_par_iter()
            .map(|call| generate(assignment, &heat.recipe, heat.precision, seed(call, "time")));
        let mut inputs: Vec<Values> = inputs.collect::<Result<_>>()?;
        let call =
            Call { threads: heat.threads, time_limit: heat.time_limit, tunables: self.tunables.clone() };
        let trial = |inputs, index| Trial {
            name: "a timed run".to_owned(),
            inputs,
            call: call.clone(),
            seed: seed(index, "judge"),
        };
        let upset = |miss| Ok(Err(Box::new(Upset { name: self.name.clone(), miss })));
        let mut run = match self.runner.call(&inputs, &call) {
            Ok(run) => run,
            Err(failure) => return upset(Miss::Failed(trial(inputs.swap_remove(0), 0), failure)),
        };
        let wrong = inputs.into_par_iter().zip(std::mem::take(&mut run.outputs)).enumerate().find_map_first(
            |(index, (inputs, outputs))| {
                let trial = trial(inputs, index);
                let judgement = trial.judge(assignment, &outputs);
                (!judgement.passed()).then_some(Miss::Wrong(trial, outputs, judgement))
            },
        );
        wrong.map_or_else(|| Ok(Ok(per_call(&run, calls))), upset)
    }

    /// Runs until the size of a batch has settled, which also touches its memory, and returns that size
    /// and the time of a call.
    pub fn warm_up(&mut self, heat: &Heat) -> Raced<(usize, f64)> {
        let most = (BATCH_BYTES_PER_CORE * os::cores() / heat.input_bytes.max(1)).clamp(1, MAX_BATCH_CALLS);
        let (mut calls, mut round) = (1, 0);
        loop {
            let seconds = match self.sample(heat, calls, &format!("warm {round}"))? {
                Ok(sample) => sample.seconds,
                Err(upset) => return Ok(Err(upset)),
            };
            let wanted = ((BATCH_SECONDS / seconds).ceil() as usize).clamp(1, most);
            // The first call pays for page faults, so it may hide that a batch is needed.
            let may_be_quicker = round == 0 && most > 1 && seconds < 10.0 * BATCH_SECONDS;
            if round == 4 || (2 * wanted <= 3 * calls && !may_be_quicker) {
                return Ok(Ok((calls, seconds)));
            }
            (calls, round) = (calls.max(wanted), round + 1);
        }
    }
}

pub fn generate(
    assignment: &Assignment,
    recipe: &Settings,
    precision: Option<Precision>,
    seed: u64,
) -> Result<Values> {
    let inputs = assignment.lab.generate(recipe, precision.unwrap_or(Precision::F64), seed);
    inputs.map_err(|cause| Error::usage(format!("{}, a timed input: {cause}", assignment.name)))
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

impl Heat {
    /// A heat on every core, with [`FEW_SAMPLES`] and the lab's limit for a case.
    pub fn new(
        assignment: &Assignment,
        recipe: Settings,
        precision: Option<Precision>,
        seed: u64,
    ) -> Result<Self> {
        let (lab, example) = (&assignment.lab, generate(assignment, &recipe, precision, 0)?);
        let (input, size, work) = (lab.describe(&example), lab.size(&example), lab.work(&example));
        let host_to_host = assignment.manifest.is_host_to_host();
        let blank = Measurement { precision, input, size, work, host_to_host, ..Measurement::default() };
        let (time_limit, input_bytes) = (assignment.manifest.limits.case(false), example.size_bytes());
        Ok(Self {
            recipe,
            precision,
            threads: os::cores(),
            samples: FEW_SAMPLES,
            time_limit,
            blank,
            input_bytes,
            seed,
        })
    }

    /// One measurement for each contestant, in their order.
    pub fn run(&self, contestants: &mut [&mut Contestant]) -> Raced<Vec<Measurement>> {
        let mut entries = Vec::new();
        for contestant in contestants.iter_mut() {
            let Runner { assignment, track, .. } = contestant.runner;
            terminal::progress(&format!(
                "{} {track}: timing {} on {}",
                assignment.name, contestant.name, self.blank.input
            ));
            let (calls_per_sample, seconds) = match contestant.warm_up(self)? {
                Ok(warm) => warm,
                Err(upset) => return Ok(Err(upset)),
            };
            let measurement = Measurement {
                solution: contestant.name.clone(),
                threads: self.threads,
                calls_per_sample,
                ..self.blank.clone()
            };
            entries.push((
                measurement,
                if seconds > SLOW_SECONDS { self.samples.min(FEW_SAMPLES) } else { self.samples },
            ));
        }
        for turn in 0..self.samples {
            for (contestant, (measurement, _)) in
                contestants.iter_mut().zip(&mut entries).filter(|(_, (_, samples))| turn < *samples)
            {
                match contestant.sample(self, measurement.calls_per_sample, &turn.to_string())? {
                    Ok(sample) => measurement.samples.push(sample),
                    Err(upset) => return Ok(Err(upset)),
                }
            }
        }
        Ok(Ok(entries.into_iter().map(|(measurement, _)| measurement).collect()))
    }
}
