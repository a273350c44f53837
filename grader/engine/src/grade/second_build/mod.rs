//! Before a failure counts, asks a second build of the same code: unoptimised, with checks for overflow.
//!
//! If that one fails too, the failure stands, and an overflow that it met is named. If it is right, the optimiser may be
//! at fault. So may luck, a race or undefined behaviour, and each of those is ruled out before another build stands in.

mod answer;
mod overflow;
#[cfg(test)]
mod tests;

use answer::Answer;
use overflow::Overflow;
use parlab_base::error::Result;
use parlab_base::{os, terminal};
use parlab_compile::{AVX512, Hazards, Unit};
use parlab_lab::Track;
use parlab_reference::{Observation, Values};
use parlab_report::{Build, Diagnosis, Verdict};
use parlab_runner::Call;

use crate::context::Context;
use crate::judge::Conclusion;
use crate::solution::Solution;
use crate::trial::Trial;

/// One build must fail this often in a row, and the other pass as often, before the build is taken for the cause.
/// Whatever the odds of a failure that both are prone to, chance does that less than once in 50,000 times.
const REPEATS: usize = 8;

/// An unoptimised build gets this many times the time of a call.
const PATIENCE: u32 = 4;

/// What came of judging one build.
pub(super) struct Attempt<T> {
    conclusion: Conclusion,
    /// The small inputs that it got right.
    passed: Vec<Values>,
    rest: T,
}

impl<T> Attempt<T> {
    pub fn new(conclusion: Conclusion, observed: Vec<Observation>, rest: T) -> Self {
        let passed = observed.into_iter().filter(|seen| seen.passed).map(|seen| seen.inputs).collect();
        Self { conclusion, passed, rest }
    }
}

/// The other builds of one solution.
struct Builds<'a, 'b> {
    hazards: Hazards,
    /// `None` for a build that cannot be had here.
    make: &'b dyn Fn(Build) -> Result<Option<Solution<'a>>>,
}

enum Review<'a> {
    Stands(Box<Conclusion>),
    Miscompiled(Build, Box<Solution<'a>>),
}

/// The note in the report of work whose usual build was set aside for `build`.
pub(super) fn note(build: Build) -> String {
    format!(
        "The compiler's optimiser translates this code wrongly for this processor, which is no fault of the code. It was \
         built {} instead.",
        build.words()
    )
}

/// Judges `solution`, which is `build`, and in its place the next best build for as long as one is miscompiled.
/// Returns what came of the last, and which that was.
pub(super) fn settle<'a, T>(
    context: &Context,
    solution: Solution<'a>,
    build: Build,
    judge: impl FnMut(Solution<'a>, Build) -> Result<Attempt<T>>,
) -> Result<(Conclusion, T, Build)> {
    let Solution { lab, track, .. } = solution;
    let (submission, lease) = (solution.submission.clone(), solution.lease.clone());
    let unit = Unit::new(lab, &submission, track);
    let make = |build| {
        let is_pointless = build == Build::NoAvx512 && !os::extensions().contains(&(AVX512, true));
        if is_pointless || !context.builder.offers(&unit.built_as(build)) {
            return Ok(None);
        }
        Ok(Solution::prepare_as(context, lab, &submission, track, &lease, build)?.ok())
    };
    Builds { hazards: unit.hazards(), make: &make }.settle(solution, build, judge)
}

impl<'a> Builds<'a, '_> {
    fn settle<T>(
        &self,
        mut solution: Solution<'a>,
        mut build: Build,
        mut judge: impl FnMut(Solution<'a>, Build) -> Result<Attempt<T>>,
    ) -> Result<(Conclusion, T, Build)> {
        loop {
            let mut same = solution.with_device(|_| {});
            let Attempt { conclusion, passed, rest } = judge(solution, build)?;
            match self.review(&mut same, build, conclusion, &passed)? {
                Review::Stands(conclusion) => return Ok((*conclusion, rest, build)),
                Review::Miscompiled(next, spare) => (build, solution) = (next, *spare),
            }
        }
    }

    fn review(
        &self,
        first: &mut Solution<'a>,
        build: Build,
        mut conclusion: Conclusion,
        passed: &[Values],
    ) -> Result<Review<'a>> {
        let lab = first.lab;
        let is_impossible = self.is_impossible(conclusion.diagnosis.as_ref());
        if is_impossible {
            conclusion = conclusion.put_down_to(lab, Diagnosis::CrashInSafeCode);
        }
        let stands = |conclusion| Ok(Review::Stands(Box::new(conclusion)));
        let Some(trial) = conclusion.trial.take().filter(|_| is_worth_asking(first.track, &conclusion))
        else {
            return stands(conclusion);
        };
        terminal::progress(&format!("{} {}: asking a second build", lab.name, first.track));
        let Some(mut second) = (self.make)(Build::Checked)? else {
            return stands(if is_impossible { unjudged(conclusion) } else { conclusion });
        };
        // A loop that has no end in the first build has none in the second, unless that stops it at once.
        let has_hung = conclusion.verdict == Verdict::TimedOut;
        let limit = trial.call.time_limit;
        let call = Call {
            time_limit: if has_hung { limit / PATIENCE } else { limit * PATIENCE },
            ..trial.call.clone()
        };
        let mut answer = Answer::of(&mut second, &trial, &call)?;
        let overflow = Overflow::find(&mut second, &answer, passed, &call);
        if overflow.is_some() {
            // Code may count on a number that wraps round, and be right.
            answer = Answer::Unknown;
            if let Some(unchecked) = (self.make)(Build::Unoptimised)? {
                second = unchecked;
                answer = Answer::of(&mut second, &trial, &call)?;
            }
        }
        // Where the crash cannot be the code's, a build that merely answers wrongly is the better one to judge.
        let is_better = |answer: &Answer| match answer {
            Answer::Right => true,
            Answer::Unknown => false,
            Answer::Wrong => is_impossible,
            Answer::Failed(failure) => is_impossible && !self.is_impossible(failure.diagnosis.as_ref()),
        };
        let is_open = matches!(answer, Answer::Unknown) || answer.is_late() && !has_hung;
        if self.hazards.has_unsafe {
            if is_better(&answer)
                && fails_alone(first, &trial)?
                && always_differ(first, &mut second, &trial, &call, &is_better)?
            {
                return stands(conclusion.put_down_to(lab, Diagnosis::OnlyWhenOptimised));
            }
            conclusion.message += &broken_precondition(&second, &answer).unwrap_or_default();
        } else if (is_better(&answer) || is_open)
            && let Some((next, spare)) = self.best_spare(first, build, &trial, &is_better)?
        {
            return Ok(Review::Miscompiled(next, Box::new(spare)));
        }
        if let Some(overflow) = overflow.filter(|overflow| overflow.is_suspect) {
            conclusion.message += &overflow.sentence();
            // A crash has a cause already, and a race makes any number.
            if conclusion.verdict != Verdict::Crashed
                && conclusion.diagnosis != Some(Diagnosis::VariesBetweenRuns)
            {
                let is_of_lab = |other: &Diagnosis| matches!(other, Diagnosis::OfLab(_));
                conclusion = conclusion.with_cause(lab, Diagnosis::IntegerOverflow, is_of_lab);
            }
        }
        stands(conclusion)
    }

    /// Whether it is a crash that safe code cannot bring about.
    fn is_impossible(&self, diagnosis: Option<&Diagnosis>) -> bool {
        !self.hazards.has_unsafe
            && matches!(diagnosis, Some(Diagnosis::SegmentationFault | Diagnosis::IllegalInstruction))
    }

    /// The fastest build after `build` that does better than `first`, if nothing but the compiler can be the reason.
    fn best_spare(
        &self,
        first: &mut Solution<'a>,
        build: Build,
        trial: &Trial,
        is_better: &dyn Fn(&Answer) -> bool,
    ) -> Result<Option<(Build, Solution<'a>)>> {
        let Hazards { shares_state, races_messages, asks_for_target, .. } = self.hazards;
        if races_messages || asks_for_target || shares_state && !fails_alone(first, trial)? {
            return Ok(None);
        }
        // The other builds run at much the same pace as the first, but an unoptimised one may well hide a race.
        let may_stand_in = |&next: &Build| next > build && !(shares_state && next == Build::Unoptimised);
        for next in Build::SPARE.into_iter().filter(may_stand_in) {
            if is_better(&Answer::of(first, trial, &trial.call)?) {
                break;
            }
            if let Some(mut spare) = (self.make)(next)?
                && always_differ(first, &mut spare, trial, &trial.call, is_better)?
            {
                spare.stop();
                return Ok(Some((next, spare)));
            }
        }
        Ok(None)
    }
}

/// Whether another build could end otherwise. A gpu track's answers come from its kernels, which no build changes.
fn is_worth_asking(track: Track, conclusion: &Conclusion) -> bool {
    use Diagnosis::{Abort, CrashInSafeCode, IndexOutOfRange, Panic, SegmentationFault};
    track != Track::Gpu
        && match conclusion.verdict {
            Verdict::Wrong => true,
            Verdict::TimedOut => track == Track::Cpu,
            Verdict::Crashed => matches!(
                conclusion.diagnosis,
                Some(Abort | CrashInSafeCode | IndexOutOfRange | Panic | SegmentationFault)
            ),
            _ => false,
        }
}

/// Whether it fails on one thread too, as no race among the pool's threads does.
fn fails_alone(solution: &mut Solution, trial: &Trial) -> Result<bool> {
    let call = Call { threads: 1, time_limit: trial.call.time_limit * PATIENCE, ..trial.call.clone() };
    Ok(!matches!(Answer::of(solution, trial, &call)?, Answer::Right | Answer::Unknown))
}

/// Whether, turn and turn about, `first` never does better than it did, and `other` always does with `call`.
fn always_differ(
    first: &mut Solution,
    other: &mut Solution,
    trial: &Trial,
    call: &Call,
    is_better: &dyn Fn(&Answer) -> bool,
) -> Result<bool> {
    for _ in 0..REPEATS {
        if !is_better(&Answer::of(other, trial, call)?)
            || matches!(Answer::of(first, trial, &trial.call)?, Answer::Right | Answer::Unknown)
        {
            return Ok(false);
        }
    }
    Ok(true)
}

/// What the second build said of an unchecked access, as a sentence to add to a message.
fn broken_precondition(checked: &Solution, answer: &Answer) -> Option<String> {
    let Answer::Failed(failure) = answer else { return None };
    let (_, what) = failure.message.split_once("unsafe precondition(s) violated: ")?;
    let place = answer::place(checked, failure).map(|place| format!(" at {place}")).unwrap_or_default();
    Some(format!(" A build with checks stops{place}: {}.", what.lines().next()?.trim_end_matches('.')))
}

/// For a crash that cannot be the code's, where no other build can be had.
fn unjudged(conclusion: Conclusion) -> Conclusion {
    let message = format!(
        "{} No second build could be had here; grade it where Rust is, without --bundle.",
        conclusion.message
    );
    Conclusion { verdict: Verdict::MachineFault, message, ..conclusion }
}
