//! Estimates how long a card would take for a launch, from a sample of its blocks.
//!
//! The simulator records the blocks. `code` works out what the assembler would make of the PTX, `memory` where each
//! request is served, `replay` how long a block takes by itself, and `queueing` how the blocks share the card. The same
//! input always gives the same estimate.

mod accuracy;
pub mod calibration;
mod card;
mod clock;
mod code;
mod demand;
mod estimate;
mod estimator;
mod explain;
mod memory;
mod queueing;
mod replay;
mod requests;
mod sample;
mod streams;

pub use card::{BadCard, CardModel, Chip, Host};
pub use clock::{Clock, Task};
pub use code::registers_needed;
pub use estimate::{LaunchEstimate, Limit, LineTime, Remedy, Saving};
pub use estimator::{Estimator, Resources};
pub use sample::NoEstimate;
