//! Notes which thread first writes to each page of a solution's last array, for `parlab demo sobel`.
//!
//! The pages are made read-only, and the handler of the fault that follows makes each writable again.

use std::cell::Cell;
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use super::signals;
use crate::tunables;
use crate::wire::{CallBatch, PageWrite};

/// The tunable that turns this on: the microseconds that a thread waits at each new page.
pub const DELAY: &str = "parlab-page-delay";
/// The tunable for how many times as long the first thread waits. That thread is reported as number 1.
pub const HANDICAP: &str = "parlab-page-handicap";

struct PageTracker {
    /// The address of the first page.
    start: usize,
    page_bytes: usize,
    began: Instant,
    delay: Duration,
    handicap: u32,
    first_thread: AtomicU32,
    /// For each page, its thread above the microseconds at which that thread went on; 0 while it is unwritten.
    pages: Vec<AtomicU64>,
}

static TRACKER: AtomicPtr<PageTracker> = AtomicPtr::new(std::ptr::null_mut());
static THREADS: AtomicU32 = AtomicU32::new(0);
thread_local!(static THREAD: Cell<u32> = const { Cell::new(0) });

impl PageTracker {
    fn protect(&self, pages: std::ops::Range<usize>, access: i32) {
        let start = self.start + pages.start * self.page_bytes;
        let bytes = pages.len() * self.page_bytes;
        // SAFETY: these are pages of the arena, which stays mapped during a job. A write to one that is
        // read-only is held up until `on_fault` has made it writable.
        unsafe { libc::mprotect(start as *mut _, bytes, access) };
    }
}

extern "C" fn on_fault(signal: i32, about: *mut libc::siginfo_t, _: *mut libc::c_void) {
    // SAFETY: the system passes a valid `siginfo_t`, and a `PageTracker` is never freed.
    let (address, tracker) =
        unsafe { ((*about).si_addr() as usize, TRACKER.load(Ordering::Acquire).as_ref()) };
    let page = tracker.map(|tracker| (tracker, address.wrapping_sub(tracker.start) / tracker.page_bytes));
    let Some((tracker, page)) = page.filter(|(tracker, page)| *page < tracker.pages.len()) else {
        // SAFETY: this restores the default action. The solution's own fault then repeats, and ends it.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
        return;
    };
    if THREAD.get() == 0 {
        THREAD.set(THREADS.fetch_add(1, Ordering::Relaxed) + 1);
    }
    let first = tracker.first_thread.compare_exchange(0, THREAD.get(), Ordering::Relaxed, Ordering::Relaxed);
    let is_first = first.err().is_none_or(|first| first == THREAD.get());
    std::thread::sleep(tracker.delay * if is_first { tracker.handicap } else { 1 });
    let number = if is_first { 1 } else { THREAD.get() + 1 };
    let record = u64::from(number) << 40 | tracker.began.elapsed().as_micros() as u64;
    let _ = tracker.pages[page].compare_exchange(0, record, Ordering::Relaxed, Ordering::Relaxed);
    tracker.protect(page..page + 1, libc::PROT_READ | libc::PROT_WRITE);
}

/// Runs `work`, and returns the writes too if `job` asks for them. `arena` is the arena's address.
pub(super) fn watching<T>(
    job: &CallBatch,
    arena: usize,
    work: impl FnOnce() -> T,
) -> (T, Option<Vec<PageWrite>>) {
    let last_array = signals::arrays(job, arena).last();
    let Some((delay, (address, bytes))) = tunables::get(DELAY).zip(last_array) else { return (work(), None) };
    let page_bytes = signals::page_bytes();
    let start = address / page_bytes * page_bytes;
    let lead = address % page_bytes;
    // A stray thread of the solution may still be in the handler when the job ends, so this is never freed.
    let tracker: &PageTracker = Box::leak(Box::new(PageTracker {
        start,
        page_bytes,
        began: Instant::now(),
        delay: Duration::from_micros(delay.into()),
        handicap: tunables::get(HANDICAP).unwrap_or(1),
        first_thread: AtomicU32::new(0),
        pages: (0..(lead + bytes).div_ceil(page_bytes)).map(|_| AtomicU64::new(0)).collect(),
    }));
    TRACKER.store(std::ptr::from_ref(tracker).cast_mut(), Ordering::Release);
    signals::FAULTS.into_iter().for_each(|signal| signals::handle(signal, on_fault));
    tracker.protect(0..tracker.pages.len(), libc::PROT_READ);
    let outcome = work();
    tracker.protect(0..tracker.pages.len(), libc::PROT_READ | libc::PROT_WRITE);

    let write = |(page, record): (usize, &AtomicU64)| {
        let record = Some(record.load(Ordering::Relaxed)).filter(|&record| record != 0)?;
        let [offset, end] =
            [page, page + 1].map(|page| (page * page_bytes).saturating_sub(lead).min(bytes) as u64);
        Some(PageWrite {
            offset,
            bytes: end - offset,
            thread: (record >> 40) as u32,
            microseconds: record % (1 << 40),
        })
    };
    (outcome, Some(tracker.pages.iter().enumerate().filter_map(write).collect()))
}
