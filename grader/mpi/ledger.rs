//! What this rank has asked of MPI, and how it waits while it is checked.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_char, c_int};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use mpi::ffi::{self, MPI_Comm, MPI_Datatype, MPI_Request, MPI_Status};
use parlab_api::wire::ranks::{ANY, Account, Need, News, Typed, Wait};

use crate::link;

/// How often a waiting rank says so.
const HEARTBEAT: Duration = Duration::from_millis(5);
/// A waiting rank sleeps between tries, so that more ranks than cores still run well.
const NAP: Duration = Duration::from_micros(30);
const TRIES_BETWEEN_NAPS: usize = 4;
/// With a core to itself, it first spins for this long, and for a nanosecond a byte.
const SPIN: Duration = Duration::from_micros(50);
const MAX_NEEDS: usize = 8;

static IS_CHECKED: AtomicBool = AtomicBool::new(false);
static NEXT_SERIAL: AtomicU64 = AtomicU64::new(0);

/// The state of the thread that was handed the solution's `world`.
struct Ledger {
    world: MPI_Comm,
    has_a_core: bool,
    account: Account,
    /// What each unfinished request is for, with the bytes that it moves.
    requests: Vec<(MPI_Request, Need, u64)>,
}

thread_local! {
    static LEDGER: RefCell<Option<Ledger>> = const { RefCell::new(None) };
    /// The latest MPI call, for the library's error messages.
    pub static CALL: Cell<&'static str> = const { Cell::new("an MPI call") };
}

fn with<T>(change: impl FnOnce(&mut Ledger) -> T) -> Option<T> {
    LEDGER.with_borrow_mut(|ledger| ledger.as_mut().map(change))
}

fn empty_account() -> Account {
    Account { messages: 0, sent_bytes: 0, collective: String::new(), sent: Vec::new(), received: Vec::new() }
}

pub fn begin(world: MPI_Comm, ranks: u32, checked: bool) {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    let has_a_core = ranks as usize <= *CORES;
    LEDGER.set(Some(Ledger { world, has_a_core, account: empty_account(), requests: Vec::new() }));
    IS_CHECKED.store(checked, Ordering::Relaxed);
}

pub fn end() -> Account {
    IS_CHECKED.store(false, Ordering::Relaxed);
    LEDGER.take().map_or_else(empty_account, |ledger| ledger.account)
}

/// Whether this thread is running a job.
pub fn is_open() -> bool {
    with(|_| ()).is_some()
}

fn is_checked() -> bool {
    IS_CHECKED.load(Ordering::Relaxed)
}

/// Ends the rank. `message` completes "rank 3 ...".
pub fn fault(diagnosis: &str, message: String) -> ! {
    let at = link::now();
    let diagnosis = diagnosis.to_owned();
    link::tell(&News::Fault { at, diagnosis, message });
    link::tell(&News::Place { place: link::place() });
    std::process::exit(102)
}

/// Notes the start of `call`, and says whether it is to be checked.
pub fn enter(call: &'static str, comm: Option<MPI_Comm>) -> bool {
    CALL.set(call);
    if !is_checked() {
        return false;
    }
    if !is_open() {
        fault(
            "mpi-from-a-thread",
            format!("called {call} from another thread than the one that it was called on"),
        );
    }
    // SAFETY: the library never writes this constant.
    if comm == Some(unsafe { ffi::RSMPI_COMM_WORLD }) {
        fault("other-world", format!("called {call} on MPI_COMM_WORLD"));
    }
    true
}

/// A rank of `comm` as one of the solution's `world`; a wildcard is [`ANY`].
pub fn peer(comm: MPI_Comm, rank: c_int) -> u32 {
    let Some(world) = with(|ledger| ledger.world).filter(|&world| world != comm && rank >= 0) else {
        return wildcard(rank);
    };
    // SAFETY: both communicators are live, and each call writes only through pointers to locals.
    unsafe {
        let mut from = ffi::RSMPI_GROUP_NULL;
        let mut to = ffi::RSMPI_GROUP_NULL;
        let mut translated = -1;
        ffi::PMPI_Comm_group(comm, &mut from);
        ffi::PMPI_Comm_group(world, &mut to);
        ffi::PMPI_Group_translate_ranks(from, 1, &rank, to, &mut translated);
        ffi::PMPI_Group_free(&mut from);
        ffi::PMPI_Group_free(&mut to);
        wildcard(translated)
    }
}

pub fn wildcard(number: c_int) -> u32 {
    u32::try_from(number).unwrap_or(ANY)
}

/// So many elements of a datatype.
#[derive(Clone, Copy)]
pub struct Data(pub c_int, pub MPI_Datatype);

impl Data {
    pub fn bytes(self) -> u64 {
        let mut size = 0;
        if self.0 > 0 {
            // SAFETY: the datatype of a buffer that is not empty is live, and the call writes one number.
            unsafe { ffi::PMPI_Type_size(self.1, &mut size) };
        }
        self.0.max(0) as u64 * size as u64
    }

    /// The datatype's name, such as `MPI_FLOAT`. A derived type has none, and nor has an empty buffer.
    pub fn name(self) -> String {
        let mut name = [0_u8; ffi::MPI_MAX_OBJECT_NAME as usize + 1];
        let mut length = 0;
        if self.0 > 0 {
            // SAFETY: as above; the buffer has the length that MPI asks for.
            unsafe { ffi::PMPI_Type_get_name(self.1, name.as_mut_ptr().cast(), &mut length) };
        }
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy();
        if name.starts_with("MPI_") { name.into_owned() } else { String::new() }
    }
}

/// Counts a message, or a rank's part in a collective call.
pub fn count(data: Data) {
    let bytes = data.bytes();
    with(|Ledger { account, .. }| {
        account.messages += 1;
        account.sent_bytes += bytes;
    });
}

pub fn note_collective(call: &str) {
    with(|Ledger { account, .. }| {
        if account.collective.is_empty() {
            account.collective = call.to_owned();
        }
    });
}

/// Notes what `request` is for, and the datatype that it uses with its peer.
pub fn note_request(request: MPI_Request, need: Need, data: Data) {
    let datatype = data.name();
    let bytes = data.bytes();
    with(|Ledger { account, requests, .. }| {
        let used = match need {
            Need::Send { to, .. } => Some((&mut account.sent, to)),
            Need::Receive { from, .. } => Some((&mut account.received, from)),
            Need::Collective { .. } => None,
        };
        if let Some((list, peer)) = used.filter(|_| bytes > 0) {
            let typed = Typed { peer, datatype };
            if !list.contains(&typed) {
                list.push(typed);
            }
        }
        // The library uses a finished request's handle again.
        requests.retain(|known| known.0 != request);
        requests.push((request, need, bytes));
    });
}

/// Each different thing that an unfinished request is for. One that a `test` finished is still listed.
fn pending() -> Vec<Need> {
    let mut all = Vec::new();
    with(|ledger| {
        for (_, need, _) in &ledger.requests {
            if !all.contains(need) {
                all.push(need.clone());
            }
        }
    });
    all
}

/// Strikes out requests that have finished.
pub fn forget(finished: &[MPI_Request]) {
    with(|ledger| ledger.requests.retain(|known| !finished.contains(&known.0)));
}

/// Tries `is_done` until it holds, and tells the grader meanwhile what `needs` says is still lacking.
pub fn wait_until(bytes: u64, needs: impl Fn() -> Vec<Need>, mut is_done: impl FnMut() -> bool) {
    let spin = match with(|ledger| ledger.has_a_core) {
        Some(true) => SPIN + Duration::from_nanos(bytes),
        _ => Duration::ZERO,
    };
    let serial = NEXT_SERIAL.fetch_add(1, Ordering::Relaxed);
    let started = Instant::now();
    let mut last_beat = started;
    let yielded = set_yielding(false);
    while !(0..TRIES_BETWEEN_NAPS).any(|_| is_done()) {
        let now = Instant::now();
        if now - last_beat >= HEARTBEAT {
            last_beat = now;
            let wait = Wait { call: CALL.get().to_owned(), needs: needs(), pending: pending() };
            link::tell(&News::Waiting { serial, wait });
            link::answer_if_asked();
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
    unsafe extern "C" {
        fn dlsym(library: isize, name: *const c_char) -> Option<extern "C" fn(bool) -> bool>;
    }
    const ANY_LIBRARY: isize = if cfg!(target_os = "macos") { -2 } else { 0 };
    static SET: LazyLock<Option<extern "C" fn(bool) -> bool>> =
        // SAFETY: the name ends in NUL, and where the function exists it has this type.
        LazyLock::new(|| unsafe { dlsym(ANY_LIBRARY, c"opal_progress_set_yield_when_idle".as_ptr()) });
    SET.is_some_and(|set| set(yields))
}

/// As [`wait_until`], for some or all of `requests`.
pub fn wait_for(requests: &[MPI_Request], is_done: impl FnMut() -> bool) {
    let known = with(|ledger| {
        ledger.requests.iter().filter(|known| requests.contains(&known.0)).cloned().collect::<Vec<_>>()
    });
    let known = known.unwrap_or_default();
    let is_open = |request: MPI_Request| {
        let mut finished = 0;
        // SAFETY: `is_done` frees requests only when it ends the wait, and this call frees none.
        unsafe { ffi::PMPI_Request_get_status(request, &mut finished, ffi::RSMPI_STATUS_IGNORE) };
        finished == 0
    };
    let needs = || {
        known.iter().filter(|known| is_open(known.0)).take(MAX_NEEDS).map(|known| known.1.clone()).collect()
    };
    wait_until(known.iter().map(|known| known.2).sum(), needs, is_done);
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
        forget(&handle);
    }
    0
}

/// Holds a timed rank until all have come this far. Checked ranks run on, as they would in a program.
pub fn line_up(world: MPI_Comm) {
    if !is_checked() {
        // SAFETY: the communicator is live.
        unsafe { ffi::PMPI_Barrier(world) };
    }
}
