//! Stops the solution's threads at arbitrary instructions, so that a race shows even on one core.
//!
//! A timer's signal goes to whichever thread is running. Its handler sleeps, and the system runs another thread.
//! Only Linux has such timers. Elsewhere the threads are left to run side by side.

/// The tunable that turns this on: the microseconds from one interruption to the next.
pub const PERIOD: &str = "parlab-interrupt-period";

/// Runs `work`, and interrupts its threads if the job's tunables ask for that.
pub(super) fn during<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_os = "linux")]
    let _timer = crate::tunables::get(PERIOD).and_then(linux::Timer::start);
    work()
}

#[cfg(target_os = "linux")]
mod linux {
    use std::ptr::null_mut;
    use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering::Relaxed};

    /// By default it is ignored, and Rust's library leaves it alone.
    const SIGNAL: i32 = libc::SIGURG;

    static TIMER: AtomicPtr<libc::c_void> = AtomicPtr::new(null_mut());
    /// In microseconds; 0 while no job is to be interrupted.
    static PERIOD: AtomicU32 = AtomicU32::new(0);

    pub struct Timer;

    impl Timer {
        /// The calling thread only waits for the others, so it takes no signals.
        pub fn start(microseconds: u32) -> Option<Self> {
            // SAFETY: all zeros is a valid value of each of these structs, every pointer is to one of them, and
            // the handler neither allocates nor locks.
            unsafe {
                let mut action: libc::sigaction = std::mem::zeroed();
                action.sa_sigaction = on_signal as *const () as usize;
                action.sa_flags = libc::SA_RESTART;
                libc::sigaction(SIGNAL, &action, null_mut());
                let mut event: libc::sigevent = std::mem::zeroed();
                event.sigev_notify = libc::SIGEV_SIGNAL;
                event.sigev_signo = SIGNAL;
                let mut timer = null_mut();
                if libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut timer) != 0 {
                    return None;
                }
                TIMER.store(timer, Relaxed);
            }
            mask(libc::SIG_BLOCK);
            PERIOD.store(microseconds, Relaxed);
            arm();
            Some(Self)
        }
    }

    impl Drop for Timer {
        fn drop(&mut self) {
            PERIOD.store(0, Relaxed);
            // SAFETY: `start` made this timer. A handler that still names it gets an error, and ignores that.
            unsafe { libc::timer_delete(TIMER.load(Relaxed)) };
            // The next pool's threads inherit this thread's mask.
            mask(libc::SIG_UNBLOCK);
        }
    }

    fn mask(how: i32) {
        // SAFETY: all zeros is an empty set of signals, and it outlives both calls.
        unsafe {
            let mut signals: libc::sigset_t = std::mem::zeroed();
            libc::sigaddset(&mut signals, SIGNAL);
            libc::pthread_sigmask(how, &signals, null_mut());
        }
    }

    fn period() -> libc::timespec {
        libc::timespec { tv_sec: 0, tv_nsec: (PERIOD.load(Relaxed).min(999_999) * 1000) as _ }
    }

    /// The timer fires once, so that signals never come faster than they are handled.
    fn arm() {
        let once =
            libc::itimerspec { it_interval: libc::timespec { tv_sec: 0, tv_nsec: 0 }, it_value: period() };
        // SAFETY: the system checks the timer's number, and only reads `once`.
        unsafe { libc::timer_settime(TIMER.load(Relaxed), 0, &once, null_mut()) };
    }

    extern "C" fn on_signal(_: i32) {
        // SAFETY: `errno` is this thread's own, and `nanosleep` only reads its argument.
        unsafe {
            let errno = *libc::__errno_location();
            arm();
            libc::nanosleep(&period(), null_mut());
            *libc::__errno_location() = errno;
        }
    }
}
