//! Times the link between two ranks.

use std::time::Instant;

use mpi::ffi;

/// Noise only ever adds to a time, so the best of these counts. The first also opens the connection.
const ROUND_TRIPS: usize = 6;

/// Half of the nanoseconds that `bytes` take to reach `peer` and come back. The lower of the two ranks sends first.
pub fn one_way(rank: i32, peer: i32, bytes: u32) -> u64 {
    let mut message = vec![1_u8; bytes as usize];
    let mut round_trip = || {
        let started = Instant::now();
        for sends in [rank < peer, rank > peer] {
            let (data, count) = (message.as_mut_ptr().cast(), bytes as i32);
            // SAFETY: the buffer holds `count` bytes, and both calls are done with it when they return.
            unsafe {
                let (byte, world) = (ffi::RSMPI_UINT8_T, ffi::RSMPI_COMM_WORLD);
                match sends {
                    true => ffi::PMPI_Send(data, count, byte, peer, 0, world),
                    false => ffi::PMPI_Recv(data, count, byte, peer, 0, world, ffi::RSMPI_STATUS_IGNORE),
                }
            };
        }
        started.elapsed().as_nanos() as u64 / 2
    };
    (0..ROUND_TRIPS).map(|_| round_trip()).min().unwrap_or(0)
}
