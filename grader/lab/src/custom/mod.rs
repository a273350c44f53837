//! Labs of `kind = "custom"`: `lab.toml` gives the parameters, and `baseline/cpu.rs` the answers.

pub mod answers;
pub mod compare;
mod data;
mod definition;
mod distribution;
pub(crate) mod evaluate;
mod formula;
pub mod spec;

pub use definition::Custom;

pub(crate) const KIND: &str = "custom";
