//! Autograders: a package that a course platform runs on one submission at a time. `docs/autograders.md` is the manual.

mod config;
mod grade;
mod host;
mod metadata;
pub mod package;
mod results;

pub use config::{AutograderConfig, AutograderPlatform, SPARE_SECONDS};
pub use grade::run;

/// The hidden command that a package's script runs.
pub const COMMAND: &str = "__autograde";
