//! `parlab bench`: the machine's ceilings, and each lab's ladder held against them.

mod benchmark;
mod estimated;
mod peer;
mod plan;
pub mod probes;

use benchmark::{Benchmark, Candidate};
use parlab_base::error::Result;
use parlab_base::parallel::in_parallel;
use parlab_base::{os, terminal};
use parlab_compile::Bundle;
use parlab_lab::{Lab, REFERENCE, Submission, Track};
use parlab_report::Verdict;
use parlab_report::bench::{CandidateKind, Comparison, LabResults, Sweep, TrackResults};
use parlab_runner::device::lease::Lease;
use plan::Workload;
use probes::Probes;

use crate::context::Context;
use crate::solution::Solution;
use crate::timing::timed_solution::TimedSolution;

pub use plan::Plan;

/// The copy that sets the memory ceiling is as large as the workload, within these bounds.
const COPIED_BYTES: (f64, f64) = ((64 << 20) as f64, (1 << 30) as f64);

/// How much to measure.
#[derive(Debug, Clone, Copy)]
pub struct Scope {
    pub large: bool,
    pub peers: bool,
    pub sweeps: bool,
    pub samples: usize,
    pub seed: u64,
}

/// One lab, ready to be measured.
pub struct Bench {
    pub lab: Lab,
    pub plan: Plan,
    pub challenger: Option<Submission>,
    pub tracks: Vec<Track>,
}

impl Bench {
    pub fn run(&self, context: &Context, scope: Scope) -> Result<LabResults> {
        let track = |&track: &Track| match self.obstacle(context, track) {
            Some((verdict, reason)) => Ok(TrackResults::unmeasured(track, verdict, reason)),
            None if track == Track::Gpu && context.gpus().is_ok_and(|gpus| gpus.card.is_none()) => {
                let workloads = self.plan.workloads(&self.lab, track, scope.large);
                estimated::race(context, &self.lab, self.challenger.as_ref(), &workloads, scope.seed)
            }
            None => self.measure(context, track, scope),
        };
        Ok(LabResults {
            lab: self.lab.name.clone(),
            unit: self.lab.problem.unit().work,
            flops_per_work: self.plan.flops_per_work,
            host_to_host: self.lab.manifest.is_host_to_host(),
            tracks: self.tracks.iter().map(track).collect::<Result<_>>()?,
        })
    }

    /// Why `track` cannot be timed here.
    fn obstacle(&self, context: &Context, track: Track) -> Option<(Verdict, String)> {
        if self.plan.workloads(&self.lab, track, false).is_empty() {
            return Some((Verdict::Skipped, "the lab names no input to time this track on".to_owned()));
        }
        match (track == Track::Gpu).then(|| context.gpus())? {
            Ok(gpus) if gpus.card.is_some() => None,
            Ok(gpus) => gpus.trouble.clone().map(|trouble| (Verdict::MachineFault, trouble)),
            Err(none) => Some((none.verdict, none.reason.clone())),
        }
    }

    fn measure(&self, context: &Context, track: Track, scope: Scope) -> Result<TrackResults> {
        let lab = &self.lab;
        terminal::stage(&format!("{} {track}: building the ladder", lab.name));
        let lease = Lease::default();
        let mut solutions = self.solutions(context, track, &lease)?;
        let mut probes = Probes::new(context, track, &lease)?;

        let avx2_only = context.builder.bundle().is_some_and(Bundle::forgoes_avx512);
        let peers = if scope.peers { self.plan.peers(track, avx2_only) } else { Vec::new() };
        let benchmark = Benchmark {
            lab,
            oracle: context.oracle(lab)?,
            plan: &self.plan,
            seed: scope.seed,
            samples: scope.samples,
        };
        let workloads = self.plan.workloads(lab, track, scope.large);
        let comparisons = benchmark.comparisons(&workloads, &mut solutions, &peers)?;

        terminal::stage(&format!("{} {track}: measuring the ceilings", lab.name));
        let moved = comparisons.iter().map(|comparison| comparison.least_bytes / 2.0).fold(0.0, f64::max);
        let copied_bytes = moved.clamp(COPIED_BYTES.0, COPIED_BYTES.1) as usize;
        let ceilings = probes.ceilings(copied_bytes, scope.samples, avx2_only)?;

        let sweep = match track {
            _ if !scope.sweeps => None,
            Track::Gpu => self.sweep_blocks(&benchmark, passed(&mut solutions, &comparisons))?,
            _ => self.sweep_threads(
                &benchmark,
                &workloads[0],
                passed(&mut solutions, &comparisons),
                &mut probes,
            )?,
        };
        let failed = comparisons
            .iter()
            .flat_map(|comparison| &comparison.entries)
            .find(|entry| entry.role != CandidateKind::Peer && entry.verdict != Verdict::Passed);
        let verdict = failed.map_or(Verdict::Passed, |entry| entry.verdict);
        Ok(TrackResults { track, verdict, reason: None, ceilings: Some(ceilings), comparisons, sweep })
    }

    /// The rungs, and then the challenger unless it is one of them.
    fn solutions(&self, context: &Context, track: Track, lease: &Lease) -> Result<Vec<Candidate<'_>>> {
        let mut all: Vec<_> =
            self.lab.ladder(track)?.into_iter().map(|rung| (rung, CandidateKind::Rung)).collect();
        let challenger = self
            .challenger
            .clone()
            .filter(|challenger| all.iter().all(|(rung, _)| rung.origin != challenger.origin));
        all.extend(challenger.map(|challenger| (challenger, CandidateKind::Challenger)));
        let prepare = |(submission, role): &(Submission, CandidateKind)| {
            let solution = Solution::prepare(context, &self.lab, submission, track, lease)?;
            let name = submission.label();
            Ok(Candidate {
                name: name.to_owned(),
                role: *role,
                timed: solution.map(|solution| TimedSolution::new(name, solution)),
            })
        };
        in_parallel(&all, prepare).into_iter().collect()
    }

    /// There are many launches, so this always uses an ordinary workload.
    fn sweep_blocks(
        &self,
        benchmark: &Benchmark,
        mut solutions: Vec<(CandidateKind, &mut TimedSolution)>,
    ) -> Result<Option<Sweep>> {
        solutions.retain(|(_, timed)| benchmark::asks_for_block_size(timed));
        let mut solutions: Vec<_> = solutions.into_iter().map(|(_, timed)| timed).collect();
        let workloads = self.plan.workloads(&self.lab, Track::Gpu, false);
        (!solutions.is_empty()).then(|| benchmark.sweep_blocks(&workloads[0], &mut solutions)).transpose()
    }

    fn sweep_threads(
        &self,
        benchmark: &Benchmark,
        workload: &Workload,
        solutions: Vec<(CandidateKind, &mut TimedSolution)>,
        probes: &mut Probes,
    ) -> Result<Option<Sweep>> {
        let swept = solutions
            .into_iter()
            .filter(|(role, timed)| *role == CandidateKind::Challenger || timed.name == REFERENCE);
        let mut swept: Vec<_> = swept.map(|(_, timed)| timed).collect();
        (os::cores() > 1 && !swept.is_empty())
            .then(|| benchmark.sweep_threads(workload, &mut swept, probes))
            .transpose()
    }
}

/// The solutions that were right on every workload.
fn passed<'s, 'a>(
    solutions: &'s mut [Candidate<'a>],
    comparisons: &[Comparison],
) -> Vec<(CandidateKind, &'s mut TimedSolution<'a>)> {
    let right = solutions.iter_mut().enumerate().filter(|(index, _)| {
        comparisons.iter().all(|comparison| comparison.entries[*index].verdict == Verdict::Passed)
    });
    right.filter_map(|(_, solution)| Some((solution.role, solution.timed.as_mut().ok()?))).collect()
}
