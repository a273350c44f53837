//! Grades a whole class: download -> intake -> store -> grading -> marks -> publish. `docs/instructor.md` is the manual.
//!
//! `session` drives these steps on one results folder. Only `grading` runs anything, here or through `cluster`. All
//! that follows it is a function of the store and the course file. `autograder` grades one submission at a time, on a
//! course platform.

mod assignment;
pub mod autograder;
mod bounded;
pub mod bundle;
pub mod cluster;
pub mod course_file;
mod download_format;
mod grading;
mod index;
pub mod intake;
mod lateness;
mod lists;
pub mod marks;
mod plausibility;
mod pseudonym;
pub mod publish;
mod rubric;
pub mod session;
pub mod similarity;
mod store;
mod stored_result;
mod student;

pub use course_file::Course;
