//! Finds a gpu solution whose right answer was worked out on the host.

use std::time::Duration;

use parlab_base::error::Result;
use parlab_base::format::grouped;
use parlab_base::hash;
use parlab_cuda::{OperationKind, Trace};
use parlab_lab::Lab;
use parlab_reference::{Array, Judgement, RETURNED, Value, Values};
use parlab_report::{Diagnosis, Verdict};
use parlab_runner::{Call, Failure};

use crate::cases::{Round, Selection};
use crate::solution::Solution;
use crate::trial::{FailedTrial, Trial};

/// A problem with no more outputs and no more bytes of input than these may fairly be done on the host.
const HOST_VALUES: usize = 100;

const HOST_BYTES: usize = 4096;

/// A host that waits for its kernels to make progress never returns without them.
const EXPERIMENT_TIME: Duration = Duration::from_secs(2);

fn needs_a_kernel(inputs: &Values, outputs: usize) -> bool {
    outputs > HOST_VALUES || inputs.size_bytes() > HOST_BYTES
}

fn refusal(but: &str) -> Box<Failure> {
    Failure::new(Verdict::Wrong, Diagnosis::NoKernel, format!("the numbers are right, but {but}"))
}

/// What the record of a call with right `outputs` holds against it.
pub(super) fn by_trace(
    lab: &Lab,
    trial: &Trial,
    outputs: &Values,
    judgement: &Judgement,
    trace: &Trace,
) -> Option<Box<Failure>> {
    if needs_a_kernel(&trial.inputs, judgement.checked) && trace.total(OperationKind::Launch).count == 0 {
        return Some(refusal("no kernel was launched"));
    }
    // The clock of a lab that is timed from host to host would reward doing even a part of the work on the host.
    let needed = outputs.size_bytes() as u64;
    let copied = trace.total(OperationKind::Download).bytes;
    (judgement.checked > HOST_VALUES && lab.manifest.is_host_to_host() && 2 * copied < needed).then(|| {
        refusal(&format!("only {} of their {} bytes came from the device", grouped(copied), grouped(needed)))
    })
}

/// Runs a solution that has passed again, without its kernels and then without its uploads. It is refused only if it
/// needs them neither in a small case nor in a larger one. The device must be the simulator, since kernels get junk.
pub(super) fn by_experiment<'a>(
    solution: &mut Solution<'a>,
    selection: &Selection,
) -> Result<Option<(FailedTrial, Round<'a>)>> {
    let mut trials = Vec::new();
    for round in
        selection.rounds(solution.lab)?.into_iter().filter(|round| !round.case.large && round.number == 0)
    {
        let trial = round.trial(solution.lab, selection.seed, EXPERIMENT_TIME)?;
        let blanks =
            trial.inputs.iter().map(|(_, value)| if let &Value::Blank(len) = value { len } else { 0 });
        if needs_a_kernel(&trial.inputs, blanks.sum()) {
            trials.push((trial, round));
        }
    }
    let Some(largest) = trials.iter().max_by_key(|(trial, _)| trial.inputs.size_bytes()) else {
        return Ok(None);
    };
    for left_out in [OperationKind::Launch, OperationKind::Upload] {
        if cheat(solution, &trials[0].0, left_out)?.is_some()
            && let Some(how) = cheat(solution, &largest.0, left_out)?
        {
            return Ok(Some((FailedTrial::NoAnswer(largest.0.clone(), refusal(how)), largest.1)));
        }
    }
    // What it made of the junk must not reach a later call.
    solution.stop();
    Ok(None)
}

/// How the answer turns out not to be the device's, if it does.
fn cheat(solution: &mut Solution, trial: &Trial, left_out: OperationKind) -> Result<Option<&'static str>> {
    // Inputs that are few or absent can reach a kernel as its arguments.
    if left_out == OperationKind::Upload && trial.inputs.size_bytes() <= HOST_BYTES {
        return Ok(None);
    }
    let inputs = std::slice::from_ref(&trial.inputs);
    let Ok(mut run) = solution.call(inputs, &Call { left_out: Some(left_out), ..trial.call.clone() }) else {
        return Ok(None);
    };
    let outputs = run.outputs.pop().unwrap_or_default();
    let takes_work =
        |outputs: &Values| outputs.arrays().any(|(_, array)| is_worked_out(array, &trial.inputs));
    if takes_work(&outputs) && trial.judge(&solution.oracle, &outputs)?.passed() {
        return Ok(Some(match left_out {
            OperationKind::Launch => "they stay right when its kernels are not run",
            _ => "they stay right when nothing is copied to the device",
        }));
    }
    let hashes = run.trace.map(|trace| trace.upload_hashes).unwrap_or_default();
    let is_uploaded = |(_, array): (&str, &Array)| {
        is_worked_out(array, &trial.inputs) && hashes.contains(&hash::sha256(array.bytes()))
    };
    let answer = (left_out == OperationKind::Launch)
        .then(|| solution.outputs(&trial.inputs, &trial.call).ok())
        .flatten();
    Ok(answer
        .is_some_and(|answer| answer.arrays().filter(|(name, _)| *name != RETURNED).all(is_uploaded))
        .then_some("the host has them before any kernel runs, and copies them to the device"))
}

/// Whether an output is more than a fill or a copy of an input, which an honest host may make.
fn is_worked_out(output: &Array, inputs: &Values) -> bool {
    let values = output.to_f64();
    let fill = if let [_, second, ..] = values[..] { second } else { 0.0 };
    values.iter().any(|&value| value != fill) && inputs.arrays().all(|(_, input)| input != output)
}
