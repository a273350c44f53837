//! What one request costs the card, and how long its warp waits for it.

use parlab_sim::recording::{Request, RequestSpace};

use crate::card::CardModel;
use crate::code::{Kind, Op};
use crate::demand::{Demand, Resource};
use crate::memory::Served;

#[derive(Default)]
pub(crate) struct Cost {
    pub demand: Demand,
    /// Until its result is there, and until the warp's next request can follow.
    pub latency: f64,
    pub interval: f64,
    /// The odds that it waits for device memory.
    pub waits_for_dram: f64,
}

/// `from_dram` is the share of the buffer's sectors that the second-level cache has to fetch.
pub(crate) fn cost(card: &CardModel, op: &Op, request: &Request, served: &Served, from_dram: f64) -> Cost {
    let on_chip = &card.on_chip;
    let mut cost = Cost::default();
    let mut passes = f64::from(served.passes);
    match (request.space, op.kind) {
        (RequestSpace::Constant, _) => {
            passes = f64::from(served.addresses);
            cost.demand[Resource::Constant] = passes * on_chip.constant.interval;
            cost.latency = on_chip.constant.latency;
        }
        // Only integers of 32 bits have an atomic of their own. The lanes of any other try until they have all won.
        (RequestSpace::Shared, Kind::Atomic) if op.is_float || request.bytes > 4 => {
            let rounds = f64::from(served.serial_passes);
            let contended = f64::from(served.sharers - 1) / rounds;
            let swap = &card.atomics.swap;
            cost.demand[Resource::SharedAtomics] =
                rounds * (swap.interval + contended * (card.atomics.contended_swap - swap.interval));
            return Cost { latency: rounds * swap.latency, interval: rounds * swap.latency, ..cost };
        }
        (RequestSpace::Shared, kind) => {
            if kind == Kind::Atomic && !op.combines_lanes {
                passes = f64::from(served.serial_passes);
            }
            let resource = if kind == Kind::Atomic { Resource::SharedAtomics } else { Resource::Shared };
            cost.demand[resource] = passes * on_chip.shared.interval;
            cost.latency = on_chip.shared.latency;
        }
        (_, kind) => {
            let lookups = (f64::from(served.lines) * on_chip.l1.interval / on_chip.shared.interval).round();
            passes = passes.max(lookups);
            cost.demand[Resource::L1] = passes * on_chip.shared.interval;
            let (sectors, lines) = (f64::from(served.missed_sectors), f64::from(served.missed_lines));
            let updates = f64::from(served.updates);
            let mut awaited = f64::from(served.awaited_sectors);
            if kind == Kind::Atomic {
                cost.demand[Resource::WritePort] = on_chip.writes.of(updates, lines);
                cost.demand[Resource::Atomics] = updates * card.atomics.spread;
                awaited = sectors;
            } else if request.writes {
                cost.demand[Resource::WritePort] = on_chip.writes.of(sectors, lines);
                let strided =
                    if served.is_scattered || served.lines <= 4 { 0.0 } else { lines * card.l2.strided_line };
                cost.demand[Resource::L2Writes] =
                    card.l2.writes.of(sectors, lines).max(updates * card.l2.partial_sector).max(strided);
            } else {
                cost.demand[Resource::ReadPort] = on_chip.reads.of(sectors, lines);
                cost.demand[Resource::L2Reads] = card.l2.reads.of(sectors, lines);
            }
            let misses_l2 =
                if from_dram > 0.0 { 1.0 - (1.0 - from_dram).powf(awaited.max(1.0)) } else { 0.0 };
            let beyond =
                card.l2.latency - on_chip.l1.latency + misses_l2 * (card.dram.latency - card.l2.latency);
            cost.latency = on_chip.l1.latency + awaited.min(1.0) * beyond;
            cost.waits_for_dram = awaited.min(1.0) * misses_l2;
        }
    }
    cost.latency += (passes - 1.0) * on_chip.pass_latency;
    cost.interval = (passes * on_chip.pass_latency)
        .max(cost.demand[Resource::ReadPort])
        .max(cost.demand[Resource::WritePort]);
    Cost {
        demand: cost.demand * (1.0 - op.skipped_share),
        interval: cost.interval * (1.0 - op.skipped_share),
        ..cost
    }
}
