//! Puts a failed trial into words and pictures, with its causes.

use parlab_base::error::Result;
use parlab_base::format;
use parlab_reference::figure::Figure;
use parlab_reference::{Observation, Values};
use parlab_report::{CaseReport, Verdict};

use super::conclusion::Conclusion;
use super::controls::Controls;
use super::diagnose::{self, threads::largest_wrong};
use crate::solution::Solution;
use crate::trial::{FailedTrial, Trial};

/// `observed` is every case that gave an answer and had no finding, and `reproduce` the command that runs the trial.
pub fn explain<'a>(
    solution: &mut Solution<'a>,
    controls: &mut Controls<'a>,
    failed: FailedTrial,
    observed: &[Observation],
    cases: &[CaseReport],
    reproduce: String,
) -> Result<Conclusion> {
    let trial = Some(Box::new(failed.trial().clone()));
    let message = format::sentence(&failed.describe(solution.lab));
    let reproduce = Some(reproduce);
    let (conclusion, suspects) = match failed {
        FailedTrial::NoAnswer(trial, failure) => {
            let suspects = diagnose::of_failure(solution, &trial, &failure, observed);
            let conclusion = match failure.verdict {
                // These would be the same in any case.
                Verdict::NotStarted | Verdict::BuildFailed | Verdict::MachineFault | Verdict::Skipped => {
                    Conclusion::from(*failure)
                }
                _ => Conclusion { message, reproduce, ..Conclusion::from(*failure) },
            };
            (conclusion, suspects)
        }
        FailedTrial::Wrong(trial, outputs, judgement) => {
            let figures = figures(solution, &trial, &outputs, observed, cases)?;
            let suspects =
                diagnose::of_wrong_answer(solution, controls, (&trial, &outputs, &judgement), observed)?;
            (Conclusion { figures, reproduce, ..Conclusion::new(Verdict::Wrong, message) }, suspects)
        }
    };
    Ok(Conclusion { trial, ..conclusion.diagnosed(solution.lab, &suspects) })
}

/// Grids of the smallest failure, which can be checked by hand, and pictures of the largest, where a pattern shows.
fn figures(
    Solution { oracle, lab, .. }: &Solution,
    trial: &Trial,
    outputs: &Values,
    observed: &[Observation],
    cases: &[CaseReport],
) -> Result<Vec<Figure>> {
    let is_grid = |figure: &_| matches!(figure, Figure::Grid { .. });
    let (pictured_inputs, pictured_outputs) =
        largest_wrong(observed).map_or((&trial.inputs, outputs), |seen| (&seen.inputs, &seen.outputs));
    let grids = oracle.illustrate(&trial.inputs, outputs)?.into_iter().filter(is_grid);
    let input = lab.problem.describe(pictured_inputs);
    let mut named = cases.iter().filter(|case| case.verdict == Verdict::Wrong && case.input == input);
    // Two cases may be of one size, and then the size alone is given.
    let name = named.next().filter(|first| named.all(|case| case.name == first.name));
    let subject = name.map_or(input.clone(), |case| format!("case {}, {input}", case.name));
    let labelled = |figure| match figure {
        Figure::Picture { title, png_base64 } => {
            Some(Figure::Picture { title: format!("{title} ({subject})"), png_base64 })
        }
        Figure::Grid { .. } => None,
    };
    let pictures = oracle.illustrate(pictured_inputs, pictured_outputs)?.into_iter().filter_map(labelled);
    Ok(grids.chain(pictures).collect())
}
