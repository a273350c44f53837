//! Tries a solution whose calls take whichever message comes first, in other orders that MPI allows.
//!
//! Only a wrong answer, a crash or a deadlock counts against it. The order is named as the cause only if the same
//! input passes in another order, and the mixing of calls only if each call passes by itself.

use std::slice::from_ref;
use std::time::{Duration, Instant};

use parlab_api::wire::ranks::{Schedule, Wildcard};
use parlab_reference::mpi::{Distributed, RankLayout};
use parlab_reference::{Problem, Values};
use parlab_report::{Diagnosis, Verdict};

use super::deadlock;
use crate::failure::{Failure, Outcome, shorten};

/// A larger input takes too long to run many times.
const MAX_BYTES: usize = 4 << 20;
/// Up to this size, every call that the lab offers may follow. Beyond it, two do.
const SMALL_BYTES: usize = 128 << 10;
const MAX_SLOW_RANKS: u32 = 8;
const MAX_SUSPECTS: usize = 3;

/// What came of one job.
pub struct Tried {
    /// What went wrong, in words.
    pub fault: Option<String>,
    pub wildcards: Vec<(usize, Wildcard)>,
}

/// Runs calls back to back under a schedule, and judges them. Only a fault of the machine is an error.
pub type Attempt<'a> = dyn FnMut(&[Values], Schedule) -> Outcome<Tried> + 'a;

pub struct Search<'a> {
    pub problem: &'a dyn Problem,
    pub lab: &'a dyn Distributed,
    pub attempt: &'a mut Attempt<'a>,
    /// The case's own, of which the search takes up to half.
    pub time_limit: Duration,
}

/// Whether an input is one to search on.
pub fn suits(inputs: &Values) -> bool {
    let RankLayout { ranks, repeats } = RankLayout::of(inputs);
    ranks > 1 && repeats == 1 && inputs.size_bytes() <= MAX_BYTES
}

impl Search<'_> {
    /// `unscheduled` is what came of `inputs` when nothing was held back.
    pub fn run(&mut self, inputs: &Values, unscheduled: Tried) -> Outcome<()> {
        let started = Instant::now();
        let time_limit = self.time_limit;
        let has_time = || started.elapsed() < time_limit / 2;
        let ranks = RankLayout::of(inputs).ranks as u32;
        let orders = [
            self.schedule((0..ranks).collect(), false),
            self.schedule((0..ranks).rev().collect(), false),
            self.schedule((0..ranks).collect(), true),
        ];
        let mut has_passed = unscheduled.fault.is_none();
        let mut failed = None;
        for order in orders.into_iter().take_while(|_| has_time()) {
            match (self.attempt)(from_ref(inputs), order.clone())? {
                Tried { fault: None, .. } => has_passed = true,
                tried => _ = failed.get_or_insert((order, tried)),
            }
            if let Some((order, tried)) = failed.take_if(|_| has_passed) {
                return Err(self.depends_on_order(inputs, "", order, tried));
            }
        }
        if !has_passed {
            return Ok(());
        }

        let most = if inputs.size_bytes() <= SMALL_BYTES { usize::MAX } else { 2 };
        for next in self.lab.followers(inputs).into_iter().take(most).take_while(|_| has_time()) {
            // What fails in any order is for the lab's cases to find.
            let free = self.schedule(Vec::new(), false);
            if (self.attempt)(from_ref(&next), free)?.fault.is_some() {
                continue;
            }
            let pair = [inputs.clone(), next];
            for slow in (0..ranks.min(MAX_SLOW_RANKS)).take_while(|_| has_time()) {
                self.back_to_back(&pair, self.schedule(vec![slow], false))?;
            }
        }
        match &unscheduled.fault {
            Some(fault) => Err(failure(
                Diagnosis::ArrivalOrder,
                &format!("the outcome depends on which message comes first: in one run, {fault}"),
                &unscheduled,
            )),
            None => Ok(()),
        }
    }

    fn schedule(&self, slow: Vec<u32>, in_rounds: bool) -> Schedule {
        Schedule { slow, in_rounds, is_traced: false, patience_ms: (self.time_limit / 4).as_millis() as u64 }
    }

    fn back_to_back(&mut self, pair: &[Values; 2], order: Schedule) -> Outcome<()> {
        let together = (self.attempt)(pair, order.clone())?;
        if together.fault.is_none() {
            return Ok(());
        }
        let next = self.problem.describe(&pair[1]);
        for (inputs, which) in pair.iter().zip([String::new(), format!(" for {next}")]) {
            let alone = (self.attempt)(from_ref(inputs), order.clone())?;
            if alone.fault.is_some() {
                return Err(self.depends_on_order(inputs, &which, order, alone));
            }
        }
        let when = describe(&order);
        let tried = self.traced(pair, order, together);
        let fault = tried.fault.as_deref().unwrap_or_default();
        let what =
            format!("one call is right, but not when a second ({next}) follows at once and {when}: {fault}");
        Err(failure(Diagnosis::CallsMix, &what, &tried))
    }

    fn depends_on_order(
        &mut self,
        inputs: &Values,
        which: &str,
        order: Schedule,
        tried: Tried,
    ) -> Box<Failure> {
        let when = describe(&order);
        let tried = self.traced(from_ref(inputs), order, tried);
        let fault = tried.fault.as_deref().unwrap_or_default();
        let what = format!("the outcome{which} depends on which message comes first. When {when}, {fault}");
        failure(Diagnosis::ArrivalOrder, &what, &tried)
    }

    /// The same failure again, with the lines of the wildcards, which take too long to find in every run.
    fn traced(&mut self, calls: &[Values], order: Schedule, first: Tried) -> Tried {
        let again = (self.attempt)(calls, Schedule { is_traced: true, ..order });
        again.ok().filter(|again| again.fault.is_some()).unwrap_or(first)
    }
}

/// Completes "when ...".
fn describe(order: &Schedule) -> String {
    match order.slow[..] {
        [slow] => format!("rank {slow} is slow to send"),
        _ if order.in_rounds => "the ranks take turns to send".to_owned(),
        [0, ..] => "lower ranks send first".to_owned(),
        _ => "higher ranks send first".to_owned(),
    }
}

/// The wildcards that may be to blame, each once. One that took a message of the next call is the only suspect.
fn suspects(wildcards: &[(usize, Wildcard)]) -> Vec<String> {
    let likelihood = |wildcard: &Wildcard| (wildcard.overtaker.is_some(), wildcard.from_any_rank);
    let most = wildcards.iter().map(|(_, wildcard)| likelihood(wildcard)).max();
    let mut likeliest: Vec<_> = wildcards.iter().filter(|(_, own)| Some(likelihood(own)) == most).collect();
    likeliest.sort_by_key(|&(rank, wildcard)| (&wildcard.place, &wildcard.call, rank));
    let describe = |alike: &[&(usize, Wildcard)]| {
        let Wildcard { call, from_any_rank, place, overtaker } = &alike[0].1;
        let ranks = deadlock::name(&alike.iter().map(|(rank, _)| *rank).collect::<Vec<_>>());
        let place = place.as_ref().map(|place| format!(" at {place}")).unwrap_or_default();
        let does = match overtaker {
            Some(peer) => {
                format!("takes any rank's message, and got one that rank {peer} sent in the second call")
            }
            None if *from_any_rank => "takes any rank's message".to_owned(),
            None => "takes whatever has come".to_owned(),
        };
        format!("On {ranks}, {call}{place} {does}")
    };
    likeliest.chunk_by(|a, b| a.1 == b.1).take(MAX_SUSPECTS).map(describe).collect()
}

fn failure(diagnosis: Diagnosis, what: &str, tried: &Tried) -> Box<Failure> {
    let sentences = [vec![what.to_owned()], suspects(&tried.wildcards)].concat();
    Failure::new(Verdict::Wrong, diagnosis, shorten(&sentences.join(". ")))
}
