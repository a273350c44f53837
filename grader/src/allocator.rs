//! Ends the command with a message and an exit code where memory runs out, in place of an abort.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use parlab_base::error::Exit;

static REPORTS: AtomicBool = AtomicBool::new(false);

pub struct Allocator;

/// From now on, no allocation fails: not even one that was only tried.
pub fn report_exhaustion() {
    REPORTS.store(true, Ordering::Relaxed);
}

fn checked(memory: *mut u8, bytes: usize) -> *mut u8 {
    if memory.is_null() && REPORTS.swap(false, Ordering::Relaxed) {
        // Nothing here allocates.
        let _ = writeln!(
            std::io::stderr(),
            "error: this machine cannot give another {} MB of memory; use a smaller input, or raise the limit that \
             `ulimit -v` or the job sets",
            bytes.div_ceil(1_000_000)
        );
        std::process::exit(Exit::Machine as i32);
    }
    memory
}

// SAFETY: every call is passed on to the system's allocator as it is, and so is its result.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        checked(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        checked(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: as above.
        checked(unsafe { System.realloc(memory, layout, bytes) }, bytes)
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(memory, layout) }
    }
}
