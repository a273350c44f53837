//! Where a lab's answers come from.
//!
//! A built-in lab works them out in this process. A lab of one's own runs its baseline, or in a handout looks them
//! up. Either of those can fail, and then the error ends the command: it is no solution's fault.

mod baseline;

use std::path::Path;
use std::sync::Arc;

use baseline::Baseline;
use parlab_base::error::{Error, Exit, Result};
use parlab_compile::{Builder, Built, Unit};
use parlab_lab::custom::{Custom, answers, compare};

use parlab_lab::{BASELINE, Definition, Lab, Track};
use parlab_reference::figure::Figure;
use parlab_reference::{Judgement, Observation, Values};
use parlab_report::Diagnosis;

pub use baseline::Baselines;

#[derive(Clone)]
pub struct Oracle<'a> {
    lab: &'a Lab,
    baseline: Option<Arc<Baseline>>,
}

impl<'a> Oracle<'a> {
    /// For a lab of one's own whose baseline is `executor`.
    #[cfg(test)]
    pub fn answering_with(lab: &'a Lab, executor: Box<dyn parlab_runner::Executor>) -> Self {
        Self { lab, baseline: Some(Arc::new(Baseline::new(executor))) }
    }

    /// Builds the lab's baseline, if its answers come from that.
    pub fn prepare(lab: &'a Lab, builder: &Builder, baselines: &Baselines) -> Result<Self> {
        if !lab.baseline_is_oracle() {
            return Ok(Self { lab, baseline: None });
        }
        let source = lab.shipped(BASELINE)?;
        match builder.build(&Unit::oracle(lab, &source))? {
            Built::Program { path, .. } => {
                Ok(Self { lab, baseline: Some(baselines.get(path, lab.problem.signature(), source)) })
            }
            Built::Errors(errors) => {
                let rendered: Vec<_> = errors.iter().map(|error| error.rendered.as_str()).collect();
                let cause = format!(
                    "this is the oracle too, so it must build with `Real` as f64\n{}",
                    rendered.join("\n")
                );
                Err(Error::in_file(
                    &Path::new(&lab.argument)
                        .join(BASELINE)
                        .join(source.language(Track::Cpu).main_file(Track::Cpu)),
                    cause.trim_end(),
                ))
            }
        }
    }

    /// Compares `outputs` with the right ones. Where only a sample is compared, `seed` picks it.
    pub fn judge(&self, inputs: &Values, outputs: &Values, seed: u64) -> Result<Judgement> {
        let tolerance = &self.lab.manifest.tolerance;
        match &*self.lab.problem {
            Definition::BuiltIn(problem) => Ok(problem.judge(inputs, outputs, tolerance, seed)),
            Definition::Custom(custom) => {
                let expected = self.expected(custom, inputs)?;
                Ok(compare::judge(
                    &compare::pairs(&custom.spec, tolerance, inputs, &expected, outputs).unwrap_or_default(),
                ))
            }
        }
    }

    /// Whether a trusted answer to the same inputs makes judging much quicker.
    pub fn takes_a_guide(&self) -> bool {
        matches!(&*self.lab.problem, Definition::BuiltIn(problem) if problem.takes_a_guide())
    }

    /// As [`Oracle::judge`], beside such an answer if there is one.
    pub fn judge_beside(
        &self,
        inputs: &Values,
        outputs: &Values,
        guide: Option<&Values>,
        seed: u64,
    ) -> Result<Judgement> {
        match (&*self.lab.problem, guide) {
            (Definition::BuiltIn(problem), Some(guide)) => {
                Ok(problem.judge_beside(inputs, outputs, guide, &self.lab.manifest.tolerance, seed))
            }
            _ => self.judge(inputs, outputs, seed),
        }
    }

    /// Grids or pictures of a wrong output.
    pub fn illustrate(&self, inputs: &Values, outputs: &Values) -> Result<Vec<Figure>> {
        let tolerance = &self.lab.manifest.tolerance;
        match &*self.lab.problem {
            Definition::BuiltIn(problem) => Ok(problem.illustrate(inputs, outputs, tolerance)),
            Definition::Custom(custom) => {
                let expected = self.expected(custom, inputs)?;
                let pairs =
                    compare::pairs(&custom.spec, tolerance, inputs, &expected, outputs).unwrap_or_default();
                Ok(pairs
                    .iter()
                    .map(compare::Pair::figures)
                    .find(|figures| !figures.is_empty())
                    .unwrap_or_default())
            }
        }
    }

    /// The mistakes of a built-in lab that explain everything observed, likeliest first.
    pub fn known_mistakes(&self, observed: &[Observation]) -> Vec<Diagnosis> {
        match &*self.lab.problem {
            Definition::BuiltIn(problem) => {
                problem.diagnose(observed).into_iter().map(Diagnosis::from).collect()
            }
            Definition::Custom(_) => Vec::new(),
        }
    }

    /// Whether a diagnosis says only what a wrong output looks like.
    pub fn is_symptom(&self, diagnosis: &Diagnosis) -> bool {
        match &*self.lab.problem {
            Definition::BuiltIn(problem) => problem.is_symptom(diagnosis.name()),
            Definition::Custom(_) => matches!(
                diagnosis,
                Diagnosis::NothingWritten
                    | Diagnosis::UnwrittenTail
                    | Diagnosis::UnwrittenValues
                    | Diagnosis::NotANumber
            ),
        }
    }

    /// The right outputs, in a lab of one's own.
    pub fn expected(&self, custom: &Custom, inputs: &Values) -> Result<Arc<Values>> {
        let blame = |exit, what: String| Error { exit, message: format!("{}: {what}", self.lab.name) };
        let Some(baseline) = &self.baseline else {
            let stored =
                custom.answers.as_ref().and_then(|stored| stored.get(&custom.spec, answers::ORACLE, inputs));
            return stored.ok_or_else(|| {
                blame(
                    Exit::Usage,
                    format!(
                        "this handout holds no answer for {}; fetch it again",
                        self.lab.problem.describe(inputs)
                    ),
                )
            });
        };
        baseline.answer(inputs).and_then(|outputs| self.check_finite(inputs, outputs)).map_err(|error| {
            blame(
                error.exit,
                format!(
                    "{BASELINE}/{} gave no answer for {}: {error}",
                    self.lab.language_at(BASELINE, Track::Cpu).unwrap_or_default().main_file(Track::Cpu),
                    self.lab.problem.describe(inputs)
                ),
            )
        })
    }

    fn check_finite(&self, inputs: &Values, outputs: Arc<Values>) -> Result<Arc<Values>> {
        for (name, array) in outputs.arrays().filter(|(_, array)| array.precision().is_some()) {
            if let Some(index) = (0..array.len()).find(|&index| !compare::value(array, index).is_finite()) {
                let place = self.lab.problem.place(inputs, name, index);
                return Err(Error::usage(format!(
                    "{place} is not a finite number; an output starts as NaN, so assign every value"
                )));
            }
        }
        Ok(outputs)
    }
}
