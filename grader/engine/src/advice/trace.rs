//! Advice from a device's record, with or without a clock.

use parlab_cuda::{OperationKind, Trace};
use parlab_reference::{Problem, Values};
use parlab_report::{Advice, AdviceId};

use super::overlap;

/// With fewer steps than this, a solution's set-up copies could pass for copies in the loop.
const TELLING_STEPS: u64 = 10;

pub fn from_trace(problem: &dyn Problem, inputs: &Values, trace: &Trace) -> Vec<Advice> {
    let count = |kind| trace.total(kind).count;
    let mut found = Vec::new();
    if count(OperationKind::Context) > 0 {
        let text = "`Gpu::new()` sets up a context and loads the kernels again, which takes a card a large part of a second each time. Use the `Gpu` that your function is given.";
        found.push(Advice::new(AdviceId::ContextInLoop, text));
    }
    found.extend(problem.batches().and_then(|batches| overlap::next_step(batches, inputs, trace)));
    let steps = problem.dynamics().map_or(0, |dynamics| inputs.count(dynamics.steps_parameter()) as u64);
    let copies = count(OperationKind::Upload).max(count(OperationKind::Download));
    let allocations = count(OperationKind::Alloc);
    if steps >= TELLING_STEPS && copies >= steps {
        let all = count(OperationKind::Upload) + count(OperationKind::Download);
        found.push(Advice::new(AdviceId::CopiesInLoop, format!("{steps} steps made {all} copies between host and device. Copy in once, keep the data on the device, and copy out at the end.")));
    } else if steps >= TELLING_STEPS && allocations >= steps {
        found.push(Advice::new(AdviceId::AllocationInLoop, format!("{steps} steps made {allocations} allocations on the device. Allocate before the loop, and reuse the buffers.")));
    }
    found
}
