//! Labs whose function runs on several ranks at once. Nothing here needs MPI.
//!
//! Such a lab's inputs describe the whole problem, and [`Distributed::share`] says what each rank is handed.
//! Its outputs hold every rank's arrays, under the names that [`on_rank`] gives.

pub mod broadcast;
mod layout;
pub mod sobel;

pub use crate::distributed::{Distributed, Fact, ParameterView, Partition, Probe, Probed, Traffic};
pub use layout::{MAX_RANKS, RANKS, REPEATS, RankLayout, collect, on_rank};
