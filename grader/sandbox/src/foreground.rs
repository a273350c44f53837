//! The user's own program, which keeps the terminal, and Ctrl-C while it or its compiler runs.

use std::ffi::CStr;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::{Duration, Instant};

use command_fds::CommandFdExt;
use rustix::process::{Pid, Signal};

pub const TERMINATE: i32 = libc::SIGTERM;

static CAUGHT: AtomicI32 = AtomicI32::new(0);

/// From now on, a signal that asks this process to end only ends every wait for a [`Child`](crate::Child), so that
/// the process can tidy up.
pub fn catch_interrupts() {
    extern "C" fn note(signal: libc::c_int) {
        CAUGHT.store(signal, Ordering::Relaxed);
        crate::child::interrupt(true);
    }
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        // SAFETY: the handler only stores to atomics.
        let before =
            unsafe { libc::signal(signal, note as extern "C" fn(libc::c_int) as libc::sighandler_t) };
        if signal == libc::SIGHUP && before == libc::SIG_IGN {
            // SAFETY: this puts back what `nohup` has set.
            unsafe { libc::signal(signal, before) };
        }
    }
}

/// The signal, if one has come.
pub fn caught() -> Option<i32> {
    Some(CAUGHT.load(Ordering::Relaxed)).filter(|&signal| signal != 0)
}

/// Starts `command` with `descriptor` open, and its number in `variable`. On Linux it dies with this thread.
pub fn spawn(mut command: Command, variable: &str, descriptor: OwnedFd) -> io::Result<Child> {
    command.env(variable, descriptor.as_raw_fd().to_string()).preserved_fds(vec![descriptor]);
    parlab_base::os::die_with_parent(&mut command);
    command.spawn()
}

/// Runs a program to which Ctrl-C means something else than to end, such as a debugger. This process outlives each press.
pub fn run_interactive(mut command: Command) -> io::Result<()> {
    let mut child = command.spawn()?;
    // SAFETY: ignoring a signal runs no code, and what was there is put back.
    let before = unsafe { libc::signal(libc::SIGINT, libc::SIG_IGN) };
    let ended = child.wait();
    // SAFETY: as above.
    unsafe { libc::signal(libc::SIGINT, before) };
    ended.map(drop)
}

/// Sends `signal`, and kills the child if it is still there after `grace`.
pub fn end(child: &mut Child, signal: i32, grace: Duration) {
    let deadline = Instant::now() + grace;
    if let (Ok(None), Some(signal)) = (child.try_wait(), Signal::from_named_raw(signal)) {
        let _ = rustix::process::kill_process(Pid::from_child(child), signal);
    }
    while matches!(child.try_wait(), Ok(None)) && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(5));
    }
    // It has most likely gone already.
    let _ = child.kill().and_then(|()| child.wait());
}

/// Such as "signal 9 (Killed)".
pub fn describe(signal: i32) -> String {
    // SAFETY: the result is null, or a string that ends in NUL and lasts until the next call.
    let words = unsafe {
        libc::strsignal(signal).as_ref().map(|words| CStr::from_ptr(words).to_string_lossy().into_owned())
    };
    format!("signal {signal} ({})", words.unwrap_or_default())
}
