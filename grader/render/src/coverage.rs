//! What ran on the simulator with which checks, in words.

use parlab_base::format::grouped;
use parlab_cuda::Coverage;

/// Ends a sentence that has named what was large.
pub fn sample(coverage: Coverage) -> String {
    format!(
        "{} of {} blocks had every check, the first and the last among them. The rest ran optimised, with their \
         addresses checked; `--check-all` gives every check to all.",
        grouped(coverage.checked_blocks),
        grouped(coverage.blocks)
    )
}
