//! Finds how much of a call's work its answer needs.
//!
//! Work before the first use of the arrays, or after the last change to them, is not needed. In between, the thread
//! that first used them goes ahead of all others, and once it waits or ends, the next to use them does. Threads that
//! only spin then get next to no time, while those that it waits for get all that they need.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
use std::time::Duration;

use crate::harness::signals::{FAULTS, arrays, handle, page_bytes, this_thread};
use crate::wire::CallBatch;

/// The bytes of each array that are looked at for a change.
const PROBES: usize = 64;
/// Once others have worked for as long as this many sleeps, a thread gets one period all the same, in case the lead is
/// spinning until it is done.
const LONGEST_WAIT: u32 = 100;
/// In case nobody works any more.
const MOST_SLEEPS: usize = 2000;

pub(super) struct Watch {
    /// The address and the length of each array.
    arrays: Vec<(usize, usize)>,
    /// The same of the pages that hold them.
    pages: (usize, usize),
    /// The work beyond which no thread is held back.
    enough: u64,
    is_used: AtomicBool,
    /// Until it is, nothing can have changed.
    is_writable: AtomicBool,
    /// Held to look at the arrays or to close them, and for good once the job has ended. Handlers never wait for it.
    is_locked: AtomicBool,
    /// The thread that goes ahead.
    lead: AtomicUsize,
    is_lead_working: AtomicBool,
    checksum: AtomicU64,
    /// The work that has been done so far.
    work: AtomicU64,
    /// The work that had been done at the first use, and at the last change.
    first: AtomicU64,
    last: AtomicU64,
    /// The most work between that first use or a change, and the next change.
    unchanged: AtomicU64,
}

static WATCH: AtomicPtr<Watch> = AtomicPtr::new(std::ptr::null_mut());

fn current() -> Option<&'static Watch> {
    // SAFETY: a `Watch` is never freed.
    unsafe { WATCH.load(Acquire).as_ref() }
}

impl Watch {
    /// Maps every page of the arrays, so that no thread is charged for that, and watches them if there is a limit.
    pub fn begin(job: &CallBatch, arena: usize, enough: Option<u64>) -> Option<&'static Self> {
        let arrays: Vec<_> = arrays(job, arena).filter(|&(_, bytes)| bytes > 0).collect();
        for &(start, bytes) in &arrays {
            for byte in (start..start + bytes).step_by(page_bytes()).map(|address| address as *mut u8) {
                // SAFETY: the byte is in the arena, which nothing else uses before the call.
                unsafe { byte.write_volatile(byte.read_volatile()) };
            }
        }
        let start = arrays.first()?.0 / page_bytes() * page_bytes();
        let end = arrays.last().map(|(start, bytes)| start + bytes)?;
        // A stray thread of the solution may still be in a handler when the job ends, so this is never freed.
        let watch: &Self = Box::leak(Box::new(Self {
            arrays,
            pages: (start, end - start),
            enough: enough?,
            is_used: AtomicBool::new(false),
            is_writable: AtomicBool::new(false),
            is_locked: AtomicBool::new(false),
            lead: AtomicUsize::new(0),
            is_lead_working: AtomicBool::new(false),
            checksum: AtomicU64::new(0),
            work: AtomicU64::new(0),
            first: AtomicU64::new(0),
            last: AtomicU64::new(0),
            unchanged: AtomicU64::new(0),
        }));
        watch.look_for_change(0);
        WATCH.store(std::ptr::from_ref(watch).cast_mut(), Release);
        FAULTS.into_iter().for_each(|signal| handle(signal, on_fault));
        watch.allow(libc::PROT_NONE);
        Some(watch)
    }

    /// The part of `work` that was needed, and the longest stretch of that in which the arrays did not change.
    pub fn end(&self, work: u64) -> (u64, u64) {
        while self.is_locked.swap(true, Acquire) {
            std::thread::yield_now();
        }
        self.allow(libc::PROT_READ | libc::PROT_WRITE);
        self.look_for_change(work);
        WATCH.store(std::ptr::null_mut(), Relaxed);
        (self.last.load(Relaxed).saturating_sub(self.first.load(Relaxed)), self.unchanged.load(Relaxed))
    }

    fn is_lead(&self) -> bool {
        self.lead.load(Relaxed) == this_thread()
    }

    /// Does `action` if the arrays can have changed, and no other thread is at them.
    fn if_writable(&self, action: impl FnOnce()) {
        if self.is_writable.load(Relaxed) && !self.is_locked.swap(true, Acquire) {
            action();
            self.is_locked.store(false, Release);
        }
    }

    fn allow(&self, access: i32) {
        // SAFETY: these are pages of the arena, which stays mapped during a job. `on_fault` lets any use go on.
        unsafe { libc::mprotect(self.pages.0 as *mut _, self.pages.1, access) };
    }

    fn look_for_change(&self, work: u64) {
        let probes = |&(start, bytes): &(usize, usize)| {
            (0..=PROBES).map(move |probe| start + (bytes - 1) * probe / PROBES).flat_map(move |at| {
                (at.saturating_sub(7).max(start)..=at).map(|address| address as *const u8)
            })
        };
        // SAFETY: the bytes are in the arena, and readable. One that is being written may be read as old or as new.
        let add =
            |sum: u64, byte: *const u8| sum.wrapping_mul(31) ^ u64::from(unsafe { byte.read_volatile() });
        let checksum = self.arrays.iter().flat_map(probes).fold(0, add);
        if self.checksum.swap(checksum, Relaxed) != checksum {
            let before = self.last.fetch_max(work, Relaxed).max(self.first.load(Relaxed));
            self.unchanged.fetch_max(work.saturating_sub(before), Relaxed);
        }
    }
}

extern "C" fn on_fault(signal: i32, about: *mut libc::siginfo_t, _: *mut libc::c_void) {
    // SAFETY: the system passes a valid `siginfo_t`.
    let address = unsafe { (*about).si_addr() } as usize;
    let Some(watch) = current().filter(|watch| address.wrapping_sub(watch.pages.0) < watch.pages.1) else {
        // SAFETY: this restores the default action. The solution's own fault then repeats, and ends it.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
        return;
    };
    let is_first = !watch.is_used.swap(true, Relaxed);
    if is_first {
        watch.first.store(watch.work.load(Relaxed), Relaxed);
    }
    watch.lead.store(this_thread(), Relaxed);
    watch.is_lead_working.store(true, Relaxed);
    watch.allow(if is_first { libc::PROT_READ } else { libc::PROT_READ | libc::PROT_WRITE });
    watch.is_writable.store(!is_first, Relaxed);
}

pub(super) fn is_watching() -> bool {
    current().is_some()
}

pub(super) fn note_state(is_working: bool) {
    let Some(watch) = current().filter(|watch| watch.is_lead()) else { return };
    if watch.is_lead_working.swap(is_working, Relaxed) && !is_working {
        watch.if_writable(|| {
            watch.look_for_change(watch.work.load(Relaxed));
            watch.is_writable.store(false, Relaxed);
            watch.allow(libc::PROT_NONE);
        });
    }
}

/// Holds this thread back, `sleep` at a time, for as long as the lead works. Returns whether it is the lead itself.
pub(super) fn take_turn(work: u64, sleep: Duration) -> bool {
    let Some(watch) = current() else { return false };
    watch.work.fetch_max(work, Relaxed);
    watch.if_writable(|| watch.look_for_change(work));
    let until =
        (work + (LONGEST_WAIT * sleep).as_nanos() as u64).min(watch.first.load(Relaxed) + watch.enough);
    let must_wait =
        || watch.is_lead_working.load(Relaxed) && !watch.is_lead() && watch.work.load(Relaxed) < until;
    (0..MOST_SLEEPS).take_while(|_| must_wait()).for_each(|_| std::thread::sleep(sleep));
    watch.is_lead()
}
