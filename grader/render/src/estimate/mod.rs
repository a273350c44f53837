//! Estimated times, each with the label that says so.

pub mod plots;
mod words;

pub use words::{changes, sentence, track_paragraphs, write_kernels};
