//! Grades a whole class. The manual starts at `docs/instructor.md`.
//!
//! download -> `intake` -> `store` -> `grading` -> `enrolment` -> `marks` -> `exports` and `publish`
//!
//! `session` drives these steps on one results folder. Only `grading` runs anything, here or through `cluster`. All
//! that follows it is a function of the store and the instructor's files, and obeys the one rule in `evidence`. `term`
//! joins several folders. `autograder` grades one submission at a time, on a course platform.

mod assignment;
mod attempt;
pub mod autograder;
mod bounded;
pub mod bundle;
pub mod cluster;
pub mod course_file;
mod decisions;
mod download_format;
mod enrolment;
mod estimates;
mod evidence;
mod exports;
mod grading;
mod index;
pub mod intake;
mod lateness;
mod lists;
pub mod marks;
mod moment;
mod names;
mod output;
mod plausibility;
mod pseudonym;
pub mod publish;
mod rubric;
pub mod session;
pub mod similarity;
mod store;
mod stored_result;
mod student;
pub mod term;

pub use course_file::Course;
pub use student::MissingWork;
