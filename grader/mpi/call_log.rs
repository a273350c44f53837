//! What this rank has asked of MPI. The interposed calls are handed no context, so it is kept by thread.

use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use mpi::ffi::{self, MPI_Comm, MPI_Request};
use parlab_api::harness::sampling::process_time;
use parlab_api::wire::ranks::{ANY, CallSummary, Partition, PeerDatatype, PendingOperation};

use crate::data::Data;
use crate::pipes::fault;

const MAX_PARTITIONS: usize = 8;

static IS_CHECKED: AtomicBool = AtomicBool::new(false);
static HAS_SEND_BUFFER: AtomicBool = AtomicBool::new(false);

/// The state of the thread that was handed the solution's `world`.
struct CallLog {
    world: MPI_Comm,
    has_a_core: bool,
    summary: CallSummary,
    requests: Vec<OpenRequest>,
    /// Persistent sends, and the bytes that each start of one moves.
    prepared: Vec<(MPI_Request, u64)>,
}

/// An unfinished request, what it is for, and the bytes that it moves.
#[derive(Clone)]
pub struct OpenRequest {
    pub request: MPI_Request,
    pub need: PendingOperation,
    pub bytes: u64,
}

thread_local! {
    static LOG: RefCell<Option<CallLog>> = const { RefCell::new(None) };
    static CALL: Cell<Option<&'static str>> = const { Cell::new(None) };
    /// The processor time that has gone into MPI's calls, while that is being counted.
    static IN_MPI: Cell<Option<u64>> = const { Cell::new(None) };
}

/// For as long as this lives, the thread is in an MPI call.
pub struct Current {
    began: Option<u64>,
}

impl Current {
    pub fn begin(call: &'static str) -> Self {
        let is_outermost = CALL.replace(Some(call)).is_none();
        Self { began: (is_outermost && IN_MPI.get().is_some()).then(process_time) }
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        CALL.set(None);
        if let Some(began) = self.began {
            IN_MPI.set(IN_MPI.get().map(|earlier| earlier + process_time() - began));
        }
    }
}

/// Runs `work`, and returns the nanoseconds of processor time that it took outside MPI too.
pub fn with_own_time<T>(work: impl FnOnce() -> T) -> (T, u64) {
    let began = process_time();
    IN_MPI.set(Some(0));
    let outcome = work();
    (outcome, (process_time() - began).saturating_sub(IN_MPI.take().unwrap_or(0)))
}

/// The call that this thread is in, if it is one that the harness stands in for.
pub fn current_call() -> Option<&'static str> {
    CALL.get()
}

/// Whether the solution has attached a buffer for buffered sends.
pub fn has_send_buffer() -> bool {
    HAS_SEND_BUFFER.load(Ordering::Relaxed)
}

pub fn note_send_buffer(is_attached: bool) {
    HAS_SEND_BUFFER.store(is_attached, Ordering::Relaxed);
}

fn with<T>(change: impl FnOnce(&mut CallLog) -> T) -> Option<T> {
    LOG.with_borrow_mut(|log| log.as_mut().map(change))
}

fn empty_summary() -> CallSummary {
    CallSummary {
        messages: 0,
        sent_bytes: 0,
        collective: None,
        sent: Vec::new(),
        received: Vec::new(),
        partitions: Vec::new(),
        own_nanoseconds: 0,
    }
}

/// Runs `work`, and returns what it asked of MPI too.
pub fn record<T>(world: MPI_Comm, ranks: u32, checked: bool, work: impl FnOnce() -> T) -> (T, CallSummary) {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    let has_a_core = ranks as usize <= *CORES;
    LOG.set(Some(CallLog {
        world,
        has_a_core,
        summary: empty_summary(),
        requests: Vec::new(),
        prepared: Vec::new(),
    }));
    IS_CHECKED.store(checked, Ordering::Relaxed);
    let outcome = work();
    IS_CHECKED.store(false, Ordering::Relaxed);
    (outcome, LOG.take().map_or_else(empty_summary, |log| log.summary))
}

/// Whether this thread is running a job.
pub fn is_open() -> bool {
    with(|_| ()).is_some()
}

/// Whether there are as many cores as ranks.
pub fn has_a_core() -> bool {
    with(|log| log.has_a_core) == Some(true)
}

pub fn is_checked() -> bool {
    IS_CHECKED.load(Ordering::Relaxed)
}

/// Says whether `call` is to be checked, and ends the rank if it may not be made here.
pub fn enter(call: &'static str, comm: Option<MPI_Comm>) -> bool {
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
    let Some(world) = with(|log| log.world).filter(|&world| world != comm && rank >= 0) else {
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

/// Counts a message, or a rank's part in a collective call.
pub fn count(data: Data) {
    count_bytes(data.bytes());
}

/// Notes a persistent send, which is counted each time that it is started.
pub fn prepare(request: MPI_Request, bytes: u64) {
    with(|CallLog { prepared, .. }| {
        prepared.retain(|known| known.0 != request);
        prepared.push((request, bytes));
    });
}

pub fn count_start(request: MPI_Request) {
    let known = with(|log| log.prepared.iter().find(|known| known.0 == request).copied()).flatten();
    known.into_iter().for_each(|(_, bytes)| count_bytes(bytes));
}

fn count_bytes(bytes: u64) {
    with(|CallLog { summary, .. }| {
        summary.messages += 1;
        summary.sent_bytes += bytes;
    });
}

pub fn note_collective(call: &str) {
    with(|CallLog { summary, .. }| {
        summary.collective.get_or_insert_with(|| call.to_owned());
    });
}

pub fn note_partition(partition: Partition) {
    with(|CallLog { summary, .. }| {
        summary.partitions.extend((summary.partitions.len() < MAX_PARTITIONS).then_some(partition));
    });
}

/// Notes the datatype that a transfer uses with its peer.
pub fn note_datatype(need: &PendingOperation, data: Data) {
    let datatype = data.name();
    let bytes = data.bytes();
    with(|CallLog { summary, .. }| {
        let used = match *need {
            PendingOperation::Send { to, .. } => Some((&mut summary.sent, to)),
            PendingOperation::Receive { from, .. } => Some((&mut summary.received, from)),
            PendingOperation::Collective { .. } => None,
        };
        if let Some((list, peer)) = used.filter(|_| bytes > 0) {
            let typed = PeerDatatype { peer, datatype };
            if !list.contains(&typed) {
                list.push(typed);
            }
        }
    });
}

/// Notes what `request` is for, and its datatype.
pub fn note_request(request: MPI_Request, need: PendingOperation, data: Data) {
    note_datatype(&need, data);
    let bytes = data.bytes();
    with(|CallLog { requests, .. }| {
        // The library uses a finished request's handle again.
        requests.retain(|known| known.request != request);
        requests.push(OpenRequest { request, need, bytes });
    });
}

/// Each different thing that an unfinished request is for.
pub fn pending() -> Vec<PendingOperation> {
    let mut all = Vec::new();
    with(|log| {
        for OpenRequest { need, .. } in &log.requests {
            if !all.contains(need) {
                all.push(need.clone());
            }
        }
    });
    all
}

/// Those of `requests` that are listed.
pub fn look_up(requests: &[MPI_Request]) -> Vec<OpenRequest> {
    with(|log| log.requests.iter().filter(|known| requests.contains(&known.request)).cloned().collect())
        .unwrap_or_default()
}

/// Strikes out requests that have finished.
pub fn forget(finished: &[MPI_Request]) {
    with(|log| log.requests.retain(|known| !finished.contains(&known.request)));
}
