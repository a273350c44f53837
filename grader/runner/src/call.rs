//! The conditions of one call of a solution.

use std::time::Duration;

use parlab_api::wire::Tunable;
use parlab_base::os;
use parlab_cuda::OperationKind;

/// How to call a solution.
#[derive(Debug, Clone)]
pub struct Call {
    pub threads: usize,
    pub time_limit: Duration,
    pub tunables: Vec<Tunable>,
    /// The device leaves out the launches or the uploads, to show whether the answer depends on them.
    pub left_out: Option<OperationKind>,
    /// Whether the simulator gives every check only to a sample of a large launch's blocks.
    pub sampled: bool,
    /// If false, the run may come back without its outputs.
    pub wants_outputs: bool,
}

impl Call {
    /// On every core, with nothing tuned.
    pub fn within(time_limit: Duration) -> Self {
        Self {
            threads: os::cores(),
            time_limit,
            tunables: Vec::new(),
            left_out: None,
            sampled: false,
            wants_outputs: true,
        }
    }
}
