//! What ran on the simulator with which checks, in words.

use parlab_base::format::grouped;
use parlab_cuda::Coverage;
use parlab_report::TrackReport;

/// Ends a sentence that has named what was large.
pub fn sample(coverage: Coverage) -> String {
    format!(
        "{} of {} blocks had every check, the first and the last among them. The rest ran optimised, with their \
         addresses checked; `--check-all` gives every check to all.",
        grouped(coverage.checked_blocks),
        grouped(coverage.blocks)
    )
}

/// Names the cases of which only a sample had every check, if there are any.
pub fn of_track(track: &TrackReport) -> Option<String> {
    let mut names: Vec<&str> = Vec::new();
    let mut total = Coverage::default();
    for case in &track.cases {
        if let Some(coverage) = case.coverage.filter(|coverage| coverage.sampled_launches > 0) {
            names.push(&case.name);
            total += coverage;
        }
    }
    names.dedup();
    let cases = if names.len() == 1 { "case" } else { "cases" };
    (!names.is_empty()).then(|| format!("In {cases} {}, {}", names.join(", "), sample(total)))
}
