//! What counts as a broadcast of one's own, and which call an error is put on.

use assert_cmd::assert::OutputAssertExt;

use crate::mpi::{has_mpi, student};
use crate::support::{AssertExt, Sandbox};

/// Moves the bytes in the way that `WAY` names, so that one build serves many tests.
const WAYS: &str = r#"
use std::ffi::{c_char, c_void};
use mpi::{Rank, ffi, topology::SimpleCommunicator, traits::*};

type Bcast = unsafe extern "C" fn(*mut c_void, i32, ffi::MPI_Datatype, i32, ffi::MPI_Comm) -> i32;
unsafe extern "C" {
    fn dlsym(library: isize, name: *const c_char) -> Bcast;
    #[link_name = "PMPI_Bcast"]
    fn declared(_: *mut c_void, _: i32, _: ffi::MPI_Datatype, _: i32, _: ffi::MPI_Comm) -> i32;
}

pub fn broadcast(world: &SimpleCommunicator, buffer: &mut [u8], length: &mut usize, root: Rank) {
    let others: Vec<_> = (0..world.size()).filter(|&rank| rank != root).collect();
    let is_root = world.rank() == root;
    if is_root {
        others.iter().for_each(|&rank| world.process_at_rank(rank).send(&*length));
    } else {
        world.process_at_rank(root).receive_into(length);
    }
    let (bytes, count) = (buffer.as_mut_ptr().cast::<c_void>(), *length as i32);
    let (byte, comm) = (u8::equivalent_datatype().as_raw(), world.as_raw());
    unsafe {
        let (mut request, ignore) = (ffi::RSMPI_REQUEST_NULL, ffi::RSMPI_STATUS_IGNORE);
        match std::env::var("WAY").unwrap().as_str() {
            "declared" => _ = declared(bytes, count, byte, root, comm),
            "immediate" => {
                ffi::PMPI_Ibcast(bytes, count, byte, root, comm, &mut request);
                ffi::PMPI_Wait(&mut request, ignore);
            }
            "looked-up" => _ = dlsym(-1, c"PMPI_Bcast".as_ptr())(bytes, count, byte, root, comm),
            "window" => {
                let (mut window, mut base) = (std::mem::zeroed(), std::ptr::null_mut::<c_void>());
                let room = if is_root { count } else { 0 };
                ffi::MPI_Win_allocate(room as _, 1, ffi::RSMPI_INFO_NULL, comm, (&raw mut base).cast(), &mut window);
                if is_root { base.copy_from(bytes, *length) }
                ffi::MPI_Win_fence(0, window);
                ffi::MPI_Get(bytes, count, byte, root, 0, count, byte, window);
                ffi::MPI_Win_fence(0, window);
            }
            _ if !is_root => _ = ffi::PMPI_Recv(bytes, count, byte, root, 0, comm, ignore),
            "profiled-sends" => others.iter().for_each(|&to| _ = ffi::PMPI_Send(bytes, count, byte, to, 0, comm)),
            "persistent-sends" => for to in others {
                ffi::MPI_Send_init(bytes, count, byte, to, 0, comm, &mut request);
                ffi::MPI_Start(&mut request);
                ffi::MPI_Wait(&mut request, ignore);
                ffi::MPI_Request_free(&mut request);
            },
            "buffered-sends" => {
                let room = vec![0_u8; 4 << 20].leak();
                ffi::MPI_Buffer_attach(room.as_mut_ptr().cast(), room.len() as i32);
                others.iter().for_each(|&to| _ = ffi::MPI_Bsend(bytes, count, byte, to, 0, comm));
            }
            "no-buffer" => _ = ffi::MPI_Bsend(bytes, count, byte, others[0], 0, comm),
            _ => _ = ffi::MPI_Pack_size(-1, byte, comm, std::ptr::null_mut()),
        }
    }
}
"#;

fn check(sandbox: &Sandbox, way: &str) -> (String, String) {
    let ran = sandbox.command("check --case whole-pieces --json").env("WAY", way).assert();
    (ran.outcome(), ran.track()["message"].as_str().unwrap_or_default().to_owned())
}

#[test]
fn the_librarys_broadcast_is_wrong_by_any_way_and_sends_of_any_kind_are_right() {
    if !has_mpi() {
        return;
    }
    let sandbox = student(WAYS);
    for (way, outcome) in [
        ("declared", "wrong: used-collective"),
        ("immediate", "wrong: used-collective"),
        ("looked-up", "wrong: not-by-sends"),
        ("window", "wrong: not-by-sends"),
        ("profiled-sends", "passed"),
        ("persistent-sends", "passed"),
        ("buffered-sends", "passed"),
    ] {
        let found = check(&sandbox, way);
        assert_eq!(found.0, outcome, "{way}: {}", found.1);
    }
}

#[test]
fn an_error_is_put_on_the_call_that_met_it_and_not_on_the_one_before() {
    if !has_mpi() {
        return;
    }
    let sandbox = student(WAYS);
    for (way, outcome, words) in [
        ("no-buffer", "crashed: no-send-buffer", "called MPI_Bsend, and no buffer is attached"),
        ("unwatched-call", "crashed: mpi-error", "met an error in MPI_Pack_size"),
    ] {
        let found = check(&sandbox, way);
        assert!(found.0 == outcome && found.1.contains(words), "{way}: {found:?}");
    }
}
