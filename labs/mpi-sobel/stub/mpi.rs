//! Sobel across ranks, with threads in each. README.md has the definition and the tasks.

#[allow(unused_imports)]
use mpi::datatype::{Partition, PartitionMut};
use mpi::topology::SimpleCommunicator;
#[allow(unused_imports)]
use mpi::traits::*;
use num_complex::Complex;
#[allow(unused_imports)]
use rayon::prelude::*;

use super::Real;

/// Every rank of `world` calls this. Afterwards, rank 0 holds `gx + i gy` and its magnitude for every pixel.
///
/// On rank 0 the three slices hold `height` rows of `width` pixels, and the two planes start as junk.
/// On the other ranks the slices are empty. Every rank knows `width` and `height`, which are at least 1.
pub fn sobel(
    world: &SimpleCommunicator,
    input: &[u8],
    magnitude: &mut [Real],
    gradient: &mut [Complex<Real>],
    width: usize,
    height: usize,
) {
    // TODO: replace these two lines.
    let _ = (world, input, magnitude, gradient, width, height);
    todo!()
}
