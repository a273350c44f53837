//! Follows the ranks through one job, until all have returned, one has died, or none can move.

use std::time::{Duration, Instant};

use parlab_api::wire::ranks::{BlockedCall, CallSummary, RankCommand, RankEvent, Wildcard};
use parlab_base::format;
use parlab_report::{Diagnosis, PeakMemory, Verdict};

use super::deadlock::{self, RankState};
use super::death::Deaths;
use super::session::Session;
use crate::failure::{Failure, Outcome, shorten, tampered};
use crate::program::Program;

/// A round has passed when every rank that has not returned has said again that it is in the same wait, and no
/// send meets a receive. The rounds only let the last acknowledgements arrive; they count tries, and not time.
const STUCK_ROUNDS: u64 = 30;
/// A further round for each so many bytes covers a transfer that the ranks cannot see, such as a buffered one.
const BYTES_A_ROUND: u64 = 64 << 10;
/// After one rank has died, the others get this long to say that they died sooner.
const GRACE: Duration = Duration::from_millis(50);
/// A rank reads its own debugging information to find its place.
const LOCATING_TIME: Duration = Duration::from_secs(10);
/// A waiting rank speaks every few milliseconds.
const SILENCE: Duration = Duration::from_secs(1);

/// What a rank that returned had to say.
pub struct Finished {
    pub nanoseconds: Vec<u64>,
    pub summary: CallSummary,
    /// Where the call was repeated.
    pub memory: Option<PeakMemory>,
}

/// The wait that a rank last spoke of.
struct LastWait {
    serial: u64,
    wait: BlockedCall,
    at: Instant,
}

#[derive(Default)]
struct Progress {
    heard: Option<LastWait>,
    has_spoken: bool,
    place: Option<String>,
    repeated: u32,
    memory: Option<PeakMemory>,
    finished: Option<Finished>,
}

pub struct Monitor<'a> {
    session: &'a mut Session,
    program: &'a Program,
    states: Vec<Progress>,
    deaths: Deaths,
    rounds: u64,
    /// When the first of those rounds began.
    still_since: Instant,
    repeats: u32,
    time_limit: Duration,
    deadline: Instant,
}

impl<'a> Monitor<'a> {
    /// `time_limit` is for each of the `repeats`.
    pub fn new(
        session: &'a mut Session,
        program: &'a Program,
        ranks: usize,
        repeats: u32,
        time_limit: Duration,
    ) -> Self {
        let states = (0..ranks).map(|_| Progress::default()).collect();
        // Ranks report after each hundredth of the repeats.
        let time_limit = time_limit.saturating_mul(repeats.div_ceil(100));
        let deadline = Instant::now() + time_limit;
        Self {
            session,
            program,
            states,
            deaths: Deaths::default(),
            rounds: 0,
            still_since: Instant::now(),
            repeats,
            time_limit,
            deadline,
        }
    }

    pub fn until_the_end(mut self) -> Outcome<Vec<Finished>> {
        loop {
            self.listen()?;
            if self.deaths.first().is_some() {
                return Err(self.explain_death());
            }
            if self.states.iter().all(|state| state.finished.is_some()) {
                return Ok(self.states.into_iter().filter_map(|state| state.finished).collect());
            }
            if self.rounds == 0 {
                self.still_since = Instant::now();
            }
            if self.is_stuck_for(STUCK_ROUNDS + self.session.array_bytes / BYTES_A_ROUND)
                || Instant::now() > self.deadline
            {
                return Err(self.give_up());
            }
        }
    }

    fn is_stuck_for(&self, rounds: u64) -> bool {
        self.rounds >= rounds && self.still_since.elapsed() >= self.session.launch.transit_time()
    }

    fn listen(&mut self) -> Outcome<()> {
        let ranks = self.states.len();
        for (rank, event) in self.session.listen()? {
            match (event, self.states.get_mut(rank)) {
                (
                    event @ (RankEvent::Fault { .. } | RankEvent::Panicked { .. } | RankEvent::Ended { .. }),
                    state,
                ) => {
                    // A rank that has gone will not say where it was.
                    if let (RankEvent::Ended { .. }, Some(state)) = (&event, state) {
                        state.place.get_or_insert_default();
                    }
                    self.deaths.add(rank, event);
                }
                (RankEvent::Waiting { serial, wait }, Some(state)) => {
                    if state.heard.as_ref().is_none_or(|known| known.serial != serial || known.wait != wait) {
                        self.rounds = 0;
                    }
                    state.heard = Some(LastWait { serial, wait, at: Instant::now() });
                    state.has_spoken = true;
                }
                // Each rank reports two at the most.
                (RankEvent::Wildcard { wildcard }, Some(_)) if self.session.wildcards.len() < 2 * ranks => {
                    let place = wildcard.place.as_deref().and_then(|place| self.own_place(place));
                    self.session.wildcards.push((rank, Wildcard { place, ..wildcard }));
                }
                (RankEvent::Place { place }, Some(state)) => state.place = Some(place.unwrap_or_default()),
                (RankEvent::Repeated { count, peak_bytes }, Some(state))
                    if count > state.repeated && count <= self.repeats =>
                {
                    state.repeated = count;
                    self.deadline = Instant::now() + self.time_limit;
                    if count >= self.repeats / 10 {
                        let early_bytes = state.memory.map_or(peak_bytes, |memory| memory.early_bytes);
                        state.memory = Some(PeakMemory { early_bytes, last_bytes: peak_bytes });
                    }
                }
                (RankEvent::Done { nanoseconds, summary }, Some(state)) => {
                    state.finished = Some(Finished { nanoseconds, summary, memory: state.memory });
                    self.rounds = 0;
                }
                _ => return Err(tampered()),
            }
        }
        if self.states.iter().all(|state| state.has_spoken || state.finished.is_some()) {
            self.states.iter_mut().for_each(|state| state.has_spoken = false);
            let waits =
                self.states.iter().map(|state| state.heard.as_ref().filter(|_| state.finished.is_none()));
            let waits: Vec<_> = waits.map(|heard| heard.map(|heard| &heard.wait)).collect();
            self.rounds = if deadlock::may_move(&waits) { 0 } else { self.rounds + 1 };
        }
        Ok(())
    }

    fn listen_until(&mut self, longest: Duration, is_enough: impl Fn(&Self) -> bool) {
        let deadline = Instant::now() + longest;
        while !is_enough(self) && Instant::now() < deadline && self.listen().is_ok() {}
    }

    fn place(&self, rank: usize) -> Option<String> {
        self.own_place(self.states.get(rank)?.place.as_ref()?)
    }

    /// A place that a rank has named, with the file as the student would open it.
    fn own_place(&self, place: &str) -> Option<String> {
        let (file, line) = place.split_once(':')?;
        self.program.place(file, line.parse().ok()?)
    }

    fn explain_death(&mut self) -> Box<Failure> {
        self.listen_until(GRACE + self.session.launch.transit_time() / 4, |monitor| {
            monitor.states.len() == 1
        });
        let first = |monitor: &Self| monitor.deaths.first().map_or(0, |death| death.0);
        self.listen_until(LOCATING_TIME, |monitor| {
            monitor.states.get(first(monitor)).is_none_or(|state| state.place.is_some())
        });
        let rank = first(self);
        self.deaths
            .failure(self.place(rank), &self.session.printed_by(rank), &self.session.on_hosts(&[rank]))
            .unwrap_or_else(tampered)
    }

    fn give_up(&mut self) -> Box<Failure> {
        let is_waiting = |state: &Progress| {
            state.finished.is_none() && state.heard.as_ref().is_some_and(|heard| heard.at.elapsed() < SILENCE)
        };
        let is_stuck = self.is_stuck_for(STUCK_ROUNDS);
        let waits = |rank: &usize| {
            is_waiting(&self.states[*rank]) || is_stuck && self.states[*rank].finished.is_none()
        };
        let waiting: Vec<usize> = (0..self.states.len()).filter(waits).collect();
        waiting.iter().for_each(|&rank| self.session.command(rank, &RankCommand::Locate));
        let doing = |(rank, state): (usize, &Progress)| match &state.heard {
            _ if state.finished.is_some() => RankState::Returned,
            Some(LastWait { wait, .. }) if waiting.contains(&rank) => {
                RankState::Waiting(wait.clone(), String::new())
            }
            _ => RankState::Computing,
        };
        let mut ranks: Vec<RankState> = self.states.iter().enumerate().map(doing).collect();
        self.listen_until(LOCATING_TIME, |monitor| {
            waiting
                .iter()
                .map(|&rank| &monitor.states[rank])
                .all(|state| state.place.is_some() || state.finished.is_some())
        });
        for (rank, doing) in ranks.iter_mut().enumerate() {
            if let RankState::Waiting(_, place) = doing {
                *place = self.place(rank).unwrap_or_default();
            }
        }
        let list = shorten(&deadlock::describe(&ranks, &|ranks| self.session.on_hosts(ranks)));
        if is_stuck {
            return Failure::new(
                Verdict::TimedOut,
                deadlock::diagnose(&ranks),
                format!("no rank can go on: {list}"),
            );
        }
        let seconds = format::trimmed(self.time_limit.as_secs_f64());
        Failure::new(
            Verdict::TimedOut,
            Diagnosis::EndlessLoop,
            format!("it had not returned after {seconds} s: {list}"),
        )
    }
}
