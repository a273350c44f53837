//! MPI's collective calls. Before a checked one moves any data, the ranks compare what each has asked for.
//!
//! A library trusts them to agree, and where they do not it hangs, or quietly leaves part of a buffer as it was.

#![allow(non_snake_case, clippy::too_many_arguments, reason = "the standard fixes these functions")]
#![allow(unsafe_op_in_unsafe_fn, reason = "each function passes on the promises that MPI asks of its caller")]

use std::any::Any;
use std::ffi::c_int;

use mpi::ffi::{self, MPI_Comm, MPI_Group, MPI_Op, MPI_Request};
use parlab_api::wire::ranks::{Partition, PendingOperation};

use crate::call_log::{self, enter};
use crate::calls::{In, Out, Type};
use crate::data::Data;
use crate::library::interpose;
use crate::pipes;
use crate::wait::finish;

/// A rank's intention, as text of this length: the call, the root, a count, its bytes and its datatype.
const CLAIM_BYTES: usize = 128;
const NO_ROOT: c_int = -1;

/// What a call asks of this rank.
struct Arguments<'a> {
    root: c_int,
    /// What this rank sends or receives, where the root's arguments say what that must be.
    own: Option<Data>,
    /// On the root: what it takes each rank's to be. The other ranks' arguments may be null.
    expected: &'a dyn Fn(usize) -> Data,
    /// What this rank gives to the others.
    given: Option<Data>,
    /// Whether that counts on the root alone.
    only_root_gives: bool,
    /// On the root: the counts and the displacements of the ranks' parts.
    parts: Option<(Counts, Counts)>,
}

impl Arguments<'_> {
    /// For a call of which only the name is compared.
    fn loose(given: Option<Data>) -> Self {
        Self {
            root: NO_ROOT,
            own: None,
            expected: &|_| unreachable!("nothing is compared"),
            given,
            only_root_gives: false,
            parts: None,
        }
    }

    fn from_root(root: c_int, received: Data) -> Self {
        Self { root, own: Some(received), ..Self::loose(None) }
    }

    fn broadcast(root: c_int, data: Data) -> Self {
        Self { only_root_gives: true, ..Self::to_root(root, data) }
    }

    fn to_root(root: c_int, sent: Data) -> Self {
        Self { root, own: Some(sent), ..Self::loose(Some(sent)) }
    }
}

fn amount(count: &str, bytes: &str, datatype: Option<&str>) -> String {
    match datatype {
        Some(datatype) => format!("{count} of {datatype}"),
        None => format!("{bytes} bytes"),
    }
}

/// Waits until every rank of `comm` is in a collective call, and ends this one if they do not agree.
unsafe fn agree(call: &str, comm: MPI_Comm, arguments: &Arguments) {
    let mut rank = 0;
    let mut size = 0;
    let byte = ffi::RSMPI_UINT8_T;
    ffi::PMPI_Comm_rank(comm, &mut rank);
    ffi::PMPI_Comm_size(comm, &mut size);
    let own = arguments.own.unwrap_or(Data(0, byte));
    let mut claim =
        format!("{call} {} {} {} {}", arguments.root, own.0, own.bytes(), own.name().unwrap_or_default())
            .into_bytes();
    claim.resize(CLAIM_BYTES, b' ');
    let mut all = vec![0_u8; size as usize * CLAIM_BYTES];
    let mut request = ffi::RSMPI_REQUEST_NULL;
    let length = CLAIM_BYTES as c_int;
    let (from, to) = (claim.as_ptr().cast(), all.as_mut_ptr().cast());
    ffi::PMPI_Iallgather(from, length, byte, to, length, byte, comm, &mut request);
    call_log::note_request(request, PendingOperation::Collective { call: call.to_owned() }, Data(0, byte));
    finish(&mut request, ffi::RSMPI_STATUS_IGNORE);

    let all = String::from_utf8_lossy(&all);
    let claims: Vec<Vec<&str>> = (0..size as usize)
        .map(|rank| all[rank * CLAIM_BYTES..][..CLAIM_BYTES].split(' ').collect())
        .collect();
    let name = |other: usize| call_log::peer(comm, other as c_int);
    // One rank speaks for all, so that the words are the same every time. The others wait to be ended.
    let object = |speaker: c_int, diagnosis: &str, message: String| -> ! {
        if rank == speaker {
            pipes::fault(diagnosis, message)
        }
        loop {
            std::thread::park();
        }
    };
    for (other, claim) in claims.iter().enumerate() {
        if claim[0] != claims[0][0] {
            let message = format!("called {call} while rank {} called {}", name(other), claim[0]);
            object(0, "collective-mismatch", message);
        }
        if claim[1] != claims[0][1] {
            let (own, theirs) = (arguments.root, claim[1]);
            let message = format!("gave {call} the root {own}, while rank {} gave it {theirs}", name(other));
            object(0, "collective-mismatch", message);
        }
    }
    if arguments.own.is_none() || rank != arguments.root {
        return;
    }
    for (other, claim) in claims.iter().enumerate() {
        let expected = (arguments.expected)(other);
        let bytes = expected.bytes().to_string();
        let datatype = expected.name();
        let theirs = Some(claim[4]).filter(|name| !name.is_empty());
        let diagnosis = match (datatype.as_deref(), theirs) {
            (Some(ours), Some(theirs)) if ours != theirs => "datatype-mismatch",
            _ if claim[3] != bytes => "count-mismatch",
            _ => continue,
        };
        let (asked, given) = (
            amount(&expected.0.to_string(), &bytes, datatype.as_deref()),
            amount(claim[2], claim[3], theirs),
        );
        let other = name(other);
        pipes::fault(
            diagnosis,
            format!("called {call} with {asked} for rank {other}, whose own buffer is {given}"),
        );
    }
}

unsafe fn log_call(call: &str, comm: MPI_Comm, arguments: &Arguments) {
    if arguments.own.is_some() || arguments.given.is_some() {
        call_log::note_collective(call);
    }
    let (mut rank, mut size) = (0, 0);
    ffi::PMPI_Comm_rank(comm, &mut rank);
    ffi::PMPI_Comm_size(comm, &mut size);
    let is_root = rank == arguments.root;
    arguments.given.filter(|_| is_root || !arguments.only_root_gives).into_iter().for_each(call_log::count);
    if let Some((counts, starts)) = arguments.parts.filter(|_| is_root && call_log::is_checked()) {
        let read = |numbers: Counts| (0..size as usize).map(|rank| *numbers.add(rank) as u32).collect();
        call_log::note_partition(Partition {
            call: call.to_owned(),
            counts: read(counts),
            starts: read(starts),
        });
    }
}

/// Whether this rank's buffer is empty, in a call with a root, and cannot be meant as `MPI_IN_PLACE`.
unsafe fn has_no_part(call: &str, comm: MPI_Comm, arguments: &Arguments) -> bool {
    let has_root = !call.starts_with("MPI_All") && !call.starts_with("MPI_Iall");
    has_root && arguments.own.is_some_and(|own| own.0 == 0) && {
        let mut rank = 0;
        ffi::PMPI_Comm_rank(comm, &mut rank);
        rank != arguments.root || arguments.only_root_gives
    }
}

/// Rust puts an empty `Vec<u8>` at address 1, which Open MPI takes for `MPI_IN_PLACE`. Any other address will do.
fn off_in_place<T: Any>(mut argument: T) -> T {
    const ELSEWHERE: usize = 64;
    let any: &mut dyn Any = &mut argument;
    if let Some(buffer) = any.downcast_mut::<In>().filter(|buffer| buffer.addr() == 1) {
        *buffer = std::ptr::without_provenance(ELSEWHERE);
    } else if let Some(buffer) = any.downcast_mut::<Out>().filter(|buffer| buffer.addr() == 1) {
        *buffer = std::ptr::without_provenance_mut(ELSEWHERE);
    }
    argument
}

/// Each call in its blocking and its immediate form. The immediate one may not wait, so it is only counted.
macro_rules! collectives {
    ($($blocking:ident $plain:ident $immediate:ident $plain_immediate:ident
       ($($name:ident: $type:ty),*) => $arguments:expr;)*) => {$(
        interpose! { $blocking $plain ($($name: $type,)* comm: MPI_Comm) {
            let call = stringify!($blocking);
            let arguments = $arguments;
            $(let $name = if has_no_part(call, comm, &arguments) { off_in_place($name) } else { $name };)*
            log_call(call, comm, &arguments);
            if !enter(call, Some(comm)) {
                return ffi::$plain($($name,)* comm);
            }
            agree(call, comm, &arguments);
            let mut request = ffi::RSMPI_REQUEST_NULL;
            ffi::$plain_immediate($($name,)* comm, &mut request);
            // Every rank has come, so this lacks nothing, however long it takes.
            call_log::forget(&[request]);
            finish(&mut request, ffi::RSMPI_STATUS_IGNORE)
        } }

        interpose! { $immediate $plain_immediate ($($name: $type,)* comm: MPI_Comm, request: *mut MPI_Request) {
            let call = stringify!($immediate);
            let arguments = $arguments;
            $(let $name = if has_no_part(call, comm, &arguments) { off_in_place($name) } else { $name };)*
            log_call(call, comm, &arguments);
            let is_checked = enter(call, Some(comm));
            let code = ffi::$plain_immediate($($name,)* comm, request);
            if is_checked {
                let need = PendingOperation::Collective { call: call.to_owned() };
                call_log::note_request(*request, need, Data(0, ffi::RSMPI_UINT8_T));
            }
            code
        } }
    )*};
}

type Counts = *const c_int;
type Types = *const Type;

collectives! {
    MPI_Barrier PMPI_Barrier MPI_Ibarrier PMPI_Ibarrier () => Arguments::loose(None);
    MPI_Bcast PMPI_Bcast MPI_Ibcast PMPI_Ibcast (buffer: Out, count: c_int, datatype: Type, root: c_int)
        => Arguments { expected: &|_| Data(count, datatype), ..Arguments::broadcast(root, Data(count, datatype)) };
    MPI_Scatter PMPI_Scatter MPI_Iscatter PMPI_Iscatter
        (all: In, each: c_int, sent: Type, part: Out, count: c_int, datatype: Type, root: c_int)
        => Arguments { expected: &|_| Data(each, sent), ..Arguments::from_root(root, Data(count, datatype)) };
    MPI_Scatterv PMPI_Scatterv MPI_Iscatterv PMPI_Iscatterv
        (all: In, counts: Counts, starts: Counts, sent: Type, part: Out, count: c_int, datatype: Type, root: c_int)
        => Arguments {
            expected: &|rank| Data(*counts.add(rank), sent),
            parts: Some((counts, starts)),
            ..Arguments::from_root(root, Data(count, datatype))
        };
    MPI_Gather PMPI_Gather MPI_Igather PMPI_Igather
        (part: In, count: c_int, sent: Type, all: Out, each: c_int, datatype: Type, root: c_int)
        => Arguments { expected: &|_| Data(each, datatype), ..Arguments::to_root(root, Data(count, sent)) };
    MPI_Gatherv PMPI_Gatherv MPI_Igatherv PMPI_Igatherv
        (part: In, count: c_int, sent: Type, all: Out, counts: Counts, starts: Counts, datatype: Type, root: c_int)
        => Arguments {
            expected: &|rank| Data(*counts.add(rank), datatype),
            parts: Some((counts, starts)),
            ..Arguments::to_root(root, Data(count, sent))
        };
    MPI_Reduce PMPI_Reduce MPI_Ireduce PMPI_Ireduce
        (part: In, all: Out, count: c_int, datatype: Type, operation: MPI_Op, root: c_int)
        => Arguments { expected: &|_| Data(count, datatype), ..Arguments::to_root(root, Data(count, datatype)) };
    MPI_Allreduce PMPI_Allreduce MPI_Iallreduce PMPI_Iallreduce
        (part: In, all: Out, count: c_int, datatype: Type, operation: MPI_Op)
        => Arguments { expected: &|_| Data(count, datatype), ..Arguments::to_root(0, Data(count, datatype)) };
    MPI_Allgather PMPI_Allgather MPI_Iallgather PMPI_Iallgather
        (part: In, count: c_int, sent: Type, all: Out, each: c_int, datatype: Type)
        => Arguments { expected: &|_| Data(each, datatype), ..Arguments::to_root(0, Data(count, sent)) };
    MPI_Allgatherv PMPI_Allgatherv MPI_Iallgatherv PMPI_Iallgatherv
        (part: In, count: c_int, sent: Type, all: Out, counts: Counts, starts: Counts, datatype: Type)
        => Arguments {
            expected: &|rank| Data(*counts.add(rank), datatype),
            parts: Some((counts, starts)),
            ..Arguments::to_root(0, Data(count, sent))
        };
    MPI_Alltoall PMPI_Alltoall MPI_Ialltoall PMPI_Ialltoall
        (parts: In, count: c_int, sent: Type, all: Out, each: c_int, datatype: Type)
        => Arguments { expected: &|_| Data(each, datatype), ..Arguments::to_root(0, Data(count, sent)) };
    MPI_Alltoallv PMPI_Alltoallv MPI_Ialltoallv PMPI_Ialltoallv
        (parts: In, sizes: Counts, places: Counts, sent: Type, all: Out, counts: Counts, starts: Counts, datatype: Type)
        => Arguments::loose(Some(Data(*sizes, sent)));
    MPI_Alltoallw PMPI_Alltoallw MPI_Ialltoallw PMPI_Ialltoallw
        (parts: In, sizes: Counts, places: Counts, sent: Types, all: Out, counts: Counts, starts: Counts, types: Types)
        => Arguments::loose(Some(if sent.is_null() { Data(*counts, *types) } else { Data(*sizes, *sent) }));
    MPI_Reduce_scatter PMPI_Reduce_scatter MPI_Ireduce_scatter PMPI_Ireduce_scatter
        (parts: In, own: Out, counts: Counts, datatype: Type, operation: MPI_Op)
        => Arguments::loose(Some(Data(*counts, datatype)));
    MPI_Scan PMPI_Scan MPI_Iscan PMPI_Iscan (part: In, all: Out, count: c_int, datatype: Type, operation: MPI_Op)
        => Arguments::loose(Some(Data(count, datatype)));
    MPI_Exscan PMPI_Exscan MPI_Iexscan PMPI_Iexscan
        (part: In, all: Out, count: c_int, datatype: Type, operation: MPI_Op)
        => Arguments::loose(Some(Data(count, datatype)));
    MPI_Reduce_scatter_block PMPI_Reduce_scatter_block MPI_Ireduce_scatter_block PMPI_Ireduce_scatter_block
        (parts: In, own: Out, count: c_int, datatype: Type, operation: MPI_Op)
        => Arguments::loose(Some(Data(count, datatype)));
}

/// The calls that make a communicator have no immediate form, but once every rank is in one, it does not hang.
macro_rules! constructors {
    ($($call:ident $plain:ident ($($name:ident: $type:ty),*);)*) => {$(
        interpose! { $call $plain (comm: MPI_Comm, $($name: $type,)* made: *mut MPI_Comm) {
            if enter(stringify!($call), Some(comm)) {
                agree(stringify!($call), comm, &Arguments::loose(None));
            }
            ffi::$plain(comm, $($name,)* made)
        } }
    )*};
}
constructors! {
    MPI_Comm_dup PMPI_Comm_dup ();
    MPI_Comm_split PMPI_Comm_split (colour: c_int, key: c_int);
    MPI_Comm_create PMPI_Comm_create (group: MPI_Group);
    MPI_Cart_create PMPI_Cart_create (axes: c_int, sizes: Counts, periodic: Counts, reorder: c_int);
}
