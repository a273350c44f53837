//! Keeps the threads that compute level with each other, however unevenly a busy machine lets them run.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::Duration;

/// In case a thread that is waited for never stops again.
const MOST_SLEEPS: usize = 1000;

/// The number of the round in the upper half, and how many threads have come to its end in the lower.
static ROUND: AtomicU64 = AtomicU64::new(0);
/// The threads that were computing when they were last stopped.
static WORKING: AtomicU32 = AtomicU32::new(0);
/// The threads that have been asked for, and have not been stopped yet.
static STARTING: AtomicU32 = AtomicU32::new(0);

thread_local! {
    /// `None` until the thread's first stop.
    static IS_WORKING: Cell<Option<bool>> = const { Cell::new(None) };
    /// The nanoseconds of this thread's work in this round.
    static DONE: Cell<u64> = const { Cell::new(0) };
}

/// Tells of a thread that will call [`set_working`], or with false that it will not after all.
pub(super) fn expect_thread(is_expected: bool) {
    _ = if is_expected { STARTING.fetch_add(1, Relaxed) } else { STARTING.fetch_sub(1, Relaxed) };
}

pub(super) fn set_working(is_working: bool) {
    let before = IS_WORKING.replace(Some(is_working));
    match (before == Some(true), is_working) {
        (false, true) => _ = WORKING.fetch_add(1, Relaxed),
        (true, false) => _ = WORKING.fetch_sub(1, Relaxed),
        _ => {}
    }
    if before.is_none() {
        expect_thread(false);
    }
}

pub(super) fn working() -> u32 {
    WORKING.load(Relaxed)
}

/// Adds `used` nanoseconds to this thread's work. After each `round` of it, waits for all others that compute.
pub(super) fn keep_level(used: u64, round: Duration, sleep: Duration) {
    let done = DONE.get() + used;
    let beyond = done.checked_sub(round.as_nanos() as u64);
    DONE.set(beyond.unwrap_or(done));
    if beyond.is_none() {
        return;
    }
    let own = ROUND.fetch_add(1, Relaxed) >> 32;
    for sleeps in 0.. {
        let state = ROUND.load(Relaxed);
        if state >> 32 != own {
            return;
        }
        if state as u32 >= working() + STARTING.load(Relaxed) || sleeps >= MOST_SLEEPS {
            // If this fails, another thread has come or has begun the next round.
            _ = ROUND.compare_exchange(state, (own + 1) << 32, Relaxed, Relaxed);
        } else {
            std::thread::sleep(sleep);
        }
    }
}
