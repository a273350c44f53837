//! What to time of an mpi track: the ladder at the scored input, time against size, and ranks against threads.

use parlab_base::error::{Error, Result};
use parlab_lab::manifest::TimingPlan;
use parlab_reference::Settings;
use parlab_reference::mpi::{Distributed, RANKS, RankLayout};
use parlab_report::{Measurement, MpiTiming, SOLUTION, Sent, Timing};
use parlab_runner::Call;

use super::input::{FEW_SAMPLES, MANY_SAMPLES, TimedInput};
use super::sampling::{Sampler, TimingError, measure_all};
use super::schedule::{Extent, PLOTTED, thread_counts};
use super::timed_solution::TimedSolution;

/// Where a recipe leaves the ranks open there is one a core, up to this: each holds its own copy of the arrays.
const MOST_RANKS: usize = 8;

struct Schedule<'a, 'b> {
    solutions: &'b mut [TimedSolution<'a>],
    uses_threads: bool,
    cores: usize,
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
    let mut schedule = Schedule {
        solutions,
        uses_threads: problem.uses_threads(),
        cores: timing.cores,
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
    let mpi = MpiTiming {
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
            for threads in counts.clone().filter(|threads| ranks * threads <= cores) {
                let input = self.input(plan.scored.settings().with(RANKS, ranks as f64), Some(threads))?;
                if (&input.blank, threads) != (&scored.blank, scored.threads) {
                    inputs.push(input);
                }
            }
        }
        Ok(inputs)
    }

    /// By default, the ranks share out the cores.
    fn input(&self, mut recipe: Settings, threads: Option<usize>) -> Result<TimedInput> {
        if !recipe.0.contains_key(RANKS) {
            recipe = recipe.with(RANKS, self.cores.clamp(2, MOST_RANKS) as f64);
        }
        let lab = self.solutions[0].solution.lab;
        let ranks = RankLayout::read(&recipe).map_err(|error| Error::usage(error.message))?.ranks;
        let mut input = TimedInput::new(lab, recipe, lab.precisions()[0], self.cores, self.seed)?;
        input.threads = threads.unwrap_or(if self.uses_threads { (self.cores / ranks).max(1) } else { 1 });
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
            let basis = basis.filter(|basis| basis.seconds() > patience_seconds / 100.0);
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
