//! The rule that every mark obeys: a zero needs work that was read and judged, or proof that nothing was handed in.
//!
//! A [`Mark`] can be made only here, from a [`Basis`] for each of its parts. A basis that is neither of those two, nor
//! a person's decision, is a [`Hold`], and leaves the mark empty.

use parlab_base::error::Exit;
use parlab_base::format;
use parlab_report::Score;
use serde::{Deserialize, Serialize, Serializer};

/// Why a mark is empty, and what to do about it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Hold {
    pub waits_for: WaitsFor,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WaitsFor {
    /// The instructor must supply a file, or decide.
    Person,
    /// Grading must run again, here or on another machine.
    Machine,
}

impl Hold {
    pub fn for_person(reason: impl Into<String>) -> Self {
        Self { waits_for: WaitsFor::Person, reason: reason.into() }
    }

    pub fn for_machine(reason: impl Into<String>) -> Self {
        Self { waits_for: WaitsFor::Machine, reason: reason.into() }
    }

    pub fn exit(&self) -> Exit {
        match self.waits_for {
            WaitsFor::Person => Exit::FellShort,
            WaitsFor::Machine => Exit::Machine,
        }
    }
}

/// Proof that nothing was handed in, with a sentence that says what was looked for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Absence(String);

impl Absence {
    /// There is proof only if nothing could be the work after all. The first of `doubts` is why there is none.
    pub fn unless(doubts: impl IntoIterator<Item = String>, message: &str) -> Result<Self, Hold> {
        doubts
            .into_iter()
            .next()
            .map_or_else(|| Ok(Self(message.to_owned())), |doubt| Err(Hold::for_person(doubt)))
    }

    pub fn message(&self) -> &str {
        &self.0
    }
}

/// What one part of a mark rests on.
#[derive(Debug, Clone, Copy)]
pub enum Basis<'a> {
    /// Work that was read and run. Any points that its score withholds leave the mark empty.
    Judged {
        name: &'a str,
        score: &'a Score,
    },
    Absent(&'a Absence),
    /// Points that a person gave.
    Given(f64),
    Unknown(&'a Hold),
}

/// A number that a gradebook may be given, or the reasons why there is none. JSON has the number or `null`.
#[derive(Debug, Clone, PartialEq)]
pub struct Mark(Result<f64, Vec<Hold>>);

impl Mark {
    pub fn sum<'a>(bases: impl IntoIterator<Item = Basis<'a>>) -> Self {
        let mut total = 0.0;
        let mut holds = Vec::new();
        for basis in bases {
            match basis {
                Basis::Judged { name, score } => {
                    total += score.earned;
                    let withheld = score.parts.iter().filter(|part| part.earned.is_none());
                    holds.extend(withheld.map(|part| {
                        let why =
                            format::sentence(&format!("{} of the {name} track: {}", part.name, part.reason));
                        Hold::for_machine(format!("{why} Run `parlab class grade` again."))
                    }));
                }
                Basis::Absent(_) => {}
                Basis::Given(points) => total += points,
                Basis::Unknown(hold) => holds.push(hold.clone()),
            }
        }
        Self(Ok(total)).held_by(holds)
    }

    /// Empty, and waiting for nothing.
    pub fn excused() -> Self {
        Self(Err(Vec::new()))
    }

    pub fn is_excused(&self) -> bool {
        self.0.as_ref().is_err_and(Vec::is_empty)
    }

    pub fn is_held(&self) -> bool {
        !self.holds().is_empty()
    }

    /// The same mark if there is no hold, and otherwise an empty one.
    pub fn held_by(self, holds: impl IntoIterator<Item = Hold>) -> Self {
        let mut all = self.holds().to_vec();
        for hold in holds {
            if !all.contains(&hold) {
                all.push(hold);
            }
        }
        if all.is_empty() { self } else { Self(Err(all)) }
    }

    /// Scales or adjusts it. An empty mark stays empty.
    pub fn map(self, change: impl FnOnce(f64) -> f64) -> Self {
        Self(self.0.map(change))
    }

    /// To the hundredth.
    pub fn value(&self) -> Option<f64> {
        self.0.as_ref().ok().map(|&value| format::hundredths(value))
    }

    pub fn holds(&self) -> &[Hold] {
        self.0.as_ref().err().map_or(&[], Vec::as_slice)
    }
}

impl Serialize for Mark {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value().serialize(serializer)
    }
}

#[cfg(test)]
mod tests {
    use parlab_report::Part;

    use super::*;

    fn score(earned: Option<f64>) -> Score {
        Score::of(vec![Part {
            name: "speed".to_owned(),
            earned,
            possible: 5.0,
            reason: "it is busy".to_owned(),
        }])
    }

    #[test]
    fn one_unknown_part_empties_a_mark_for_good() {
        let absence = Absence::unless([], "Nothing.").unwrap();
        let judged = score(Some(4.0));
        let known =
            [Basis::Judged { name: "cpu", score: &judged }, Basis::Absent(&absence), Basis::Given(1.5)];
        assert_eq!(Mark::sum(known).value(), Some(5.5));

        let hold = Absence::unless(["A rar is beside it.".to_owned()], "Nothing.").unwrap_err();
        let held = Mark::sum(known.into_iter().chain([Basis::Unknown(&hold)])).map(|_| 0.0).held_by([]);
        assert_eq!((held.value(), held.holds()), (None, &[hold][..]));
    }

    #[test]
    fn withheld_points_wait_for_the_machine() {
        let mark = Mark::sum([Basis::Judged { name: "cpu", score: &score(None) }]);
        assert_eq!((mark.value(), mark.holds()[0].exit()), (None, Exit::Machine));
    }
}
