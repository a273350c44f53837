//! MPI's point-to-point calls, by way of its profiling interface: the `mpi` crate calls these, and they call `PMPI_`.
//!
//! A timed call is only counted. A checked one waits in a loop that the grader can watch, and its sends are
//! synchronous, as the standard allows: so a solution that leans on buffering hangs at every size, and on every library.

#![allow(non_snake_case, clippy::too_many_arguments, reason = "the standard fixes these functions")]
#![allow(unsafe_op_in_unsafe_fn, reason = "each function passes on the promises that MPI asks of its caller")]

use std::ffi::{CStr, c_int, c_void};

use mpi::ffi::{self, MPI_Comm, MPI_Datatype, MPI_Message, MPI_Request, MPI_Status};
use parlab_api::wire::ranks::PendingOperation;

use crate::call_log::{self, enter, peer, wildcard};
use crate::data::Data;
use crate::pipes;
use crate::wait::{self, finish};

pub type In = *const c_void;
pub type Out = *mut c_void;
pub type Type = MPI_Datatype;
type Request = *mut MPI_Request;
type Status = *mut MPI_Status;

/// Has the library's errors on `comm`, and on communicators made from it, reported as this rank's fault.
pub fn report_errors(comm: MPI_Comm) {
    unsafe extern "C" fn handle(_: *mut MPI_Comm, code: *mut c_int) {
        let mut class = 0;
        let mut text = [0_u8; ffi::MPI_MAX_ERROR_STRING as usize + 1];
        let mut length = 0;
        ffi::PMPI_Error_class(*code, &mut class);
        ffi::PMPI_Error_string(class, text.as_mut_ptr().cast(), &mut length);
        let call = call_log::CALL.get();
        let text = CStr::from_bytes_until_nul(&text).unwrap_or_default();
        match class as u32 {
            _ if !call_log::is_open() => {
                pipes::fault("machine", format!("could not be set up: {}", text.to_string_lossy()))
            }
            // The calls that finish several requests have one class for all that can go wrong, and it is this.
            ffi::MPI_ERR_TRUNCATE | ffi::MPI_ERR_IN_STATUS => {
                pipes::fault("count-mismatch", format!("was sent more than its buffer holds, in {call}"))
            }
            _ => pipes::fault("mpi-error", format!("met an error in {call}: {}", text.to_string_lossy())),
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

unsafe fn start_send(buffer: In, data: Data, to: c_int, tag: c_int, comm: MPI_Comm) -> MPI_Request {
    let mut request = ffi::RSMPI_REQUEST_NULL;
    ffi::PMPI_Issend(buffer, data.0, data.1, to, tag, comm, &mut request);
    let need = PendingOperation::Send { to: peer(comm, to), tag: wildcard(tag), bytes: data.bytes() };
    call_log::note_request(request, need, data);
    request
}

unsafe fn start_receive(buffer: Out, data: Data, from: c_int, tag: c_int, comm: MPI_Comm) -> MPI_Request {
    let mut request = ffi::RSMPI_REQUEST_NULL;
    ffi::PMPI_Irecv(buffer, data.0, data.1, from, tag, comm, &mut request);
    call_log::note_request(
        request,
        PendingOperation::Receive { from: peer(comm, from), tag: wildcard(tag) },
        data,
    );
    request
}

/// Waits until `probe` sets its flag.
fn await_message(
    from: c_int,
    tag: c_int,
    comm: MPI_Comm,
    mut probe: impl FnMut(&mut c_int) -> c_int,
) -> c_int {
    let mut found = 0;
    let needs = || vec![PendingOperation::Receive { from: peer(comm, from), tag: wildcard(tag) }];
    wait::wait_until(0, needs, || probe(&mut found) == 0 && found != 0);
    0
}

/// Waits until `test` sets its flag.
unsafe fn await_some(count: c_int, requests: Request, mut test: impl FnMut(&mut c_int) -> c_int) -> c_int {
    let before = (0..count as usize).map(|index| *requests.add(index)).collect::<Vec<_>>();
    let mut done = 0;
    wait::wait_for(&before, || test(&mut done) == 0 && done != 0);
    let finished = (0..before.len()).filter(|&index| *requests.add(index) != before[index]);
    call_log::forget(&finished.map(|index| before[index]).collect::<Vec<_>>());
    0
}

/// As `MPI_Sendrecv_replace`. What is sent is a copy of all the memory that the buffer spans.
#[allow(clippy::unnecessary_cast, reason = "the type of an address differs between libraries")]
unsafe fn swap(
    buffer: Out,
    data: Data,
    (to, send_tag): (c_int, c_int),
    (from, tag): (c_int, c_int),
    comm: MPI_Comm,
    status: Status,
) -> c_int {
    let Data(count, datatype) = data;
    let mut low = 0;
    let mut extent = 0;
    let mut first = 0;
    let mut span = 0;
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

/// Each call, with its communicator and the data that it sends, and then what it does while it is checked.
macro_rules! calls {
    ($($call:ident $plain:ident ($($name:ident: $type:ty),*) $(on $comm:ident)? $(, sending $sent:expr)?
       => $checked:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $call($($name: $type),*) -> c_int {
            $(call_log::count($sent);)?
            if enter(stringify!($call), None$(.or(Some($comm)))?) { $checked } else { ffi::$plain($($name),*) }
        }
    )*};
}

/// Each mode of sending, in its blocking and its immediate form.
macro_rules! sends {
    ($($blocking:ident $plain:ident $immediate:ident $plain_immediate:ident;)*) => {$(calls! {
        $blocking $plain (buffer: In, count: c_int, datatype: Type, to: c_int, tag: c_int, comm: MPI_Comm)
            on comm, sending Data(count, datatype)
            => finish(&mut start_send(buffer, Data(count, datatype), to, tag, comm), ffi::RSMPI_STATUS_IGNORE);
        $immediate $plain_immediate
            (buffer: In, count: c_int, datatype: Type, to: c_int, tag: c_int, comm: MPI_Comm, request: Request)
            on comm, sending Data(count, datatype)
            => { *request = start_send(buffer, Data(count, datatype), to, tag, comm); 0 };
    })*};
}

sends! {
    MPI_Send PMPI_Send MPI_Isend PMPI_Isend;
    MPI_Ssend PMPI_Ssend MPI_Issend PMPI_Issend;
    MPI_Rsend PMPI_Rsend MPI_Irsend PMPI_Irsend;
}

calls! {
    MPI_Recv PMPI_Recv
        (buffer: Out, count: c_int, datatype: Type, from: c_int, tag: c_int, comm: MPI_Comm, status: Status) on comm
        => finish(&mut start_receive(buffer, Data(count, datatype), from, tag, comm), status);
    MPI_Irecv PMPI_Irecv
        (buffer: Out, count: c_int, datatype: Type, from: c_int, tag: c_int, comm: MPI_Comm, request: Request) on comm
        => { *request = start_receive(buffer, Data(count, datatype), from, tag, comm); 0 };
    MPI_Sendrecv PMPI_Sendrecv
        (sent: In, send_count: c_int, send_type: Type, to: c_int, send_tag: c_int,
         received: Out, count: c_int, datatype: Type, from: c_int, tag: c_int, comm: MPI_Comm, status: Status)
        on comm, sending Data(send_count, send_type)
        => {
            let mut receive = start_receive(received, Data(count, datatype), from, tag, comm);
            let mut send = start_send(sent, Data(send_count, send_type), to, send_tag, comm);
            finish(&mut receive, status);
            finish(&mut send, ffi::RSMPI_STATUS_IGNORE)
        };
    MPI_Sendrecv_replace PMPI_Sendrecv_replace
        (buffer: Out, count: c_int, datatype: Type, to: c_int, send_tag: c_int, from: c_int, tag: c_int,
         comm: MPI_Comm, status: Status)
        on comm, sending Data(count, datatype)
        => swap(buffer, Data(count, datatype), (to, send_tag), (from, tag), comm, status);
    MPI_Probe PMPI_Probe (from: c_int, tag: c_int, comm: MPI_Comm, status: Status) on comm
        => await_message(from, tag, comm, |found| ffi::PMPI_Iprobe(from, tag, comm, found, status));
    MPI_Mprobe PMPI_Mprobe (from: c_int, tag: c_int, comm: MPI_Comm, message: *mut MPI_Message, status: Status) on comm
        => await_message(from, tag, comm, |found| ffi::PMPI_Improbe(from, tag, comm, found, message, status));
    MPI_Mrecv PMPI_Mrecv (buffer: Out, count: c_int, datatype: Type, message: *mut MPI_Message, status: Status)
        => {
            let mut request = ffi::RSMPI_REQUEST_NULL;
            ffi::PMPI_Imrecv(buffer, count, datatype, message, &mut request);
            call_log::forget(&[request]);
            finish(&mut request, status)
        };
    MPI_Wait PMPI_Wait (request: Request, status: Status) => finish(request, status);
    MPI_Waitall PMPI_Waitall (count: c_int, requests: Request, statuses: Status)
        => await_some(count, requests, |done| ffi::PMPI_Testall(count, requests, done, statuses));
    MPI_Waitany PMPI_Waitany (count: c_int, requests: Request, index: *mut c_int, status: Status)
        => await_some(count, requests, |done| ffi::PMPI_Testany(count, requests, index, done, status));
    MPI_Waitsome PMPI_Waitsome
        (count: c_int, requests: Request, finished: *mut c_int, indices: *mut c_int, statuses: Status)
        => await_some(count, requests, |done| {
            let code = ffi::PMPI_Testsome(count, requests, finished, indices, statuses);
            *done = *finished;
            code
        });
}

#[unsafe(no_mangle)]
extern "C" fn MPI_Abort(_: MPI_Comm, code: c_int) -> c_int {
    pipes::fault("abort", format!("called MPI_Abort with the code {code}"))
}
