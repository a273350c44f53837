//! Findings, counters and prints, gathered over the launches of one trace.

use parlab_sim::Outcome;
use parlab_sim::limits::{MAX_FINDINGS, MAX_PRINTED_BYTES};

use parlab_sim::Finding;

use crate::{Coverage, Kernel, KernelProfile, LaunchShape, Trace};

#[derive(Default)]
pub(super) struct Observed {
    findings: Vec<Finding>,
    cautions: Vec<Finding>,
    coverage: Coverage,
    pub checking_effort: u64,
    profiles: Vec<KernelProfile>,
    longest_chain: u64,
    printed: String,
    printed_truncated: bool,
}

impl Observed {
    pub fn add_findings(&mut self, findings: Vec<Finding>) {
        add_new(&mut self.findings, findings);
    }

    pub fn add_cautions(&mut self, cautions: Vec<Finding>) {
        add_new(&mut self.cautions, cautions);
    }

    pub fn add_coverage(&mut self, shape: &LaunchShape, outcome: &Outcome) {
        self.checking_effort += outcome.checking_effort;
        self.coverage += Coverage::of(shape, outcome);
    }

    pub fn add_printed(&mut self, outcome: &Outcome) {
        if self.printed_truncated {
            return;
        }
        let kept = outcome.printed.floor_char_boundary(MAX_PRINTED_BYTES - self.printed.len());
        self.printed.push_str(&outcome.printed[..kept]);
        self.printed_truncated = outcome.printed_truncated || kept < outcome.printed.len();
    }

    pub fn add_counters(&mut self, kernel: &Kernel, file: &str, shape: &LaunchShape, outcome: &Outcome) {
        let index = self.profiles.iter().position(|profile| profile.kernel == *kernel).unwrap_or_else(|| {
            self.profiles.push(KernelProfile::new(kernel.clone(), file, *shape));
            self.profiles.len() - 1
        });
        self.longest_chain += outcome.longest_chain;
        self.profiles[index].add_launch(shape, &outcome.totals, &outcome.lines);
    }

    pub fn move_into(self, trace: &mut Trace) {
        trace.findings = self.findings;
        trace.cautions = self.cautions;
        trace.coverage = self.coverage;
        trace.profiles = self.profiles;
        trace.longest_chain = self.longest_chain;
        trace.printed = self.printed;
        trace.printed_truncated = self.printed_truncated;
    }
}

/// Keeps what is new: a kernel launched in a loop repeats its faults.
fn add_new(known: &mut Vec<Finding>, findings: Vec<Finding>) {
    for finding in findings {
        let repeats = |old: &Finding| {
            (old.kind, &old.file, old.line, old.other_line, &old.buffer)
                == (finding.kind, &finding.file, finding.line, finding.other_line, &finding.buffer)
        };
        if known.len() < MAX_FINDINGS && !known.iter().any(repeats) {
            known.push(finding);
        }
    }
}
