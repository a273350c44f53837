//! Measures how well a solution that has passed its cases shares its work. `docs/rubric.md` gives the method.

mod effort;
mod input;
mod kernels;
mod ranks;
mod repeats;
mod run;
mod threads;

use parlab_base::error::Result;
use parlab_base::{format, terminal};
use parlab_lab::Track;
use parlab_report::{Sharing, Verdict};
use parlab_runner::{Ending, Failure};

use crate::context::Context;
use crate::judge::{self, Conclusion, Controls};
use crate::solution::Solution;
use run::{Halt, Runs};

pub use input::key;
pub(crate) use input::trial;
pub(crate) use threads::works_alone;

pub enum SharingOutcome {
    Measured(Sharing),
    /// The solution failed on this input.
    Failed(Box<Conclusion>),
    /// It could not be measured, which is not the student's doing. This note says why.
    Abandoned(String),
}

fn is_death(failure: &Failure) -> bool {
    matches!(failure.ending, Some(Ending::Process(_)))
}

pub fn measure<'a>(context: &'a Context, solution: &Solution<'a>, seed: u64) -> Result<SharingOutcome> {
    let Solution { lab, track, .. } = *solution;
    terminal::progress(&format!("{} {track}: measuring how the work is shared", lab.name));
    let mut runs = Runs::new(context, solution, trial(lab, track, seed)?, seed)?;
    let measured = match track {
        Track::Cpu => threads::measure(&mut runs),
        Track::Gpu => kernels::measure(&mut runs),
        Track::Mpi => ranks::measure(&mut runs),
    };
    let abandoned = |why: &str| {
        SharingOutcome::Abandoned(format!(
            "The sharing of the work could not be measured: {}",
            format::sentence(why)
        ))
    };
    let failed = match measured {
        Ok(sharing) => return Ok(SharingOutcome::Measured(sharing)),
        Err(Halt::Command(error)) => return Err(error),
        Err(Halt::Unmeasurable(why)) => return Ok(abandoned(&why)),
        Err(Halt::Failed(failed)) => *failed,
    };
    Ok(match failed.failure() {
        Some(failure) if !failure.verdict.is_judged() => abandoned(&failure.message),
        // Measuring slows a solution down and gives it more threads, so this fails nothing else.
        Some(failure) if matches!(failure.verdict, Verdict::TimedOut | Verdict::OverLimit) => {
            SharingOutcome::Measured(Sharing { remark: Some(failure.message.clone()), ..runs.blank })
        }
        // A death by a signal may be the sampler's doing, since that works by signals.
        Some(failure) if track == Track::Cpu && is_death(failure) && runs.returns_unmeasured() => {
            abandoned(&failure.message)
        }
        _ => {
            let mut again = runs.fresh();
            let reproduce = again.command("grade", seed);
            let conclusion =
                judge::explain(&mut again, &mut Controls::new(context), failed, &[], &[], reproduce)?;
            SharingOutcome::Failed(Box::new(conclusion))
        }
    })
}
