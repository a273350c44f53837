//! How an array is filled. Only + - * / are used, so that a seed gives the same bits on every system.

use parlab_base::format;
use parlab_reference::{Array, BadInput, Element, Precision, Rng};
use rayon::prelude::*;
use serde::Deserialize;

/// Each piece has a generator of its own, so that the values do not depend on the number of threads.
const PIECE: usize = 1 << 16;
/// The values in a patch of `patchy`.
const PATCH: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Shape {
    Uniform,
    Normal,
    Integers,
    Patchy,
    Ramp,
    Constant,
}

const SHAPES: [(&str, Shape, &str); 6] = [
    ("uniform", Shape::Uniform, "LOW, HIGH"),
    ("normal", Shape::Normal, "MEAN, DEVIATION"),
    ("integers", Shape::Integers, "LOW, HIGH"),
    ("patchy", Shape::Patchy, "LOW, HIGH"),
    ("ramp", Shape::Ramp, "FIRST, STEP"),
    ("constant", Shape::Constant, "VALUE"),
];

/// Such as `uniform(-1, 1)`.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Distribution(Shape, f64, f64);

impl TryFrom<String> for Distribution {
    type Error = BadInput;

    fn try_from(text: String) -> Result<Self, BadInput> {
        let (name, rest) = text.split_once('(').unwrap_or((&text, ""));
        let Some(&(name, shape, usage)) = SHAPES.iter().find(|known| known.0 == name.trim()) else {
            let advice = format::suggestion(name.trim(), &SHAPES.map(|known| known.0));
            return Err(BadInput::new(format!("unknown distribution `{}`; {advice}", name.trim())));
        };
        let number = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.abs() <= 1e30);
        let numbers: Option<Vec<f64>> =
            rest.trim_end().strip_suffix(')').and_then(|inner| inner.split(',').map(number).collect());
        match numbers.as_deref() {
            Some(&[low, high]) if usage.starts_with("LOW") && low > high => {
                Err(BadInput::new(format!("in `{name}({usage})`, LOW must not be above HIGH")))
            }
            Some(&[first, second]) if shape != Shape::Constant => Ok(Self(shape, first, second)),
            Some(&[value]) if shape == Shape::Constant => Ok(Self(shape, value, value)),
            _ => Err(BadInput::new(format!(
                "write this as `{name}({usage})`, with numbers up to 1e30 in size"
            ))),
        }
    }
}

impl Distribution {
    pub fn usual(element: Element) -> Self {
        match element {
            Element::Real => Self(Shape::Uniform, -1.0, 1.0),
            Element::U8 => Self(Shape::Integers, 0.0, 255.0),
            Element::I32 => Self(Shape::Integers, -1000.0, 1000.0),
        }
    }

    /// Whole-number types round each value, and limit it to their range.
    pub fn array(self, element: Element, precision: Precision, len: usize, seed: u64) -> Array {
        match (element, precision) {
            (Element::U8, _) => Array::U8(self.fill(len, seed, |value| value.round() as u8)),
            (Element::I32, _) => Array::I32(self.fill(len, seed, |value| value.round() as i32)),
            (Element::Real, Precision::F32) => Array::F32(self.fill(len, seed, |value| value as f32)),
            (Element::Real, Precision::F64) => Array::F64(self.fill(len, seed, |value| value)),
        }
    }

    fn fill<T: Copy + Default + Send>(
        self,
        len: usize,
        seed: u64,
        convert: impl Fn(f64) -> T + Sync,
    ) -> Vec<T> {
        let Self(shape, a, b) = self;
        let mut values = vec![T::default(); len];
        values.par_chunks_mut(PIECE).enumerate().for_each(|(piece, values)| {
            let mut rng = Rng::named(seed, &piece.to_string());
            let mut reach = 0.0;
            for (index, value) in values.iter_mut().enumerate() {
                *value = convert(match shape {
                    Shape::Uniform => rng.between(a, b),
                    // Twelve of these have a variance of 1, and a sum close to a bell curve.
                    Shape::Normal => a + b * (0..12).map(|_| rng.between(-0.5, 0.5)).sum::<f64>(),
                    Shape::Integers => rng.between(a.ceil(), b.floor() + 1.0).floor(),
                    Shape::Patchy => {
                        if index % PATCH == 0 {
                            reach = (b - a) / f64::from(2 << rng.below(6));
                        }
                        (a + b) / 2.0 + rng.between(-reach, reach)
                    }
                    Shape::Ramp => a + b * (piece * PIECE + index) as f64,
                    Shape::Constant => a,
                });
            }
        });
        values
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_has_its_mean_and_its_range() {
        for (text, mean, low, high) in [
            ("uniform(2, 4)", 3.0, 2.0, 4.0),
            ("normal(5, 0.5)", 5.0, 2.0, 8.0),
            ("integers(-1, 2)", 0.5, -1.0, 2.0),
            ("patchy(0, 2)", 1.0, 0.0, 2.0),
            ("ramp(1, 2)", 100_000.0, 1.0, 199_999.0),
            (" constant( 7 ) ", 7.0, 7.0, 7.0),
        ] {
            let distribution = Distribution::try_from(text.to_owned()).unwrap();
            let values = distribution.array(Element::Real, Precision::F64, 100_000, 1).to_f64();
            assert!((values.iter().sum::<f64>() / 1e5 - mean).abs() < 0.02, "{text}");
            assert!(values.iter().all(|value| (low..=high).contains(value)), "{text}");
        }
    }
}
