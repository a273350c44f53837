//! Estimated times, for a machine with no card.

mod cards;

pub use cards::{measure_card, open_card};
