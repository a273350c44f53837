//! Times the ladder, a challenger and the peers on each workload, and sweeps one setting.

use std::collections::BTreeMap;

use parlab_api::wire::Tunable;
use parlab_base::error::{Error, Result};
use parlab_base::parallel::in_parallel;
use parlab_base::{hash, os, terminal};
use parlab_lab::{Lab, Track};
use parlab_reference::Precision;
use parlab_report::bench::{CandidateKind, CandidateTimes, Comparison, Curve, Point, Sweep, SweepAxis};
use parlab_report::{Measurement, Verdict};
use parlab_runner::Outcome;

use super::peer::{Peer, PeerProgram};
use super::plan::{PeerPlan, Plan, Workload};
use super::probes::Probes;
use crate::oracle::Oracle;
use crate::timing;
use crate::timing::input::TimedInput;
use crate::timing::sampling::{OnFailure, Sampler, take_turns};
use crate::timing::timed_solution::TimedSolution;

/// The name under which a `gpu.rs` asks for its block size.
const BLOCK: &str = "block";
const BLOCK_SIZES: [usize; 6] = [32, 64, 128, 256, 512, 1024];
/// The low rungs need longer for a large workload than the lab allows a case.
const PATIENCE: u32 = 6;

/// A solution, or why it cannot run.
pub struct Candidate<'a> {
    pub name: String,
    pub role: CandidateKind,
    pub timed: Outcome<TimedSolution<'a>>,
}

/// A peer's name, and its program or why it has none.
type BuiltPeer = (String, Result<PeerProgram>);

/// What all comparisons of one lab share.
pub struct Benchmark<'a> {
    pub lab: &'a Lab,
    pub oracle: Oracle<'a>,
    pub plan: &'a Plan,
    pub seed: u64,
    pub samples: usize,
}

impl Benchmark<'_> {
    /// A comparison on each workload. Starting a context is slow, so the solutions keep theirs until the last has ended.
    pub fn comparisons(
        &self,
        workloads: &[Workload],
        solutions: &mut [Candidate],
        peers: &[PeerPlan],
    ) -> Result<Vec<Comparison>> {
        let mut programs = BTreeMap::new();
        let comparison = |workload: &Workload| {
            let precision = workload.precision(self.lab).unwrap_or(Precision::F64);
            let built = programs.entry(precision).or_insert_with(|| {
                terminal::progress(&format!("{}: building the peers", self.lab.name));
                in_parallel(peers, |plan| (plan.name.clone(), PeerProgram::build(self.lab, plan, precision)))
            });
            self.comparison(workload, solutions, built)
        };
        let comparisons = workloads.iter().map(comparison).collect();
        let solutions = solutions.iter_mut().flat_map(|solution| &mut solution.timed);
        solutions.for_each(|timed| timed.solution.stop());
        comparisons
    }

    fn comparison(
        &self,
        workload: &Workload,
        solutions: &mut [Candidate],
        peers: &[BuiltPeer],
    ) -> Result<Comparison> {
        let input =
            TimedInput { samples: self.samples, slow_samples: self.samples, ..self.input(workload, 0)? };
        terminal::stage(&format!("{}: timing the ladder on {}", self.lab.name, input.blank.input));
        let start = |(name, program): &BuiltPeer| {
            Peer::start(name, self.lab, &self.oracle, program.as_ref().map_err(Error::clone)?)
        };
        let mut started: Vec<_> = peers.iter().map(start).collect();

        let own =
            solutions.iter_mut().flat_map(|solution| &mut solution.timed).map(|own| own as &mut dyn Sampler);
        let mut samplers: Vec<_> =
            own.chain(started.iter_mut().flatten().map(|peer| peer as &mut dyn Sampler)).collect();
        let show_turn = |turn| {
            terminal::progress(&format!(
                "{}, {}: round {turn} of {}",
                self.lab.name, input.blank.input, self.samples
            ))
        };
        let mut sampled = take_turns(&input, &mut samplers, OnFailure::GoOn, show_turn)?.into_iter();

        let bytes =
            |reals: &f64| reals * input.blank.work * input.precision.map_or(1, Precision::bytes) as f64;
        let mut entries = Vec::new();
        for Candidate { name, role, timed } in &*solutions {
            let times = match timed {
                Ok(_) => sampled.next().map(|result| {
                    result.map_err(|failure| (failure.trial.verdict(), failure.trial.describe(self.lab)))
                }),
                Err(failure) => Some(Err((failure.verdict, failure.message.clone()))),
            };
            entries.extend(times.map(|times| CandidateTimes {
                bytes: self.plan.reals_per_work.get(name).map(bytes),
                ..entry(name, *role, times)
            }));
        }
        for ((name, _), peer) in peers.iter().zip(started) {
            let skipped = |why: &str| (Verdict::Skipped, why.to_owned());
            let times = match &peer {
                Ok(_) => sampled.next().map(|result| {
                    result.map_err(|failed| {
                        skipped(failed.trial.failure().map_or("", |failure| &failure.message))
                    })
                }),
                Err(error) => Some(Err(skipped(&error.message))),
            };
            let difference = peer.ok().and_then(|peer| peer.difference);
            let times = times.map(|times| entry(name, CandidateKind::Peer, times));
            entries
                .extend(times.map(|times| CandidateTimes { remark: times.remark.or(difference), ..times }));
        }
        let least_bytes = crate::estimate::least_bytes(self.lab, &input.generate(self.lab, self.seed)?);
        Ok(Comparison {
            input: input.blank.input,
            precision: input.precision,
            work: input.blank.work,
            least_bytes,
            entries,
        })
    }

    /// Each of `solutions` on one core, some, and all, in turn with the probes' arithmetic.
    pub fn sweep_threads(
        &self,
        workload: &Workload,
        solutions: &mut [&mut TimedSolution],
        probes: &mut Probes,
    ) -> Result<Sweep> {
        let counts = [timing::thread_counts(os::cores()), vec![os::cores()]].concat();
        let mut sweep = blank_sweep(SweepAxis::Threads, &self.input(workload, 0)?, solutions, &counts);
        let mut control = blank_curve("arithmetic alone", &counts);
        for round in 0..self.samples {
            let input = self.input(workload, round + 1)?;
            for (index, &threads) in counts.iter().enumerate() {
                for (timed, curve) in solutions.iter_mut().zip(&mut sweep.curves) {
                    curve.points[index]
                        .seconds
                        .extend(times(&TimedInput { threads, samples: 1, ..input.clone() }, timed)?);
                }
                control.points[index].seconds.push(probes.control_seconds(threads)?);
            }
        }
        Ok(Sweep { control: Some(control), ..sweep })
    }

    /// Each of `solutions` at every block size that it can be launched with.
    pub fn sweep_blocks(&self, workload: &Workload, solutions: &mut [&mut TimedSolution]) -> Result<Sweep> {
        let input = self.input(workload, 0)?;
        let mut sweep = blank_sweep(SweepAxis::Block, &input, solutions, &BLOCK_SIZES);
        for (timed, curve) in solutions.iter_mut().zip(&mut sweep.curves) {
            for point in &mut curve.points {
                timed.tunables = vec![Tunable { name: BLOCK.to_owned(), value: point.setting as u32 }];
                point.seconds = times(&input, timed)?;
            }
            timed.tunables.clear();
            timed.solution.stop();
        }
        Ok(sweep)
    }

    fn input(&self, workload: &Workload, number: usize) -> Result<TimedInput> {
        let number = if workload.one_input { 0 } else { number };
        let seed = hash::derive_seed(self.seed, &format!("input {number}"));
        let mut input = TimedInput::new(
            self.lab,
            workload.input.settings(),
            workload.precision(self.lab),
            os::cores(),
            seed,
        )?;
        input.is_repeated = workload.one_input;
        input.time_limit *= PATIENCE;
        input.samples = input.samples.min(self.samples);
        Ok(input)
    }
}

/// Whether its host code lets `bench` choose the block size.
pub fn asks_for_block_size(timed: &TimedSolution) -> bool {
    let submission = &timed.solution.submission;
    let host = submission.files.get(&submission.language(Track::Gpu).main_file(Track::Gpu));
    host.is_some_and(|host| {
        host.split_whitespace().collect::<String>().contains(&format!("tunable(\"{BLOCK}\""))
    })
}

/// None at all if it fails or is wrong with this setting.
fn times(input: &TimedInput, timed: &mut TimedSolution) -> Result<Vec<f64>> {
    Ok(take_turns(input, &mut [timed], OnFailure::GoOn, |_| {})?
        .iter()
        .flatten()
        .flat_map(|measured| measured.judged_times())
        .collect())
}

fn blank_curve(name: &str, settings: &[usize]) -> Curve {
    Curve {
        name: name.to_owned(),
        points: settings.iter().map(|&setting| Point { setting, seconds: Vec::new() }).collect(),
    }
}

fn blank_sweep(
    knob: SweepAxis,
    input: &TimedInput,
    solutions: &[&mut TimedSolution],
    settings: &[usize],
) -> Sweep {
    let curves = solutions.iter().map(|timed| blank_curve(&timed.name, settings)).collect();
    Sweep { knob, input: input.blank.input.clone(), work: input.blank.work, curves, control: None }
}

/// One failure voids all of a candidate's times.
fn entry(name: &str, role: CandidateKind, times: Result<Measurement, (Verdict, String)>) -> CandidateTimes {
    let blank = CandidateTimes {
        name: name.to_owned(),
        role,
        verdict: Verdict::Passed,
        remark: None,
        bytes: None,
        calls_per_sample: 1,
        seconds: Vec::new(),
    };
    match times {
        Ok(times) => CandidateTimes {
            calls_per_sample: times.calls_per_sample,
            seconds: times.judged_times(),
            ..blank
        },
        Err((verdict, why)) => CandidateTimes { verdict, remark: Some(why), ..blank },
    }
}
