//! Checks a sample of a launch's blocks.
//!
//! CUDA promises no order among blocks, so a run of some of them is the start of a run that a card might make,
//! and whatever is found in it is a true fault. A block that waits for one outside the sample is given up.

use super::Setup;
use super::grid::{Grid, Run};
use crate::Error;
use crate::memory::Global;

/// Beyond this many blocks, more of them seldom show anything new.
const MAX_BLOCKS: u64 = 64;
/// The share of the allowance that a large launch spends: one part in this many.
const SHARE: u64 = 4;

pub(crate) enum Sample {
    /// Every block can be checked within the allowance.
    Small,
    /// The sample was the whole launch, and has run to its end or to a fault.
    Whole(Run),
    Part(Run),
}

/// Runs the first block and the last, and then as many others as `allowance` pays for.
pub(crate) fn run_sample(setup: &Setup, global: &mut Global, allowance: u64) -> Result<Sample, Error> {
    let blocks = setup.blocks();
    let mut grid = Grid::new(setup, global, true);
    let ends = blocks.min(2);
    let mut ran = grid.run_blocks(choose(setup.launch.grid, ends).into_iter())?;
    let block_effort = grid.greatest_effort.max(1);
    if blocks == ends && (grid.ended == blocks || !ran) {
        return Ok(Sample::Whole(grid.finish(ran)));
    }
    if block_effort.saturating_mul(blocks) <= allowance {
        return Ok(Sample::Small);
    }
    if ran {
        let count = (allowance / SHARE / block_effort).clamp(ends, MAX_BLOCKS);
        ran = grid.run_blocks(choose(setup.launch.grid, count).into_iter().skip(ends as usize))?;
    }
    let sampled_blocks = Some(grid.ended);
    let mut run = grid.finish(ran);
    run.outcome.sampled_blocks = sampled_blocks;
    Ok(Sample::Part(run))
}

/// At most `count` different blocks: the ends, their neighbours, the corners, and then pairs from all over.
/// Neighbours come together because most races between blocks are between neighbours.
fn choose(grid: [u32; 3], count: u64) -> Vec<u64> {
    let [width, height, depth] = grid.map(u64::from);
    let blocks = width * height * depth;
    let last = blocks - 1;
    let from_both_ends = [0, 1, width, width - 1, width * height].into_iter().filter(|&block| block <= last);
    let from_both_ends = from_both_ends.flat_map(|block| [block, last - block]);
    // Multiples of the golden ratio spread evenly, however many are taken.
    let spread = (1..=2 * MAX_BLOCKS).map(|step| {
        ((u128::from(step.wrapping_mul(0x9e37_79b9_7f4a_7c15)) * u128::from(blocks)) >> 64) as u64
    });
    let mut chosen = Vec::new();
    for block in from_both_ends.chain(spread.flat_map(|block| [block, last.min(block + 1)])) {
        if chosen.len() as u64 == count {
            break;
        }
        if !chosen.contains(&block) {
            chosen.push(block);
        }
    }
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_starts_with_the_ends_their_neighbours_and_the_corners() {
        assert_eq!(choose([10, 10, 1], 8), [0, 99, 1, 98, 10, 89, 9, 90]);
        assert_eq!(choose([1, 1, 1], 8), [0]);
        assert_eq!(choose([3, 1, 1], 8), [0, 2, 1]);
    }

    #[test]
    fn a_sample_of_the_largest_grid_reaches_every_eighth_of_it() {
        let grid = crate::limits::MAX_GRID;
        let eighth = grid.map(u64::from).iter().product::<u64>().div_ceil(8);
        let reached =
            choose(grid, MAX_BLOCKS).iter().fold(0, |reached, block| reached | 1 << (block / eighth));
        assert_eq!(reached, 0xff);
    }
}
