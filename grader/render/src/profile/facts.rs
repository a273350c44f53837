//! What is said of a profile beside its listing.

use parlab_base::format::{counted, duration};
use parlab_cuda::{Limiter, Occupancy};
use parlab_report::profile::ratios::percent;
use parlab_report::profile::{Profile, ProfiledKernel};

pub fn caveat(profile: &Profile) -> String {
    let of = if profile.is_of_one_block { " for one block" } else { "" };
    let rest = match &profile.estimate {
        Some(estimate) => format!("\nTimes are {}.", estimate.label()),
        None => " They are not times.".to_owned(),
    };
    format!("These are counts from the simulator{of}, of code by {}.{rest}", profile.compiler)
}

/// The time of all its kernels.
pub fn time(profile: &Profile) -> Option<String> {
    Some(crate::estimate::sentence(
        profile.estimate.as_ref()?,
        profile.estimated_input.as_deref().unwrap_or_default(),
    ))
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
pub fn facts(profile: &Profile, kernel: &ProfiledKernel) -> Vec<(&'static str, String)> {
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
    let mut facts = vec![
        ("Registers", registers),
        ("Shared memory", if shared == 0 { "none".to_owned() } else { format!("{shared} bytes a block") }),
        (
            "Occupancy",
            format!("{share}: {warps} of {most_warps} warps on a multiprocessor of an H100{limit}"),
        ),
    ];
    if let Some(own) = profile.estimate_of(kernel) {
        if profile.estimate.as_ref().is_some_and(|all| all.kernels.len() > 1) {
            facts.push((
                "Estimated time",
                format!("{}, bound by {}", duration(own.time.seconds), own.bound_by.words()),
            ));
        }
        facts.extend(crate::estimate::changes(&kernel.ranked_advice, own));
    }
    facts
        .extend(kernel.ranked_advice.is_empty().then(|| ("Most worth changing", kernel.advice.text.clone())));
    facts
}
