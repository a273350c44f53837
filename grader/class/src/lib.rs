//! A whole class: download -> intake -> store -> examine -> marks -> publish. `docs/instructor.md` is its manual.
//!
//! Only `examine` runs anything. All that follows it is a function of the store and the course file.

pub mod autograder;
mod ceiling;
pub mod cluster;
pub mod course_file;
mod exam;
pub mod examine;
pub mod intake;
pub mod lateness;
pub mod ledger;
pub mod lists;
pub mod marks;
mod pseudonym;
pub mod publish;
mod record;
mod similarity;
pub mod store;

pub use course_file::Course;
pub use exam::Exam;
pub use record::Record;
