//! How well a solution shares its work: all of the work, over the longest part that one worker must do alone.

use serde::{Deserialize, Serialize};

/// Who shares the work, and so what it is counted in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SharedAmong {
    /// Seconds of processor time.
    Threads,
    /// Instructions, on the simulator.
    GpuThreads,
    /// Seconds of processor time outside MPI.
    Ranks,
    /// Bytes that ranks send.
    Senders,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sharing {
    pub among: SharedAmong,
    /// The input in a few words.
    pub input: String,
    /// Changes with the lab's settings for this measurement.
    pub key: String,
    /// The work that counts. Work that the answer does not need is left out.
    pub work: f64,
    /// The longest chain; 0 if the run did not come to its end.
    pub chain: f64,
    /// The parallelism up to which nothing is earned, and that from which all is.
    pub none_at: f64,
    pub full_at: f64,
    /// Why some work was left out, or why the run did not end.
    pub remark: Option<String>,
}

impl Sharing {
    /// How many work at once, on average.
    pub fn parallelism(&self) -> f64 {
        if self.chain > 0.0 { self.work / self.chain } else { 0.0 }
    }
}
