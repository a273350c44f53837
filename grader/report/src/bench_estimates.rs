//! The results of `parlab bench`, where its times are estimates.

use parlab_cuda::Estimate;
use parlab_lab::Track;

use crate::bench::{CandidateKind, CandidateTimes, Ceilings, Comparison, TrackResults};
use crate::estimate::{EstimatedInput, RungEstimate};
use crate::verdict::Verdict;

impl Ceilings {
    /// Of the card of `estimate`. `rates` are those of a copy, and of arithmetic in `f32` and in `f64`.
    pub fn estimated(estimate: &Estimate, rates: [f64; 3]) -> Self {
        let [copy_bytes_per_second, f32_flops_per_second, f64_flops_per_second] = rates;
        Self {
            hardware: estimate.label().replacen('e', "E", 1),
            estimated_card: Some(estimate.card.clone()),
            copied_bytes: 512 << 20,
            copy_bytes_per_second,
            f32_flops_per_second,
            f64_flops_per_second,
            empty_call_seconds: 0.0,
            launch_seconds: Some(0.0),
        }
    }
}

impl CandidateTimes {
    pub fn estimated(rung: &RungEstimate, role: CandidateKind, host_to_host: bool) -> Self {
        Self {
            name: rung.name.clone(),
            role,
            verdict: Verdict::Passed,
            remark: None,
            bytes: Some(rung.memory_bytes).filter(|&bytes| bytes > 0.0),
            calls_per_sample: 1,
            seconds: vec![if host_to_host { rung.total_seconds } else { rung.seconds }],
        }
    }
}

impl Comparison {
    pub fn estimated(input: &EstimatedInput, entries: Vec<CandidateTimes>) -> Self {
        let EstimatedInput { input, precision, work, least_bytes } = input.clone();
        Self { input, precision, work, least_bytes, entries }
    }
}

impl TrackResults {
    pub fn estimated(track: Track, ceilings: Ceilings, comparisons: Vec<Comparison>) -> Self {
        let mut verdicts =
            comparisons.iter().flat_map(|comparison| &comparison.entries).map(|entry| entry.verdict);
        let verdict = verdicts.find(|&verdict| verdict != Verdict::Passed).unwrap_or(Verdict::Passed);
        Self { track, verdict, reason: None, ceilings: Some(ceilings), comparisons, sweep: None }
    }
}
