//! How well a solution keeps copies and kernels going side by side, in a lab that is timed from host to host.
//!
//! It reads the order of the requests alone, and so says the same on the simulator as on a card.

use parlab_base::format::grouped;
use parlab_cuda::{DeviceOperation, OperationKind, Trace};
use parlab_lab::manifest::CounterPlan;
use parlab_reference::{Batches, Values};
use parlab_report::{Advice, AdviceId, Measure};

/// With fewer items than this, set-up for a few streams could pass for set-up in the loop.
const TELLING_ITEMS: u64 = 64;

/// A batch of fewer bytes than this is not worth cutting into groups.
const TELLING_BYTES: usize = 1 << 14;

fn is_copy(operation: &&DeviceOperation) -> bool {
    matches!(operation.kind, OperationKind::Upload | OperationKind::Download)
}

/// The share of the copied bytes whose copies pass `test`.
fn share_of_copies(trace: &Trace, test: impl Fn(&DeviceOperation) -> bool) -> f64 {
    let bytes = |copy: &DeviceOperation| copy.bytes;
    let copies = || trace.operations.iter().filter(is_copy);
    copies().filter(|copy| test(copy)).map(bytes).sum::<u64>() as f64
        / copies().map(bytes).sum::<u64>().max(1) as f64
}

/// Copies that the host waits for.
fn blocking_share(trace: &Trace) -> f64 {
    share_of_copies(trace, |copy| !copy.queued)
}

/// Copies beside which no kernel and no other copy can run.
fn serial_share(trace: &Trace) -> f64 {
    let at_step =
        |step| trace.operations.iter().filter(move |other| other.stream.is_some() && other.step == step);
    share_of_copies(trace, |copy| at_step(copy.step).count() == 1)
}

/// Those that the lab sets a limit for.
pub fn measures(trace: &Trace, plan: &CounterPlan) -> Vec<Measure> {
    let kinds = [OperationKind::Context, OperationKind::Alloc, OperationKind::Pin];
    let set_ups: u64 = kinds.into_iter().map(|kind| trace.total(kind).count).sum();
    let all = [
        ("set_ups", set_ups as f64, plan.set_ups),
        ("blocking_share", blocking_share(trace), plan.blocking_share),
        ("serial_share", serial_share(trace), plan.serial_share),
    ];
    all.into_iter()
        .filter_map(|(name, value, limit)| Some(Measure { name: name.to_owned(), value, limit: limit? }))
        .collect()
}

/// The next thing to change in a solution to a lab of many items.
pub fn next_step(batches: &dyn Batches, inputs: &Values, trace: &Trace) -> Option<Advice> {
    let items = batches.count(inputs) as u64;
    let (_, plural) = batches.item_names();
    if items < TELLING_ITEMS {
        return None;
    }
    let count = |kind| trace.total(kind).count;
    let made =
        |number: u64, what: &str| format!("{} {plural} made {} {what}.", grouped(items), grouped(number));
    let allocations = count(OperationKind::Alloc);
    let pins = count(OperationKind::Pin);
    let uploads = count(OperationKind::Upload);
    let downloads = count(OperationKind::Download);
    let (id, text) = if allocations >= items {
        let next = "That is set-up in the loop, and each free waits for every stream. Allocate for the largest, once.";
        (AdviceId::AllocationInLoop, format!("{} {next}", made(allocations, "allocations on the device")))
    } else if pins >= items {
        let next =
            "That is set-up in the loop, and each release waits for every stream. Pin once, before the loop.";
        (AdviceId::PinningInLoop, format!("{} {next}", made(pins, "requests for pinned memory")))
    } else if uploads.max(downloads) >= items {
        let next = "Each costs microseconds however small it is. Copy and launch for many at a time.";
        (
            AdviceId::SmallCopies,
            format!("{} {next}", made(uploads + downloads, "copies between host and device")),
        )
    } else if blocking_share(trace) > 0.5 {
        let text = "The host waits for its copies, which go through the driver's own staging buffer. Pin the arrays with `gpu.pin` and `gpu.pin_mut`, and queue the copies with `memcpy_htod_async` and `memcpy_dtoh_async`.";
        (AdviceId::BlockingCopies, text.to_owned())
    } else if serial_share(trace) > 0.5 && inputs.size_bytes() >= TELLING_BYTES {
        let text = "The card can copy in, compute and copy out at once, but here each waits for the one before. Cut the batch into a dozen groups or more, and take turns among a few streams that each have buffers of their own.";
        (AdviceId::NoOverlap, text.to_owned())
    } else {
        return None;
    };
    Some(Advice::new(id, text))
}
