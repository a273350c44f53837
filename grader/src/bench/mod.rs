//! `parlab bench`: the machine's ceilings, and each lab's ladder held against them.

mod peer;
pub mod plan;
pub mod plots;
pub mod probes;
mod race;
pub mod results;
pub mod table;

use plan::{Plan, Workload};
use probes::Probes;
use race::{Meeting, Solution};
use results::{LabResults, Race, Role, Sweep, TrackResults};

use crate::build::bundle::Bundle;
use crate::build::in_parallel;
use crate::context::Context;
use crate::course::{Assignment, REFERENCE, Submission, Track};
use crate::error::Result;
use crate::report::Verdict;
use crate::run::Runner;
use crate::timing::race::Contestant;
use crate::{os, terminal};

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
    pub assignment: Assignment,
    pub plan: Plan,
    pub challenger: Option<Submission>,
    pub tracks: Vec<Track>,
}

impl Bench {
    pub fn run(&self, context: &Context, scope: Scope) -> Result<LabResults> {
        let track = |&track: &Track| match self.obstacle(context, track) {
            Some((verdict, reason)) => Ok(TrackResults::unmeasured(track, verdict, reason)),
            None => self.measure(context, track, scope),
        };
        Ok(LabResults {
            lab: self.assignment.name.clone(),
            unit: self.assignment.lab.unit().work,
            flops_per_work: self.plan.flops_per_work,
            host_to_host: self.assignment.manifest.is_host_to_host(),
            tracks: self.tracks.iter().map(track).collect::<Result<_>>()?,
        })
    }

    /// Why `track` cannot be timed here.
    fn obstacle(&self, context: &Context, track: Track) -> Option<(Verdict, String)> {
        if self.plan.workloads(&self.assignment, track, false).is_empty() {
            return Some((Verdict::Skipped, "the lab names no input to time this track on".to_owned()));
        }
        let no_card = "there is no card to time; `parlab profile` counts what a kernel does on the simulator";
        match (track == Track::Gpu).then(|| context.gpus())? {
            Ok(gpus) if gpus.card.is_some() => None,
            Ok(gpus) => {
                Some(gpus.trouble.clone().map_or((Verdict::Skipped, no_card.to_owned()), |trouble| {
                    (Verdict::MachineFault, trouble)
                }))
            }
            Err(none) => Some((none.verdict, none.reason.clone())),
        }
    }

    fn measure(&self, context: &Context, track: Track, scope: Scope) -> Result<TrackResults> {
        let assignment = &self.assignment;
        terminal::stage(&format!("{} {track}: building the ladder", assignment.name));
        let mut solutions = self.solutions(context, track)?;
        let probe = probes::solution()?;
        let mut probes = Probes::new(context, &probe, track)?;

        let avx2_only = context.builder.bundle().is_some_and(Bundle::forgoes_avx512);
        let peers = if scope.peers { self.plan.peers(track, avx2_only) } else { Vec::new() };
        let meeting = Meeting { assignment, plan: &self.plan, seed: scope.seed, samples: scope.samples };
        let workloads = self.plan.workloads(assignment, track, scope.large);
        let races = meeting.races(&workloads, &mut solutions, &peers)?;

        terminal::stage(&format!("{} {track}: measuring the ceilings", assignment.name));
        let moved = races.iter().map(|race| race.least_bytes / 2.0).fold(0.0, f64::max);
        let copied_bytes = moved.clamp(COPIED_BYTES.0, COPIED_BYTES.1) as usize;
        let ceilings = probes.ceilings(copied_bytes, scope.samples, avx2_only)?;

        let sweep = match track {
            _ if !scope.sweeps => None,
            Track::Gpu => self.sweep_blocks(&meeting, passed(&mut solutions, &races))?,
            _ => self.sweep_threads(&meeting, &workloads[0], passed(&mut solutions, &races), &mut probes)?,
        };
        let failed = races
            .iter()
            .flat_map(|race| &race.entries)
            .find(|entry| entry.role != Role::Peer && entry.verdict != Verdict::Passed);
        let verdict = failed.map_or(Verdict::Passed, |entry| entry.verdict);
        Ok(TrackResults { track, verdict, reason: None, ceilings: Some(ceilings), races, sweep })
    }

    /// The rungs, and then the challenger unless it is one of them.
    fn solutions(&self, context: &Context, track: Track) -> Result<Vec<Solution<'_>>> {
        let mut all: Vec<_> =
            self.assignment.ladder(track)?.into_iter().map(|rung| (rung, Role::Rung)).collect();
        let challenger = self
            .challenger
            .clone()
            .filter(|challenger| all.iter().all(|(rung, _)| rung.origin != challenger.origin));
        all.extend(challenger.map(|challenger| (challenger, Role::Challenger)));
        let prepare = |(submission, role): &(Submission, Role)| {
            let runner = Runner::prepare(context, &self.assignment, submission, track)?;
            let name = submission.label();
            Ok(Solution {
                name: name.to_owned(),
                role: *role,
                contestant: runner.map(|runner| Contestant::new(name, runner)),
            })
        };
        in_parallel(&all, prepare).into_iter().collect()
    }

    /// There are many launches, so this always uses an ordinary workload.
    fn sweep_blocks(
        &self,
        meeting: &Meeting,
        mut contestants: Vec<(Role, &mut Contestant)>,
    ) -> Result<Option<Sweep>> {
        contestants.retain(|(_, contestant)| race::asks_for_block_size(contestant));
        let mut contestants: Vec<_> = contestants.into_iter().map(|(_, contestant)| contestant).collect();
        let workloads = self.plan.workloads(&self.assignment, Track::Gpu, false);
        (!contestants.is_empty()).then(|| meeting.sweep_blocks(&workloads[0], &mut contestants)).transpose()
    }

    fn sweep_threads(
        &self,
        meeting: &Meeting,
        workload: &Workload,
        contestants: Vec<(Role, &mut Contestant)>,
        probes: &mut Probes,
    ) -> Result<Option<Sweep>> {
        let swept = contestants
            .into_iter()
            .filter(|(role, contestant)| *role == Role::Challenger || contestant.name == REFERENCE);
        let mut swept: Vec<_> = swept.map(|(_, contestant)| contestant).collect();
        (os::cores() > 1 && !swept.is_empty())
            .then(|| meeting.sweep_threads(workload, &mut swept, probes))
            .transpose()
    }
}

/// The solutions that were right in every race.
fn passed<'s, 'a>(solutions: &'s mut [Solution<'a>], races: &[Race]) -> Vec<(Role, &'s mut Contestant<'a>)> {
    let right = solutions
        .iter_mut()
        .enumerate()
        .filter(|(index, _)| races.iter().all(|race| race.entries[*index].verdict == Verdict::Passed));
    right.filter_map(|(_, solution)| Some((solution.role, solution.contestant.as_mut().ok()?))).collect()
}
