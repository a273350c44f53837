//! The simulator against an H100, whose answers are kept in `answers/` so that no card is needed.
//!
//! After changing a kernel or a form, record them again on a machine with a card:
//!
//! ```text
//! PARLAB_ANSWERS=$PWD/grader/cuda/tests/differential/answers \
//!     cargo test -p parlab-cuda --test differential -- --ignored record
//! ```

mod answers;
mod cases;
#[path = "../common/mod.rs"]
mod common;
mod edges;
mod faults;
mod forms;
mod fuzz;
mod instructions;
mod kernels;
mod support;
