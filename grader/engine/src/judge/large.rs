//! Large cases on the simulator, which is far slower than a card and has less memory.

use parlab_base::format;
use parlab_report::{Diagnosis, Verdict};
use parlab_runner::Failure;

/// The large cases that the simulator could not finish. They convict nobody, and the report names them.
#[derive(Default)]
pub(super) struct LeftOut {
    names: Vec<String>,
    reason: Option<String>,
    /// Once one has used up its time, the others are not tried.
    pub out_of_time: bool,
}

impl LeftOut {
    /// Leaves the case out and returns true, if `failure` is down to the simulator's own limits.
    pub fn excuses(&mut self, name: &str, failure: &Failure) -> bool {
        let is_of_device = failure.ending.is_none();
        let is_limit = match failure.verdict {
            Verdict::Skipped | Verdict::TimedOut => true,
            Verdict::OverLimit => is_of_device && failure.diagnosis == Some(Diagnosis::TooMuchMemory),
            _ => false,
        };
        if !is_limit || !failure.findings.is_empty() {
            return false;
        }
        self.out_of_time |= failure.verdict == Verdict::TimedOut;
        self.reason.get_or_insert_with(|| failure.message.clone());
        self.add(name);
        true
    }

    pub fn add(&mut self, name: &str) {
        if !self.names.iter().any(|known| known == name) {
            self.names.push(name.to_owned());
        }
    }

    pub fn note(&self) -> Option<String> {
        Some(format!(
            "These large cases were left out, and only a card can judge them: {}. The first stopped early. {}",
            self.names.join(", "),
            format::sentence(self.reason.as_ref()?)
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_limit_of_the_simulator_excuses_a_case() {
        let mut left_out = LeftOut::default();
        assert!(!left_out.excuses("a", &Failure::new(Verdict::Crashed, None, "it panicked")));
        assert!(
            !left_out.excuses("a", &Failure::new(Verdict::OverLimit, Diagnosis::TooMuchOutput, "it printed"))
        );
        assert_eq!(left_out.note(), None);
        assert!(
            left_out.excuses("b", &Failure::new(Verdict::TimedOut, None, "it had not returned after 60 s"))
        );
        assert!(left_out.out_of_time);
        assert!(
            left_out
                .note()
                .unwrap()
                .ends_with(": b. The first stopped early. It had not returned after 60 s.")
        );
    }
}
