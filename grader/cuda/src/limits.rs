//! Whether a launch fits a device. The card and the simulator share these checks and their wording.

use crate::occupancy::warps_that_fit_registers;
use crate::{Fault, Kernel, LaunchShape, Limits, Result, WARP_SIZE};

const AXES: [char; 3] = ['x', 'y', 'z'];

/// Checks a launch's shape. The error names the limit that was broken and a size that would work.
pub fn check_launch(kernel: &Kernel, shape: &LaunchShape, limits: &Limits) -> Result<()> {
    let broken = empty(shape)
        .or_else(|| threads(shape, limits))
        .or_else(|| axes("block", "threads", shape.block, limits.block))
        .or_else(|| axes("grid", "blocks", shape.grid, limits.grid))
        .or_else(|| launch_bound(kernel, shape))
        .or_else(|| registers(kernel, shape, limits))
        .or_else(|| shared_memory(kernel, shape, limits));
    match broken {
        None => Ok(()),
        Some(reason) => {
            Err(Fault::LaunchLimit.error(format!("`{}` cannot be launched: {reason}", kernel.name)))
        }
    }
}

fn empty(shape: &LaunchShape) -> Option<String> {
    if let Some(axis) = shape.block.iter().position(|&side| side == 0) {
        return Some(format!("its block has 0 threads along {}; an unused side is 1", AXES[axis]));
    }
    let axis = shape.grid.iter().position(|&side| side == 0)?;
    Some(format!(
        "its grid has 0 blocks along {}; an unused side is 1, and a count of blocks is rounded up, as in \
         `n.div_ceil(threads_per_block)`",
        AXES[axis]
    ))
}

fn threads(shape: &LaunchShape, limits: &Limits) -> Option<String> {
    let most = limits.threads_per_block;
    (shape.threads_per_block() > most.into()).then(|| {
        format!("{} is over the limit of {most} threads a block; {}", block(shape), suggest(shape, most))
    })
}

fn axes(what: &str, unit: &str, asked: [u32; 3], most: [u32; 3]) -> Option<String> {
    let axis = (0..3).find(|&axis| asked[axis] > most[axis])?;
    let advice = if axis == 0 { "give each thread more work" } else { "put the long side along x" };
    Some(format!(
        "its {what} has {} {unit} along {}, and the limit there is {}; {advice}",
        asked[axis], AXES[axis], most[axis]
    ))
}

fn launch_bound(kernel: &Kernel, shape: &LaunchShape) -> Option<String> {
    let bound = kernel.resources.launch_bound?;
    (shape.threads_per_block() > bound.into()).then(|| {
        format!("{} is over its own `__launch_bounds__({bound})`; {}", block(shape), suggest(shape, bound))
    })
}

fn registers(kernel: &Kernel, shape: &LaunchShape, limits: &Limits) -> Option<String> {
    let each = kernel.resources.registers?;
    let most = warps_that_fit_registers(each, limits.registers_per_block).saturating_mul(WARP_SIZE);
    (shape.threads_per_block() > most.into()).then(|| {
        format!(
            "each thread needs {each} registers, so the {} registers of a block are enough for {most} \
             threads, not for {}; {}, or ask the compiler for fewer registers with `__launch_bounds__({})`",
            limits.registers_per_block,
            block(shape),
            suggest(shape, most),
            shape.threads_per_block()
        )
    })
}

fn shared_memory(kernel: &Kernel, shape: &LaunchShape, limits: &Limits) -> Option<String> {
    let fixed = kernel.resources.static_shared_bytes;
    let room = limits.shared_bytes_per_block.saturating_sub(fixed);
    (shape.shared_bytes > room).then(|| {
        format!(
            "it asks for {} bytes of dynamic shared memory beside {fixed} of static, and a block can have {} \
             in all; at most {room} dynamic bytes would work",
            shape.shared_bytes, limits.shared_bytes_per_block
        )
    })
}

fn block(shape: &LaunchShape) -> String {
    match shape.block {
        [x, 1, 1] => format!("a block of {x} threads"),
        sides => format!("a block of {} = {} threads", product(sides), shape.threads_per_block()),
    }
}

fn product(sides: [u32; 3]) -> String {
    match sides {
        [x, y, 1] => format!("{x} x {y}"),
        [x, y, z] => format!("{x} x {y} x {z}"),
    }
}

/// A block of the same kind with at most `most` threads, found by halving the longest side.
fn suggest(shape: &LaunchShape, most: u32) -> String {
    if let [_, 1, 1] = shape.block {
        return format!("{most} threads or fewer would work");
    }
    let mut smaller = *shape;
    while smaller.threads_per_block() > most.max(1).into() {
        // Of equal sides this takes the last, which keeps x, the coalesced side, long.
        if let Some(longest) = smaller.block.iter_mut().max() {
            *longest = longest.div_ceil(2);
        }
    }
    format!("{} would work", product(smaller.block))
}
