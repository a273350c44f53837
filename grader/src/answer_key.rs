//! Where a lab's answers come from, as far as the stages of grading need to know.
//!
//! A built-in lab works its answers out in this process. A lab of one's own has programs for that, which must be
//! built and can fail, and its handout may hold only stored answers.

use parlab_reference::Observation;

use crate::context::Context;
use crate::course::{Assignment, Submission};
use crate::custom;
use crate::error::Result;
use crate::report::TrackReport;

/// The defaults are those of a built-in lab.
pub trait AnswerKey {
    /// Whether the answers come from the baseline, built with `Real` as f64.
    fn has_oracle(&self) -> bool {
        false
    }

    /// The seed of every case's inputs, in a handout that holds the answers to those alone.
    fn only_seed(&self) -> Option<u64> {
        None
    }

    /// The mistakes that are run to explain a wrong answer, each with its diagnosis.
    fn teaching_mistakes(&self) -> Result<Vec<(String, Submission)>> {
        Ok(Vec::new())
    }

    /// Builds what is needed to judge.
    fn prepare(&self, _: &Context) -> Result<()> {
        Ok(())
    }

    /// Refuses all that was judged so far if an answer could not be worked out, which is no solution's fault.
    fn vouch(&self) -> Result<()> {
        Ok(())
    }

    /// Improves on the diagnosis in a report, from what the solution was seen to give.
    fn refine(&self, _: &Context, _: &[Observation], _: &mut TrackReport) -> Result<()> {
        Ok(())
    }

    /// What a handout must hold as [`custom::ANSWERS_FILE`], if anything.
    fn for_handout(&self, _: &Context) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }
}

struct BuiltIn;

impl AnswerKey for BuiltIn {}

impl Assignment {
    pub fn answer_key(&self) -> Box<dyn AnswerKey + '_> {
        match custom::Key::of(self) {
            Some(key) => Box::new(key),
            None => Box::new(BuiltIn),
        }
    }
}
