//! One input on which solutions are timed.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use parlab_base::error::{Error, Result};
use parlab_base::{hash, parallel};
use parlab_lab::Lab;
use parlab_reference::{Precision, Settings, Values};
use parlab_report::Measurement;
use rayon::prelude::*;

pub const FEW_SAMPLES: usize = 3;

pub const MANY_SAMPLES: usize = 7;

#[derive(Debug, Clone)]
pub struct TimedInput {
    pub recipe: Settings,
    pub precision: Option<Precision>,
    /// The machine's, and those that the solution is to use.
    pub cores: usize,
    pub threads: usize,
    pub samples: usize,
    /// The most samples for a solution whose calls are slow.
    pub slow_samples: usize,
    /// Those whose times earn nobody any points. They get fewer samples.
    pub brief: Vec<String>,
    /// Sampling ends after [`FEW_SAMPLES`] if everyone's slowest is less than this share above their fastest.
    pub agreement: f64,
    /// For one call.
    pub time_limit: Duration,
    /// A measurement of this input with no samples and no name.
    pub blank: Measurement,
    pub input_bytes: usize,
    pub seed: u64,
    /// Every call gets the same input, so that the oracle runs once. No marks may follow from such times.
    pub is_repeated: bool,
    pub latest: Arc<Mutex<Batch>>,
}

/// The inputs of one turn's calls. All who take that turn get the same.
#[derive(Debug, Default)]
pub struct Batch {
    /// The seed of the first.
    seed: Option<u64>,
    pub inputs: Vec<Values>,
    /// A trusted solution's answers to the first so many, if the lab's judge has a use for them.
    pub guides: Vec<Values>,
}

impl TimedInput {
    /// On every core, with [`FEW_SAMPLES`] and the lab's limit for a case.
    pub fn new(
        lab: &Lab,
        recipe: Settings,
        precision: Option<Precision>,
        cores: usize,
        seed: u64,
    ) -> Result<Self> {
        let example = generate(lab, &recipe, precision, 0)?;
        let blank = Measurement {
            precision,
            input: lab.problem.describe(&example),
            size: lab.problem.size(&example),
            work: lab.problem.work(&example),
            host_to_host: lab.manifest.is_host_to_host(),
            ..Measurement::default()
        };
        Ok(Self {
            recipe,
            precision,
            cores,
            threads: cores,
            samples: FEW_SAMPLES,
            slow_samples: FEW_SAMPLES,
            brief: Vec::new(),
            agreement: 0.0,
            time_limit: lab.manifest.limits.case(false),
            blank,
            input_bytes: example.size_bytes(),
            seed,
            is_repeated: false,
            latest: Arc::default(),
        })
    }

    /// `others` as further scored inputs beside this one. Measurements are filed under their input's words, so any that
    /// are the same get a number.
    pub fn also_scored(&self, others: impl Iterator<Item = Result<Self>>) -> Result<Vec<Self>> {
        let mut all: Vec<Self> = Vec::new();
        for (number, other) in (2..).zip(others) {
            let mut other = Self { samples: MANY_SAMPLES, ..other? };
            if all.iter().chain([self]).any(|known| known.blank.input == other.blank.input) {
                other.blank.input += &format!(", input {number}");
            }
            all.push(other);
        }
        Ok(all)
    }

    pub fn generate(&self, lab: &Lab, seed: u64) -> Result<Values> {
        generate(lab, &self.recipe, self.precision, seed)
    }

    pub fn seed_for(&self, purpose: &str, turn: &str, call: usize) -> u64 {
        if self.is_repeated {
            return hash::derive_seed(self.seed, purpose);
        }
        hash::derive_seed(
            self.seed,
            &format!("{purpose} {} {} {turn}/{call}", self.blank.input, self.threads),
        )
    }

    /// Frees the inputs of the latest turn.
    pub fn drop_batch(&self) {
        *parallel::lock(&self.latest) = Batch::default();
    }

    /// The inputs of at least `calls` calls in `turn`.
    pub fn batch(&self, lab: &Lab, turn: &str, calls: usize) -> Result<MutexGuard<'_, Batch>> {
        let mut batch = parallel::lock(&self.latest);
        let seed = Some(self.seed_for("time", turn, 0));
        if batch.seed != seed {
            *batch = Batch { seed, ..Batch::default() };
        }
        let generate = |call| self.generate(lab, self.seed_for("time", turn, call));
        let more: Vec<_> =
            (batch.inputs.len()..calls).into_par_iter().map(generate).collect::<Result<_>>()?;
        batch.inputs.extend(more);
        Ok(batch)
    }
}

fn generate(lab: &Lab, recipe: &Settings, precision: Option<Precision>, seed: u64) -> Result<Values> {
    let inputs = lab.problem.generate(recipe, precision.unwrap_or(Precision::F64), seed);
    inputs.map_err(|cause| Error::usage(format!("{}, a timed input: {cause}", lab.name)))
}
