//! A launch's counters and its most wasteful requests, line by line.

use std::collections::BTreeMap;

use super::Setup;
use crate::program::Program;
use crate::site::Site;
use crate::{Counters, LineProfile, MemorySpace, WarpSample};

/// A site, a space, and whether it is a store.
pub(super) type SampleKey = (Site, MemorySpace, bool);

#[derive(Default)]
pub(super) struct Profile {
    by_site: Vec<Counters>,
    samples: BTreeMap<SampleKey, WarpSample>,
    /// For each key, the merit of the best sample so far.
    merits: Vec<u32>,
}

/// The most wasteful request wins, and among equals the one with most lanes.
#[inline]
fn merit((cost, ideal_cost): (u32, u32), active_lanes: u32) -> u32 {
    cost.saturating_sub(ideal_cost) << 8 | active_lanes
}

#[inline]
fn position((site, space, store): SampleKey) -> usize {
    site as usize * 4 + space as usize * 2 + usize::from(store)
}

impl Profile {
    pub fn new(setup: &Setup) -> Self {
        let sites = if setup.launch.options.counters { setup.program.lines.len() } else { 0 };
        Self {
            by_site: vec![Counters::default(); sites],
            samples: BTreeMap::new(),
            merits: vec![0; sites * 4],
        }
    }

    /// An empty profile, which takes only samples that are better than this one's.
    pub fn for_block(&self) -> Self {
        let by_site = vec![Counters::default(); self.by_site.len()];
        Self { by_site, samples: BTreeMap::new(), merits: self.merits.clone() }
    }

    #[inline]
    pub fn at(&mut self, site: Site) -> &mut Counters {
        &mut self.by_site[site as usize]
    }

    #[inline(always)]
    pub fn is_best(&self, key: SampleKey, costs: (u32, u32), active_lanes: u32) -> bool {
        merit(costs, active_lanes) > self.merits[position(key)]
    }

    /// Counts a request and returns true, unless it is the best so far, of which a sample must be kept too.
    #[inline(always)]
    pub fn count_unless_best(&mut self, key: SampleKey, (cost, ideal_cost): (u32, u32), mask: u32) -> bool {
        let is_best = self.is_best(key, (cost, ideal_cost), mask.count_ones());
        if !is_best {
            self.at(key.0).add_request(key.1, key.2, 1, cost.into(), ideal_cost.into());
        }
        !is_best
    }

    pub fn keep(&mut self, key: SampleKey, sample: WarpSample) {
        let merit = merit((sample.cost, sample.ideal_cost), sample.offsets.iter().flatten().count() as u32);
        if merit > self.merits[position(key)] {
            self.merits[position(key)] = merit;
            self.samples.insert(key, sample);
        }
    }

    pub fn absorb(&mut self, other: Profile) {
        self.by_site.iter_mut().zip(&other.by_site).for_each(|(total, part)| *total += part);
        other.samples.into_iter().for_each(|(key, sample)| self.keep(key, sample));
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
