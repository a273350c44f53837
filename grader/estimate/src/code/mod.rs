//! What the assembler would make of a kernel's PTX: its machine instructions, and their order.
//!
//! The rules follow what `ptxas` 13.0 does for `sm_90`, as its disassembly shows. They hold no time.

mod alignment;
mod costs;
mod facts;
mod fusion;
mod program;
mod registers;
mod schedule;
mod traces;

pub(crate) use costs::{Kind, Op};
pub(crate) use program::Code;
pub use registers::registers_needed;
pub(crate) use schedule::Schedule;
