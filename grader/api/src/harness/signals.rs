//! What the modules that watch a solution through signals have in common.

use crate::wire::{Argument, CallBatch};

/// For a use of a protected page, Linux raises the one, and macOS the other.
pub(super) const FAULTS: [i32; 2] = [libc::SIGSEGV, libc::SIGBUS];

/// Stops a thread for a sample. By default it is ignored, and Rust's library leaves it alone.
pub(super) const TICK: i32 = libc::SIGURG;

/// `handler` may neither allocate nor lock. No [`TICK`] interrupts it: a fault in the handler of a fault is fatal.
pub(super) fn handle(signal: i32, handler: extern "C" fn(i32, *mut libc::siginfo_t, *mut libc::c_void)) {
    // SAFETY: all zeros is a valid `sigaction`, and the handler has the type that `SA_SIGINFO` asks for.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (handler as usize, libc::SA_SIGINFO | libc::SA_RESTART);
        libc::sigaddset(&mut action.sa_mask, TICK);
        libc::sigaction(signal, &action, std::ptr::null_mut());
    }
}

pub(super) fn this_thread() -> usize {
    // SAFETY: this only reads the thread's own number.
    unsafe { libc::pthread_self() as usize }
}

pub(super) fn page_bytes() -> usize {
    // SAFETY: this only reads a constant of the system.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// The address and the length of each array of `job`. `arena` is the arena's address.
pub(super) fn arrays(job: &CallBatch, arena: usize) -> impl Iterator<Item = (usize, usize)> {
    job.calls.iter().flatten().filter_map(move |argument| match *argument {
        Argument::Array { offset, bytes } => Some((arena + offset as usize, bytes as usize)),
        _ => None,
    })
}
