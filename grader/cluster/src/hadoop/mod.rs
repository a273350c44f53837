//! Runs a solution as a MapReduce job, under the user's `hadoop` or Hadoop's own local runner.
//!
//! The job's folder holds this program, a bundle of the one solution, and a jar of the Java beside this file.
//! Hadoop ships all three to each task, and NVRTC with them if the solution has kernels.

mod client;
mod failure;
mod frames;
mod input;
mod jars;
mod java;
mod job;
mod lines;
mod summary;
pub mod task;

pub use client::Client;
pub use failure::FailedAttempt;
pub use job::{FinishedJob, MapReduceJob};
pub use summary::Summary;
