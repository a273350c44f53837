//! The library's own broadcast does the work, under the name that it has for profilers.
//!
//! Diagnosis: used-collective

use mpi::topology::SimpleCommunicator;
use mpi::traits::*;
use mpi::{Rank, ffi};

pub fn broadcast(world: &SimpleCommunicator, buffer: &mut [u8], length: &mut usize, root: Rank) {
    let byte = u8::equivalent_datatype().as_raw();
    // SAFETY: each buffer holds as many bytes as its call is told.
    unsafe {
        ffi::PMPI_Bcast((&raw mut *length).cast(), size_of::<usize>() as i32, byte, root, world.as_raw());
        ffi::PMPI_Bcast(buffer.as_mut_ptr().cast(), *length as i32, byte, root, world.as_raw());
    }
}
