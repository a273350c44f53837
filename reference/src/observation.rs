//! What a diagnosis is made from.

use crate::Values;

/// One call of a solution that ran to its end.
#[derive(Debug, Clone)]
pub struct Observation {
    /// What it was given.
    pub inputs: Values,
    /// What it left.
    pub outputs: Values,
    /// Whether the judge accepted it.
    pub passed: bool,
    /// The bytes, repeating, that an output holds where the solution wrote nothing.
    pub junk: [u8; 4],
}
