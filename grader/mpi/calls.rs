//! MPI's point-to-point calls, by way of its profiling interface: the `mpi` crate calls these, and they call `PMPI_`.
//!
//! A timed call is only counted. A checked one waits in a loop that the grader can watch, and its sends are
//! synchronous, as the standard allows: so a solution that leans on buffering hangs at every size, and on every library.

#![allow(non_snake_case, clippy::too_many_arguments, reason = "the standard fixes these functions")]
#![allow(unsafe_op_in_unsafe_fn, reason = "each function passes on the promises that MPI asks of its caller")]

use std::ffi::{CStr, c_int, c_void};

use mpi::ffi::{self, MPI_Comm, MPI_Datatype, MPI_Message, MPI_Request, MPI_Status};
use parlab_api::wire::ranks::Need;

use crate::ledger::{self, Data, enter, finish, peer, wildcard};

/// Has the library's errors on `comm`, and on communicators made from it, reported as this rank's fault.
pub fn report_errors(comm: MPI_Comm) {
    unsafe extern "C" fn handle(_: *mut MPI_Comm, code: *mut c_int) {
        let (mut class, mut text, mut length) = (0, [0_u8; ffi::MPI_MAX_ERROR_STRING as usize + 1], 0);
        ffi::PMPI_Error_class(*code, &mut class);
        ffi::PMPI_Error_string(class, text.as_mut_ptr().cast(), &mut length);
        let (call, text) = (ledger::CALL.get(), CStr::from_bytes_until_nul(&text).unwrap_or_default());
        match class as u32 {
            _ if !ledger::is_open() => {
                ledger::fault("machine", format!("could not be set up: {}", text.to_string_lossy()))
            }
            // The calls that finish several requests have one class for all that can go wrong, and it is this.
            ffi::MPI_ERR_TRUNCATE | ffi::MPI_ERR_IN_STATUS => {
                ledger::fault("count-mismatch", format!("was sent more than its buffer holds, in {call}"))
            }
            _ => ledger::fault("mpi-error", format!("met an error in {call}: {}", text.to_string_lossy())),
        }
    }
    // SAFETY: Rust cannot define a variadic function, and one that reads only the fixed arguments serves as well.
    unsafe {
        let function =
            std::mem::transmute::<*const (), ffi::MPI_Comm_errhandler_function>(handle as *const ());
        let mut handler = ffi::RSMPI_ERRORS_ARE_FATAL;
        ffi::PMPI_Comm_create_errhandler(function, &mut handler);
        ffi::PMPI_Comm_set_errhandler(comm, handler);
    }
}

unsafe fn start_send(
    buffer: *const c_void,
    data: Data,
    to: c_int,
    tag: c_int,
    comm: MPI_Comm,
) -> MPI_Request {
    let mut request = ffi::RSMPI_REQUEST_NULL;
    ffi::PMPI_Issend(buffer, data.0, data.1, to, tag, comm, &mut request);
    let need = Need::Send { to: peer(comm, to), tag: wildcard(tag), bytes: data.bytes() };
    ledger::note_request(request, need, data);
    request
}

unsafe fn start_receive(
    buffer: *mut c_void,
    data: Data,
    from: c_int,
    tag: c_int,
    comm: MPI_Comm,
) -> MPI_Request {
    let mut request = ffi::RSMPI_REQUEST_NULL;
    ffi::PMPI_Irecv(buffer, data.0, data.1, from, tag, comm, &mut request);
    ledger::note_request(request, Need::Receive { from: peer(comm, from), tag: wildcard(tag) }, data);
    request
}

macro_rules! sends {
    ($($blocking:ident $plain:ident $immediate:ident $plain_immediate:ident;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $blocking(
            buffer: *const c_void, count: c_int, datatype: MPI_Datatype, to: c_int, tag: c_int, comm: MPI_Comm,
        ) -> c_int {
            ledger::count(Data(count, datatype));
            if !enter(stringify!($blocking), Some(comm)) {
                return ffi::$plain(buffer, count, datatype, to, tag, comm);
            }
            finish(&mut start_send(buffer, Data(count, datatype), to, tag, comm), ffi::RSMPI_STATUS_IGNORE)
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $immediate(
            buffer: *const c_void, count: c_int, datatype: MPI_Datatype, to: c_int, tag: c_int, comm: MPI_Comm,
            request: *mut MPI_Request,
        ) -> c_int {
            ledger::count(Data(count, datatype));
            if !enter(stringify!($immediate), Some(comm)) {
                return ffi::$plain_immediate(buffer, count, datatype, to, tag, comm, request);
            }
            *request = start_send(buffer, Data(count, datatype), to, tag, comm);
            0
        }
    )*};
}
sends! {
    MPI_Send PMPI_Send MPI_Isend PMPI_Isend;
    MPI_Ssend PMPI_Ssend MPI_Issend PMPI_Issend;
    MPI_Rsend PMPI_Rsend MPI_Irsend PMPI_Irsend;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn MPI_Recv(
    buffer: *mut c_void,
    count: c_int,
    datatype: MPI_Datatype,
    from: c_int,
    tag: c_int,
    comm: MPI_Comm,
    status: *mut MPI_Status,
) -> c_int {
    if !enter("MPI_Recv", Some(comm)) {
        return ffi::PMPI_Recv(buffer, count, datatype, from, tag, comm, status);
    }
    finish(&mut start_receive(buffer, Data(count, datatype), from, tag, comm), status)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn MPI_Irecv(
    buffer: *mut c_void,
    count: c_int,
    datatype: MPI_Datatype,
    from: c_int,
    tag: c_int,
    comm: MPI_Comm,
    request: *mut MPI_Request,
) -> c_int {
    if !enter("MPI_Irecv", Some(comm)) {
        return ffi::PMPI_Irecv(buffer, count, datatype, from, tag, comm, request);
    }
    *request = start_receive(buffer, Data(count, datatype), from, tag, comm);
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn MPI_Sendrecv(
    sent: *const c_void,
    send_count: c_int,
    send_type: MPI_Datatype,
    to: c_int,
    send_tag: c_int,
    received: *mut c_void,
    count: c_int,
    datatype: MPI_Datatype,
    from: c_int,
    tag: c_int,
    comm: MPI_Comm,
    status: *mut MPI_Status,
) -> c_int {
    ledger::count(Data(send_count, send_type));
    if !enter("MPI_Sendrecv", Some(comm)) {
        return ffi::PMPI_Sendrecv(
            sent, send_count, send_type, to, send_tag, received, count, datatype, from, tag, comm, status,
        );
    }
    let mut receive = start_receive(received, Data(count, datatype), from, tag, comm);
    let mut send = start_send(sent, Data(send_count, send_type), to, send_tag, comm);
    finish(&mut receive, status);
    finish(&mut send, ffi::RSMPI_STATUS_IGNORE)
}

#[allow(clippy::unnecessary_cast, reason = "the type of an address differs between libraries")]
#[unsafe(no_mangle)]
unsafe extern "C" fn MPI_Sendrecv_replace(
    buffer: *mut c_void,
    count: c_int,
    datatype: MPI_Datatype,
    to: c_int,
    send_tag: c_int,
    from: c_int,
    tag: c_int,
    comm: MPI_Comm,
    status: *mut MPI_Status,
) -> c_int {
    let data = Data(count, datatype);
    ledger::count(data);
    if !enter("MPI_Sendrecv_replace", Some(comm)) {
        return ffi::PMPI_Sendrecv_replace(buffer, count, datatype, to, send_tag, from, tag, comm, status);
    }
    // What is sent is a copy of all the memory that the buffer spans.
    let (mut low, mut extent, mut first, mut span) = (0, 0, 0, 0);
    ffi::PMPI_Type_get_extent(datatype, &mut low, &mut extent);
    ffi::PMPI_Type_get_true_extent(datatype, &mut first, &mut span);
    let bytes = if count > 0 { (count as usize - 1) * extent as usize + span as usize } else { 0 };
    let mut copy = vec![0_u8; bytes];
    std::ptr::copy(buffer.cast::<u8>().wrapping_offset(first as isize), copy.as_mut_ptr(), bytes);
    let mut send =
        start_send(copy.as_ptr().wrapping_offset(-first as isize).cast(), data, to, send_tag, comm);
    finish(&mut start_receive(buffer, data, from, tag, comm), status);
    finish(&mut send, ffi::RSMPI_STATUS_IGNORE)
}

/// Waits until `probe` sets its flag.
fn await_message(
    from: c_int,
    tag: c_int,
    comm: MPI_Comm,
    mut probe: impl FnMut(&mut c_int) -> c_int,
) -> c_int {
    let mut found = 0;
    let needs = || vec![Need::Receive { from: peer(comm, from), tag: wildcard(tag) }];
    ledger::wait_until(0, needs, || probe(&mut found) == 0 && found != 0);
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn MPI_Probe(from: c_int, tag: c_int, comm: MPI_Comm, status: *mut MPI_Status) -> c_int {
    if !enter("MPI_Probe", Some(comm)) {
        return ffi::PMPI_Probe(from, tag, comm, status);
    }
    await_message(from, tag, comm, |found| ffi::PMPI_Iprobe(from, tag, comm, found, status))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn MPI_Mprobe(
    from: c_int,
    tag: c_int,
    comm: MPI_Comm,
    message: *mut MPI_Message,
    status: *mut MPI_Status,
) -> c_int {
    if !enter("MPI_Mprobe", Some(comm)) {
        return ffi::PMPI_Mprobe(from, tag, comm, message, status);
    }
    await_message(from, tag, comm, |found| ffi::PMPI_Improbe(from, tag, comm, found, message, status))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn MPI_Mrecv(
    buffer: *mut c_void,
    count: c_int,
    datatype: MPI_Datatype,
    message: *mut MPI_Message,
    status: *mut MPI_Status,
) -> c_int {
    if !enter("MPI_Mrecv", None) {
        return ffi::PMPI_Mrecv(buffer, count, datatype, message, status);
    }
    let mut request = ffi::RSMPI_REQUEST_NULL;
    ffi::PMPI_Imrecv(buffer, count, datatype, message, &mut request);
    ledger::forget(&[request]);
    finish(&mut request, status)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn MPI_Wait(request: *mut MPI_Request, status: *mut MPI_Status) -> c_int {
    if enter("MPI_Wait", None) { finish(request, status) } else { ffi::PMPI_Wait(request, status) }
}

/// Waits until `test` sets its flag.
unsafe fn await_some(
    count: c_int,
    requests: *mut MPI_Request,
    mut test: impl FnMut(&mut c_int) -> c_int,
) -> c_int {
    let (before, mut done) = ((0..count as usize).map(|index| *requests.add(index)).collect::<Vec<_>>(), 0);
    ledger::wait_for(&before, || test(&mut done) == 0 && done != 0);
    let finished = (0..before.len()).filter(|&index| *requests.add(index) != before[index]);
    ledger::forget(&finished.map(|index| before[index]).collect::<Vec<_>>());
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn MPI_Waitall(
    count: c_int,
    requests: *mut MPI_Request,
    statuses: *mut MPI_Status,
) -> c_int {
    if !enter("MPI_Waitall", None) {
        return ffi::PMPI_Waitall(count, requests, statuses);
    }
    await_some(count, requests, |done| ffi::PMPI_Testall(count, requests, done, statuses))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn MPI_Waitany(
    count: c_int,
    requests: *mut MPI_Request,
    index: *mut c_int,
    status: *mut MPI_Status,
) -> c_int {
    if !enter("MPI_Waitany", None) {
        return ffi::PMPI_Waitany(count, requests, index, status);
    }
    await_some(count, requests, |done| ffi::PMPI_Testany(count, requests, index, done, status))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn MPI_Waitsome(
    count: c_int,
    requests: *mut MPI_Request,
    finished: *mut c_int,
    indices: *mut c_int,
    statuses: *mut MPI_Status,
) -> c_int {
    if !enter("MPI_Waitsome", None) {
        return ffi::PMPI_Waitsome(count, requests, finished, indices, statuses);
    }
    await_some(count, requests, |done| {
        let code = ffi::PMPI_Testsome(count, requests, finished, indices, statuses);
        *done = *finished;
        code
    })
}

#[unsafe(no_mangle)]
extern "C" fn MPI_Abort(_: MPI_Comm, code: c_int) -> c_int {
    ledger::fault("abort", format!("called MPI_Abort with the code {code}"))
}
