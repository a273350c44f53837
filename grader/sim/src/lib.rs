//! A warp-level PTX simulator that finds what a card hides.
//!
//! Parse a [`Module`], load it on a [`Machine`], allocate and fill buffers, and [`Machine::launch`].
//! Look for faults in a `-G` build, since the optimiser deletes bugs, and count in a `-lineinfo` build.

#![warn(missing_docs)]

mod alu;
mod counters;
mod error;
mod exec;
mod finding;
mod follow;
mod launch;
pub mod limits;
pub mod listing;
mod machine;
mod memory;
mod module;
mod program;
mod ptx;
mod race;
pub mod recording;
mod site;
mod stream;
mod texture;

pub use counters::{Counters, LineProfile, MemorySpace, WarpSample};
pub use error::{Error, ParseError};
pub use finding::{Finding, FindingKind};
pub use follow::{Follow, LineStep, ThreadAction, ThreadEvent, ThreadPath};
pub use launch::{DEFAULT_INSTRUCTION_BUDGET, HostUse, Launch, Options, Outcome, Sampling};
pub use machine::sampler::Sampler;
pub use machine::{Machine, ModuleId, Symbol, Transfer};
pub use memory::HostMemory;
pub use memory::address::is_host_address;
pub use module::{Kernel, Module, Param};
pub use ptx::source_name;
pub use stream::{Event, Stream};
pub use texture::{AddressMode, TexelFormat, TexelKind, Texture, TextureGeometry};
