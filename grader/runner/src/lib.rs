//! Calls a built program: in a process of its own, beside a device process, or on MPI's ranks.
//!
//! The grader keeps the clock. A solution's process is frozen except between "go" and "done".

mod arena;
mod by_precision;
mod call;
pub mod device;
mod executor;
mod failure;
#[cfg(feature = "fake")]
mod fake;
mod mpi;
mod process;
mod program;
pub mod replay;
mod thread_times;

pub use arena::Arena;
pub use by_precision::ByPrecision;
pub use call::Call;
pub use executor::{Executor, RankRecord, Run, SetUp};
pub use failure::{Ending, Failure, Outcome};
#[cfg(feature = "fake")]
pub use fake::FakeExecutor;
pub use mpi::executor::{Judge, MpiExecutor};
pub use mpi::launcher::Launcher;
pub use mpi::spread::{Hosts, agent};
pub use process::ProcessExecutor;
pub use program::Program;
pub use thread_times::ThreadTimes;
