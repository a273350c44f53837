//! The parts of a card that work keeps busy.

use std::ops::{AddAssign, Index, IndexMut, Mul};

/// A multiprocessor has this many schedulers, each with its own pipes.
pub(crate) const SCHEDULERS: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Resource {
    Issue,
    Single,
    Double,
    Logic,
    Multiply,
    Special,
    /// These three take turns at the same banks.
    L1,
    Shared,
    SharedAtomics,
    Constant,
    Barrier,
    /// One multiprocessor's way to the second-level cache.
    ReadPort,
    WritePort,
    /// From here on, the whole card has one of each.
    L2Reads,
    L2Writes,
    Dram,
    Atomics,
    /// No resource: the cycles that warps spend waiting for results.
    Latency,
}

use Resource::*;

impl Resource {
    pub const ALL: [Self; 18] = [
        Issue,
        Single,
        Double,
        Logic,
        Multiply,
        Special,
        L1,
        Shared,
        SharedAtomics,
        Constant,
        Barrier,
        ReadPort,
        WritePort,
        L2Reads,
        L2Writes,
        Dram,
        Atomics,
        Latency,
    ];
    pub const PIPES: [Self; 5] = [Single, Double, Logic, Multiply, Special];
}

/// The cycles for which each resource is busy. Those of the schedulers are averaged over a multiprocessor's four.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Demand([f64; Resource::ALL.len()]);

impl Demand {
    /// The busiest of a scheduler's resources.
    pub fn of_schedulers(&self) -> f64 {
        Resource::PIPES.iter().fold(self[Issue], |most, &pipe| most.max(self[pipe]))
    }

    /// The busiest of all of a multiprocessor's.
    pub fn of_multiprocessor(&self) -> f64 {
        let banks = self[L1] + self[Shared] + self[SharedAtomics];
        [banks, self[Constant], self[Barrier], self[ReadPort], self[WritePort]]
            .into_iter()
            .fold(self.of_schedulers(), f64::max)
    }
}

impl Index<Resource> for Demand {
    type Output = f64;

    fn index(&self, resource: Resource) -> &f64 {
        &self.0[resource as usize]
    }
}

impl IndexMut<Resource> for Demand {
    fn index_mut(&mut self, resource: Resource) -> &mut f64 {
        &mut self.0[resource as usize]
    }
}

impl AddAssign for Demand {
    fn add_assign(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own += other);
    }
}

impl Mul<f64> for Demand {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self(self.0.map(|cycles| cycles * factor))
    }
}
