//! What `parlab cuda run` found.

use parlab_cuda::{Counters, Coverage, Diagnostic, Estimate, Finding, Kernel};
use serde::{Deserialize, Serialize};

use crate::profile::Profile;
use crate::verdict::Verdict;

const FORMAT: u32 = 1;

#[derive(Serialize)]
pub struct LaunchReport {
    pub format: u32,
    pub verdict: Verdict,
    /// Why the verdict is not `passed`.
    pub message: Option<String>,
    /// Where the buffers and prints come from: a card's name, or `simulator`.
    pub device: String,
    pub compiler: String,
    pub kernel: Option<Kernel>,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    /// Whether the simulator looked for faults.
    pub checked: bool,
    /// If it did, how many of the blocks had every check.
    pub coverage: Option<Coverage>,
    pub findings: Vec<Finding>,
    /// What CUDA leaves undefined but today's cards accept. It fails nothing.
    pub cautions: Vec<Finding>,
    /// `null` unless the simulator ran the kernel to its end.
    pub totals: Option<Counters>,
    pub profile: Option<Profile>,
    /// The one launch on a card, by the card's clock. It includes the driver's work on a first launch.
    pub kernel_seconds: Option<f64>,
    /// With `--estimate`, unless the kernel has a fault.
    pub estimate: Option<Estimate>,
    pub buffers: Vec<BufferAfter>,
    pub printed: String,
    /// What was left out, and why.
    pub notes: Vec<String>,
}

/// A buffer after the launch.
#[derive(Clone, Serialize, Deserialize)]
pub struct BufferAfter {
    /// Among the arguments, from 0.
    pub position: usize,
    pub name: String,
    pub element: String,
    pub count: usize,
    /// The first few elements.
    pub first: Vec<String>,
}

impl LaunchReport {
    pub fn new(compiler: String) -> Self {
        Self {
            format: FORMAT,
            verdict: Verdict::Passed,
            message: None,
            device: String::new(),
            compiler,
            kernel: None,
            errors: Vec::new(),
            warnings: Vec::new(),
            checked: false,
            coverage: None,
            findings: Vec::new(),
            cautions: Vec::new(),
            totals: None,
            profile: None,
            kernel_seconds: None,
            estimate: None,
            buffers: Vec::new(),
            printed: String::new(),
            notes: Vec::new(),
        }
    }
}
