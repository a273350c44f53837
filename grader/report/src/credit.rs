//! How much of each case a solution that failed has right.

use parlab_reference::Precision;
use serde::{Deserialize, Serialize};

/// One round of one case.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CaseCredit {
    pub name: String,
    pub precision: Option<Precision>,
    /// Whether only the course has it.
    pub hidden: bool,
    pub passed: bool,
    /// The share of its values that are right; 0 if it gave no answer.
    pub right: f64,
    /// The share that is right for no work: in a constant, in a copy of the input, or by chance.
    pub trivial: f64,
}

impl CaseCredit {
    /// The share that is right of the values which take work; `None` if there are none.
    pub fn share(&self) -> Option<f64> {
        (self.trivial < 1.0).then(|| ((self.right - self.trivial) / (1.0 - self.trivial)).max(0.0))
    }
}
