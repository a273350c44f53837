//! Slurm, through its own commands. It needs no accounting database: jobs are followed by `squeue` and by files.
//!
//! `docs/cluster.md` is its manual.

mod client;
mod cpu;
mod grade;
pub(crate) mod nodes;
mod partitions;
mod queue;
mod request;
mod settings;
pub(crate) mod survey;

pub use cpu::{CPU_COMMAND, node_cpu};
pub use grade::grade_on_node;
pub use queue::{Queue, QueuedJob};
pub use request::Request;
pub use settings::Settings;
