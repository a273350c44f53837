//! How a checked rank waits: in a loop that the grader can watch.

use std::ffi::c_int;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use mpi::ffi::{self, MPI_Comm, MPI_Request, MPI_Status};
use parlab_api::wire::ranks::{BlockedCall, PendingOperation, RankEvent};

use crate::{board, call_log, library, pipes};

/// How often a waiting rank says so.
const HEARTBEAT: Duration = Duration::from_millis(5);
/// A waiting rank sleeps between tries, so that more ranks than cores still run well.
const NAP: Duration = Duration::from_micros(30);
const TRIES_BETWEEN_NAPS: usize = 4;
/// With a core to itself, it first spins for this long, and for a nanosecond a byte.
const SPIN: Duration = Duration::from_micros(50);
const MAX_NEEDS: usize = 8;

static NEXT_SERIAL: AtomicU64 = AtomicU64::new(0);

/// Tries `is_done` until it holds, and tells the grader meanwhile what `needs` says is still lacking.
pub fn wait_until(bytes: u64, needs: impl Fn() -> Vec<PendingOperation>, mut is_done: impl FnMut() -> bool) {
    let spin = if call_log::has_a_core() { SPIN + Duration::from_nanos(bytes) } else { Duration::ZERO };
    let serial = NEXT_SERIAL.fetch_add(1, Ordering::Relaxed);
    let started = Instant::now();
    let mut last_beat = started;
    let yielded = set_yielding(false);
    while !board::attempt(|| (0..TRIES_BETWEEN_NAPS).any(|_| is_done())) {
        let now = Instant::now();
        if now - last_beat >= HEARTBEAT {
            last_beat = now;
            let wait = BlockedCall {
                call: call_log::current_call().unwrap_or_default().to_owned(),
                needs: needs(),
                pending: call_log::pending(),
            };
            pipes::tell(&RankEvent::Waiting { serial, wait });
            pipes::answer_if_asked();
        }
        if now - started >= spin {
            // A long wait is for a rank that is computing, or for ever, and gains nothing from haste.
            std::thread::sleep(NAP.max((now - started) / 200).min(HEARTBEAT / 10));
        }
    }
    set_yielding(yielded);
}

/// Sets whether Open MPI gives up the core after each idle try, and returns the old setting. On a busy machine a
/// rank that yields loses a whole time slice, where one that naps is woken promptly.
fn set_yielding(yields: bool) -> bool {
    type Setter = extern "C" fn(bool) -> bool;
    static SET: LazyLock<Option<Setter>> = LazyLock::new(|| {
        // SAFETY: where the function exists, it has this type.
        let typed = |address| unsafe { std::mem::transmute::<usize, Setter>(address) };
        library::find(c"opal_progress_set_yield_when_idle").map(typed)
    });
    SET.is_some_and(|set| set(yields))
}

/// As [`wait_until`], for some or all of `requests`.
pub fn wait_for(requests: &[MPI_Request], is_done: impl FnMut() -> bool) {
    let known = call_log::look_up(requests);
    let is_open = |request: MPI_Request| {
        let mut finished = 0;
        // SAFETY: `is_done` frees requests only when it ends the wait, and this call frees none.
        unsafe { ffi::PMPI_Request_get_status(request, &mut finished, ffi::RSMPI_STATUS_IGNORE) };
        finished == 0
    };
    let needs = || {
        known
            .iter()
            .filter(|known| is_open(known.request))
            .take(MAX_NEEDS)
            .map(|known| known.need.clone())
            .collect()
    };
    wait_until(known.iter().map(|known| known.bytes).sum(), needs, is_done);
}

/// Waits for one request.
///
/// # Safety
/// As for `MPI_Wait`.
pub unsafe fn finish(request: *mut MPI_Request, status: *mut MPI_Status) -> c_int {
    let mut done = 0;
    // SAFETY: the caller's promise.
    unsafe {
        let handle = [*request];
        wait_for(&handle, || {
            ffi::PMPI_Test(request, &mut done, status);
            done != 0
        });
        call_log::forget(&handle);
    }
    0
}

/// Holds a timed rank until all have come this far. Checked ranks run on, as they would in a program.
pub fn line_up(world: MPI_Comm) {
    if !call_log::is_checked() {
        // SAFETY: the communicator is live.
        unsafe { ffi::PMPI_Barrier(world) };
    }
}

/// Returns when the grader has a command. Until then, buffered sends that the solution has left behind keep moving.
pub fn deliver_buffered_sends() {
    while call_log::has_send_buffer() && !pipes::has_command() {
        let mut found = 0;
        // SAFETY: the communicator is live, and the call writes one number.
        unsafe { ffi::PMPI_Iprobe(0, 0, ffi::RSMPI_COMM_WORLD, &mut found, ffi::RSMPI_STATUS_IGNORE) };
        std::thread::sleep(HEARTBEAT / 10);
    }
}
