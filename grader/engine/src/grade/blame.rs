//! Tells a fault of the machine from one that a submission brought about.
//!
//! `machine_fault` is never a zero, so a submission would gain by causing one: by crashing the CUDA compiler,
//! say, or by making the linker print "No space left". No message is trusted to tell the two apart. An
//! experiment does.

use parlab_base::error::Result;
use parlab_report::{CaseReport, Diagnosis, Verdict};

use super::stages::Stages;
use crate::judge::{Checked, Conclusion};

/// The submission fails this often, with the lab's own solution working in between, before it is blamed.
const FAILURES: usize = 3;

/// Grades through `attempt`, and leaves the work unjudged only if `control`, the lab's own solution, is too.
pub fn attribute_faults(
    mut attempt: impl FnMut() -> Result<Stages>,
    mut control: impl FnMut() -> Result<Verdict>,
) -> Result<Stages> {
    let mut stages = attempt()?;
    for _ in 1..FAILURES {
        // Nothing but another build can settle a crash in safe code, and a bundle has none.
        let lacks_a_build = stages.conclusion.diagnosis == Some(Diagnosis::CrashInSafeCode);
        if stages.verdict() != Verdict::MachineFault || lacks_a_build || !control()?.is_judged() {
            return Ok(stages);
        }
        stages = attempt()?;
    }
    Ok(if stages.verdict() == Verdict::MachineFault { blamed(stages) } else { stages })
}

fn blamed(stages: Stages) -> Stages {
    let message = format!(
        "The lab's own solution works on this machine, and this one failed {FAILURES} times. {}",
        stages.conclusion.message
    );
    let conclusion = Conclusion {
        verdict: Verdict::Crashed,
        diagnosis: Some(Diagnosis::BrokeTheTools),
        message,
        ..stages.conclusion
    };
    let blame = |case: CaseReport| {
        if case.verdict.is_judged() { case } else { CaseReport { verdict: Verdict::Crashed, ..case } }
    };
    let checked = Checked { cases: stages.checked.cases.into_iter().map(blame).collect(), ..stages.checked };
    Stages { conclusion, checked, ..stages }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The verdict, where successive attempts end in `attempts` and the lab's own solution in `control`.
    fn verdict(attempts: &[Verdict], control: Verdict) -> Verdict {
        let mut attempts = attempts.iter();
        let attempt = || Ok(Stages::stopped(Conclusion::new(*attempts.next().unwrap(), "")));
        attribute_faults(attempt, || Ok(control)).unwrap().verdict()
    }

    #[test]
    fn a_fault_is_the_submissions_only_if_it_repeats_while_the_labs_own_solution_works() {
        use Verdict::{Crashed, MachineFault, Passed, Wrong};
        assert_eq!(verdict(&[Wrong], MachineFault), Wrong);
        assert_eq!(verdict(&[MachineFault], MachineFault), MachineFault);
        assert_eq!(verdict(&[MachineFault, MachineFault, Passed], Passed), Passed);
        assert_eq!(verdict(&[MachineFault; FAILURES], Passed), Crashed);
    }
}
