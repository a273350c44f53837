//! Makes messages arrive in the order that the grader asks for, and reports the calls to which that matters.
//!
//! A slow rank holds each send back until no other rank can move. That is no more than a slow process would do, so
//! every order that comes of it is one that MPI allows.

use std::cell::RefCell;
use std::ffi::c_int;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use mpi::ffi::{self, MPI_Comm};
use parlab_api::wire::ranks::{ANY, PendingOperation, RankEvent, Schedule, Wildcard};

use crate::board::{self, Calm};
use crate::{call_log, pipes, wait};

/// A short synchronous send takes two rounds: one for the message, and one for the answer.
const CALM_ROUNDS: u32 = 3;
/// In each call of the solution. The later pieces of a pipeline would show nothing new.
const MAX_HELD_SENDS: u64 = 32;

struct Job {
    schedule: Option<Schedule>,
    rank: u32,
    ranks: usize,
    started: Instant,
    /// In this call of the solution.
    held_sends: u64,
    has_reported: bool,
    has_reported_overtaking: bool,
}

thread_local! {
    static JOB: RefCell<Option<Job>> = const { RefCell::new(None) };
}

fn with<T>(change: impl FnOnce(&mut Job) -> Option<T>) -> Option<T> {
    JOB.with_borrow_mut(|job| job.as_mut().and_then(change))
}

/// Runs a job under `schedule`, or in whatever order its messages happen to take.
pub fn follow<T>(schedule: Option<Schedule>, rank: usize, ranks: u32, work: impl FnOnce() -> T) -> T {
    let is_scheduled = schedule.is_some();
    JOB.set(Some(Job {
        schedule,
        rank: rank as u32,
        ranks: ranks as usize,
        started: Instant::now(),
        held_sends: 0,
        has_reported: false,
        has_reported_overtaking: false,
    }));
    if is_scheduled { board::during(work) } else { work() }
}

/// Marks the start of a call of the solution.
pub fn begin_call() {
    if let Some((_, own)) = board::in_use() {
        own.calls.fetch_add(1, SeqCst);
        with(|job| Some(std::mem::take(&mut job.held_sends)));
    }
}

/// Lets the library move whatever is under way, and says whether a message from `from` is there.
pub fn has_message(from: c_int, tag: c_int, comm: MPI_Comm) -> bool {
    let mut found = 0;
    // SAFETY: the library checks the communicator, and writes one number.
    unsafe { ffi::PMPI_Iprobe(from, tag, comm, &mut found, ffi::RSMPI_STATUS_IGNORE) };
    found != 0
}

/// Returns when it is this rank's turn to send.
pub fn await_turn(comm: MPI_Comm) {
    let turn = with(|job| {
        let schedule = job.schedule.as_ref().filter(|_| job.held_sends < MAX_HELD_SENDS)?;
        let place = schedule.slow.iter().position(|&rank| rank == job.rank)?;
        let passed = if schedule.in_rounds { job.held_sends * job.ranks as u64 } else { 0 };
        job.held_sends += 1;
        let deadline = job.started + Duration::from_millis(schedule.patience_ms);
        Some((1 + passed + place as u64, job.ranks, deadline))
    });
    let (Some((ticket, ranks, deadline)), Some((board, own))) = (turn, board::in_use()) else { return };
    // SAFETY: the library never writes these constants.
    let (anyone, any_tag) = unsafe { (ffi::RSMPI_ANY_SOURCE, ffi::RSMPI_ANY_TAG) };
    let mut calm = Calm::default();
    own.ticket.store(ticket, SeqCst);
    wait::wait_until(0, Vec::new, || {
        has_message(anyone, any_tag, comm);
        if board.ranks.iter().take(ranks).any(|entry| (1..ticket).contains(&entry.ticket.load(SeqCst))) {
            calm = Calm::default();
        } else if calm.look(board, ranks) >= CALM_ROUNDS {
            return true;
        }
        Instant::now() > deadline
    });
    own.ticket.store(0, SeqCst);
}

/// Tells the grader that what the current call does may depend on the order of messages.
pub fn note_wildcard(from_any_rank: bool, overtaker: Option<u32>) {
    let is_traced = with(|job| {
        let has_reported =
            if overtaker.is_some() { &mut job.has_reported_overtaking } else { &mut job.has_reported };
        let is_traced = job.schedule.as_ref().is_some_and(|schedule| schedule.is_traced);
        (!std::mem::replace(has_reported, true)).then_some(is_traced)
    });
    if let Some(is_traced) = is_traced {
        let call = call_log::current_call().unwrap_or_default().to_owned();
        let place = is_traced.then(pipes::place).flatten();
        pipes::tell(&RankEvent::Wildcard { wildcard: Wildcard { call, from_any_rank, place, overtaker } });
    }
}

/// Notes a receive or a probe, if it takes any rank's message, and says whether it does.
pub fn note_source(from: c_int) -> bool {
    // SAFETY: the library never writes this constant.
    let is_any = from == unsafe { ffi::RSMPI_ANY_SOURCE };
    if is_any {
        note_wildcard(true, None);
    }
    is_any
}

/// The rank whose message a blocking receive or probe is to take. Among several that are there, a slow rank's is last.
pub fn choose_source(from: c_int, tag: c_int, comm: MPI_Comm) -> c_int {
    let slow = note_source(from).then(|| with(|job| Some(job.schedule.as_ref()?.slow.clone()))).flatten();
    let (Some(slow), Some((board, own))) = (slow, board::in_use()) else { return from };
    let (mut size, mut has_two_groups) = (0, 0);
    // SAFETY: the library checks the communicator, and each call writes one number.
    unsafe {
        ffi::PMPI_Comm_size(comm, &mut size);
        ffi::PMPI_Comm_test_inter(comm, &mut has_two_groups);
    }
    if has_two_groups != 0 {
        return from;
    }
    let needs = || vec![PendingOperation::Receive { from: ANY, tag: call_log::wildcard(tag) }];
    wait::wait_until(0, needs, || has_message(from, tag, comm));
    let senders = (0..size).filter(|&rank| has_message(rank, tag, comm));
    let senders = senders.map(|rank| (rank, call_log::peer(comm, rank)));
    let first = senders.min_by_key(|(_, peer)| slow.iter().position(|rank| rank == peer));
    let Some((rank, peer)) = first else { return from };
    // A synchronous send keeps its rank in the same call until it is received. A buffered one does not.
    let calls = board.ranks.get(peer as usize).map(|entry| entry.calls.load(SeqCst));
    if calls > Some(own.calls.load(SeqCst)) && !call_log::has_send_buffer() {
        note_wildcard(true, Some(peer));
    }
    rank
}
