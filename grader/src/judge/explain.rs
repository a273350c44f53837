//! Says what went wrong, how far off it is, and why: from the lab's known mistakes, and by experiment.

use parlab_reference::figure::Exhibit;
use parlab_reference::{Judgement, Observation, Values};

use super::causes;
use crate::course::Assignment;
use crate::report::{TrackReport, Verdict};
use crate::run::{Call, Failure, Runner};
use crate::words;

/// Fresh processes in which a failing input is tried again.
const RETRIES: usize = 4;
/// The same for the largest failing input, after a first run to compare with.
const LARGER_RETRIES: usize = 2;
/// The diagnosis of a wrong answer that fits nothing known.
pub const UNKNOWN: &str = "unknown";

/// One input, and how it was run and judged.
#[derive(Debug)]
pub struct Trial {
    /// Such as `case primes`.
    pub name: String,
    pub inputs: Values,
    pub call: Call,
    /// Picks what the judge samples.
    pub seed: u64,
}

impl Trial {
    pub fn judge(&self, assignment: &Assignment, outputs: &Values) -> Judgement {
        assignment.lab.judge(&self.inputs, outputs, &assignment.manifest.tolerance, self.seed)
    }

    fn describe(&self, assignment: &Assignment) -> String {
        let precision = self.inputs.precision().map(|precision| format!(", {precision}")).unwrap_or_default();
        format!("{} ({}{precision})", self.name, assignment.lab.describe(&self.inputs))
    }
}

/// A trial that did not pass.
#[derive(Debug)]
pub enum Miss {
    /// It gave no answer, or broke a rule on the way to one.
    Failed(Trial, Box<Failure>),
    /// It gave these outputs, and the judge refused them.
    Wrong(Trial, Values, Judgement),
}

impl Miss {
    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Failed(_, failure) => Some(failure),
            Self::Wrong(..) => None,
        }
    }

    /// One sentence: where, and what.
    pub fn describe(&self, assignment: &Assignment) -> String {
        match self {
            Self::Failed(trial, failure) => format!("In {}, {}", trial.describe(assignment), failure.message),
            Self::Wrong(trial, _, judgement) => {
                format!("In {}, {}", trial.describe(assignment), how_wrong(judgement))
            }
        }
    }

    /// Fills in the verdict and all that goes with it. `observed` is every case that gave an answer.
    pub fn explain(self, runner: &mut Runner, observed: &[Observation], report: &mut TrackReport) {
        let (assignment, message) = (runner.assignment, words::sentence(&self.describe(runner.assignment)));
        // The wrong numbers that follow from a finding say nothing more.
        let is_found = self.failure().is_some_and(|failure| !failure.findings.is_empty());
        let any_wrong = !is_found && observed.iter().any(|seen| !seen.passed);
        let known = if any_wrong { assignment.lab.diagnose(observed) } else { Vec::new() };
        let mut names: Vec<String> = known.into_iter().map(str::to_owned).collect();
        match self {
            Self::Failed(_, failure) => {
                names.splice(0..0, failure.diagnosis.clone());
                let is_about_a_case = !matches!(
                    failure.verdict,
                    Verdict::NotStarted | Verdict::BuildFailed | Verdict::MachineFault | Verdict::Skipped
                );
                report.fail(*failure);
                if is_about_a_case {
                    report.message = message;
                } else {
                    report.reproduce = None;
                }
            }
            Self::Wrong(trial, outputs, judgement) => {
                (report.verdict, report.message) = (Verdict::Wrong, message);
                report.exhibits = exhibits(assignment, &trial, &outputs, observed);
                if names.is_empty() {
                    names.push(by_experiment(runner, &trial, &outputs, &judgement, observed).to_owned());
                }
            }
        }
        report.diagnosis = names.first().cloned();
        report.causes = names.iter().filter_map(|name| causes::cause(assignment, name)).collect();
    }
}

fn how_wrong(judgement: &Judgement) -> String {
    let Some(worst) = &judgement.worst else { return "the output has the wrong size".to_owned() };
    let how_far = match (worst.times_over_limit, worst.error) {
        (Some(times), _) => format!("{} times the allowed error", words::figure(times)),
        (None, Some(error)) => format!("off by {}, where the answer must be exact", words::trimmed(error)),
        (None, None) => "not a finite number".to_owned(),
    };
    let checked = words::counted(judgement.checked, "value", "values");
    let verb = if judgement.wrong == 1 { "is" } else { "are" };
    format!(
        "{} of {checked} {verb} wrong. The worst is {}: got {}, expected {}; that is {how_far}",
        words::grouped(judgement.wrong as u64),
        worst.place,
        worst.got,
        worst.expected
    )
}

/// Grids of the smallest failure, which can be checked by hand, and pictures of the largest, where a pattern shows.
fn exhibits(
    assignment: &Assignment,
    trial: &Trial,
    outputs: &Values,
    observed: &[Observation],
) -> Vec<Exhibit> {
    let draw = |inputs, outputs| {
        assignment.lab.illustrate(inputs, outputs, &assignment.manifest.tolerance).into_iter()
    };
    let is_grid = |exhibit: &_| matches!(exhibit, Exhibit::Grid { .. });
    let (pictured_inputs, pictured_outputs) =
        largest_wrong(observed).map_or((&trial.inputs, outputs), |seen| (&seen.inputs, &seen.outputs));
    draw(&trial.inputs, outputs)
        .filter(is_grid)
        .chain(draw(pictured_inputs, pictured_outputs).filter(|exhibit| !is_grid(exhibit)))
        .collect()
}

fn largest_wrong(observed: &[Observation]) -> Option<&Observation> {
    observed.iter().filter(|seen| !seen.passed).max_by_key(|seen| seen.inputs.size_bytes())
}

/// Tries the same input again in fresh processes, to tell a race or leftover state from a steady mistake.
fn by_experiment(
    runner: &mut Runner,
    trial: &Trial,
    outputs: &Values,
    first: &Judgement,
    observed: &[Observation],
) -> &'static str {
    let is_old_answer = observed.iter().any(|seen| seen.passed && seen.outputs.same_bits(outputs));
    let mut again = Vec::new();
    for _ in 0..if runner.device_name().is_some() { 1 } else { RETRIES } {
        runner.stop();
        let Ok(outputs) = runner.outputs(&trial.inputs, &trial.call) else { return UNKNOWN };
        again.push(trial.judge(runner.assignment, &outputs));
    }
    // A rare race also passes when it is tried again, but unlike leftover state it does so in a used process too.
    let fails_when_used = |runner: &mut Runner| {
        let earlier =
            observed.iter().filter(|seen| seen.passed).take_while(|seen| seen.inputs != trial.inputs);
        (0..2).all(|_| {
            runner.stop();
            earlier.clone().for_each(|seen| drop(runner.outputs(&seen.inputs, &trial.call)));
            runner.outputs(&trial.inputs, &trial.call).is_ok_and(|again| again.same_bits(outputs))
        })
    };
    if again.iter().all(Judgement::passed) && (is_old_answer || fails_when_used(runner)) {
        "state-between-calls"
    } else if again.iter().any(|judgement| differs(judgement, first, 1.0))
        || runner.device_name().is_none() && varies_when_larger(runner, trial, observed)
    {
        "varies-between-runs"
    } else {
        UNKNOWN
    }
}

/// A race among two or three tasks has few outcomes, and often repeats itself. A larger input has many.
fn varies_when_larger(runner: &mut Runner, trial: &Trial, observed: &[Observation]) -> bool {
    let larger = largest_wrong(observed).filter(|seen| seen.inputs.size_bytes() > trial.inputs.size_bytes());
    let Some(Observation { inputs, .. }) = larger else { return false };
    let (lab, tolerance) = (&runner.assignment.lab, &runner.assignment.manifest.tolerance);
    let mut runs = (0..=LARGER_RETRIES).map_while(|_| {
        runner.stop();
        Some(lab.judge(inputs, &runner.outputs(inputs, &trial.call).ok()?, tolerance, trial.seed))
    });
    // A long sum may be taken in any order, and one that is far too large has a rounding error to match.
    runs.next().is_some_and(|first| runs.any(|next| differs(&next, &first, 1.0 + 1e-3 * first.ratio())))
}

/// Whether two runs differ by more than `rounding` times the allowed error. For a right answer, that is 1.
fn differs(a: &Judgement, b: &Judgement, rounding: f64) -> bool {
    a.passed() != b.passed()
        || (a.ratio() - b.ratio()).abs() > rounding
        || (a.ratio().is_infinite() && a != b)
}
