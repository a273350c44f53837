//! Stops each thread by a signal when its time is up, and tells whether it was waiting.

use std::ptr::null_mut;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use crate::harness::signals::{TICK, handle};

const SHORTEST_PERIOD: Duration = Duration::from_micros(100);
const LONGEST_PERIOD: Duration = Duration::from_millis(1);
/// A period lasts at least as long as this many signals, which are slow in some sandboxes.
const SIGNALS_A_PERIOD: u32 = 20;

/// It is told whether the thread was in a system call, and returns the time until the next stop.
type OnTick = fn(bool) -> Duration;

static ON_TICK: OnceLock<OnTick> = OnceLock::new();

/// Sets the handler, and returns the shortest period that suits this machine.
pub(super) fn install(on_tick: OnTick) -> Duration {
    handle(TICK, on_signal);
    let cost = |_| {
        let started = Instant::now();
        // SAFETY: the handler does nothing yet.
        unsafe { libc::raise(TICK) };
        started.elapsed()
    };
    let cost = (0..16).map(cost).min().unwrap_or_default();
    ON_TICK.get_or_init(|| on_tick);
    timer::prepare();
    (SIGNALS_A_PERIOD * cost).clamp(SHORTEST_PERIOD, LONGEST_PERIOD)
}

/// Runs `body`, which is all that this thread does, with its first stop after `first`.
pub(super) fn with_timer<T>(first: Duration, body: impl FnOnce() -> T) -> T {
    timer::create();
    timer::arm(first);
    let outcome = body();
    // SAFETY: all zeros is an empty set of signals, and it outlives both calls.
    unsafe {
        let mut signals: libc::sigset_t = std::mem::zeroed();
        libc::sigaddset(&mut signals, TICK);
        libc::pthread_sigmask(libc::SIG_BLOCK, &signals, null_mut());
    }
    timer::delete();
    outcome
}

extern "C" fn on_signal(_: i32, _: *mut libc::siginfo_t, context: *mut libc::c_void) {
    let Some(on_tick) = ON_TICK.get() else { return };
    // SAFETY: the system passes a valid context, and `errno` is this thread's own.
    unsafe {
        #[cfg(target_os = "linux")]
        let errno = libc::__errno_location();
        #[cfg(not(target_os = "linux"))]
        let errno = libc::__error();
        let saved = *errno;
        timer::arm(on_tick(is_in_system_call(&*context.cast())));
        *errno = saved;
    }
}

/// A thread that a signal took out of a system call stands after that instruction, or before it to make it again.
///
/// # Safety
/// `context` must be that of a signal's handler.
unsafe fn is_in_system_call(context: &libc::ucontext_t) -> bool {
    const CALL: &[u8] = if cfg!(target_arch = "x86_64") {
        &[0x0f, 0x05]
    } else if cfg!(target_os = "linux") {
        &0xd400_0001_u32.to_le_bytes()
    } else {
        &0xd400_1001_u32.to_le_bytes()
    };
    const PAGE_BYTES: usize = 4096;
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    let next = context.uc_mcontext.gregs[libc::REG_RIP as usize] as usize;
    #[cfg(all(target_os = "linux", target_arch = "aarch64"))]
    let next = context.uc_mcontext.pc as usize;
    #[cfg(all(target_os = "macos", target_arch = "x86_64"))]
    // SAFETY: the caller's promise.
    let next = unsafe { (*context.uc_mcontext).__ss.__rip } as usize;
    #[cfg(all(target_os = "macos", target_arch = "aarch64"))]
    // SAFETY: the caller's promise.
    let next = unsafe { (*context.uc_mcontext).__ss.__pc } as usize;
    let is_call = |start: usize| {
        let is_on_page =
            [start, start + CALL.len() - 1].iter().all(|at| at / PAGE_BYTES == next / PAGE_BYTES);
        // SAFETY: these bytes lie on the page of code that the thread was running.
        is_on_page && unsafe { std::slice::from_raw_parts(start as *const u8, CALL.len()) } == CALL
    };
    is_call(next) || is_call(next - CALL.len())
}

/// Each thread has a timer of the system's, which needs no free core to fire.
#[cfg(target_os = "linux")]
mod timer {
    use std::cell::Cell;

    use super::*;

    thread_local!(static TIMER: Cell<Option<libc::timer_t>> = const { Cell::new(None) });

    pub fn prepare() {}

    pub fn create() {
        // SAFETY: all zeros is a valid `sigevent`, and both pointers are to locals.
        unsafe {
            let mut event: libc::sigevent = std::mem::zeroed();
            event.sigev_notify = libc::SIGEV_THREAD_ID;
            event.sigev_signo = TICK;
            event.sigev_notify_thread_id = libc::syscall(libc::SYS_gettid) as i32;
            let mut timer = null_mut();
            TIMER.set(
                (libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut timer) == 0).then_some(timer),
            );
        }
    }

    pub fn arm(delay: Duration) {
        let once = libc::itimerspec {
            it_interval: libc::timespec { tv_sec: 0, tv_nsec: 0 },
            it_value: libc::timespec { tv_sec: 0, tv_nsec: delay.subsec_nanos() as _ },
        };
        // SAFETY: the timer is this thread's own, and the call only reads `once`.
        TIMER.get().map(|timer| unsafe { libc::timer_settime(timer, 0, &once, null_mut()) });
    }

    pub fn delete() {
        // SAFETY: the timer is this thread's own, and is not used again.
        TIMER.take().map(|timer| unsafe { libc::timer_delete(timer) });
    }
}

/// A thread of its own sends the signals, which takes a second core.
#[cfg(not(target_os = "linux"))]
mod timer {
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
    use std::sync::{Mutex, MutexGuard, PoisonError};

    use super::*;

    const STEP: Duration = Duration::from_micros(50);

    thread_local!(static STEPS_LEFT: AtomicU32 = const { AtomicU32::new(0) });

    /// Each sampled thread, with the address of its `STEPS_LEFT`.
    fn threads() -> MutexGuard<'static, Vec<(libc::pthread_t, usize)>> {
        static THREADS: Mutex<Vec<(libc::pthread_t, usize)>> = Mutex::new(Vec::new());
        THREADS.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn own_address() -> usize {
        STEPS_LEFT.with(|steps| std::ptr::from_ref(steps) as usize)
    }

    pub fn prepare() {
        std::thread::spawn(|| {
            loop {
                std::thread::sleep(STEP);
                for &(thread, steps) in threads().iter() {
                    // SAFETY: a thread leaves the list before it ends, so it and its counter are still there.
                    unsafe {
                        let steps = &*(steps as *const AtomicU32);
                        if steps.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)) == Ok(1) {
                            libc::pthread_kill(thread, TICK);
                        }
                    }
                }
            }
        });
    }

    pub fn create() {
        // SAFETY: this only reads the thread's own number.
        threads().push((unsafe { libc::pthread_self() }, own_address()));
    }

    pub fn arm(delay: Duration) {
        STEPS_LEFT.with(|steps| steps.store(delay.as_nanos().div_ceil(STEP.as_nanos()) as u32, Relaxed));
    }

    pub fn delete() {
        threads().retain(|&(_, steps)| steps != own_address());
    }
}
