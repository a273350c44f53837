//! Points: earned, possible and withheld.

use parlab_base::format::{self, hundredths};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Score {
    pub earned: f64,
    /// All the points that the rubric offers, those withheld included.
    pub possible: f64,
    /// Points that could not be judged here. They are neither earned nor lost.
    pub withheld: f64,
    /// A track's own; empty in a sum.
    pub parts: Vec<Part>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Part {
    pub name: String,
    /// `None` if withheld.
    pub earned: Option<f64>,
    pub possible: f64,
    pub reason: String,
}

impl Score {
    pub fn of(parts: Vec<Part>) -> Self {
        let sum =
            |of: fn(&Part) -> f64| hundredths(parts.iter().map(of).fold(0.0, |sum, points| sum + points));
        let withheld = sum(|part| if part.earned.is_none() { part.possible } else { 0.0 });
        Self {
            earned: sum(|part| part.earned.unwrap_or(0.0)),
            possible: sum(|part| part.possible),
            withheld,
            parts,
        }
    }

    /// The total of those that are there; `None` if none is.
    pub fn sum<'a>(scores: impl Iterator<Item = &'a Option<Self>>) -> Option<Self> {
        let add = |a: Self, b: Self| Self {
            earned: hundredths(a.earned + b.earned),
            possible: a.possible + b.possible,
            withheld: a.withheld + b.withheld,
            ..a
        };
        scores.flatten().map(|score| Self { parts: Vec::new(), ..*score }).reduce(add)
    }
}

impl std::fmt::Display for Score {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let earned = format::points(self.earned);
        let judged = format::points(self.possible - self.withheld);
        let withheld = format::points(self.withheld);
        match self.withheld {
            0.0 => write!(formatter, "{earned} of {judged}"),
            all if all == self.possible => write!(formatter, "{withheld} withheld"),
            _ => write!(formatter, "{earned} of {judged}, {withheld} withheld"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_score_just_short_of_full_points_is_not_shown_as_full() {
        let score = Score { earned: 149.75, possible: 200.0, withheld: 50.0, parts: Vec::new() };
        assert_eq!(score.to_string(), "149.75 of 150, 50 withheld");
    }
}
