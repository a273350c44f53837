//! Races the ladder, a challenger and the peers on one workload, and sweeps one setting.

use std::collections::BTreeMap;

use parlab_api::wire::Tunable;
use parlab_reference::{Judgement, Kind, Precision, Value, Values};

use super::peer::{Peer, Program};
use super::plan::{PeerPlan, Plan, Workload};
use super::probes::Probes;
use super::results::{Curve, Entry, Knob, Point, Race, Role, Sweep};
use crate::build::in_parallel;
use crate::course::{Assignment, Track};
use crate::error::Result;
use crate::report::Verdict;
use crate::run::Outcome;
use crate::timing::race::{Contestant, Heat, Upset};
use crate::{files, os, terminal, timing, words};

/// The name under which a `gpu.rs` asks for its block size.
const BLOCK: &str = "block";
const BLOCK_SIZES: [usize; 6] = [32, 64, 128, 256, 512, 1024];
/// The low rungs need longer for a large workload than the lab allows a case.
const PATIENCE: u32 = 6;

/// A solution, or why it cannot run.
pub struct Solution<'a> {
    pub name: String,
    pub role: Role,
    pub contestant: Outcome<Contestant<'a>>,
}

/// A peer's name, and its program or why it has none.
type Guest = (String, Result<Program, String>);

/// What all races of one lab share.
pub struct Meeting<'a> {
    pub assignment: &'a Assignment,
    pub plan: &'a Plan,
    pub seed: u64,
    pub samples: usize,
}

impl Entry {
    fn new(name: &str, role: Role) -> Self {
        Self {
            name: name.to_owned(),
            role,
            verdict: Verdict::Passed,
            remark: None,
            bytes: None,
            calls_per_sample: 1,
            seconds: Vec::new(),
        }
    }

    /// One failure voids all its times.
    fn fail(&mut self, verdict: Verdict, why: String) {
        (self.verdict, self.remark, self.seconds) = (verdict, Some(why), Vec::new());
    }
}

impl Meeting<'_> {
    /// A race on each workload. Starting a context is slow, so the solutions keep theirs until the last has ended.
    pub fn races(
        &self,
        workloads: &[Workload],
        solutions: &mut [Solution],
        peers: &[PeerPlan],
    ) -> Result<Vec<Race>> {
        let mut programs = BTreeMap::new();
        let race = |workload: &Workload| {
            let precision = workload.precision(self.assignment).unwrap_or(Precision::F64);
            let built = programs.entry(precision).or_insert_with(|| {
                terminal::progress(&format!("{}: building the peers", self.assignment.name));
                in_parallel(peers, |plan| {
                    (plan.name.clone(), Program::build(self.assignment, plan, precision))
                })
            });
            self.race(workload, solutions, built)
        };
        let races = workloads.iter().map(race).collect();
        let contestants = solutions.iter_mut().flat_map(|solution| &mut solution.contestant);
        contestants.for_each(|contestant| contestant.runner.stop());
        races
    }

    /// Round 0 warms up. All take turns within a round, so that a change in the machine's load hits all alike.
    fn race(&self, workload: &Workload, solutions: &mut [Solution], peers: &[Guest]) -> Result<Race> {
        let heat = self.heat(workload, 0)?;
        terminal::stage(&format!("{}: timing the ladder on {}", self.assignment.name, heat.blank.input));
        let bytes = |reals: &f64| reals * heat.blank.work * heat.precision.map_or(1, Precision::bytes) as f64;
        let entry = |Solution { name, role, .. }: &Solution| Entry {
            bytes: self.plan.reals_per_work.get(name).map(bytes),
            ..Entry::new(name, *role)
        };
        let mut entries: Vec<_> = solutions.iter().map(entry).collect();
        let start = |(name, program): &Guest| {
            let program = program.as_ref().map_err(String::clone);
            (Entry::new(name, Role::Peer), program.and_then(|program| Peer::start(self.assignment, program)))
        };
        let mut peers: Vec<_> = peers.iter().map(start).collect();
        let mut least_bytes = 0.0;
        for round in 0..=self.samples {
            terminal::progress(&format!(
                "{}, {}: round {round} of {}",
                self.assignment.name, heat.blank.input, self.samples
            ));
            for (entry, solution) in
                entries.iter_mut().zip(&mut *solutions).filter(|(entry, _)| entry.verdict == Verdict::Passed)
            {
                match &mut solution.contestant {
                    Ok(contestant) => self.solution_turn(&heat, round, contestant, entry)?,
                    Err(failure) => entry.fail(failure.verdict, failure.message.clone()),
                }
            }
            if peers.is_empty() && round > 0 {
                continue;
            }
            let seed = files::derive_seed(self.seed, &format!("peers {round}"));
            let inputs = timing::race::generate(self.assignment, &heat.recipe, heat.precision, seed)?;
            least_bytes = self.least_bytes(&inputs);
            for (entry, peer) in peers.iter_mut().filter(|(entry, _)| entry.verdict == Verdict::Passed) {
                self.peer_turn(&inputs, round, peer, entry);
            }
        }
        entries.extend(peers.into_iter().map(|(entry, _)| entry));
        Ok(Race {
            input: heat.blank.input,
            precision: heat.precision,
            work: heat.blank.work,
            least_bytes,
            entries,
        })
    }

    fn solution_turn(
        &self,
        heat: &Heat,
        round: usize,
        contestant: &mut Contestant,
        entry: &mut Entry,
    ) -> Result<()> {
        let outcome = match round {
            0 => contestant.warm_up(heat)?.map(|(calls, _)| entry.calls_per_sample = calls),
            _ => contestant
                .sample(heat, entry.calls_per_sample, &round.to_string())?
                .map(|sample| entry.seconds.push(heat.blank.judged_time(&sample))),
        };
        if let Err(upset) = outcome {
            let Upset { miss, .. } = *upset;
            entry.fail(
                miss.failure().map_or(Verdict::Wrong, |failure| failure.verdict),
                miss.describe(self.assignment),
            );
        }
        Ok(())
    }

    /// A library may round in its own way. Its time stands, with a word on how its answer differs.
    fn peer_turn(&self, inputs: &Values, round: usize, peer: &mut Result<Peer, String>, entry: &mut Entry) {
        match peer.as_mut().map_err(|why| why.clone()).and_then(|peer| peer.call(inputs)) {
            Ok((outputs, seconds)) => {
                let Assignment { lab, manifest, .. } = self.assignment;
                let judgement = lab.judge(inputs, &outputs, &manifest.tolerance, self.seed);
                entry.remark = entry.remark.take().or_else(|| difference(&judgement));
                entry.seconds.extend((round > 0).then_some(seconds));
            }
            Err(why) => entry.fail(Verdict::Skipped, why),
        }
    }

    /// Each of `contestants` on one core, some, and all, in turn with the probes' arithmetic.
    pub fn sweep_threads(
        &self,
        workload: &Workload,
        contestants: &mut [&mut Contestant],
        probes: &mut Probes,
    ) -> Result<Sweep> {
        let counts = [timing::thread_counts(os::cores()), vec![os::cores()]].concat();
        let mut sweep = blank_sweep(Knob::Threads, &self.heat(workload, 0)?, contestants, &counts);
        let mut control = blank_curve("arithmetic alone", &counts);
        for round in 0..self.samples {
            let heat = self.heat(workload, round + 1)?;
            for (index, &threads) in counts.iter().enumerate() {
                for (contestant, curve) in contestants.iter_mut().zip(&mut sweep.curves) {
                    curve.points[index]
                        .seconds
                        .extend(times(&Heat { threads, samples: 1, ..heat.clone() }, contestant)?);
                }
                control.points[index].seconds.push(probes.control_seconds(threads)?);
            }
        }
        Ok(Sweep { control: Some(control), ..sweep })
    }

    /// Each of `contestants` at every block size that it can be launched with.
    pub fn sweep_blocks(&self, workload: &Workload, contestants: &mut [&mut Contestant]) -> Result<Sweep> {
        let heat = self.heat(workload, 0)?;
        let mut sweep = blank_sweep(Knob::Block, &heat, contestants, &BLOCK_SIZES);
        for (contestant, curve) in contestants.iter_mut().zip(&mut sweep.curves) {
            for point in &mut curve.points {
                contestant.tunables = vec![Tunable { name: BLOCK.to_owned(), value: point.setting as u32 }];
                point.seconds = times(&heat, contestant)?;
            }
            contestant.tunables.clear();
            contestant.runner.stop();
        }
        Ok(sweep)
    }

    fn heat(&self, workload: &Workload, number: usize) -> Result<Heat> {
        let seed = files::derive_seed(self.seed, &format!("heat {number}"));
        let mut heat =
            Heat::new(self.assignment, workload.input.settings(), workload.precision(self.assignment), seed)?;
        heat.time_limit *= PATIENCE;
        heat.samples = heat.samples.min(self.samples);
        Ok(heat)
    }

    /// An array that is updated counts twice.
    fn least_bytes(&self, inputs: &Values) -> f64 {
        let precision = inputs.precision().unwrap_or(Precision::F64);
        let bytes = self.assignment.lab.signature().parameters.into_iter().map(|parameter| {
            match (parameter.kind, inputs.get(&parameter.name)) {
                (Kind::Array { role: parlab_reference::Role::InOut, .. }, Some(Value::Array(array))) => {
                    2 * array.bytes().len()
                }
                (_, Some(Value::Array(array))) => array.bytes().len(),
                (Kind::Array { element, .. }, Some(Value::Blank(len))) => len * element.bytes(precision),
                _ => 0,
            }
        });
        bytes.sum::<usize>() as f64
    }
}

/// Whether its host code lets `bench` choose the block size.
pub fn asks_for_block_size(contestant: &Contestant) -> bool {
    let host = contestant.runner.submission.files.get(&Track::Gpu.rust_file());
    host.is_some_and(|host| {
        host.split_whitespace().collect::<String>().contains(&format!("tunable(\"{BLOCK}\""))
    })
}

/// None at all if it fails or is wrong with this setting.
fn times(heat: &Heat, contestant: &mut Contestant) -> Result<Vec<f64>> {
    Ok(heat.run(&mut [contestant])?.iter().flatten().flat_map(|measured| measured.judged_times()).collect())
}

fn blank_curve(name: &str, settings: &[usize]) -> Curve {
    Curve {
        name: name.to_owned(),
        points: settings.iter().map(|&setting| Point { setting, seconds: Vec::new() }).collect(),
    }
}

fn blank_sweep(knob: Knob, heat: &Heat, contestants: &[&mut Contestant], settings: &[usize]) -> Sweep {
    let curves = contestants.iter().map(|contestant| blank_curve(&contestant.name, settings)).collect();
    Sweep { knob, input: heat.blank.input.clone(), work: heat.blank.work, curves, control: None }
}

/// `None` if the answer is right.
fn difference(judgement: &Judgement) -> Option<String> {
    let (wrong, checked) = (words::grouped(judgement.wrong as u64), words::grouped(judgement.checked as u64));
    let worst = judgement
        .worst
        .as_ref()
        .map(|worst| format!("; the worst is {}, with {} for {}", worst.place, worst.got, worst.expected));
    (!judgement.passed()).then(|| {
        format!("{wrong} of {checked} values differ from the lab's answer{}", worst.unwrap_or_default())
    })
}
