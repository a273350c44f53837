//! What came of running a whole CUDA program.

use parlab_base::error::Exit;
use parlab_cuda::{Counters, Coverage, Finding};
use serde::Serialize;

use crate::profile::Profile;
use crate::verdict::Verdict;

const FORMAT: u32 = 1;

#[derive(Serialize)]
pub struct ProgramReport {
    pub format: u32,
    pub verdict: Verdict,
    /// Why the verdict is not `passed`.
    pub message: Option<String>,
    /// A card's name, or `simulator`.
    pub device: String,
    pub compiler: String,
    /// The compiler's errors and warnings, as it wrote them.
    pub build_log: String,
    /// The program's own, as a shell would give it. `null` if it was never started, or if parlab stopped it.
    pub exit_code: Option<i32>,
    /// Its standard output, if that was captured.
    pub printed: String,
    /// `null` unless the simulator ran it.
    pub coverage: Option<Coverage>,
    pub findings: Vec<Finding>,
    pub cautions: Vec<Finding>,
    /// With a profile, the counters of all launches together.
    pub totals: Option<Counters>,
    /// One for each file that has a kernel which ran.
    pub profiles: Vec<Profile>,
    /// What a card would take, if the simulator ran a kernel and found no fault.
    pub estimate: Option<parlab_cuda::Estimate>,
    pub notes: Vec<String>,
    /// The signal with which the user stopped the run.
    #[serde(skip)]
    pub interrupted_by: Option<i32>,
}

impl ProgramReport {
    pub fn new(device: &str) -> Self {
        Self {
            format: FORMAT,
            verdict: Verdict::Passed,
            message: None,
            device: device.to_owned(),
            compiler: String::new(),
            build_log: String::new(),
            exit_code: None,
            printed: String::new(),
            coverage: None,
            findings: Vec::new(),
            cautions: Vec::new(),
            totals: None,
            profiles: Vec::new(),
            estimate: None,
            notes: Vec::new(),
            interrupted_by: None,
        }
    }

    pub fn conclude(&mut self, verdict: Verdict, message: impl Into<String>) {
        (self.verdict, self.message) = (verdict, Some(message.into()));
    }

    /// The program's own exit code, unless parlab has something to say.
    pub fn exit(&self) -> i32 {
        match (self.interrupted_by, self.exit_code) {
            (Some(signal), _) => 128 + signal,
            _ if !self.findings.is_empty() => Exit::FellShort as i32,
            (None, Some(code)) => code,
            (None, None) => self.verdict.exit(true) as i32,
        }
    }
}
