//! How a case or a track ended.

use parlab_base::error::Exit;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    Wrong,
    NotStarted,
    BuildFailed,
    Crashed,
    TimedOut,
    OverLimit,
    Missing,
    Skipped,
    MachineFault,
}

impl Verdict {
    /// Whether it says something of the work. A skip or a machine's fault is never a pass and never a zero.
    pub fn is_judged(self) -> bool {
        !matches!(self, Self::Skipped | Self::MachineFault)
    }

    /// A skip counts against the machine only if its track or device was asked for by name.
    pub fn exit(self, asked_by_name: bool) -> Exit {
        match self {
            Self::Passed => Exit::Passed,
            Self::Skipped if !asked_by_name => Exit::Passed,
            Self::Skipped | Self::MachineFault => Exit::Machine,
            _ => Exit::FellShort,
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Wrong => "wrong",
            Self::NotStarted => "not started",
            Self::BuildFailed => "build failed",
            Self::Crashed => "crashed",
            Self::TimedOut => "timed out",
            Self::OverLimit => "over limit",
            Self::Missing => "missing",
            Self::Skipped => "skipped",
            Self::MachineFault => "machine fault",
        }
    }
}
