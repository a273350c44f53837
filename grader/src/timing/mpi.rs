//! What to time of an mpi track: the ladder at the scored input, time against size, and ranks against threads.

use parlab_reference::Settings;
use parlab_reference::mpi::{Distributed, Layout, RANKS};

use super::race::{Contestant, FEW_SAMPLES, Heat, MANY_SAMPLES, Raced};
use super::{Extent, PLOTTED, thread_counts};
use crate::course::manifest::TimingPlan;
use crate::error::{Error, Result};
use crate::os;
use crate::report::{Advice, Measurement, MpiTiming, SOLUTION, Sent, Timing};
use crate::run::Call;
use crate::words::{counted, figure, grouped};

/// Where a recipe leaves the ranks open there is one a core, up to this: each holds its own copy of the arrays.
const MOST_RANKS: usize = 8;

struct Race<'a, 'b> {
    contestants: &'b mut [Contestant<'a>],
    uses_threads: bool,
    seed: u64,
    measurements: Vec<Measurement>,
}

/// Fills in the measurements of `timing`, whose ladder is known. The solution is the first of `contestants`.
pub fn measure(
    contestants: &mut [Contestant],
    lab: &dyn Distributed,
    plan: &TimingPlan,
    seed: u64,
    extent: Extent,
    timing: Timing,
) -> Raced<Timing> {
    contestants
        .iter_mut()
        .filter_map(|contestant| contestant.runner.ranks.as_mut())
        .for_each(|ranks| ranks.time());
    let mut race = Race { contestants, uses_threads: lab.uses_threads(), seed, measurements: Vec::new() };
    let scored = race.heat(plan.scored.settings(), None)?;
    let par = if timing.same_as.as_ref() == Some(&timing.par) { SOLUTION } else { &timing.par };
    let (library, sent) = race.count_messages(&scored, par)?;
    let mut heats = vec![(Heat { samples: MANY_SAMPLES, ..scored.clone() }, race.names().collect())];
    if extent == Extent::Plots {
        heats.extend(race.other_sizes(plan, &scored)?);
        heats.extend(
            race.other_layouts(plan, &scored)?.into_iter().map(|heat| (heat, vec![SOLUTION.to_owned()])),
        );
    }
    for (heat, names) in &heats {
        let is_extra = heat.blank.work != scored.blank.work;
        if let Err(upset) =
            race.run(heat, names, if is_extra { plan.sample_seconds } else { f64::INFINITY })?
        {
            return Ok(Err(upset));
        }
    }
    let mpi = MpiTiming {
        library,
        ranks: scored.blank.ranks.unwrap_or(1),
        threads: scored.threads,
        uses_threads: lab.uses_threads(),
        baseline: lab.baseline_name().map(str::to_owned),
        fewest_cores: lab.fewest_cores(),
        sent,
    };
    let Measurement { input: scored_input, precision: scored_precision, .. } = scored.blank;
    Ok(Ok(Timing {
        scored_input,
        scored_precision,
        mpi: Some(mpi),
        measurements: race.measurements,
        ..timing
    }))
}

impl Race<'_, '_> {
    fn names(&self) -> impl Iterator<Item = String> {
        self.contestants.iter().map(|contestant| contestant.name.clone())
    }

    /// At these the contestants run one at a time, so that only one holds its ranks' memory.
    fn other_sizes(&self, plan: &TimingPlan, scored: &Heat) -> Result<Vec<(Heat, Vec<String>)>> {
        let sizes = plan.sizes.iter().map(|recipe| self.heat(recipe.settings(), None));
        let mut sizes: Vec<_> = sizes.collect::<Result<_>>()?;
        sizes.retain(|heat| heat.blank != scored.blank);
        sizes.sort_by(|a, b| a.blank.work.total_cmp(&b.blank.work));
        // Without threads, the rungs differ in their messages alone, and each has its own latency and bandwidth.
        let names = self.names().filter(|name| !self.uses_threads || PLOTTED.contains(&name.as_str()));
        Ok(names.flat_map(|name| sizes.iter().map(move |heat| (heat.clone(), vec![name.clone()]))).collect())
    }

    /// The scored input, with the cores divided in other ways between ranks and threads.
    fn other_layouts(&self, plan: &TimingPlan, scored: &Heat) -> Result<Vec<Heat>> {
        let (cores, mut heats) = (os::cores(), Vec::new());
        let counts = thread_counts(cores).into_iter().filter(|count| count.is_power_of_two()).chain([cores]);
        for ranks in counts.clone().filter(|&ranks| self.uses_threads && ranks <= 2 * MOST_RANKS) {
            for threads in counts.clone().filter(|threads| ranks * threads <= cores) {
                let heat = self.heat(plan.scored.settings().with(RANKS, ranks as f64), Some(threads))?;
                if (&heat.blank, threads) != (&scored.blank, scored.threads) {
                    heats.push(heat);
                }
            }
        }
        Ok(heats)
    }

    /// By default, the ranks share out the cores.
    fn heat(&self, mut recipe: Settings, threads: Option<usize>) -> Result<Heat> {
        if !recipe.0.contains_key(RANKS) {
            recipe = recipe.with(RANKS, os::cores().clamp(2, MOST_RANKS) as f64);
        }
        let assignment = self.contestants[0].runner.assignment;
        let ranks = Layout::read(&recipe).map_err(|error| Error::usage(error.message))?.ranks;
        let mut heat = Heat::new(assignment, recipe, assignment.precisions()[0], self.seed)?;
        heat.threads = threads.unwrap_or(if self.uses_threads { (os::cores() / ranks).max(1) } else { 1 });
        (heat.blank.ranks, heat.samples) = (Some(ranks), FEW_SAMPLES);
        // A batch is sized by its memory, and outputs outweigh inputs here.
        heat.input_bytes *= ranks.max(MOST_RANKS);
        Ok(heat)
    }

    /// The library's name, and what the solution and par send on the scored input.
    fn count_messages(&mut self, heat: &Heat, par: &str) -> Result<(String, Vec<Sent>)> {
        let (mut library, mut all) = (String::new(), Vec::new());
        for contestant in
            self.contestants.iter_mut().filter(|one| [SOLUTION, par].contains(&one.name.as_str()))
        {
            let inputs =
                super::race::generate(contestant.runner.assignment, &heat.recipe, heat.precision, self.seed)?;
            let call = Call { threads: heat.threads, ..Call::within(heat.time_limit) };
            // A failure shows again in the race, which knows whom to blame.
            let Some(record) = contestant.runner.call(&[inputs], &call).ok().and_then(|run| run.ranks) else {
                continue;
            };
            all.push(Sent {
                solution: contestant.name.clone(),
                messages: record.traffic.iter().fold(0, |sum, rank| rank.messages.saturating_add(sum)),
                most_bytes: record.traffic.iter().map(|rank| rank.sent_bytes).max().unwrap_or(0),
            });
            library = record.library;
        }
        Ok((library, all))
    }

    /// Races `names`, but for any that would take longer than `patience_seconds`. The others' ranks are ended.
    fn run(&mut self, heat: &Heat, names: &[String], patience_seconds: f64) -> Raced<()> {
        let mut starters = Vec::new();
        for contestant in self.contestants.iter_mut() {
            let own = self.measurements.iter().filter(|known| known.solution == contestant.name);
            let basis =
                own.filter(|known| known.work <= heat.blank.work).max_by(|a, b| a.work.total_cmp(&b.work));
            // A small input's time is all latency, and says nothing of a large one's.
            let basis = basis.filter(|basis| basis.seconds() > patience_seconds / 100.0);
            if !names.contains(&contestant.name) {
                contestant.runner.stop();
            } else if basis
                .is_none_or(|basis| basis.seconds() * heat.blank.work / basis.work <= patience_seconds)
            {
                starters.push(contestant);
            }
        }
        Ok(heat.run(&mut starters)?.map(|measured| self.measurements.extend(measured)))
    }
}

/// Why a solution that falls short of par does so, where its messages or its threads show it.
pub fn advice(timing: &Timing, mpi: &MpiTiming) -> Option<Advice> {
    let advice = |id: &str, text: String| Some(Advice::new(id, text));
    let sent = |name: &str| mpi.sent.iter().find(|sent| sent.solution == name);
    let (own, par) = (sent(SOLUTION)?, sent(&timing.par)?);
    if own.messages > par.messages.saturating_mul(50).max(2000) {
        let (messages, rival) = (grouped(own.messages), grouped(par.messages));
        return advice(
            "too-many-messages",
            format!(
                "Your ranks send {messages} messages, where those of {} send {rival}. Each one costs a latency, so send larger ones.",
                timing.par
            ),
        );
    }
    if own.most_bytes as f64 > 1.3 * par.most_bytes as f64 {
        let times = figure(own.most_bytes as f64 / par.most_bytes as f64);
        return advice(
            "one-rank-sends-too-much",
            format!(
                "Your busiest rank sends {times} times the bytes of the busiest in {}, and the others wait for it. Send each rank only what it needs, and let ranks pass data on.",
                timing.par
            ),
        );
    }
    let alone: Vec<_> = timing.of(SOLUTION).filter(|known| known.ranks == Some(1)).collect();
    let (one, all) = (alone.first()?, alone.last().filter(|all| all.threads > 1)?);
    if one.seconds() < 1.15 * all.seconds() {
        return advice(
            "one-core-busy",
            format!(
                "On one rank, {} are no faster than one. Is the loop over a strip's rows a parallel one (`par_chunks_mut`)?",
                counted(all.threads, "thread", "threads")
            ),
        );
    }
    None
}
