//! Fills an array at random. Only + - * / are used, so that a seed gives the same bits on every system.

use crate::{Array, Rng};

/// Each piece has a generator of its own, so that the values do not depend on the number of threads.
const PIECE: usize = 1 << 16;
/// The values in a patch of [`Shape::Patchy`].
const PATCH: usize = 16;

/// How values are spread, given two numbers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shape {
    /// Evenly, from the one to the other.
    Uniform,
    /// As a bell curve with this mean and this deviation.
    Normal,
    /// Evenly over the whole numbers from the one to the other.
    Integers,
    /// From the one to the other, in patches that keep more or less close to the middle.
    Patchy,
    /// From the first, in steps of the second.
    Ramp,
    /// All equal to the first.
    Constant,
    /// Every bit is random.
    Bits,
}

impl Shape {
    /// Overwrites all of `array`.
    pub fn fill(self, array: &mut Array, [a, b]: [f64; 2], seed: u64) {
        if self == Self::Bits {
            return Rng::new(seed).fill(array.bytes_mut());
        }
        array.fill_with(PIECE, &|piece, values| {
            let mut rng = Rng::named(seed, &piece.to_string());
            let mut reach = 0.0;
            for (index, value) in values.iter_mut().enumerate() {
                *value = match self {
                    Self::Uniform => rng.between(a, b),
                    // Twelve of these have a variance of 1, and a sum close to a bell curve.
                    Self::Normal => a + b * (0..12).map(|_| rng.between(-0.5, 0.5)).sum::<f64>(),
                    Self::Integers => rng.between(a.ceil(), b.floor() + 1.0).floor(),
                    Self::Patchy => {
                        if index % PATCH == 0 {
                            reach = (b - a) / f64::from(2 << rng.below(6));
                        }
                        (a + b) / 2.0 + rng.between(-reach, reach)
                    }
                    Self::Ramp => a + b * (piece * PIECE + index) as f64,
                    Self::Constant | Self::Bits => a,
                };
            }
        });
    }
}
