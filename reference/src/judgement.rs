//! Tolerances, and the tally of errors against their limits.

use serde::{Deserialize, Serialize};

use crate::Precision;

/// The `[tolerance]` table of a `lab.toml`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tolerance {
    /// The limit for one step, in the lab's own units of rounding error.
    pub units: Option<f64>,
    /// The limit for many steps, as a multiple of the worst honest variant's error.
    pub band: Option<f64>,
    /// A flat limit on the difference. With `rel` and `ulps`, it replaces the derived limits.
    pub abs: Option<f64>,
    /// A limit as a share of the expected value.
    pub rel: Option<f64>,
    /// A limit in units in the last place of the expected value.
    pub ulps: Option<f64>,
}

impl Tolerance {
    /// The sum of the flat limits, if any is set.
    pub fn flat_limit(&self, expected: f64, precision: Precision) -> Option<f64> {
        self.abs.or(self.rel).or(self.ulps)?;
        let size = expected.abs();
        let ulp = match precision {
            Precision::F32 => f64::from((size as f32).next_up() - size as f32),
            Precision::F64 => size.next_up() - size,
        };
        let parts = [self.abs, self.rel.map(|rel| rel * size), self.ulps.map(|ulps| ulps * ulp)];
        Some(parts.into_iter().flatten().sum())
    }
}

/// The value that lies furthest over its limit, or nearest to it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Worst {
    /// Which value, in the lab's words: `body 17, velocity x`.
    pub place: String,
    /// The oracle's value. Text, because JSON has no NaN.
    pub expected: String,
    /// The solution's value.
    pub got: String,
    /// The difference; `None` if it is not a finite number.
    pub error: Option<f64>,
    /// The largest difference allowed.
    pub limit: f64,
    /// `error / limit`; `None` if the error is not finite, or if an exact answer was missed.
    pub times_over_limit: Option<f64>,
}

/// What a lab says of one output.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    /// How many values were compared.
    pub checked: usize,
    /// How many were over their limit.
    pub wrong: usize,
    /// The worst of them.
    pub worst: Option<Worst>,
    /// How many values the lab lets differ. Where no more do, they do not count as wrong.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub allowed: usize,
    /// What is wrong with the answer as a whole.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub objection: Option<Objection>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// Why an answer is refused, where no single value is to blame: its length is wrong, or the lab's checker says so.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Objection {
    /// The name of a diagnosis.
    pub diagnosis: String,
    /// A sentence without its capital and its stop.
    pub message: String,
}

impl Judgement {
    /// Whether something was compared, and all of it was within its limit.
    pub fn passed(&self) -> bool {
        self.checked > 0 && self.wrong == 0
    }

    /// The worst error over its limit: at most 1 for a pass, and infinite where no ratio exists.
    pub fn ratio(&self) -> f64 {
        self.worst.as_ref().map_or(0.0, |worst| worst.times_over_limit.unwrap_or(f64::INFINITY))
    }
}

/// Builds a [`Judgement`], a value at a time.
#[derive(Debug, Default)]
pub struct Tally {
    judgement: Judgement,
    /// The worst ratio, and the error to break ties between infinite ones.
    rank: (f64, f64),
}

impl Tally {
    /// Counts one value. `describe` gives its place, expected value and actual value, and runs only for a new worst.
    pub fn add(&mut self, error: f64, limit: f64, describe: impl FnOnce() -> [String; 3]) {
        // Written so that a NaN on either side fails.
        let within = error <= limit;
        let ratio = if error == 0.0 && within { 0.0 } else { error / limit };
        let worst_if_nan = |value: f64| if value.is_nan() { f64::INFINITY } else { value };
        let rank = (worst_if_nan(ratio), worst_if_nan(error));
        self.judgement.checked += 1;
        self.judgement.wrong += usize::from(!within);
        if rank > self.rank {
            let [place, expected, got] = describe();
            let finite = |value: f64| Some(value).filter(|value| value.is_finite());
            let error = finite(error);
            let times_over_limit = finite(ratio);
            let limit = finite(limit).unwrap_or(0.0);
            self.judgement.worst = Some(Worst { place, expected, got, error, limit, times_over_limit });
            self.rank = rank;
        }
    }

    /// Counts values that are known to be exactly right.
    pub fn add_exact(&mut self, count: usize) {
        self.judgement.checked += count;
    }

    /// How many values are over their limit so far.
    pub fn wrong(&self) -> usize {
        self.judgement.wrong
    }

    /// The same values, where `allowed` of them may be wrong. What is set beside a limit is then their number,
    /// which `place` names.
    #[must_use]
    pub fn allowing(self, allowed: usize, place: String) -> Self {
        let Judgement { checked, wrong, .. } = self.judgement;
        let mut tally = Self::default();
        tally.add(wrong as f64, allowed as f64, || [place, format!("at most {allowed}"), wrong.to_string()]);
        tally.judgement.checked = checked;
        tally.judgement.wrong *= wrong;
        tally
    }

    /// Both tallies as one. On a tie, `self` keeps its worst.
    #[must_use]
    pub fn merge(self, other: Self) -> Self {
        let (mut kept, lesser) = if other.rank > self.rank { (other, self) } else { (self, other) };
        kept.judgement.checked += lesser.judgement.checked;
        kept.judgement.wrong += lesser.judgement.wrong;
        kept
    }

    /// The result.
    pub fn finish(self) -> Judgement {
        self.judgement
    }
}
