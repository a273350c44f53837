//! Estimated times, for a machine with no card.

mod audit;
mod cards;
mod history;
mod ladder;
mod workload;

pub use audit::{card_key, for_points};
pub use cards::{measure_card, open_card};
pub use history::compare_with_last;
pub(crate) use ladder::{for_student, of_solution};
pub(crate) use workload::{Workload, least_bytes};
