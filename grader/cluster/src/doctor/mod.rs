//! Checks a machine's health and says what is wrong with it. It only advises: nothing is fetched, reset or changed.

mod cards;
mod check;
mod cluster;
mod compiler;
mod confinement;
mod diagnosis;
mod driver;
mod machine;
mod process;
mod processor;
mod ranks;
mod requirements;
mod tools;

pub use cluster::ClusterReport;
pub use machine::MachineReport;
pub use requirements::{OPTIONAL_CHECKS, Requirements};
