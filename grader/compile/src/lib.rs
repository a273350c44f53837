//! From a submission's files to a program: by a compiler here, or out of a bundle that was built elsewhere.

mod builder;
mod bundle;
mod c;
mod cache;
mod checksums;
mod compilers;
pub mod cuda;
pub mod lab_folder;
pub mod pack;
pub mod parts;
mod prebuilt;
pub mod rust;
pub mod student_folder;
mod unit;
mod wheel;
mod workshop;

pub use builder::Builder;
pub use bundle::{AVX512, Bundle};
pub use c::c_compiler;
pub use compilers::Compilers;
pub use rust::rustc::Rustc;
pub use unit::{Built, Embedded, Hazards, Unit};
