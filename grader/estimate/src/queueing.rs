//! From the mean block to the whole launch.
//!
//! The blocks that share a multiprocessor are a closed queue: each needs its busiest resource for a while, and spends
//! the rest of its time waiting where it is in nobody's way. The cache and device memory serve all multiprocessors,
//! and slow their loads down as they fill.

use crate::card::CardModel;
use crate::demand::{Demand, Resource};

/// A launch, reduced to what decides its time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Work {
    pub blocks: f64,
    /// The most that a multiprocessor holds.
    pub resident: f64,
    /// Of the mean block.
    pub demand: Demand,
    /// What that block takes by itself, beyond the demand on its busiest resource.
    pub delay: f64,
    /// How much longer the slowest block takes by itself, as a share of the mean.
    pub straggler: f64,
    /// The queue for the busiest address, as a multiple of all atomics spread evenly.
    pub contention: f64,
    /// For each block.
    pub dispatch: f64,
}

impl Work {
    pub fn cycles(&self, card: &CardModel) -> f64 {
        let service = self.demand.of_multiprocessor();
        let each = (self.blocks / f64::from(card.chip.multiprocessors)).ceil();
        let (waves, rest) = ((each / self.resident).floor(), each % self.resident);
        let queued = waves * round(self.resident, service, self.delay) + round(rest, service, self.delay);
        let alone = service + self.delay;
        let on_chip = (queued + alone * self.straggler / 2.0)
            .max(alone * (1.0 + self.straggler))
            .max(each * self.dispatch);
        let whole = |resource| self.demand[resource] * self.blocks;
        let cache = (whole(Resource::L2Writes) + whole(Resource::Atomics))
            .max(whole(Resource::L2Reads))
            .max(whole(Resource::Atomics) * self.contention);
        blend(on_chip, cache, card.l2.knee).max(blend(on_chip, whole(Resource::Dram), card.dram.knee))
    }

    pub fn seconds(&self, card: &CardModel) -> f64 {
        card.launches.empty_seconds + self.cycles(card) / card.clock_hz
    }
}

/// The time in which each of `customers` is served once, by mean value analysis.
pub(crate) fn round(customers: f64, service: f64, delay: f64) -> f64 {
    let (mut queue, mut time) = (0.0, 0.0);
    for present in 1..=customers as u32 {
        let stay = service * (1.0 + queue);
        time = stay + delay;
        queue = f64::from(present) * stay / time.max(f64::MIN_POSITIVE);
    }
    time
}

/// The larger of two times, and more the closer they are.
pub(crate) fn blend(a: f64, b: f64, knee: f64) -> f64 {
    let (less, more) = (a.min(b), a.max(b));
    if more > 0.0 { more * (1.0 + (less / more).powf(knee)).powf(1.0 / knee) } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_round_lies_between_full_overlap_and_none(customers in 1..=32u32, service in 0.0..1e6, delay in 0.0..1e6) {
            let (count, time) = (f64::from(customers), round(customers.into(), service, delay));
            prop_assert!(time >= 0.999_999 * (count * service).max(service + delay));
            prop_assert!(time <= 1.000_001 * (count * service + delay));
        }
    }
}
