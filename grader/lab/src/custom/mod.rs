//! Labs of `kind = "custom"`: `lab.toml` gives the parameters, and `baseline/cpu.rs` the answers.

pub mod answers;
mod array_file;
pub mod checker;
pub mod compare;
mod data;
mod definition;
pub(crate) mod distribution;
pub(crate) mod evaluate;
mod figures;
mod formula;
pub mod generator;
mod inputs;
mod order;
pub mod parameter;
pub mod prebuilt;
mod ranks;
mod shapes;
pub mod spec;
mod tables;

pub use definition::{Custom, Sources};

pub(crate) const KIND: &str = "custom";
