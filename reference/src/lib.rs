//! What is right in each parlab lab: inputs, oracles, float comparison and data formats.
//!
//! This crate starts no process, reads no clock and knows nothing of CUDA. The grader sees a lab only
//! through the [`Problem`] and [`BuiltIn`] traits.

#![warn(missing_docs)]

mod array;
mod batches;
mod distributed;
mod distribution;
mod element;
mod error;
pub mod fdtd;
pub mod figure;
mod float;
pub mod formats;
mod judgement;
mod lab;
pub mod mpi;
pub mod nbody;
mod observation;
mod parallel;
mod rng;
mod settings;
mod signature;
mod simd;
pub mod sobel;
mod values;

pub use array::Array;
pub use batches::Batches;
pub use distributed::Distributed;
pub use distribution::Shape;
pub use element::Element;
pub use error::BadInput;
pub use float::{Precision, ulps_between};
pub use judgement::{Judgement, Objection, Tally, Tolerance, Worst};
pub use lab::{BuiltIn, Cause, Checkpoint, Dynamics, Exported, Imported, Impulses, Probe, Problem, WorkUnit};
pub use observation::Observation;
pub use rng::Rng;
pub use settings::{Setting, Settings, closest};
pub use signature::{Access, ImpliedSize, Kind, Parameter, RETURNED, Signature};
pub use values::{Value, Values};

/// The values that `kind` may take in a `lab.toml`.
pub const KINDS: [&str; 6] = ["fdtd", "mpi-broadcast", "mpi-sobel", "nbody", "sobel", "sobel-batch"];

/// The lab of that kind.
pub fn lab(kind: &str) -> Option<Box<dyn BuiltIn>> {
    match kind {
        "fdtd" => Some(Box::new(fdtd::Fdtd)),
        "mpi-broadcast" => Some(Box::new(mpi::broadcast::Broadcast)),
        "mpi-sobel" => Some(Box::new(mpi::sobel::HybridSobel)),
        "nbody" => Some(Box::new(nbody::NBody)),
        "sobel" => Some(Box::new(sobel::Sobel)),
        "sobel-batch" => Some(Box::new(sobel::SobelBatch)),
        _ => None,
    }
}
