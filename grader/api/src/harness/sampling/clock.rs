//! Processor time, by which work is counted.

use std::cell::Cell;

thread_local! {
    /// This thread's processor time when it was last let go.
    pub(super) static RESUMED: Cell<u64> = const { Cell::new(0) };
}

/// The processor time of all of this process's threads, in nanoseconds.
pub fn process_time() -> u64 {
    read_clock(libc::CLOCK_PROCESS_CPUTIME_ID)
}

pub(super) fn thread_time() -> u64 {
    read_clock(libc::CLOCK_THREAD_CPUTIME_ID)
}

/// Does `action` on a solution's thread, without counting it as that thread's work.
pub(super) fn uncounted(action: impl FnOnce()) {
    let started = thread_time();
    action();
    RESUMED.set(RESUMED.get() + (thread_time() - started));
}

fn read_clock(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only writes `time`.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
