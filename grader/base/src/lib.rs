//! What every other crate of the grader needs: errors, atomic files, formatting, statistics, the terminal, and all
//! that differs between operating systems.

pub mod error;
pub mod files;
pub mod format;
pub mod hash;
pub mod layer;
pub mod leftovers;
pub mod lines;
pub mod os;
pub mod parallel;
pub mod private;
pub mod stats;
pub mod terminal;
pub mod toml_file;
