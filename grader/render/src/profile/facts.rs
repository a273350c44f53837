//! What is said of a profile beside its listing.

use parlab_base::format::counted;
use parlab_cuda::{Limiter, Occupancy};
use parlab_report::profile::ratios::percent;
use parlab_report::profile::{Profile, ProfiledKernel};

pub fn caveat(profile: &Profile) -> String {
    format!("These are counts from the simulator, of code by {}. They are not times.", profile.compiler)
}

/// Such as "2 launches, the largest 16 blocks of 256 threads".
pub fn launches(kernel: &ProfiledKernel) -> String {
    let extent = |[x, y, z]: [u32; 3], noun| match (y, z) {
        (1, 1) => counted(x as usize, noun, &format!("{noun}s")),
        (_, 1) => format!("{x} x {y} {noun}s"),
        _ => format!("{x} x {y} x {z} {noun}s"),
    };
    let shape = &kernel.counted.shape;
    let shape = format!("{} of {}", extent(shape.grid, "block"), extent(shape.block, "thread"));
    match kernel.counted.launches {
        1 => shape,
        launches => format!("{launches} launches, the largest {shape}"),
    }
}

/// Registers, shared memory, occupancy and the advice, as (label, text).
pub fn facts(kernel: &ProfiledKernel) -> [(&'static str, String); 4] {
    let resources = &kernel.counted.kernel.resources;
    let registers = match (resources.registers, resources.local_bytes) {
        (None, _) => "unknown: clang does not assign them".to_owned(),
        (Some(count), 0) => format!("{count} a thread"),
        (Some(count), local) => format!("{count} a thread, and {local} bytes of local memory"),
    };
    let shared = u64::from(resources.static_shared_bytes) + u64::from(kernel.counted.shape.shared_bytes);
    let Occupancy { warps, most_warps, limited_by, .. } = kernel.occupancy;
    let limit = match limited_by {
        _ if warps == most_warps => "",
        Limiter::Threads | Limiter::Blocks => ", limited by the block's size",
        Limiter::Registers => ", limited by registers",
        Limiter::SharedMemory => ", limited by shared memory",
    };
    let share = percent(kernel.occupancy.share());
    [
        ("Registers", registers),
        ("Shared memory", if shared == 0 { "none".to_owned() } else { format!("{shared} bytes a block") }),
        (
            "Occupancy",
            format!("{share}: {warps} of {most_warps} warps on a multiprocessor of an H100{limit}"),
        ),
        ("Most worth changing", kernel.advice.text.clone()),
    ]
}
