//! What the grader stores and shows, as plain types, and scoring as a pure function of them.
//!
//! `docs/json.md` describes the documents. Fields may be added, with a default; none may be renamed or removed.

pub mod bench;
mod bench_estimates;
mod build;
mod cluster;
mod credit;
mod diagnosis;
pub mod divergence;
pub mod estimate;
pub mod launch;
pub mod profile;
pub mod program;
mod report;
mod score;
pub mod scoring;
pub mod selftest;
mod sharing;
mod timeline;
mod timing;
mod track;
pub mod trajectory;
mod verdict;

pub use build::Build;
pub use cluster::{ClusterTiming, NetworkLink, ScalingPoint};
pub use credit::CaseCredit;
pub use diagnosis::Diagnosis;
pub use report::{LabReport, Machine, Report};
pub use score::{Part, Score};
pub use sharing::{SharedAmong, Sharing};
pub use timeline::{Link, Timeline};
pub use timing::{
    FULL_SHARE, GpuSetUp, Measurement, MpiTiming, SOLUTION, Sample, Sent, SpeedSummary, Timing,
};
pub use track::{
    Advice, AdviceId, CaseReport, Cause, CompilerMessage, CounterReport, Measure, PeakMemory, Tally,
    TrackReport, describe_finding,
};
pub use verdict::Verdict;
