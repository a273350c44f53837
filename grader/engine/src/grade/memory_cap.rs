//! Keeps a cap on memory, such as `ulimit -v` sets, from being held against a submission.
//!
//! A process that meets the cap often says so, and the runner reads that. But a library may just as well crash, hang or
//! report an error of its own. The lab's own solution, which needs the same processes, shows whether that is so here.

use parlab_base::error::Result;
use parlab_base::os::MemoryCap;
use parlab_report::Verdict;

use super::stages::Stages;
use crate::judge::Conclusion;

/// `stages`, unless they gave no answer and `control`, the lab's own solution, does not pass under `cap` either.
pub fn excuse(
    stages: Stages,
    cap: Option<MemoryCap>,
    control: impl FnOnce() -> Result<Option<Verdict>>,
) -> Result<Stages> {
    let names_a_line = stages.conclusion.errors.iter().any(|error| error.line.is_some());
    let gave_no_answer = matches!(
        stages.verdict(),
        Verdict::BuildFailed | Verdict::Crashed | Verdict::TimedOut | Verdict::OverLimit
    );
    let Some(cap) = cap.filter(|_| gave_no_answer && !names_a_line) else { return Ok(stages) };
    if control()?.is_none_or(|verdict| verdict == Verdict::Passed) {
        return Ok(stages);
    }
    let message = format!("Not even the lab's own solution runs here. {cap}.");
    Ok(Stages::stopped(Conclusion::new(Verdict::MachineFault, message)))
}
