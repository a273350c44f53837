//! A report in the terminal, as a page, and as a folder of files.

mod cluster;
mod mpi;
pub mod page;
mod plots;
pub mod text;
mod timeline;
mod write;

pub use plots::bar_text;
pub use write::{csv_cell, write};
