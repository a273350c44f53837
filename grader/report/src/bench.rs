//! What `parlab bench` found. The terminal, `bench.json` and the plots all show this, and its fields are stable.

use parlab_base::stats;
use parlab_lab::Track;
use parlab_reference::Precision;
use serde::Serialize;

use crate::timing::FULL_SHARE;
use crate::verdict::Verdict;

pub const FORMAT: u32 = 1;

#[derive(Debug, Serialize)]
pub struct Results {
    pub format: u32,
    pub seed: u64,
    pub labs: Vec<LabResults>,
}

#[derive(Debug, Serialize)]
pub struct LabResults {
    pub lab: String,
    /// What the work counts, in the plural.
    pub unit: String,
    pub flops_per_work: Option<f64>,
    /// Whether a card's times are those of the whole call.
    pub host_to_host: bool,
    pub tracks: Vec<TrackResults>,
}

#[derive(Debug, Serialize)]
pub struct TrackResults {
    pub track: Track,
    pub verdict: Verdict,
    /// Why nothing was measured.
    pub reason: Option<String>,
    pub ceilings: Option<Ceilings>,
    #[serde(rename = "races")]
    pub comparisons: Vec<Comparison>,
    pub sweep: Option<Sweep>,
}

/// What the processor or the card can do at best, and what the harness costs on it.
#[derive(Debug, Clone, Serialize)]
pub struct Ceilings {
    pub hardware: String,
    /// If the times are estimates, the name of their card.
    pub estimated_card: Option<String>,
    pub copied_bytes: usize,
    /// Bytes read plus bytes written.
    pub copy_bytes_per_second: f64,
    pub f32_flops_per_second: f64,
    pub f64_flops_per_second: f64,
    /// The time of a solution that returns at once.
    pub empty_call_seconds: f64,
    /// For each of many empty kernels, from the solution's queue to the card.
    pub launch_seconds: Option<f64>,
}

/// Every candidate on one workload.
#[derive(Debug, Serialize)]
pub struct Comparison {
    pub input: String,
    pub precision: Option<Precision>,
    pub work: f64,
    /// Each array read once and each output written once.
    pub least_bytes: f64,
    pub entries: Vec<CandidateTimes>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CandidateKind {
    Rung,
    /// The solution that the user asked about.
    Challenger,
    Peer,
}

#[derive(Debug, Clone, Serialize)]
pub struct CandidateTimes {
    pub name: String,
    pub role: CandidateKind,
    pub verdict: Verdict,
    /// Why it has no time; for a peer, also how its answers differ from the lab's.
    pub remark: Option<String>,
    /// What it moves to and from memory in a call, where the lab has counted that.
    pub bytes: Option<f64>,
    /// Quick calls are timed in batches.
    pub calls_per_sample: usize,
    /// The time of a call in each sample. On a card, the time of the kernels alone.
    pub seconds: Vec<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SweepAxis {
    Threads,
    /// Threads in a block.
    Block,
}

/// Speed against one setting.
#[derive(Debug, Serialize)]
pub struct Sweep {
    pub knob: SweepAxis,
    pub input: String,
    pub work: f64,
    pub curves: Vec<Curve>,
    /// With threads, a loop that shares nothing: the most speedup that this machine's cores give.
    pub control: Option<Curve>,
}

#[derive(Debug, Serialize)]
pub struct Curve {
    pub name: String,
    pub points: Vec<Point>,
}

#[derive(Debug, Serialize)]
pub struct Point {
    pub setting: usize,
    pub seconds: Vec<f64>,
}

impl TrackResults {
    pub fn unmeasured(track: Track, verdict: Verdict, reason: String) -> Self {
        Self { track, verdict, reason: Some(reason), ceilings: None, comparisons: Vec::new(), sweep: None }
    }
}

impl CandidateTimes {
    pub fn median(&self) -> Option<f64> {
        (!self.seconds.is_empty()).then(|| stats::median(&self.seconds))
    }

    pub fn spread(&self) -> Option<f64> {
        (!self.seconds.is_empty()).then(|| stats::spread(&self.seconds))
    }
}

impl Sweep {
    pub fn settings(&self) -> Vec<usize> {
        self.curves.iter().take(1).flat_map(|curve| &curve.points).map(|point| point.setting).collect()
    }

    /// Each setting at which `curve` ran, with its speedup over one thread or its billions of work a second.
    pub fn values(&self, curve: &Curve) -> Vec<(usize, f64)> {
        let scale = match (self.knob, curve.points.first()) {
            (SweepAxis::Threads, Some(alone)) => stats::median(&alone.seconds),
            _ => self.work / 1e9,
        };
        let values = curve.points.iter().map(|point| (point.setting, scale / stats::median(&point.seconds)));
        values.filter(|(_, value)| value.is_finite()).collect()
    }
}

impl Ceilings {
    pub fn flops_per_second(&self, precision: Option<Precision>) -> f64 {
        if precision == Some(Precision::F64) { self.f64_flops_per_second } else { self.f32_flops_per_second }
    }
}

impl Comparison {
    /// The input with its precision.
    pub fn title(&self) -> String {
        self.precision.map_or_else(|| self.input.clone(), |precision| format!("{}, {precision}", self.input))
    }

    /// The entries that have a time, each with its work a second.
    pub fn rates(&self) -> impl Iterator<Item = (&CandidateTimes, f64)> {
        self.entries.iter().filter_map(|entry| Some((entry, self.work / entry.median()?)))
    }

    /// The traffic of the plainest rung that was counted, or else the least that the problem allows.
    pub fn plain_bytes(&self) -> f64 {
        self.entries.iter().find_map(|entry| entry.bytes).unwrap_or(self.least_bytes)
    }

    /// The roofline's limit on work a second, and whether it is memory that sets it.
    pub fn roof(&self, ceilings: &Ceilings, flops_per_work: f64) -> (f64, bool) {
        let by_memory = self.work / self.plain_bytes() * ceilings.copy_bytes_per_second;
        let by_arithmetic = ceilings.flops_per_second(self.precision) / flops_per_work;
        (by_memory.min(by_arithmetic), by_memory < by_arithmetic)
    }

    /// The highest rung that the challenger matches, by the rule of a grade, and the next one.
    pub fn standing(&self) -> Option<(Option<&CandidateTimes>, Option<&CandidateTimes>)> {
        let (_, rate) = self.rates().find(|(entry, _)| entry.role == CandidateKind::Challenger)?;
        let rungs: Vec<_> = self.rates().filter(|(entry, _)| entry.role == CandidateKind::Rung).collect();
        let reached = rungs.iter().rposition(|&(_, its)| rate >= FULL_SHARE * its);
        let entry = |index: usize| rungs.get(index).map(|&(rung, _)| rung);
        Some((reached.and_then(entry), entry(reached.map_or(0, |index| index + 1))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn standing(challenger: f64) -> [Option<String>; 2] {
        let entry = |name: &str, role, seconds| CandidateTimes {
            name: name.to_owned(),
            role,
            verdict: Verdict::Passed,
            remark: None,
            bytes: None,
            calls_per_sample: 1,
            seconds: vec![seconds; 3],
        };
        let rungs = [("plain", 8.0), ("idle", 8.5), ("simd", 2.0), ("reference", 1.0)]
            .map(|(name, seconds)| entry(name, CandidateKind::Rung, seconds));
        let entries = [
            rungs.to_vec(),
            vec![
                entry("yours", CandidateKind::Challenger, challenger),
                entry("peer", CandidateKind::Peer, 3.0),
            ],
        ]
        .concat();
        let comparison =
            Comparison { input: String::new(), precision: None, work: 1.0, least_bytes: 1.0, entries };
        let (reached, next) = comparison.standing().expect("there is a challenger");
        [reached, next].map(|rung| rung.map(|rung| rung.name.clone()))
    }

    #[test]
    fn a_solution_stands_on_the_highest_rung_that_it_matches() {
        let names =
            |reached: Option<&str>, next: Option<&str>| [reached, next].map(|name| name.map(str::to_owned));
        assert_eq!(standing(20.0), names(None, Some("plain")));
        assert_eq!(standing(2.5), names(Some("idle"), Some("simd")));
        assert_eq!(standing(2.04), names(Some("simd"), Some("reference")));
        assert_eq!(standing(0.5), names(Some("reference"), None));
    }
}
