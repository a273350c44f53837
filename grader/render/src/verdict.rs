//! The colour of a verdict in the terminal.

use anstyle::Style;
use parlab_base::terminal::{BAD, GOOD, WARN};
use parlab_report::Verdict;

pub fn style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Passed => GOOD,
        Verdict::NotStarted | Verdict::Skipped | Verdict::MachineFault => WARN,
        _ => BAD,
    }
}
