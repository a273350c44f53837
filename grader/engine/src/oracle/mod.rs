//! Where a lab's answers come from.
//!
//! A built-in lab works them out in this process. A lab of one's own runs its baseline and its checker, or in a handout
//! looks them up. Any of those can fail, and that is an error: it is no solution's fault.

mod baseline;
mod generator;
mod own;
mod parts;
mod program;

use std::sync::Arc;

use parlab_base::error::Result;
use parlab_lab::custom::compare::Pair;
use parlab_lab::{Definition, Lab};
use parlab_reference::figure::Figure;
use parlab_reference::{Judgement, Observation, Values};
use parlab_report::Diagnosis;
use parlab_runner::Judge;
use parts::Programs;

use parlab_compile::Builder;
use parlab_sandbox::Confinement;
pub use program::{ORACLE_TIME, OwnPrograms};

#[derive(Clone)]
pub struct Oracle<'a> {
    lab: &'a Lab,
    programs: Programs,
}

impl<'a> Oracle<'a> {
    /// For a lab of one's own whose baseline is `executor`.
    #[cfg(test)]
    pub fn answering_with(lab: &'a Lab, executor: Box<dyn parlab_runner::Executor>) -> Self {
        let program =
            program::OwnProgram::new(parlab_compile::parts::ORACLE, "baseline/cpu.rs".to_owned(), executor);
        Self { lab, programs: Programs::of_oracle(Arc::new(program)) }
    }

    /// Builds the lab's own programs, if it has any.
    pub fn prepare(
        lab: &'a Lab,
        builder: &Builder,
        known: &OwnPrograms,
        confinement: Option<&Confinement>,
    ) -> Result<Self> {
        Ok(Self { lab, programs: Programs::prepare(lab, builder, known, confinement)? })
    }

    /// Whether any input can be made and judged. A handout whose programs do not run here knows only its cases.
    pub fn knows_any_input(&self) -> bool {
        self.lab.problem.custom().is_none_or(|custom| self.programs.are_all_of(custom))
    }

    /// [`Oracle::judge`], for one who cannot borrow the lab.
    pub fn detached(&self) -> Arc<Judge> {
        let (lab, programs) = (self.lab.clone(), self.programs.clone());
        Arc::new(move |inputs, outputs| {
            Oracle { lab: &lab, programs: programs.clone() }.judge(inputs, outputs, 0)
        })
    }

    /// Compares `outputs` with the right ones. Where only a sample is compared, `seed` picks it.
    pub fn judge(&self, inputs: &Values, outputs: &Values, seed: u64) -> Result<Judgement> {
        let tolerance = &self.lab.manifest.tolerance;
        match &*self.lab.problem {
            Definition::BuiltIn(problem) => Ok(problem.judge(inputs, outputs, tolerance, seed)),
            Definition::Custom(custom) => self.judge_own(custom, inputs, outputs),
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
                let expected = self.expected_if_needed(custom, inputs)?;
                let pairs = self.comparison(custom, inputs, &expected, outputs).pairs();
                Ok(pairs.iter().map(Pair::figures).find(|figures| !figures.is_empty()).unwrap_or_default())
            }
        }
    }

    /// The mistakes of a built-in lab that explain everything observed, likeliest first, or what a checker names.
    pub fn known_mistakes(&self, observed: &[Observation]) -> Vec<Diagnosis> {
        match &*self.lab.problem {
            Definition::BuiltIn(problem) => {
                problem.diagnose(observed).into_iter().map(Diagnosis::from).collect()
            }
            Definition::Custom(custom) => self.objections(custom, observed),
        }
    }

    /// Whether a diagnosis says only what a wrong output looks like.
    pub fn is_symptom(&self, diagnosis: &Diagnosis) -> bool {
        match &*self.lab.problem {
            Definition::BuiltIn(problem) => problem.is_symptom(diagnosis.name()),
            // What a checker names is what it has seen.
            Definition::Custom(custom) if matches!(diagnosis, Diagnosis::OfLab(_)) => {
                custom.spec.checker.is_some()
            }
            Definition::Custom(_) => matches!(
                diagnosis,
                Diagnosis::NothingWritten
                    | Diagnosis::UnwrittenTail
                    | Diagnosis::UnwrittenValues
                    | Diagnosis::NotANumber
                    | Diagnosis::WrongLength
            ),
        }
    }
}
