//! The steps that the `class` commands take on one results folder.

mod deciding;
mod earlier_exports;
mod folder;
mod running;
mod scoring;

pub use deciding::Subject;
pub use folder::{ClassSession, InstructorFiles};
pub use running::{RegradeScope, RunSettings};

pub use crate::lists::ListFiles;
pub use crate::lists::decision_sheet::Request;
