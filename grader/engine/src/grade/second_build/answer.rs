//! What one build makes of one trial, in a fresh process.

use parlab_base::error::Result;
use parlab_base::lines;
use parlab_compile::rust::CALLER;
use parlab_report::Verdict;
use parlab_runner::{Call, Failure};

use crate::solution::Solution;
use crate::trial::Trial;

pub(super) enum Answer {
    Right,
    Wrong,
    Failed(Box<Failure>),
    /// The machine could not run it.
    Unknown,
}

impl Answer {
    pub fn of(solution: &mut Solution, trial: &Trial, call: &Call) -> Result<Self> {
        solution.stop();
        let outputs = solution.outputs(&trial.inputs, call);
        solution.stop();
        Ok(match outputs {
            Ok(outputs) if trial.judge(&solution.oracle, &outputs)?.passed() => Self::Right,
            Ok(_) => Self::Wrong,
            Err(failure) if failure.verdict.is_judged() => Self::Failed(failure),
            Err(_) => Self::Unknown,
        })
    }

    pub fn is_late(&self) -> bool {
        matches!(self, Self::Failed(failure) if failure.verdict == Verdict::TimedOut)
    }
}

/// The line of the solution at which its checked build panicked, or from which it called the code that did.
pub(super) fn place(checked: &Solution, failure: &Failure) -> Option<String> {
    let submission = &checked.submission;
    let line_after =
        |text: &str, start: &str| text.split_once(start)?.1.split(':').next()?.parse::<u32>().ok();
    let in_text = |text: &str, start: &dyn Fn(&str) -> String| {
        let place =
            |file: &String| Some(format!("{}:{}", submission.path(file), line_after(text, &start(file))?));
        submission.files.keys().find_map(place)
    };
    in_text(&failure.message, &|file| format!("panicked at {}:", submission.path(file))).or_else(|| {
        failure.printed.lines().find_map(|line| {
            let mut place = line.split_once(CALLER)?.1.split(':');
            let file = lines::own_file(place.next()?, submission.files.keys().map(String::as_str))?;
            Some(format!("{}:{}", submission.path(file), place.next()?.parse::<u32>().ok()?))
        })
    })
}
