//! Counts how many of a solution's threads have work at the same moment, with the same result on any number of cores.
//!
//! Each thread is stopped after every short period. If it was computing, it sleeps for a few periods, so that the
//! others get as far as they can, even on one core. The threads that are then computing shared that period. A thread
//! that waits for a lock, for a task or for another thread is in a system call, and does not count.

mod clock;
mod decoy;
mod lockstep;
mod needed;
mod ticks;

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::time::Duration;

pub use clock::process_time;
use clock::{RESUMED, thread_time};

use crate::wire::{CallBatch, Effort};

/// The tunable that turns this on. Only a process whose first job has it is sampled.
pub const TOGETHER: &str = "parlab-sample-together";
/// The tunable that asks instead for the work that the answer needs: the microseconds beyond which it is of no interest.
pub const NEEDED: &str = "parlab-sample-needed";
/// Beside that one, these ask for a decoy: the microseconds of work from which it is shown, and until which. The arrays of
/// the first such job are the decoy.
pub const DECOY: [&str; 2] = ["parlab-decoy-from", "parlab-decoy-until"];

/// How many periods a thread that was computing sleeps for.
const HELD_PERIODS: u32 = 3;
/// How many pass between two looks at a thread that waits.
const IDLE_PERIODS: u32 = 2;
/// No thread that computes gets more than this many ahead of another.
const ROUND_PERIODS: u32 = 4;
/// The most periods that count between two stops.
const LATEST_STOP: u64 = 3;

/// What holds for all jobs of a sampled process.
struct Setting {
    period: Duration,
    /// Some sandboxes count processor time in steps of 10 ms. Each period is then taken to be whole.
    has_fine_clock: bool,
    /// What the solution is told that the machine has.
    cores: u32,
}

static SETTING: OnceLock<Setting> = OnceLock::new();
static IS_IN_CALL: AtomicBool = AtomicBool::new(false);
/// The fields of [`Effort`].
static WORK: AtomicU64 = AtomicU64::new(0);
static CHAIN: AtomicU64 = AtomicU64::new(0);
static SERIAL: AtomicU64 = AtomicU64::new(0);

fn tunable(job: &CallBatch, name: &str) -> Option<u32> {
    job.tunables.iter().find(|tunable| tunable.name == name).map(|tunable| tunable.value)
}

/// If `job` asks for it, samples every thread that starts from now on.
pub(super) fn prepare(job: &CallBatch) {
    if tunable(job, TOGETHER).or(tunable(job, NEEDED)).is_some() && SETTING.get().is_none() {
        let has_fine_clock = (0..100).filter(|_| thread_time() != thread_time()).count() > 10;
        #[cfg(target_os = "linux")]
        keep_to_this_core();
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        keep_freed_memory();
        let period = ticks::install(on_tick);
        SETTING.get_or_init(|| Setting { period, has_fine_clock, cores: job.threads });
    }
}

/// Cores differ in speed, as when one shares its hardware with other work, and that would look like uneven shares.
#[cfg(target_os = "linux")]
fn keep_to_this_core() {
    // SAFETY: all zeros is an empty set, the core's number lies within it, and the last call only reads it.
    unsafe {
        let mut cores: libc::cpu_set_t = std::mem::zeroed();
        if let core @ 0..libc::CPU_SETSIZE = libc::sched_getcpu() {
            libc::CPU_SET(core as usize, &mut cores);
            libc::sched_setaffinity(0, size_of_val(&cores), &cores);
        }
    }
}

/// What a fresh page costs varies severalfold with the machine and its load, so later calls get the first one's pages.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn keep_freed_memory() {
    // A thread's heap grows in parts of 64 MiB, and an empty part stays only if the padding would not fit the one before.
    for (option, value) in
        [(libc::M_MMAP_MAX, 0), (libc::M_TRIM_THRESHOLD, i32::MAX), (libc::M_TOP_PAD, 64 << 20)]
    {
        // SAFETY: these only tune the allocator.
        unsafe { libc::mallopt(option, value) };
    }
}

/// Runs `work`, which uses `arena`, and returns what it took too if this process is sampled.
pub(super) fn during<T>(job: &CallBatch, arena: usize, work: impl FnOnce() -> T) -> (T, Option<Effort>) {
    if SETTING.get().is_none() {
        return (work(), None);
    }
    let nanoseconds = |name| tunable(job, name).map(|microseconds| u64::from(microseconds) * 1000);
    let stretch = nanoseconds(DECOY[0]).zip(nanoseconds(DECOY[1]));
    let watch = needed::Watch::begin(job, arena, nanoseconds(NEEDED).filter(|_| stretch.is_none()));
    let decoy = stretch.zip(nanoseconds(NEEDED));
    let decoy = decoy.map(|((from, until), enough)| decoy::Decoy::begin(job, arena, from..until, enough));
    IS_IN_CALL.store(true, Relaxed);
    let outcome = work();
    IS_IN_CALL.store(false, Relaxed);
    let [work, chain, serial] = [&WORK, &CHAIN, &SERIAL].map(|sum| sum.swap(0, Relaxed));
    let (needed, unchanged) = watch.map_or((work, 0), |watch| watch.end(work));
    let misled = decoy.map_or(0, |decoy| decoy.end(work));
    (outcome, Some(Effort { work, chain, serial, needed, unchanged, misled }))
}

/// The cores that a sampled process is told of; `None` in any other.
pub(super) fn cores() -> Option<u32> {
    SETTING.get().map(|setting| setting.cores)
}

/// Calls `create`, which returns 0 if it has started a thread for [`run_thread`].
pub(super) fn starting_thread(create: impl FnOnce() -> i32) -> i32 {
    lockstep::expect_thread(true);
    let error = create();
    if error != 0 {
        lockstep::expect_thread(false);
    }
    error
}

/// Runs the whole of a new thread.
pub(super) fn run_thread<T>(body: impl FnOnce() -> T) -> T {
    static STARTED: AtomicU32 = AtomicU32::new(0);
    let Some(setting) = SETTING.get() else { return body() };
    if let Some(decoy) = decoy::current() {
        decoy.take_turn(HELD_PERIODS * setting.period);
    }
    // The first stop comes at any point of the period, so that threads which end sooner are seen in proportion.
    let sixteenths = STARTED.fetch_add(7, Relaxed) % 16 + 1;
    let outcome = ticks::with_timer(setting.period * sixteenths / 16, body);
    set_working(false);
    outcome
}

fn set_working(is_working: bool) {
    lockstep::set_working(is_working);
    needed::note_state(is_working);
    if let Some(decoy) = decoy::current().filter(|_| !is_working) {
        decoy.give_way();
    }
}

/// Runs in a signal's handler, so it neither allocates nor locks. Returns the time until this thread's next stop.
fn on_tick(is_waiting: bool) -> Duration {
    let Some(&Setting { period, has_fine_clock, .. }) = SETTING.get() else { return Duration::ZERO };
    let is_working = !is_waiting && IS_IN_CALL.load(Relaxed);
    set_working(is_working);
    if is_working {
        let whole = period.as_nanos() as u64;
        // A stop that comes much later was held up by the machine, as when a virtual one loses its core.
        let used =
            if has_fine_clock { (thread_time() - RESUMED.get()).min(LATEST_STOP * whole) } else { whole };
        let so_far = WORK.fetch_add(used, Relaxed) + used;
        let held = HELD_PERIODS * period;
        if let Some(decoy) = decoy::current() {
            decoy.advance(so_far);
            decoy.take_turn(held);
        } else if !needed::take_turn(so_far, held) {
            std::thread::sleep(held);
            if !needed::is_watching() {
                lockstep::keep_level(used, ROUND_PERIODS * period, held);
            }
        }
        let together = lockstep::working().max(1);
        CHAIN.fetch_add(used / u64::from(together), Relaxed);
        SERIAL.fetch_add(if together == 1 { used } else { 0 }, Relaxed);
    }
    RESUMED.set(thread_time());
    if is_working { period } else { IDLE_PERIODS * period }
}
