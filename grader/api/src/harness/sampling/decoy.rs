//! Shows a solution another input for a stretch of its work. If it reads that and is still right, the stretch was not needed.
//!
//! Its threads run one at a time, each until it waits or ends, so that a copy of the whole job is one stretch of the work.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
use std::time::Duration;

use super::clock::uncounted;
use crate::harness::signals::{FAULTS, arrays, handle, page_bytes, this_thread};
use crate::wire::CallBatch;

/// Reads of the decoy are looked for in this many slices of the work that is waited for.
const SLICES: u64 = 256;
/// In case nobody works any more.
const MOST_SLEEPS: usize = 100_000;

/// An array of the job, and the copy that it changes places with.
struct Pair {
    array: usize,
    copy: usize,
    bytes: usize,
}

impl Pair {
    /// Those that hold nothing else.
    fn pages(&self) -> std::ops::Range<usize> {
        self.array.next_multiple_of(page_bytes())..(self.array + self.bytes) / page_bytes() * page_bytes()
    }
}

pub(super) struct Decoy {
    pairs: Vec<Pair>,
    /// The work during which the decoy is shown.
    stretch: std::ops::Range<u64>,
    /// The work beyond which no thread is held back.
    enough: u64,
    /// The thread that may run, or 0.
    turn: AtomicUsize,
    /// Held to change the arrays, and for good once the job has ended. Handlers never wait for it.
    is_locked: AtomicBool,
    is_shown: AtomicBool,
    is_read: AtomicBool,
    /// The work that has been done so far, and that at the start of this slice.
    work: AtomicU64,
    slice: AtomicU64,
    /// The work of the slices in which the decoy was read.
    misled: AtomicU64,
}

static DECOY: AtomicPtr<Decoy> = AtomicPtr::new(std::ptr::null_mut());

pub(super) fn current() -> Option<&'static Decoy> {
    // SAFETY: a `Decoy` is never freed.
    unsafe { DECOY.load(Acquire).as_ref() }
}

impl Decoy {
    /// The arrays of this process's first such job are the decoy of the later ones, wherever they differ.
    pub fn begin(job: &CallBatch, arena: usize, stretch: std::ops::Range<u64>, enough: u64) -> &'static Self {
        static COPIES: OnceLock<Vec<(usize, usize)>> = OnceLock::new();
        // SAFETY: each is an array in the arena or a copy that is never freed, and nothing changes them before the call.
        let bytes =
            |(start, bytes): (usize, usize)| unsafe { std::slice::from_raw_parts(start as *const u8, bytes) };
        let copy = |array: (usize, usize)| (bytes(array).to_vec().leak().as_mut_ptr() as usize, array.1);
        let copies = COPIES.get_or_init(|| arrays(job, arena).map(copy).collect());
        let pairs = arrays(job, arena)
            .zip(copies)
            .filter(|&(array, &copy)| array.1 == copy.1 && bytes(array) != bytes(copy))
            .map(|((array, bytes), &(copy, _))| Pair { array, copy, bytes });
        // A stray thread of the solution may still be in a handler when the job ends, so this is never freed.
        let decoy: &Self = Box::leak(Box::new(Self {
            pairs: pairs.collect(),
            stretch,
            enough,
            turn: AtomicUsize::new(0),
            is_locked: AtomicBool::new(false),
            is_shown: AtomicBool::new(false),
            is_read: AtomicBool::new(false),
            work: AtomicU64::new(0),
            slice: AtomicU64::new(0),
            misled: AtomicU64::new(0),
        }));
        DECOY.store(std::ptr::from_ref(decoy).cast_mut(), Release);
        FAULTS.into_iter().for_each(|signal| handle(signal, on_fault));
        decoy.advance(0);
        decoy
    }

    /// The part of `work` during which the decoy was being read.
    pub fn end(&self, work: u64) -> u64 {
        while self.is_locked.swap(true, Acquire) {
            std::thread::yield_now();
        }
        self.next_slice(work, false);
        DECOY.store(std::ptr::null_mut(), Relaxed);
        self.misled.load(Relaxed)
    }

    /// Tells of the `work` that has been done so far.
    pub fn advance(&self, work: u64) {
        self.work.fetch_max(work, Relaxed);
        let is_due = self.stretch.contains(&work);
        let is_over = work >= self.slice.load(Relaxed) + self.enough / SLICES;
        if (is_over || is_due != self.is_shown.load(Relaxed)) && !self.is_locked.swap(true, Acquire) {
            self.next_slice(work, is_due);
            self.is_locked.store(false, Release);
        }
    }

    fn next_slice(&self, work: u64, is_due: bool) {
        let done = work.saturating_sub(self.slice.swap(work, Relaxed));
        self.misled.fetch_add(if self.is_read.swap(false, Relaxed) { done } else { 0 }, Relaxed);
        if self.is_shown.swap(is_due, Relaxed) != is_due {
            self.allow(libc::PROT_READ | libc::PROT_WRITE);
            for &Pair { array, copy, bytes } in &self.pairs {
                // SAFETY: both have that length, and are open. A thread that reads meanwhile gets old bytes or new ones.
                unsafe { std::ptr::swap_nonoverlapping(array as *mut u8, copy as *mut u8, bytes) };
            }
        }
        if is_due {
            self.allow(libc::PROT_NONE);
        }
    }

    fn allow(&self, access: i32) {
        for pages in self.pairs.iter().map(Pair::pages) {
            // SAFETY: these are pages of the arena, which stays mapped during a job. `on_fault` lets any use go on.
            unsafe { libc::mprotect(pages.start as *mut _, pages.len(), access) };
        }
    }

    /// Holds this thread back, `sleep` at a time, for as long as it is another's turn.
    pub fn take_turn(&self, sleep: Duration) {
        let must_wait = || {
            let taken = self.turn.compare_exchange(0, this_thread(), Relaxed, Relaxed);
            taken.is_err_and(|other| other != this_thread())
                && self.work.load(Relaxed) < self.enough
                && current().is_some_and(|current| std::ptr::eq(current, self))
        };
        (0..MOST_SLEEPS).take_while(|_| must_wait()).for_each(|_| std::thread::sleep(sleep));
    }

    /// Ends this thread's turn, if it has it.
    pub fn give_way(&self) {
        _ = self.turn.compare_exchange(this_thread(), 0, Relaxed, Relaxed);
    }
}

extern "C" fn on_fault(signal: i32, about: *mut libc::siginfo_t, _: *mut libc::c_void) {
    // SAFETY: the system passes a valid `siginfo_t`.
    let address = unsafe { (*about).si_addr() } as usize;
    match current().filter(|decoy| decoy.pairs.iter().any(|pair| pair.pages().contains(&address))) {
        Some(decoy) => {
            decoy.is_read.store(true, Relaxed);
            // Opening a large array can outlast a slice. As work, it would close the array again before a byte was read.
            uncounted(|| decoy.allow(libc::PROT_READ | libc::PROT_WRITE));
        }
        // SAFETY: this restores the default action. The solution's own fault then repeats, and ends it.
        None => _ = unsafe { libc::signal(signal, libc::SIG_DFL) },
    }
}
