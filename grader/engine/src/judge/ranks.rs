//! Adds what probing inputs show to the explanation of a failure on the mpi track.

use parlab_base::format;
use parlab_lab::Lab;
use parlab_reference::Observation;
use parlab_reference::mpi::Fact;
use parlab_report::{Diagnosis, Verdict};

use super::causes::Suspect;
use super::conclusion::Conclusion;
use crate::solution::Solution;
use crate::trial::FailedTrial;

/// What the probes showed, and the diagnosis of the failure itself, if it was no wrong answer.
#[derive(Default)]
pub struct Examined {
    own: Option<Diagnosis>,
    facts: Vec<Fact>,
}

/// Probes a solution that runs on ranks. Any other gives no facts.
pub fn examine(solution: &mut Solution, failed: &FailedTrial, observed: &[Observation]) -> Examined {
    let (trial, own) = match failed {
        FailedTrial::Wrong(trial, ..) => (trial, None),
        FailedTrial::NoAnswer(trial, failure) => match (failure.verdict, &failure.diagnosis) {
            // These are explained in full, or would take a time limit for each probe.
            (
                _,
                Some(
                    Diagnosis::OfLab(_)
                    | Diagnosis::ArrivalOrder
                    | Diagnosis::CallsMix
                    | Diagnosis::EndlessLoop,
                ),
            ) => return Examined::default(),
            (Verdict::Wrong | Verdict::Crashed | Verdict::TimedOut, Some(own)) => (trial, Some(own.clone())),
            _ => return Examined::default(),
        },
    };
    Examined { own, facts: solution.executor.examine(&trial.inputs, observed, &trial.call) }
}

impl Examined {
    /// The facts take the place of causes that were only read off the cases' outputs.
    pub fn amend(self, lab: &Lab, mut conclusion: Conclusion) -> Conclusion {
        // Probes say nothing of a solution that does not do the same twice, unless they also show why.
        let is_unsteady =
            matches!(conclusion.diagnosis, Some(Diagnosis::StateBetweenCalls | Diagnosis::VariesBetweenRuns));
        if self.facts.is_empty() || is_unsteady && !self.facts.iter().any(|fact| fact.explains_variation) {
            return conclusion;
        }
        let mut diagnoses = Vec::from_iter(self.own);
        for Fact { diagnosis, evidence, .. } in self.facts {
            let diagnosis = Diagnosis::from(diagnosis);
            if !diagnoses.contains(&diagnosis) {
                diagnoses.push(diagnosis);
                conclusion.message.extend(evidence.map(|words| format!(" {}", format::sentence(&words))));
            }
        }
        conclusion.diagnosed(lab, &Vec::from_iter(diagnoses.into_iter().map(Suspect::from)))
    }
}
