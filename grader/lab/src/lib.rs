//! Labs and submissions as files: `lab.toml`, a lab's own solutions, and a student's folder. Nothing here runs them.

pub mod c;
mod catalog;
pub mod crates;
pub mod custom;
mod definition;
mod edit;
mod first_rubric;
mod folder;
pub mod helpers;
mod lab;
mod language;
pub mod layout;
pub mod manifest;
mod open;
mod points;
pub mod reset;
mod solutions;
mod student;
mod submission;
mod technique;
pub mod template;
mod track;
mod track_files;
pub mod upload;
mod validate;
mod wording;

pub use catalog::Catalog;
pub use definition::Definition;
pub use folder::Folder;
pub use lab::Lab;
pub use language::Language;
pub use layout::{BASELINE, KERNEL_FILE, REFERENCE, STUB};
pub use student::StudentFolder;
pub use submission::{Origin, Submission};
pub use technique::Technique;
pub use track::Track;
