//! What is known of a run so far. Another thread can read it while a kernel runs.

use parlab_cuda::{Coverage, Finding, KernelProfile};

/// Findings that one run reports.
const MAX_FINDINGS: usize = 20;
const MAX_NOTES: usize = 10;

#[derive(Clone, Debug, Default)]
pub struct Log {
    /// Whether the program has used the runtime at all.
    pub started: bool,
    pub compiler: String,
    pub findings: Vec<Finding>,
    pub cautions: Vec<Finding>,
    pub notes: Vec<String>,
    pub coverage: Coverage,
    /// Each kernel's counters, with the file whose lines they are for.
    pub profiles: Vec<(String, KernelProfile)>,
    /// The time that a card would take, or why that is not known.
    pub estimate: Option<parlab_cuda::Estimate>,
    pub no_estimate: Option<String>,
    /// What the program needs and the simulator lacks. The program was stopped there.
    pub lacking: Option<String>,
    /// Whether the runtime stopped the program, so that its exit code is not its own.
    pub stopped: bool,
    /// Whether the program has said that it exits, or that it has crashed.
    pub parted: bool,
    pub crashed: bool,
    /// The kernel that is running.
    pub running: Option<String>,
}

impl Log {
    pub(crate) fn add_finding(&mut self, finding: Finding) {
        add_new(&mut self.findings, finding);
    }

    pub(crate) fn add_caution(&mut self, caution: Finding) {
        add_new(&mut self.cautions, caution);
    }

    pub(crate) fn add_note(&mut self, note: String) {
        if self.notes.len() < MAX_NOTES && !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}

/// A loop repeats its faults. The last place is kept for the newest, which may be what ended the program.
fn add_new(known: &mut Vec<Finding>, new: Finding) {
    let repeats = |old: &Finding| {
        (old.kind, &old.file, old.line, old.other_line) == (new.kind, &new.file, new.line, new.other_line)
            && (old.kernel.is_none() && old.line.is_some() || old.buffer == new.buffer)
    };
    if !known.iter().any(repeats) {
        known.truncate(MAX_FINDINGS - 1);
        known.push(new);
    }
}
