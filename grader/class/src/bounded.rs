//! Numbers of a course file that have a range.

use serde::Deserialize;

/// A number from 0 to `MOST`.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(try_from = "f64")]
pub struct Bounded<const MOST: u32>(pub f64);
pub type Quantity = Bounded<1_000_000>;
pub type Percent = Bounded<100>;

#[derive(Debug, thiserror::Error)]
#[error("this must be a number from 0 to {most}")]
pub struct OutOfRange {
    most: u32,
}

impl<const MOST: u32> TryFrom<f64> for Bounded<MOST> {
    type Error = OutOfRange;

    fn try_from(number: f64) -> Result<Self, OutOfRange> {
        let is_within = (0.0..=f64::from(MOST)).contains(&number);
        is_within.then_some(Self(number)).ok_or(OutOfRange { most: MOST })
    }
}
