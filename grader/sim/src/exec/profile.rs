//! A launch's counters and its most wasteful requests, line by line.

use std::collections::BTreeMap;

use super::Setup;
use crate::program::Program;
use crate::site::Site;
use crate::{Counters, LineProfile, MemorySpace, WarpSample};

#[derive(Default)]
pub(super) struct Profile {
    by_site: Vec<Counters>,
    /// By site, space, and whether it is a store.
    pub samples: BTreeMap<(Site, MemorySpace, bool), WarpSample>,
}

/// The most wasteful request wins, and among equals the one with most lanes.
pub(super) fn merit(cost: u32, ideal_cost: u32, active_lanes: usize) -> (u32, usize) {
    (cost - ideal_cost, active_lanes)
}

pub(super) fn merit_of(sample: &WarpSample) -> (u32, usize) {
    merit(sample.cost, sample.ideal_cost, sample.offsets.iter().flatten().count())
}

impl Profile {
    pub fn new(setup: &Setup) -> Self {
        let sites = if setup.launch.options.counters { setup.program.lines.len() } else { 0 };
        Self { by_site: vec![Counters::default(); sites], samples: BTreeMap::new() }
    }

    #[inline]
    pub fn at(&mut self, site: Site) -> &mut Counters {
        &mut self.by_site[site as usize]
    }

    pub fn absorb(&mut self, other: Profile) {
        self.by_site.iter_mut().zip(&other.by_site).for_each(|(total, part)| *total += part);
        for (key, sample) in other.samples {
            if self.samples.get(&key).is_none_or(|known| merit_of(&sample) > merit_of(known)) {
                self.samples.insert(key, sample);
            }
        }
    }

    /// The totals, and the lines that ran.
    pub fn finish(self, program: &Program) -> (Counters, Vec<LineProfile>) {
        let mut totals = Counters::default();
        let mut lines = BTreeMap::new();
        for (site, counters) in (0..).zip(self.by_site) {
            totals += &counters;
            if let Some(line) = program.line(site).filter(|_| counters != Counters::default()) {
                lines.insert(line, LineProfile { line, counters, samples: Vec::new() });
            }
        }
        for ((site, ..), sample) in self.samples {
            if let Some(profile) = program.line(site).and_then(|line| lines.get_mut(&line)) {
                profile.samples.push(sample);
            }
        }
        (totals, lines.into_values().collect())
    }
}
