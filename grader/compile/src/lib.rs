//! From a submission's files to a program: by a compiler here, or out of a bundle that was built elsewhere.

mod builder;
mod bundle;
mod cache;
mod checksums;
pub mod cuda;
pub mod pack;
pub mod rust;
mod unit;

pub use builder::Builder;
pub use bundle::{AVX512, Bundle};
pub use rust::rustc::Rustc;
pub use unit::{Built, Embedded, Hazards, Unit};
