//! The answers that a handout stores, so that it can judge its cases without the lab's baseline.

use parlab_base::error::Result;
use parlab_base::terminal;
use parlab_lab::custom::answers::{self, Answers, STORED_SEED};
use parlab_lab::{Lab, Track};
use parlab_runner::device::lease::Lease;

use crate::cases::Selection;
use crate::context::Context;
use crate::solution::Solution;

/// A handout stores what its mistakes give only for outputs up to this size.
const STORED_MISTAKE_BYTES: usize = 128 << 10;

/// The oracle's answers to the cases, and each teaching mistake's, as a file. A built-in kind of lab needs none.
pub fn stored_answers(context: &Context, lab: &Lab) -> Result<Option<Vec<u8>>> {
    let Some(custom) = lab.problem.custom() else { return Ok(None) };
    terminal::stage(&format!("{}: working out the answers to its cases", lab.name));
    let oracle = context.oracle(lab)?;
    let mut mistakes = Vec::new();
    for (diagnosis, mistake) in lab.teaching_mistakes()? {
        let who = format!("{}/{diagnosis}", mistake.label());
        mistakes.push((who, Solution::require(context, lab, &mistake, Track::Cpu, &Lease::default())?));
    }
    let mut stored = Answers::default();
    for round in Selection::default().rounds(lab)? {
        let inputs = round.inputs(lab, STORED_SEED)?;
        let expected = oracle.expected(custom, &inputs)?;
        stored.add(answers::ORACLE, &inputs, &expected);
        for (who, mistake) in mistakes.iter_mut().filter(|_| expected.size_bytes() <= STORED_MISTAKE_BYTES) {
            if let Ok(outputs) = mistake.outputs(&inputs, &round.call(mistake.case_limit())) {
                stored.add(who, &inputs, &outputs);
            }
        }
    }
    stored.write().map(Some)
}
