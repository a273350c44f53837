//! A gpu solution's instructions on the simulator, over the longest chain of them.

use parlab_base::format::grouped;
use parlab_report::Sharing;
use parlab_runner::Run;

use super::run::{Halt, Runs, none_at_on_gpu};

/// Beyond this many times the first rung's instructions, the rest are taken for padding. A costly formula stays below.
const MOST_WORK: f64 = 4.0;

/// The instructions of all threads, and those on the longest chain.
fn counts(run: &Run) -> Option<[f64; 2]> {
    let trace = run.trace.as_ref()?;
    Some([trace.counters().thread_instructions as f64, trace.longest_chain as f64])
}

pub(super) fn measure(runs: &mut Runs) -> Result<Sharing, Halt> {
    let call = runs.trial.call.clone();
    let [work, chain] = counts(&runs.call(&mut runs.fresh(), &call)?).unwrap_or_default();
    let remark = (chain == 0.0).then(|| "no kernel ran".to_owned());
    let mut sharing = Sharing { work, chain, remark, ..runs.blank.clone() };
    let lab = runs.solution.lab;
    let Some(plain) = lab.ladder(runs.solution.track)?.into_iter().next() else { return Ok(sharing) };
    let of_plain = runs.yardstick(|| match plain.origin == runs.solution.submission.origin {
        true => Some([work, chain]),
        false => counts(&runs.beside(&plain)?.call(std::slice::from_ref(&runs.trial.inputs), &call).ok()?),
    });
    let Some([plain_work, plain_chain]) = of_plain else {
        return Err(Halt::Unmeasurable(format!(
            "the lab's own {} does not run on the simulator",
            plain.label()
        )));
    };
    // An input may leave room for fewer threads than the usual mark asks for.
    if lab.plan(runs.solution.track)?.parallel.full.is_none() {
        sharing.full_at = sharing.full_at.min((plain_work / plain_chain / 2.0).floor().max(2.0));
        sharing.none_at = none_at_on_gpu(sharing.full_at);
    }
    let most = MOST_WORK * plain_work;
    if work > most && most / chain < sharing.full_at {
        let ran = grouped(work as u64);
        let remark =
            format!("it ran {ran}, but only {MOST_WORK} times as many count as {} runs", plain.label());
        sharing = Sharing { work: most, remark: Some(remark), ..sharing };
    }
    Ok(sharing)
}
