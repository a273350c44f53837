//! Labs of `kind = "custom"`: `lab.toml` gives the parameters, and `baseline/cpu.rs` the answers.

mod answers;
mod compare;
mod data;
mod diagnose;
mod distribution;
mod formula;
mod key;
mod oracle;
mod problem;
pub mod proposal;
pub mod stubs;

use std::sync::Arc;

use answers::Answers;
pub use answers::FILE as ANSWERS_FILE;
pub use key::Key;
use oracle::Oracle;
use parlab_reference::figure::Exhibit;
use parlab_reference::{
    BadInput, Imported, Judgement, Lab, Observation, Precision, Settings, Signature, Tolerance, Values,
    WorkUnit,
};
pub use problem::Problem;
use problem::evaluate;

use crate::course::Folder;
use crate::course::manifest::Fault;
use crate::error::{Error, Result};
use crate::words;

pub const KIND: &str = "custom";
const BASELINE_FILE: &str = "baseline/cpu.rs";

pub struct Custom {
    problem: Problem,
    oracle: Oracle,
    has_baseline: bool,
    /// Present in a handout.
    answers: Option<Answers>,
}

impl Custom {
    pub fn new(problem: &Problem, folder: &Folder) -> Result<Self, Fault> {
        problem.check()?;
        let fault = |why: String| (problem.function.span(), why);
        let answers = folder.has(ANSWERS_FILE).then(|| folder.data(ANSWERS_FILE).and_then(Answers::read));
        let (answers, has_baseline) =
            (answers.transpose().map_err(|error| fault(error.message))?, folder.has(BASELINE_FILE));
        if !has_baseline && answers.is_none() {
            return Err(fault(format!("write this function, on one thread, in {BASELINE_FILE}")));
        }
        Ok(Self { problem: problem.clone(), oracle: Oracle::default(), has_baseline, answers })
    }

    /// `None` if the oracle fails, which its [`Key`] then reports.
    fn expected(&self, inputs: &Values) -> Option<Arc<Values>> {
        if self.oracle.failure.get().is_some() {
            return None;
        }
        let expected = match self.answers.as_ref().filter(|_| !self.has_baseline) {
            Some(stored) => stored.get(&self.problem, answers::ORACLE, inputs).ok_or_else(|| {
                Error::usage(format!(
                    "this handout holds no answer for {}; fetch it again",
                    self.describe(inputs)
                ))
            }),
            None => self.ask_oracle(inputs).map_err(|Error { exit, message }| Error {
                exit,
                message: format!("{BASELINE_FILE} gave no answer for {}: {message}", self.describe(inputs)),
            }),
        };
        expected.map_err(|error| self.oracle.failure.set(error)).ok()
    }

    fn ask_oracle(&self, inputs: &Values) -> Result<Arc<Values>> {
        let outputs = self.oracle.answer(&self.signature(), answers::fingerprint(inputs), inputs)?;
        for (name, array) in outputs.arrays().filter(|(_, array)| array.precision().is_some()) {
            if let Some(index) = (0..array.len()).find(|&index| !compare::value(array, index).is_finite()) {
                let place = self.place(inputs, name, index);
                return Err(Error::usage(format!(
                    "{place} is not a finite number; an output starts as NaN, so assign every value"
                )));
            }
        }
        Ok(outputs)
    }
}

impl Lab for Custom {
    fn signature(&self) -> Signature {
        self.problem.signature()
    }

    /// The baseline is a file of the lab's folder, which `Assignment::shipped` looks for first.
    fn baseline_source(&self) -> &str {
        ""
    }

    fn validate(&self, recipe: &Settings) -> Result<(), BadInput> {
        self.problem.scalars(recipe, Precision::F64).map(drop)
    }

    fn generate(&self, recipe: &Settings, precision: Precision, seed: u64) -> Result<Values, BadInput> {
        self.problem.generate(recipe, precision, seed)
    }

    fn import(&self, file: &[u8], options: &Settings, precision: Precision) -> Result<Imported, BadInput> {
        data::import(&self.problem, file, options, precision)
    }

    fn describe(&self, inputs: &Values) -> String {
        let size = |name: &&str| format!("{name} = {}", words::grouped(inputs.count(name) as u64));
        self.problem.sizes().iter().map(size).collect::<Vec<_>>().join(", ")
    }

    fn place(&self, inputs: &Values, array: &str, index: usize) -> String {
        let extents = self.problem.named(array).map(|array| array.extents(inputs));
        compare::place(array, &extents.unwrap_or_default(), index)
    }

    fn unit(&self) -> WorkUnit {
        WorkUnit {
            size: self.problem.size.get_ref().unit.clone(),
            work: self.problem.work.get_ref().unit.clone(),
        }
    }

    fn size(&self, inputs: &Values) -> f64 {
        evaluate(&self.problem.size.get_ref().count, inputs)
    }

    fn work(&self, inputs: &Values) -> f64 {
        evaluate(&self.problem.work.get_ref().count, inputs)
    }

    fn judge(&self, inputs: &Values, outputs: &Values, tolerance: &Tolerance, _: u64) -> Judgement {
        let expected = self.expected(inputs).unwrap_or_default();
        compare::judge(
            &compare::pairs(&self.problem, tolerance, inputs, &expected, outputs).unwrap_or_default(),
        )
    }

    /// Its mistakes are programs, which its [`Key`] runs.
    fn diagnose(&self, _: &[Observation]) -> Vec<&'static str> {
        Vec::new()
    }

    fn illustrate(&self, inputs: &Values, outputs: &Values, tolerance: &Tolerance) -> Vec<Exhibit> {
        let expected = self.expected(inputs).unwrap_or_default();
        let pairs = compare::pairs(&self.problem, tolerance, inputs, &expected, outputs).unwrap_or_default();
        pairs.iter().map(compare::Pair::exhibits).find(|exhibits| !exhibits.is_empty()).unwrap_or_default()
    }
}
