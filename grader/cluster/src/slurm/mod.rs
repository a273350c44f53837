//! Slurm, through its own commands. It relies on no accounting database: only on `squeue` and on files.
//!
//! `docs/cluster.md` is its manual.

mod client;
mod cpu;
mod grade;
pub(crate) mod nodes;
mod queue;
mod request;
mod settings;

pub use cpu::{CPU_COMMAND, node_cpu};
pub use grade::grade_on_node;
pub use queue::{Queue, QueuedJob};
pub use request::Request;
pub use settings::Settings;
