//! All that a parlab solution imports.
//!
//! A CPU solution needs nothing from here. A GPU solution drives the card, or the simulator, through [`gpu`].

#![warn(missing_docs)]

pub mod gpu;
#[doc(hidden)]
pub mod harness;
mod tunables;
#[doc(hidden)]
pub mod wire;

/// Returns `default`, unless `parlab bench` is trying other values for `name`.
///
/// ```
/// let threads_per_block = parlab_api::tunable("block", 256);
/// assert_eq!(threads_per_block, 256);
/// ```
pub fn tunable(name: &str, default: u32) -> u32 {
    // The harness's own would tell a solution which experiment it is in.
    tunables::get(name).filter(|_| !name.starts_with("parlab-")).unwrap_or(default)
}

/// This crate's files, as paths under `src/` with their text.
#[cfg(feature = "source")]
#[doc(hidden)]
pub const SOURCE: &[(&str, &str)] = &[
    ("lib.rs", include_str!("lib.rs")),
    ("harness.rs", include_str!("harness.rs")),
    ("harness/foreign.rs", include_str!("harness/foreign.rs")),
    ("harness/interrupts.rs", include_str!("harness/interrupts.rs")),
    ("harness/replay.rs", include_str!("harness/replay.rs")),
    ("harness/sampling.rs", include_str!("harness/sampling.rs")),
    ("harness/sampling/clock.rs", include_str!("harness/sampling/clock.rs")),
    ("harness/sampling/decoy.rs", include_str!("harness/sampling/decoy.rs")),
    ("harness/sampling/lockstep.rs", include_str!("harness/sampling/lockstep.rs")),
    ("harness/sampling/needed.rs", include_str!("harness/sampling/needed.rs")),
    ("harness/sampling/ticks.rs", include_str!("harness/sampling/ticks.rs")),
    ("harness/signals.rs", include_str!("harness/signals.rs")),
    ("harness/stand_ins.rs", include_str!("harness/stand_ins.rs")),
    ("harness/writes.rs", include_str!("harness/writes.rs")),
    ("tunables.rs", include_str!("tunables.rs")),
    ("gpu/mod.rs", include_str!("gpu/mod.rs")),
    ("gpu/alone.rs", include_str!("gpu/alone.rs")),
    ("gpu/context.rs", include_str!("gpu/context.rs")),
    ("gpu/error.rs", include_str!("gpu/error.rs")),
    ("gpu/launch.rs", include_str!("gpu/launch.rs")),
    ("gpu/connection.rs", include_str!("gpu/connection.rs")),
    ("gpu/memory.rs", include_str!("gpu/memory.rs")),
    ("gpu/pinned.rs", include_str!("gpu/pinned.rs")),
    ("gpu/stream.rs", include_str!("gpu/stream.rs")),
    ("wire/mod.rs", include_str!("wire/mod.rs")),
    ("wire/ranks.rs", include_str!("wire/ranks.rs")),
    ("wire/codec.rs", include_str!("wire/codec.rs")),
];
