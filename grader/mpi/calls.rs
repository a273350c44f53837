//! MPI's point-to-point calls, by way of its profiling interface: a solution calls these, and they call the library.
//!
//! A timed call is only counted. A checked one waits in a loop that the grader can watch, and its sends are
//! synchronous, as the standard allows: so a solution that leans on buffering hangs at every size, and on every library.

#![allow(non_snake_case, clippy::too_many_arguments, reason = "the standard fixes these functions")]
#![allow(unsafe_op_in_unsafe_fn, reason = "each function passes on the promises that MPI asks of its caller")]

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use mpi::ffi::{self, MPI_Comm, MPI_Datatype, MPI_Message, MPI_Request, MPI_Status};
use parlab_api::wire::ranks::PendingOperation;

use crate::call_log::{self, enter, peer, wildcard};
use crate::data::Data;
use crate::library::interpose;
use crate::wait::{self, finish};
use crate::{board, pipes, schedule};

pub type In = *const c_void;
pub type Out = *mut c_void;
pub type Type = MPI_Datatype;
type Request = *mut MPI_Request;
type Status = *mut MPI_Status;

/// What a send needs of its peer.
fn sending(data: Data, to: c_int, tag: c_int, comm: MPI_Comm) -> PendingOperation {
    PendingOperation::Send { to: peer(comm, to), tag: wildcard(tag), bytes: data.bytes() }
}

unsafe fn start_send(buffer: In, data: Data, to: c_int, tag: c_int, comm: MPI_Comm) -> MPI_Request {
    let mut request = ffi::RSMPI_REQUEST_NULL;
    schedule::await_turn(comm);
    ffi::PMPI_Issend(buffer, data.0, data.1, to, tag, comm, &mut request);
    call_log::note_request(request, sending(data, to, tag, comm), data);
    request
}

/// A library lets a short buffered send through without a buffer, so that the mistake would show only on a long one.
fn before_buffered_send(data: Data, to: c_int, tag: c_int, comm: MPI_Comm) {
    if to >= 0 && !call_log::has_send_buffer() {
        let call = call_log::current_call().unwrap_or_default();
        pipes::fault("no-send-buffer", format!("called {call}, and no buffer is attached"));
    }
    schedule::await_turn(comm);
    call_log::note_datatype(&sending(data, to, tag, comm), data);
}

unsafe fn start_receive(buffer: Out, data: Data, from: c_int, tag: c_int, comm: MPI_Comm) -> MPI_Request {
    let mut request = ffi::RSMPI_REQUEST_NULL;
    schedule::note_source(from);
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
    mut probe: impl FnMut(c_int, &mut c_int) -> c_int,
) -> c_int {
    let from = schedule::choose_source(from, tag, comm);
    let mut found = 0;
    let needs = || vec![PendingOperation::Receive { from: peer(comm, from), tag: wildcard(tag) }];
    wait::wait_until(0, needs, || probe(from, &mut found) == 0 && found != 0);
    0
}

unsafe fn handles(count: c_int, requests: Request) -> Vec<MPI_Request> {
    (0..count.max(0) as usize).map(|index| *requests.add(index)).collect()
}

/// Strikes out those of `requests` that the library has freed since they were `before`.
unsafe fn forget_finished(before: &[MPI_Request], requests: Request) {
    let finished = (0..before.len()).filter(|&index| *requests.add(index) != before[index]);
    call_log::forget(&finished.map(|index| before[index]).collect::<Vec<_>>());
}

/// Waits until `test` sets its flag.
unsafe fn await_some(count: c_int, requests: Request, mut test: impl FnMut(&mut c_int) -> c_int) -> c_int {
    let before = handles(count, requests);
    let mut done = 0;
    wait::wait_for(&before, || test(&mut done) == 0 && done != 0);
    forget_finished(&before, requests);
    0
}

/// The same, for a call that takes whichever request finishes first.
unsafe fn await_first(count: c_int, requests: Request, test: impl FnMut(&mut c_int) -> c_int) -> c_int {
    schedule::note_wildcard(false, None);
    await_some(count, requests, test)
}

/// A call that only looks, and sets `flag` if something has come.
unsafe fn poll(count: c_int, requests: Request, flag: *mut c_int, look: impl FnOnce() -> c_int) -> c_int {
    let before = handles(count, requests);
    schedule::note_wildcard(false, None);
    let mut code = 0;
    board::attempt(|| {
        code = look();
        *flag != 0
    });
    forget_finished(&before, requests);
    code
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

/// Each call, with its communicator, the data that it sends and to whom, and then what it does while it is checked.
macro_rules! calls {
    ($($call:ident $plain:ident ($($name:ident: $type:ty),*) $(on $comm:ident)? $(, sending $sent:expr, to $to:ident)?
       => $checked:expr;)*) => {$(interpose! {
        $call $plain ($($name: $type),*) {
            // A send to MPI_PROC_NULL moves nothing.
            $(if $to >= 0 { call_log::count($sent) })?
            if enter(stringify!($call), None$(.or(Some($comm)))?) { $checked } else { ffi::$plain($($name),*) }
        }
    })*};
}

/// Each mode of sending, in its blocking and its immediate form.
macro_rules! sends {
    ($($blocking:ident $plain:ident $immediate:ident $plain_immediate:ident;)*) => {$(calls! {
        $blocking $plain (buffer: In, count: c_int, datatype: Type, to: c_int, tag: c_int, comm: MPI_Comm)
            on comm, sending Data(count, datatype), to to
            => finish(&mut start_send(buffer, Data(count, datatype), to, tag, comm), ffi::RSMPI_STATUS_IGNORE);
        $immediate $plain_immediate
            (buffer: In, count: c_int, datatype: Type, to: c_int, tag: c_int, comm: MPI_Comm, request: Request)
            on comm, sending Data(count, datatype), to to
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
        => {
            let from = schedule::choose_source(from, tag, comm);
            finish(&mut start_receive(buffer, Data(count, datatype), from, tag, comm), status)
        };
    MPI_Irecv PMPI_Irecv
        (buffer: Out, count: c_int, datatype: Type, from: c_int, tag: c_int, comm: MPI_Comm, request: Request) on comm
        => { *request = start_receive(buffer, Data(count, datatype), from, tag, comm); 0 };
    MPI_Sendrecv PMPI_Sendrecv
        (sent: In, send_count: c_int, send_type: Type, to: c_int, send_tag: c_int,
         received: Out, count: c_int, datatype: Type, from: c_int, tag: c_int, comm: MPI_Comm, status: Status)
        on comm, sending Data(send_count, send_type), to to
        => {
            let mut receive = start_receive(received, Data(count, datatype), from, tag, comm);
            let mut send = start_send(sent, Data(send_count, send_type), to, send_tag, comm);
            finish(&mut receive, status);
            finish(&mut send, ffi::RSMPI_STATUS_IGNORE)
        };
    MPI_Sendrecv_replace PMPI_Sendrecv_replace
        (buffer: Out, count: c_int, datatype: Type, to: c_int, send_tag: c_int, from: c_int, tag: c_int,
         comm: MPI_Comm, status: Status)
        on comm, sending Data(count, datatype), to to
        => swap(buffer, Data(count, datatype), (to, send_tag), (from, tag), comm, status);
    MPI_Probe PMPI_Probe (from: c_int, tag: c_int, comm: MPI_Comm, status: Status) on comm
        => await_message(from, tag, comm, |from, found| ffi::PMPI_Iprobe(from, tag, comm, found, status));
    MPI_Mprobe PMPI_Mprobe (from: c_int, tag: c_int, comm: MPI_Comm, message: *mut MPI_Message, status: Status) on comm
        => await_message(from, tag, comm, |from, found| ffi::PMPI_Improbe(from, tag, comm, found, message, status));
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
        => await_first(count, requests, |done| ffi::PMPI_Testany(count, requests, index, done, status));
    MPI_Waitsome PMPI_Waitsome
        (count: c_int, requests: Request, finished: *mut c_int, indices: *mut c_int, statuses: Status)
        => await_first(count, requests, |done| {
            let code = ffi::PMPI_Testsome(count, requests, finished, indices, statuses);
            *done = *finished;
            code
        });
    MPI_Test PMPI_Test (request: Request, done: *mut c_int, status: Status)
        => poll(1, request, done, || ffi::PMPI_Test(request, done, status));
    MPI_Testall PMPI_Testall (count: c_int, requests: Request, done: *mut c_int, statuses: Status)
        => poll(count, requests, done, || ffi::PMPI_Testall(count, requests, done, statuses));
    MPI_Testany PMPI_Testany (count: c_int, requests: Request, index: *mut c_int, done: *mut c_int, status: Status)
        => poll(count, requests, done, || ffi::PMPI_Testany(count, requests, index, done, status));
    MPI_Testsome PMPI_Testsome
        (count: c_int, requests: Request, finished: *mut c_int, indices: *mut c_int, statuses: Status)
        => poll(count, requests, finished, || ffi::PMPI_Testsome(count, requests, finished, indices, statuses));
    MPI_Iprobe PMPI_Iprobe (from: c_int, tag: c_int, comm: MPI_Comm, found: *mut c_int, status: Status) on comm
        => {
            schedule::note_source(from);
            poll(0, null_mut(), found, || ffi::PMPI_Iprobe(from, tag, comm, found, status))
        };
    MPI_Improbe PMPI_Improbe
        (from: c_int, tag: c_int, comm: MPI_Comm, found: *mut c_int, message: *mut MPI_Message, status: Status) on comm
        => {
            schedule::note_source(from);
            poll(0, null_mut(), found, || ffi::PMPI_Improbe(from, tag, comm, found, message, status))
        };
    MPI_Bsend PMPI_Bsend (buffer: In, count: c_int, datatype: Type, to: c_int, tag: c_int, comm: MPI_Comm)
        on comm, sending Data(count, datatype), to to
        => {
            before_buffered_send(Data(count, datatype), to, tag, comm);
            ffi::PMPI_Bsend(buffer, count, datatype, to, tag, comm)
        };
    MPI_Ibsend PMPI_Ibsend
        (buffer: In, count: c_int, datatype: Type, to: c_int, tag: c_int, comm: MPI_Comm, request: Request)
        on comm, sending Data(count, datatype), to to
        => {
            before_buffered_send(Data(count, datatype), to, tag, comm);
            let code = ffi::PMPI_Ibsend(buffer, count, datatype, to, tag, comm, request);
            call_log::forget(&[*request]);
            code
        };
}

interpose! { MPI_Buffer_attach PMPI_Buffer_attach (buffer: Out, bytes: c_int) {
    call_log::note_send_buffer(true);
    ffi::PMPI_Buffer_attach(buffer, bytes)
} }

interpose! { MPI_Buffer_detach PMPI_Buffer_detach (buffer: Out, bytes: *mut c_int) {
    call_log::note_send_buffer(false);
    board::away(|| ffi::PMPI_Buffer_detach(buffer, bytes))
} }

/// Persistent sends are only counted, each time that one is started.
macro_rules! persistent_sends {
    ($($call:ident $plain:ident;)*) => {$(interpose! {
        $call $plain (buffer: In, count: c_int, datatype: Type, to: c_int, tag: c_int, comm: MPI_Comm, request: Request) {
            let data = Data(if to >= 0 { count } else { 0 }, datatype);
            let code = ffi::$plain(buffer, count, datatype, to, tag, comm, request);
            call_log::prepare(*request, data.bytes());
            if enter(stringify!($call), Some(comm)) {
                call_log::note_datatype(&sending(data, to, tag, comm), data);
            }
            code
        }
    })*};
}

persistent_sends! {
    MPI_Send_init PMPI_Send_init;
    MPI_Ssend_init PMPI_Ssend_init;
    MPI_Rsend_init PMPI_Rsend_init;
    MPI_Bsend_init PMPI_Bsend_init;
}

interpose! { MPI_Start PMPI_Start (request: Request) {
    call_log::count_start(*request);
    ffi::PMPI_Start(request)
} }

interpose! { MPI_Startall PMPI_Startall (count: c_int, requests: Request) {
    handles(count, requests).into_iter().for_each(call_log::count_start);
    ffi::PMPI_Startall(count, requests)
} }

#[unsafe(no_mangle)]
extern "C" fn MPI_Abort(_: MPI_Comm, code: c_int) -> c_int {
    pipes::fault("abort", format!("called MPI_Abort with the code {code}"))
}
