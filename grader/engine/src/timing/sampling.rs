//! The one timing loop: each warms up, and then all take turns, so that a change in the machine's load hits all alike.

use parlab_base::error::{Error, Result};
use parlab_report::{Measurement, Sample};

use super::input::{FEW_SAMPLES, TimedInput};
use crate::trial::FailedTrial;

/// A call that takes longer than this is slow.
const SLOW_SECONDS: f64 = 0.25;
/// A brief measurement ends once its samples have taken this long. A warm first call that takes twice that is all of it.
const BRIEF_SECONDS: f64 = 0.02;

/// Something that can be timed.
pub trait Sampler {
    /// What its measurements are filed under.
    fn name(&self) -> &str;

    fn warm_up(&mut self, input: &TimedInput) -> Result<Pace, TimingError>;

    /// Times `calls` calls as one. `turn` tells its inputs from those of every other sample.
    fn sample(&mut self, input: &TimedInput, calls: usize, turn: &str) -> Result<Sample, TimingError>;
}

/// What warming up has shown.
pub struct Pace {
    pub calls_per_sample: usize,
    /// Of one call.
    pub seconds: f64,
    /// The last call's, if nothing was left for it to warm up.
    pub sample: Option<Sample>,
}

/// Who failed a timed call, and how.
#[derive(Debug)]
pub struct TimingFailure {
    pub name: String,
    pub trial: FailedTrial,
}

#[derive(Debug)]
pub enum TimingError {
    /// It ends the command.
    Command(Error),
    Failed(Box<TimingFailure>),
}

impl TimingError {
    pub fn failed(name: &str, trial: FailedTrial) -> Self {
        Self::Failed(Box::new(TimingFailure { name: name.to_owned(), trial }))
    }
}

impl From<Error> for TimingError {
    fn from(error: Error) -> Self {
        Self::Command(error)
    }
}

/// What one sampler's failure means for the others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnFailure {
    StopAll,
    GoOn,
}

/// A sampler's measurement, or the failure that voids it.
pub type Sampled = Result<Measurement, Box<TimingFailure>>;

/// What came of each sampler, in their order. After [`OnFailure::StopAll`], only the failure counts.
pub fn take_turns(
    input: &TimedInput,
    samplers: &mut [&mut dyn Sampler],
    on_failure: OnFailure,
    on_turn: impl Fn(usize),
) -> Result<Vec<Sampled>> {
    let blank =
        |name: &str| Measurement { solution: name.to_owned(), threads: input.threads, ..input.blank.clone() };
    let mut results: Vec<Sampled> = samplers.iter().map(|sampler| Ok(blank(sampler.name()))).collect();
    let mut last_turns = vec![input.samples; samplers.len()];
    // Turn 0 warms up.
    for turn in 0..=input.samples {
        on_turn(turn);
        for ((sampler, result), last_turn) in samplers.iter_mut().zip(&mut results).zip(&mut last_turns) {
            let Some(measurement) = result.as_mut().ok().filter(|_| turn <= *last_turn) else { continue };
            let outcome = match turn {
                0 => sampler.warm_up(input).map(|pace| {
                    measurement.calls_per_sample = pace.calls_per_sample;
                    if input.brief.contains(&measurement.solution) {
                        let samples = BRIEF_SECONDS / (pace.seconds * pace.calls_per_sample as f64);
                        measurement.samples.extend(pace.sample.filter(|_| samples < 0.5));
                        *last_turn =
                            (samples.ceil() as usize).clamp(1, FEW_SAMPLES) - measurement.samples.len();
                    } else if pace.seconds > SLOW_SECONDS {
                        *last_turn = input.slow_samples;
                    }
                }),
                _ => sampler
                    .sample(input, measurement.calls_per_sample, &(turn - 1).to_string())
                    .map(|sample| measurement.samples.push(sample)),
            };
            match outcome {
                Ok(()) => {}
                Err(TimingError::Command(error)) => return Err(error),
                Err(TimingError::Failed(failure)) => {
                    *result = Err(failure);
                    if on_failure == OnFailure::StopAll {
                        return Ok(results);
                    }
                }
            }
        }
        let mut counted = results.iter().flatten().filter(|one| !input.brief.contains(&one.solution));
        if turn >= FEW_SAMPLES && counted.all(|measurement| range(measurement) < input.agreement) {
            break;
        }
    }
    input.drop_batch();
    Ok(results)
}

/// How far the slowest sample lies above the fastest, as a share of that.
fn range(measurement: &Measurement) -> f64 {
    let times = measurement.judged_times().into_iter();
    times.clone().fold(0.0, f64::max) / times.fold(f64::INFINITY, f64::min) - 1.0
}

/// One measurement for each sampler, unless any of them fails.
pub fn measure_all(
    input: &TimedInput,
    samplers: &mut [&mut dyn Sampler],
) -> Result<Vec<Measurement>, TimingError> {
    let results = take_turns(input, samplers, OnFailure::StopAll, |_| {})?;
    results.into_iter().collect::<Result<_, _>>().map_err(TimingError::Failed)
}
