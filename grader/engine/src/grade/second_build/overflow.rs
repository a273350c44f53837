//! The overflow at which a checked build stopped, and whether it explains a failure.

use parlab_reference::Values;
use parlab_runner::{Call, Failure};

use super::answer::{self, Answer};
use crate::solution::Solution;

pub(super) struct Overflow {
    /// Such as "attempt to multiply with overflow".
    what: String,
    place: Option<String>,
    /// Whether it may be taken for the cause of the failure.
    pub is_suspect: bool,
}

impl Overflow {
    /// The overflow that `checked` met in giving `answer`. It is no suspect if it stops on any of `passed` too, which
    /// the usual build got right: then it is harmless, or is meant.
    pub fn find(checked: &mut Solution, answer: &Answer, passed: &[Values], call: &Call) -> Option<Self> {
        let Answer::Failed(failure) = answer else { return None };
        let overflow = Self::read(checked, failure)?;
        let mut is_met = |inputs| {
            let other = checked.outputs(inputs, call).err().and_then(|failure| Self::read(checked, &failure));
            other.is_some()
        };
        // `x - 1` at an edge is often left to wrap round, and then refused by a test such as `< width`.
        let may_be_meant = passed.is_empty() && overflow.what.contains("subtract");
        let is_suspect = !may_be_meant && !passed.iter().any(&mut is_met);
        checked.stop();
        Some(Self { is_suspect, ..overflow })
    }

    fn read(checked: &Solution, failure: &Failure) -> Option<Self> {
        let from = failure.message.find("attempt to ")?;
        let (operation, _) = failure.message[from..].split_once(" with overflow")?;
        let place = answer::place(checked, failure);
        Some(Self { what: format!("{operation} with overflow"), place, is_suspect: true })
    }

    /// A sentence to add to a message.
    pub fn sentence(&self) -> String {
        let place = self.place.as_ref().map(|place| format!(" at {place}")).unwrap_or_default();
        format!(" A build with overflow checks stops{place}: {}.", self.what)
    }
}
