//! How long a run took, in a document and in words.

use std::time::Duration;

use parlab_base::format;
use parlab_engine::Solution;

/// `None` on the simulator, whose clock says nothing of a card's.
pub fn compute_seconds(runner: &Solution, elapsed: Duration) -> Option<f64> {
    (!runner.is_simulated()).then_some(elapsed.as_secs_f64())
}

/// Completes "computed ...".
pub fn how_computed(seconds: Option<f64>) -> String {
    seconds.map_or("on the simulator".to_owned(), |seconds| format!("in {}", format::duration(seconds)))
}
