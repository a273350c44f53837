//! Tells a fault of the machine from one that a submission brought about.
//!
//! `machine_fault` is never a zero, so a submission would gain by causing one: by crashing the CUDA compiler,
//! say, or by making the linker print "No space left". No message is trusted to tell the two apart. An
//! experiment does.

use crate::course::{Assignment, STUB, Submission};
use crate::error::{Error, Result};
use crate::grade::Depth;
use crate::report::{TrackReport, Verdict};
use crate::score;

/// The submission fails this often, with the lab's own solution working in between, before it is blamed.
const FAILURES: usize = 3;
/// The diagnosis of a submission that is blamed.
pub const DIAGNOSIS: &str = "broke-the-tools";

/// Grades `submission` through `attempt`, and leaves it unjudged only if the lab's own solution is too.
pub fn settle(
    assignment: &Assignment,
    submission: &Submission,
    depth: Depth,
    attempt: impl Fn(&Submission, Depth) -> Result<TrackReport>,
) -> Result<TrackReport> {
    if assignment.is_handed_out() {
        let why = "is a student's copy, which they can change; name your own folder of the lab by its path";
        return Err(Error::usage(format!("this {} {why}", assignment.name)));
    }
    let mut report = attempt(submission, depth)?;
    for _ in 1..FAILURES {
        if report.verdict != Verdict::MachineFault {
            break;
        }
        let control = assignment.ladder(report.track)?.pop().map_or_else(|| assignment.shipped(STUB), Ok)?;
        if !attempt(&control, Depth::Check)?.verdict.is_judged() {
            return Ok(report);
        }
        report = attempt(submission, depth)?;
    }
    if report.verdict == Verdict::MachineFault {
        report.message = format!(
            "The lab's own solution works on this machine, and this one failed {FAILURES} times. {}",
            report.message
        );
        (report.verdict, report.diagnosis) = (Verdict::Crashed, Some(DIAGNOSIS.to_owned()));
        report
            .cases
            .iter_mut()
            .filter(|case| !case.verdict.is_judged())
            .for_each(|case| case.verdict = Verdict::Crashed);
        if report.score.is_some() {
            report.score = Some(score::score(&report, &assignment.plan(report.track)?.points));
        }
    }
    Ok(report)
}
