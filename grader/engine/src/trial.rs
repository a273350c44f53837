//! One input that a solution is given, and how it may fail there.

use parlab_base::error::Result;
use parlab_base::format;
use parlab_lab::Lab;
use parlab_reference::{Judgement, Values};
use parlab_report::Verdict;
use parlab_runner::{Call, Failure, Outcome};

use crate::oracle::Oracle;

/// One input, and how it was run and judged.
#[derive(Debug, Clone)]
pub struct Trial {
    /// Such as `case primes`.
    pub name: String,
    pub inputs: Values,
    pub call: Call,
    /// Picks what the judge samples.
    pub seed: u64,
}

impl Trial {
    /// How a call that came to `outcome` failed, if it did.
    pub(crate) fn failure_of(self, outcome: Outcome<Values>, oracle: &Oracle) -> Result<Option<FailedTrial>> {
        Ok(match outcome {
            Err(failure) => Some(FailedTrial::NoAnswer(self, failure)),
            Ok(outputs) => {
                let judgement = self.judge(oracle, &outputs)?;
                (!judgement.passed()).then_some(FailedTrial::Wrong(self, outputs, judgement))
            }
        })
    }

    pub fn judge(&self, oracle: &Oracle, outputs: &Values) -> Result<Judgement> {
        oracle.judge(&self.inputs, outputs, self.seed)
    }

    pub(crate) fn describe(&self, lab: &Lab) -> String {
        let precision = self.inputs.precision().map(|precision| format!(", {precision}")).unwrap_or_default();
        format!("{} ({}{precision})", self.name, lab.problem.describe(&self.inputs))
    }
}

/// A trial that did not pass.
#[derive(Debug)]
pub enum FailedTrial {
    /// It gave no answer, or broke a rule on the way to one.
    NoAnswer(Trial, Box<Failure>),
    /// It gave these outputs, and the judge refused them.
    Wrong(Trial, Values, Judgement),
}

impl FailedTrial {
    pub fn trial(&self) -> &Trial {
        match self {
            Self::NoAnswer(trial, _) | Self::Wrong(trial, ..) => trial,
        }
    }

    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Self::NoAnswer(_, failure) => Some(failure),
            Self::Wrong(..) => None,
        }
    }

    pub fn verdict(&self) -> Verdict {
        self.failure().map_or(Verdict::Wrong, |failure| failure.verdict)
    }

    /// One sentence: where, and what.
    pub fn describe(&self, lab: &Lab) -> String {
        match self {
            Self::NoAnswer(trial, failure) => format!("In {}, {}", trial.describe(lab), failure.message),
            Self::Wrong(trial, _, judgement) => {
                format!("In {}, {}", trial.describe(lab), how_wrong(judgement))
            }
        }
    }
}

pub(crate) fn how_wrong(judgement: &Judgement) -> String {
    if let Some(objection) = &judgement.objection {
        return objection.message.clone();
    }
    let Some(worst) = &judgement.worst else { return "the output has the wrong size".to_owned() };
    let how_far = match (worst.times_over_limit, worst.error) {
        (Some(times), _) => format!("{} times the allowed error", format::figure(times)),
        (None, Some(error)) => format!("off by {}, where the answer must be exact", format::trimmed(error)),
        (None, None) => "not a finite number".to_owned(),
    };
    let checked = format::counted(judgement.checked, "value", "values");
    let verb = if judgement.wrong == 1 { "is" } else { "are" };
    format!(
        "{} of {checked} {verb} wrong. The worst is {}: got {}, expected {}; that is {how_far}",
        format::grouped(judgement.wrong as u64),
        worst.place,
        worst.got,
        worst.expected
    )
}
