//! What to time of an mpi track: the ladder at the scored input, time against size, and ranks against threads.

use parlab_base::error::{Error, Result};
use parlab_lab::Track;
use parlab_lab::manifest::TimingPlan;
use parlab_reference::mpi::{Distributed, MAX_RANKS, RANKS, RankLayout};
use parlab_reference::{Setting, Settings};
use parlab_report::{ClusterTiming, Measurement, MpiTiming, SOLUTION, ScalingPoint, Sent, Timing};
use parlab_runner::Call;

use super::input::{FEW_SAMPLES, MANY_SAMPLES, TimedInput};
use super::sampling::{Sampler, TimingError, measure_all};
use super::schedule::{Extent, PLOTTED, thread_counts};
use super::timed_solution::TimedSolution;

/// Where a recipe leaves the ranks open there is one a core, up to this: each holds its own copy of the arrays.
const MOST_RANKS: usize = 8;

/// Less work than this takes no time beside the latency of a link, however slow that is.
const SMALL_WORK: f64 = 1e5;

struct Schedule<'a, 'b> {
    solutions: &'b mut [TimedSolution<'a>],
    uses_threads: bool,
    /// Of all the hosts together.
    cores: usize,
    hosts: usize,
    seed: u64,
    measurements: Vec<Measurement>,
}

/// Fills in the measurements of `timing`, whose ladder is known. The solution is the first of `solutions`.
pub fn measure(
    solutions: &mut [TimedSolution],
    problem: &dyn Distributed,
    plan: &TimingPlan,
    seed: u64,
    extent: Extent,
    timing: Timing,
) -> Result<Timing, TimingError> {
    solutions.iter_mut().for_each(|timed| timed.solution.prefer_speed());
    let hosts = solutions[0].solution.executor.host_names().to_vec();
    let cores = if hosts.is_empty() {
        timing.cores
    } else {
        hosts.len() * solutions[0].solution.executor.cores_of_a_host()?
    };
    let mut schedule = Schedule {
        solutions,
        uses_threads: problem.uses_threads(),
        cores,
        hosts: hosts.len().max(1),
        seed,
        measurements: Vec::new(),
    };
    let scored = schedule.input(plan.scored.settings(), None)?;
    let par = if timing.same_as.as_ref() == Some(&timing.par) { SOLUTION } else { &timing.par };
    let (library, sent) = schedule.count_messages(&scored, par)?;
    let mut inputs =
        vec![(TimedInput { samples: MANY_SAMPLES, ..scored.clone() }, schedule.names().collect())];
    let others = scored.also_scored(
        plan.also_scored.iter().map(|recipe| schedule.input(recipe.settings(), Some(scored.threads))),
    )?;
    inputs.extend(others.iter().map(|input| (input.clone(), schedule.names().collect())));
    let scored_count = inputs.len();
    if extent == Extent::Plots {
        let is_new = |(input, _): &(TimedInput, _)| others.iter().all(|other| other.blank != input.blank);
        inputs.extend(schedule.other_sizes(plan, &scored)?.into_iter().filter(is_new));
        inputs.extend(
            schedule
                .other_layouts(plan, &scored)?
                .into_iter()
                .map(|input| (input, vec![SOLUTION.to_owned()])),
        );
    }
    for (number, (input, names)) in inputs.iter().enumerate() {
        let is_extra = number >= scored_count && input.blank.work != scored.blank.work;
        schedule.run(input, names, if is_extra { plan.sample_seconds } else { f64::INFINITY })?;
    }
    let cluster = (!hosts.is_empty()).then(|| schedule.on_cluster(hosts, plan, extent)).transpose()?;
    let mpi = MpiTiming {
        cluster,
        library,
        ranks: scored.blank.ranks.unwrap_or(1),
        threads: scored.threads,
        uses_threads: problem.uses_threads(),
        baseline: problem.baseline_name().map(str::to_owned),
        fewest_cores: problem.fewest_cores(),
        sent,
    };
    let Measurement { input: scored_input, precision: scored_precision, .. } = scored.blank;
    Ok(Timing {
        cores,
        scored_input,
        also_scored: others.into_iter().map(|input| input.blank.input).collect(),
        scored_precision,
        mpi: Some(mpi),
        measurements: schedule.measurements,
        ..timing
    })
}

impl Schedule<'_, '_> {
    fn names(&self) -> impl Iterator<Item = String> {
        self.solutions.iter().map(|timed| timed.name.clone())
    }

    /// At these the solutions run one at a time, so that only one holds its ranks' memory.
    fn other_sizes(&self, plan: &TimingPlan, scored: &TimedInput) -> Result<Vec<(TimedInput, Vec<String>)>> {
        let sizes = plan.sizes.iter().map(|recipe| self.input(recipe.settings(), None));
        let mut sizes: Vec<_> = sizes.collect::<Result<_>>()?;
        sizes.retain(|input| input.blank != scored.blank);
        sizes.sort_by(|a, b| a.blank.work.total_cmp(&b.blank.work));
        // Without threads, the rungs differ in their messages alone, and each has its own latency and bandwidth.
        let names = self.names().filter(|name| !self.uses_threads || PLOTTED.contains(&name.as_str()));
        Ok(names
            .flat_map(|name| sizes.iter().map(move |input| (input.clone(), vec![name.clone()])))
            .collect())
    }

    /// The scored input, with the cores divided in other ways between ranks and threads.
    fn other_layouts(&self, plan: &TimingPlan, scored: &TimedInput) -> Result<Vec<TimedInput>> {
        let cores = self.cores;
        let mut inputs = Vec::new();
        let counts = thread_counts(cores).into_iter().filter(|count| count.is_power_of_two()).chain([cores]);
        for ranks in counts.clone().filter(|&ranks| self.uses_threads && ranks <= 2 * MOST_RANKS) {
            for threads in counts.clone().filter(|&threads| threads <= self.most_threads(ranks)) {
                let input = self.input(plan.scored.settings().with(RANKS, ranks as f64), Some(threads))?;
                if (&input.blank, threads) != (&scored.blank, scored.threads) {
                    inputs.push(input);
                }
            }
        }
        Ok(inputs)
    }

    /// The cores for each rank on the host that has most of them.
    fn most_threads(&self, ranks: usize) -> usize {
        self.cores / self.hosts / ranks.div_ceil(self.hosts)
    }

    /// The links and the solution's scaling, which only plots need.
    fn on_cluster(
        &mut self,
        hosts: Vec<String>,
        plan: &TimingPlan,
        extent: Extent,
    ) -> Result<ClusterTiming, TimingError> {
        let mut cluster = ClusterTiming {
            hosts,
            cores_each: self.cores / self.hosts,
            links: Vec::new(),
            strong: Vec::new(),
            weak: Vec::new(),
        };
        if extent != Extent::Plots {
            return Ok(cluster);
        }
        self.solutions.iter_mut().for_each(|timed| timed.solution.stop());
        let trusted =
            self.solutions.iter().rposition(|timed| timed.solution.track == Track::Mpi).unwrap_or(0);
        cluster.links = self.solutions[trusted]
            .solution
            .measure_network()
            .map_err(|failure| failure.into_error("the links between the hosts"))?;
        let most = self.cores.min(MAX_RANKS);
        let mut counts: Vec<_> =
            (1..=most).filter(|count| count.is_power_of_two()).chain([self.hosts, most]).collect();
        counts.sort_unstable();
        counts.dedup();
        let scored = plan.scored.settings();
        let size = self.size_setting(&scored);
        for &ranks in &counts {
            let strong = scored.clone().with(RANKS, ranks as f64);
            let weak = size.as_ref().map(|(name, all)| {
                strong.clone().with(name, (all * ranks as f64 / most as f64).round().max(1.0))
            });
            cluster.strong.extend(self.point(strong)?);
            cluster.weak.extend(if ranks == most {
                cluster.strong.last().cloned().filter(|_| weak.is_some())
            } else {
                weak.map(|weak| self.point(weak)).transpose()?.flatten()
            });
        }
        Ok(cluster)
    }

    /// The setting of `recipe` that the work is in proportion to, with its value.
    fn size_setting(&self, recipe: &Settings) -> Option<(String, f64)> {
        let work = |recipe: Settings| Some(self.input(recipe, Some(1)).ok()?.blank.work);
        let whole = work(recipe.clone())?;
        let numbers = recipe.0.iter().filter_map(|(name, value)| {
            if let &Setting::Number(value) = value { Some((name.clone(), value)) } else { None }
        });
        numbers.filter(|(name, _)| name != RANKS).find(|(name, value)| {
            work(recipe.clone().with(name, (value / 2.0).round()))
                .is_some_and(|half| (half / whole - 0.5).abs() < 0.05)
        })
    }

    /// `None` if the recipe does not suit so few ranks.
    fn point(&mut self, recipe: Settings) -> Result<Option<ScalingPoint>, TimingError> {
        let Ok(input) = self.input(recipe, Some(1)) else { return Ok(None) };
        let measured = measure_all(&input, &mut [&mut self.solutions[0]])?.pop();
        Ok(measured.map(|measured| ScalingPoint {
            ranks: measured.ranks.unwrap_or(1),
            seconds: measured.median(|sample| sample.rank_seconds).unwrap_or_else(|| measured.seconds()),
            work: measured.work,
            input: measured.input,
        }))
    }

    /// By default, the ranks share out the cores.
    fn input(&self, mut recipe: Settings, threads: Option<usize>) -> Result<TimedInput> {
        if !recipe.0.contains_key(RANKS) {
            recipe = recipe.with(
                RANKS,
                self.cores.clamp(2, MOST_RANKS).next_multiple_of(self.hosts).min(MAX_RANKS) as f64,
            );
        }
        let lab = self.solutions[0].solution.lab;
        let ranks = RankLayout::read(&recipe).map_err(|error| Error::usage(error.message))?.ranks;
        let mut input =
            TimedInput::new(lab, recipe, lab.precisions()[0], self.cores / self.hosts, self.seed)?;
        input.threads =
            threads.unwrap_or(if self.uses_threads { self.most_threads(ranks).max(1) } else { 1 });
        input.blank.ranks = Some(ranks);
        input.samples = FEW_SAMPLES;
        // A batch is sized by its memory, and outputs outweigh inputs here.
        input.input_bytes *= ranks.max(MOST_RANKS);
        Ok(input)
    }

    /// The library's name, and what the solution and par send on the scored input.
    fn count_messages(&mut self, input: &TimedInput, par: &str) -> Result<(String, Vec<Sent>)> {
        let mut library = String::new();
        let mut all = Vec::new();
        for timed in self.solutions.iter_mut().filter(|one| [SOLUTION, par].contains(&one.name.as_str())) {
            let inputs = input.generate(timed.solution.lab, self.seed)?;
            let call = Call { threads: input.threads, ..Call::within(input.time_limit) };
            // A failure shows again in the timed calls, which know whom to blame.
            let Some(record) = timed.solution.call(&[inputs], &call).ok().and_then(|run| run.ranks) else {
                continue;
            };
            all.push(Sent {
                solution: timed.name.clone(),
                messages: record.traffic.iter().fold(0, |sum, rank| rank.messages.saturating_add(sum)),
                most_bytes: record.traffic.iter().map(|rank| rank.sent_bytes).max().unwrap_or(0),
            });
            library = record.library;
        }
        Ok((library, all))
    }

    /// Times `names`, but for any that would take longer than `patience_seconds`. The others' ranks are ended.
    fn run(
        &mut self,
        input: &TimedInput,
        names: &[String],
        patience_seconds: f64,
    ) -> Result<(), TimingError> {
        let mut samplers: Vec<&mut dyn Sampler> = Vec::new();
        for timed in self.solutions.iter_mut() {
            let own = self.measurements.iter().filter(|known| known.solution == timed.name);
            let basis =
                own.filter(|known| known.work <= input.blank.work).max_by(|a, b| a.work.total_cmp(&b.work));
            // A small input's time is all latency, and says nothing of a large one's.
            let basis =
                basis.filter(|basis| basis.work >= SMALL_WORK && basis.seconds() > patience_seconds / 100.0);
            if !names.contains(&timed.name) {
                timed.solution.stop();
            } else if basis
                .is_none_or(|basis| basis.seconds() * input.blank.work / basis.work <= patience_seconds)
            {
                samplers.push(timed);
            }
        }
        self.measurements.extend(measure_all(input, &mut samplers)?);
        Ok(())
    }
}
