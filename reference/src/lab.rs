//! The boundary between a lab and the grader.

use serde::{Deserialize, Serialize};

use crate::figure::Figure;
use crate::{
    BadInput, Batches, Judgement, Observation, Precision, Settings, Signature, Tolerance, Value, Values,
};

/// A problem: named typed arrays and scalars in, named typed arrays out.
///
/// `inputs` always holds one value for each parameter of the signature, and `outputs` one array for each
/// parameter that the solution writes.
pub trait Problem: Send + Sync {
    /// The function that a student writes.
    fn signature(&self) -> Signature;

    /// Refuses a recipe that [`Problem::generate`] would refuse, without generating anything.
    fn validate(&self, recipe: &Settings) -> Result<(), BadInput>;

    /// The inputs that a recipe and a seed stand for.
    fn generate(&self, recipe: &Settings, precision: Precision, seed: u64) -> Result<Values, BadInput>;

    /// The inputs that a user's file stands for.
    fn import(&self, file: &[u8], options: &Settings, precision: Precision) -> Result<Imported, BadInput>;

    /// The inputs in a few words: `257 bodies, 1 step`.
    fn describe(&self, inputs: &Values) -> String;

    /// Names element `index` of `array` in the lab's own words.
    fn place(&self, inputs: &Values, array: &str, index: usize) -> String;

    /// What size and work are counted in.
    fn unit(&self) -> WorkUnit;

    /// The size of the problem, for the axis of a plot.
    fn size(&self, inputs: &Values) -> f64;

    /// The work that the problem asks for, however a solution goes about it.
    fn work(&self, inputs: &Values) -> f64;

    /// Present if the lab advances a state through time steps.
    fn dynamics(&self) -> Option<&dyn Dynamics> {
        None
    }

    /// Present if the function runs on several ranks. Then the lab has an mpi track alone, and its baseline is an `mpi.rs`.
    fn distributed(&self) -> Option<&dyn crate::mpi::Distributed> {
        None
    }

    /// Present if the input is many items that do not depend on each other.
    fn batches(&self) -> Option<&dyn Batches> {
        None
    }

    /// Inputs of the same sizes as `like`, on which the effect of one value shows by itself.
    fn impulses(&self, _like: &Values) -> Option<Impulses> {
        None
    }
}

/// A problem whose answers this crate works out itself.
pub trait BuiltIn: Problem {
    /// The sequential baseline as a `cpu.rs`, so that it is built and timed like any other solution.
    fn baseline_source(&self) -> &str;

    /// Compares `outputs` with the oracle. Where only a sample is compared, `seed` picks it.
    fn judge(&self, inputs: &Values, outputs: &Values, tolerance: &Tolerance, seed: u64) -> Judgement;

    /// Whether [`BuiltIn::judge_beside`] is much quicker than [`BuiltIn::judge`].
    fn takes_a_guide(&self) -> bool {
        false
    }

    /// As [`BuiltIn::judge`]. `guide` is a trusted answer to the same inputs, which may show where to look.
    fn judge_beside(
        &self,
        inputs: &Values,
        outputs: &Values,
        _guide: &Values,
        tolerance: &Tolerance,
        seed: u64,
    ) -> Judgement {
        self.judge(inputs, outputs, tolerance, seed)
    }

    /// The known mistakes that explain everything observed, likeliest first; none sooner than a guess.
    fn diagnose(&self, observed: &[Observation]) -> Vec<&'static str>;

    /// Whether this diagnosis says only what the wrong output looks like, so that a race could have caused it.
    fn is_symptom(&self, _diagnosis: &str) -> bool {
        false
    }

    /// Grids or pictures of a wrong output.
    fn illustrate(&self, inputs: &Values, outputs: &Values, tolerance: &Tolerance) -> Vec<Figure>;
}

/// A family of inputs that differ in where one value stands out.
#[derive(Debug, Clone)]
pub struct Impulses {
    /// The inputs in which nothing stands out.
    pub quiet: Values,
    /// The array that holds the value.
    pub array: String,
    /// The value.
    pub height: f64,
    /// Such an input in a few words: `a single heavy body`.
    pub words: &'static str,
}

impl Impulses {
    /// The number of places for the value.
    pub fn sites(&self) -> usize {
        self.quiet.array(&self.array).len()
    }

    /// The inputs with the value at `site`.
    pub fn at(&self, site: usize) -> Values {
        let mut array = self.quiet.array(&self.array).clone();
        array.fill(site..site + 1, self.height);
        self.quiet.clone().with(&self.array, Value::Array(array))
    }
}

/// What a lab counts.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkUnit {
    /// What the size counts, in the plural: `bodies`.
    pub size: String,
    /// What the work counts, in the plural: `interactions`.
    pub work: String,
}

/// Turns outputs, and the output file's extension, into that file.
pub type Export = Box<dyn Fn(&Values, &str) -> Result<Exported, BadInput> + Send + Sync>;

/// A user's file, read.
pub struct Imported {
    /// The solution's inputs.
    pub inputs: Values,
    /// The extensions that an output file may have; empty if any will do.
    pub extensions: &'static [&'static str],
    /// The way back, which undoes any change of units.
    pub export: Export,
}

/// A result, ready to be written.
#[derive(Debug, Clone, PartialEq)]
pub struct Exported {
    /// The file.
    pub bytes: Vec<u8>,
    /// Figures worth printing, by their JSON names.
    pub summary: Vec<(&'static str, f64)>,
}

/// A lab whose rounding errors grow from step to step.
pub trait Dynamics {
    /// The name of the whole-number parameter that counts the steps.
    fn steps_parameter(&self) -> &'static str;

    /// What [`Dynamics::distance`] measures, for the axis of a plot.
    fn distance_name(&self) -> &'static str;

    /// How far apart two outputs are. NaN if either holds one.
    fn distance(&self, a: &Values, b: &Values) -> f64;

    /// The oracle and the honest variants after each of `steps`, which ascend.
    fn checkpoints(&self, inputs: &Values, steps: &[usize]) -> Vec<Checkpoint>;

    /// The relative change in each conserved quantity, by name.
    fn drifts(&self, inputs: &Values, outputs: &Values) -> Vec<(&'static str, f64)>;

    /// Inputs on which only one cause of rounding differences can act.
    fn probes(&self, precision: Precision) -> Vec<Probe>;
}

/// What is true after some steps, and how far from it honest solutions lie.
#[derive(Debug, Clone)]
pub struct Checkpoint {
    /// The oracle's outputs.
    pub truth: Values,
    /// The smallest and the largest distance of an honest variant from them.
    pub band: (f64, f64),
}

/// Why two right solutions differ.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// One is f32 and the other f64.
    Precision,
    /// One rounds `a * b + c` once and the other twice.
    FusedMultiplyAdd,
    /// They compute the root differently, as when one approximates it.
    SquareRoot,
    /// They add the same terms in different orders.
    OrderOfSummation,
    /// They group or fuse the products within a term differently.
    OrderOfProducts,
}

/// An experiment: two solutions that differ on these inputs differ because of `cause`.
#[derive(Debug, Clone)]
pub struct Probe {
    /// What it isolates.
    pub cause: Cause,
    /// How, in a few words.
    pub method: &'static str,
    /// Causes that act on these inputs too. If one of them was found, this probe shows nothing more.
    pub masked_by: &'static [Cause],
    /// The inputs.
    pub inputs: Vec<Values>,
    /// What is compared of each output.
    pub fingerprint: fn(&Values) -> Vec<f64>,
}
