//! Findings, counters and prints, gathered over the launches of one trace.

use parlab_sim::Outcome;
use parlab_sim::limits::{MAX_FINDINGS, MAX_PRINTED_BYTES};

use parlab_sim::{Counters, Finding, LineProfile, WarpSample};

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
        self.coverage += Coverage {
            launches: 1,
            sampled_launches: outcome.sampled_blocks.is_some().into(),
            blocks: shape.blocks(),
            checked_blocks: outcome.sampled_blocks.unwrap_or(shape.blocks()),
        };
    }

    pub fn add_printed(&mut self, outcome: &Outcome) {
        if self.printed_truncated {
            return;
        }
        let kept = outcome.printed.floor_char_boundary(MAX_PRINTED_BYTES - self.printed.len());
        self.printed.push_str(&outcome.printed[..kept]);
        self.printed_truncated = outcome.printed_truncated || kept < outcome.printed.len();
    }

    pub fn add_counters(&mut self, kernel: &Kernel, shape: &LaunchShape, outcome: &Outcome) {
        let index = self.profiles.iter().position(|profile| profile.kernel == *kernel).unwrap_or_else(|| {
            let kernel = kernel.clone();
            let totals = Counters::default();
            self.profiles.push(KernelProfile {
                kernel,
                launches: 0,
                shape: *shape,
                totals,
                lines: Vec::new(),
            });
            self.profiles.len() - 1
        });
        let profile = &mut self.profiles[index];
        let threads = |shape: &LaunchShape| shape.blocks().saturating_mul(shape.threads_per_block());
        if threads(shape) > threads(&profile.shape) {
            profile.shape = *shape;
        }
        self.longest_chain += outcome.longest_chain;
        profile.launches += 1;
        profile.totals += &outcome.totals;
        for line in &outcome.lines {
            match profile.lines.binary_search_by_key(&line.line, |known| known.line) {
                Ok(index) => merge_line(&mut profile.lines[index], line),
                Err(index) => profile.lines.insert(index, line.clone()),
            }
        }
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
            (old.kind, old.line, old.other_line, &old.buffer)
                == (finding.kind, finding.line, finding.other_line, &finding.buffer)
        };
        if known.len() < MAX_FINDINGS && !known.iter().any(repeats) {
            known.push(finding);
        }
    }
}

/// Adds the counters, and keeps the most wasteful sample of each space and direction.
fn merge_line(known: &mut LineProfile, new: &LineProfile) {
    known.counters += &new.counters;
    let waste = |sample: &WarpSample| sample.cost.saturating_sub(sample.ideal_cost);
    for sample in &new.samples {
        match known.samples.iter_mut().find(|old| (old.space, old.store) == (sample.space, sample.store)) {
            Some(old) if waste(sample) > waste(old) => *old = sample.clone(),
            Some(_) => {}
            None => known.samples.push(sample.clone()),
        }
    }
}
