//! Sobel across ranks. Rank 0 holds the image, and ends with two planes: `gx + i gy`, and its magnitude.

mod diagnose;
mod examine;
mod figures;
mod generate;
mod planes;
mod reach;

use std::borrow::Cow;

use super::layout::{RANKS, REPEATS, RankLayout};
use super::{Distributed, Fact, ParameterView, Probe, Traffic};
use crate::figure::Figure;
use crate::sobel::{Image, SETTINGS, Sobel};
use crate::{
    Access, Array, BadInput, BuiltIn, Element, Imported, Judgement, Kind, Observation, Precision, Problem,
    Settings, Signature, Tally, Tolerance, Value, Values, WorkUnit, parallel,
};
use generate::{inputs, noise, with_planes};
use planes::{Planes, gradient, length, limit};

/// From this many rows a rank, every way of dealing them out gives each rank some.
const ROWS_FOR_EVERYONE: usize = 32;

/// The lab.
#[derive(Debug)]
pub struct HybridSobel;

/// The image's own settings, and the layout.
fn split(recipe: &Settings, known: &[&str]) -> Result<(Settings, RankLayout), BadInput> {
    recipe.allow(&[known, &[RANKS, REPEATS]].concat())?;
    let mut own = recipe.clone();
    own.0.retain(|name, _| known.contains(&name.as_str()));
    Ok((own, RankLayout::read(recipe)?))
}

impl HybridSobel {
    fn judge_planes<T: Copy + Into<f64> + std::fmt::Display + Sync>(
        &self,
        inputs: &Values,
        (magnitude, pairs): (&[T], &[T]),
        limit: impl Fn(f64) -> f64 + Sync,
    ) -> Judgement {
        let image = Image::of(inputs);
        if (magnitude.len(), pairs.len()) != (image.pixels.len(), 2 * image.pixels.len()) {
            return Judgement::default();
        }
        let judge_row = |y: usize| {
            let rows = image.around(y);
            let mut tally = Tally::default();
            for x in 0..image.width {
                let at = y * image.width + x;
                let expected = gradient(rows, x);
                let mut compare = |array: &str, index: usize, expected: f64, got: T, limit: f64| {
                    let describe =
                        || [self.place(inputs, array, index), expected.to_string(), got.to_string()];
                    match (got.into() - expected).abs() {
                        0.0 => tally.add_exact(1),
                        error => tally.add(error, limit, describe),
                    }
                };
                compare("gradient", 2 * at, expected[0], pairs[2 * at], 0.0);
                compare("gradient", 2 * at + 1, expected[1], pairs[2 * at + 1], 0.0);
                let expected = length(expected);
                compare("magnitude", at, expected, magnitude[at], limit(expected));
            }
            tally
        };
        parallel::tally(image.height, &judge_row).finish()
    }
}

impl Problem for HybridSobel {
    fn signature(&self) -> Signature {
        let input = Kind::Array { element: Element::U8, lanes: 1, access: Access::In };
        let plane = |lanes| Kind::Array { element: Element::Real, lanes, access: Access::Out };
        let sizes = [("width", Kind::Count), ("height", Kind::Count)];
        let arrays = [("input", input), ("magnitude", plane(1)), ("gradient", plane(2))];
        Signature::new("sobel", &[&arrays[..], &sizes].concat())
    }

    fn validate(&self, recipe: &Settings) -> Result<(), BadInput> {
        Sobel.validate(&split(recipe, &SETTINGS)?.0)
    }

    fn generate(&self, recipe: &Settings, precision: Precision, seed: u64) -> Result<Values, BadInput> {
        let (recipe, layout) = split(recipe, &SETTINGS)?;
        Ok(inputs(Sobel.generate(&recipe, precision, seed)?, layout, precision))
    }

    fn import(&self, file: &[u8], options: &Settings, precision: Precision) -> Result<Imported, BadInput> {
        let (options, layout) = split(options, &[])?;
        let Imported { inputs: image, extensions, export } = Sobel.import(file, &options, precision)?;
        let export = move |outputs: &Values, extension: &str| {
            let gray = outputs.array("magnitude").to_f64().iter().map(|value| value.round() as u8).collect();
            export(&Values::default().with("output", Value::Array(Array::U8(gray))), extension)
        };
        Ok(Imported { inputs: inputs(image, layout, precision), extensions, export: Box::new(export) })
    }

    fn describe(&self, inputs: &Values) -> String {
        format!("{} {}", Sobel.describe(inputs), RankLayout::of(inputs).describe())
    }

    fn place(&self, inputs: &Values, array: &str, index: usize) -> String {
        let (part, pixel) = match array {
            "gradient" => (["gx", "gy"][index % 2], index / 2),
            _ => ("the magnitude", index),
        };
        format!("{part} of {}", Sobel.place(inputs, array, pixel))
    }

    fn unit(&self) -> WorkUnit {
        Sobel.unit()
    }

    fn size(&self, inputs: &Values) -> f64 {
        Sobel.size(inputs)
    }

    fn work(&self, inputs: &Values) -> f64 {
        Sobel.work(inputs)
    }

    fn distributed(&self) -> Option<&dyn Distributed> {
        Some(self)
    }
}

impl BuiltIn for HybridSobel {
    fn baseline_source(&self) -> &str {
        include_str!("baseline.rs")
    }

    fn judge(&self, inputs: &Values, outputs: &Values, tolerance: &Tolerance, _: u64) -> Judgement {
        let limit = |precision| move |expected| limit(tolerance, expected, precision);
        match (outputs.array("magnitude"), outputs.array("gradient")) {
            (Array::F32(real), Array::F32(pairs)) => {
                self.judge_planes(inputs, (real, pairs), limit(Precision::F32))
            }
            (Array::F64(real), Array::F64(pairs)) => {
                self.judge_planes(inputs, (real, pairs), limit(Precision::F64))
            }
            _ => Judgement::default(),
        }
    }

    fn diagnose(&self, observed: &[Observation]) -> Vec<&'static str> {
        diagnose::diagnose(observed).into_iter().collect()
    }

    fn illustrate(&self, inputs: &Values, outputs: &Values, tolerance: &Tolerance) -> Vec<Figure> {
        figures::figures(&Planes::new(inputs, outputs), tolerance)
    }
}

impl Distributed for HybridSobel {
    fn share<'a>(&self, inputs: &'a Values, rank: usize) -> Cow<'a, Values> {
        if rank == 0 {
            return Cow::Borrowed(inputs);
        }
        let Image { width, height, .. } = Image::of(inputs);
        let sizes = Values::default().with("width", Value::Count(width)).with("height", Value::Count(height));
        let empty = sizes.with("input", Value::Blank(0));
        Cow::Owned(with_planes(empty, 0, inputs.precision().unwrap_or(Precision::F64)))
    }

    fn gather(&self, _: &Values, ranks: Vec<Values>) -> Values {
        super::collect(ranks)
    }

    fn view(&self, parameter: &str) -> Option<ParameterView> {
        (parameter == "gradient").then_some(ParameterView::Complex)
    }

    fn uses_threads(&self) -> bool {
        true
    }

    fn baseline_name(&self) -> Option<&'static str> {
        None
    }

    fn fewest_cores(&self) -> usize {
        2
    }

    fn violation(&self, inputs: &Values, _: &Values, traffic: &[Traffic]) -> Option<(&'static str, String)> {
        let Image { width, height, .. } = Image::of(inputs);
        let share = height / traffic.len();
        // A quarter of an even share of rows, at the four bytes that gx and gy take at the least.
        let is_idle = |rank: &usize| traffic[*rank].sent_bytes < (share * width) as u64;
        let idle = (1..traffic.len()).find(is_idle).filter(|_| share >= ROWS_FOR_EVERYONE)?;
        Some(("work-not-shared", format!("rank {idle} sent back little or none of the answer")))
    }

    /// Another image of the same size.
    fn followers(&self, inputs: &Values) -> Vec<Values> {
        let Image { width, height, .. } = Image::of(inputs);
        vec![noise(width, height, RankLayout::of(inputs).ranks, inputs.precision().unwrap_or(Precision::F64))]
    }

    fn examine(&self, failed: &Values, observed: &[Observation], probe: &mut Probe) -> Vec<Fact> {
        examine::examine(failed, observed, probe)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_magnitude_rounds_to_the_plain_labs_answer() {
        for (width, height) in [(1, 1), (1, 9), (9, 1), (13, 7)] {
            let recipe = Settings::default().with("width", width as f64).with("height", height as f64);
            let inputs = HybridSobel.generate(&recipe, Precision::F32, 3).unwrap();
            let answer = Planes::new(&inputs, &Values::default());
            let rounded: Vec<u8> = answer.expected.iter().map(|&g| length(g).round() as u8).collect();
            assert_eq!(rounded, crate::sobel::expected(answer.image.pixels, width));
        }
    }

    #[test]
    fn a_large_wrong_value_is_shown_as_the_number_that_it_is() {
        let recipe = Settings::default().with("width", 1.0).with("height", 1.0);
        let inputs = HybridSobel.generate(&recipe, Precision::F64, 3).unwrap();
        let outputs = Values::default()
            .with("magnitude", Value::Array(Array::F64(vec![123_456.0])))
            .with("gradient", Value::Array(Array::F64(vec![0.0; 2])));
        let figures = HybridSobel.illustrate(&inputs, &outputs, &Tolerance::default());
        let Figure::Grid { rows, .. } = &figures[1] else { panic!("{figures:?}") };
        assert_eq!(rows[0][1].text, "1.23e5");
    }
}
