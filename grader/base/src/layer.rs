//! The means of confinement that an operating system may offer. The sandbox applies them, and reports name them.

use serde::{Deserialize, Serialize};

use crate::format;

/// One means of confinement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layer {
    /// No variable and no open file is inherited.
    Environment,
    /// The kernel refuses all files but a few.
    Landlock,
    /// The kernel refuses all system calls but a few.
    Seccomp,
    /// Limits on memory, the size of files and their number.
    Limits,
    /// Each process has a user of its own, who owns nothing else.
    User,
    /// The grader ends a process that takes too much of anything.
    Watchdog,
}

impl Layer {
    fn words(self) -> &'static str {
        match self {
            Self::Environment => "a cleared environment",
            Self::Landlock => "Landlock",
            Self::Seccomp => "seccomp",
            Self::Limits => "resource limits",
            Self::User => "a user of its own",
            Self::Watchdog => "the watchdog",
        }
    }
}

/// A sentence on the layers in force, and what the lack of any leaves open.
pub fn describe(layers: &[Layer]) -> String {
    let names: Vec<_> = layers.iter().map(|layer| layer.words()).collect();
    let files = match (layers.contains(&Layer::Landlock), layers.contains(&Layer::User)) {
        (true, _) => "",
        (false, true) => " Without Landlock, it can read whatever every user can.",
        (false, false) => " Nothing keeps it from your files.",
    };
    let calls = if layers.contains(&Layer::Seccomp) {
        ""
    } else {
        " Without seccomp, it can start processes and use the network."
    };
    format!("Each submission is confined by {}.{files}{calls}", format::listed(&names))
}
