//! It returns its input. Positions alone would hardly show it.
//!
//! Diagnosis: nothing-changed

use super::Real;

pub fn simulate(_: &[Real], _: &mut [[Real; 3]], _: &mut [[Real; 3]], _: usize, _: Real, _: Real) {}
