//! One input on which solutions are timed.

use std::time::Duration;

use parlab_base::error::{Error, Result};
use parlab_lab::Lab;
use parlab_reference::{Precision, Settings, Values};
use parlab_report::Measurement;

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
    /// For one call.
    pub time_limit: Duration,
    /// A measurement of this input with no samples and no name.
    pub blank: Measurement,
    pub input_bytes: usize,
    pub seed: u64,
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
            time_limit: lab.manifest.limits.case(false),
            blank,
            input_bytes: example.size_bytes(),
            seed,
        })
    }

    pub fn generate(&self, lab: &Lab, seed: u64) -> Result<Values> {
        generate(lab, &self.recipe, self.precision, seed)
    }
}

fn generate(lab: &Lab, recipe: &Settings, precision: Option<Precision>, seed: u64) -> Result<Values> {
    let inputs = lab.problem.generate(recipe, precision.unwrap_or(Precision::F64), seed);
    inputs.map_err(|cause| Error::usage(format!("{}, a timed input: {cause}", lab.name)))
}
