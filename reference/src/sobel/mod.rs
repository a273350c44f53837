//! The Sobel edge filter: 8-bit gray in and out, borders clamped, `min(255, round(sqrt(gx^2 + gy^2)))`.

#[cfg(test)]
mod baseline;
mod batch;
mod diagnose;
mod exhibits;
mod image;
mod oracle;

pub use batch::SobelBatch;
pub(crate) use image::{Image, Window};
pub use oracle::expected;
use rayon::prelude::*;

use crate::figure::Exhibit;
use crate::formats::image::{EXTENSIONS, Gray, MAX_PIXELS};
use crate::formats::text::grouped;
use crate::{
    Array, BadInput, Element, Exported, Imported, Judgement, Kind, Lab, Observation, Precision, Rng, Role,
    Settings, Signature, Tally, Tolerance, Value, Values, WorkUnit,
};

/// The keys of a recipe.
pub(crate) const SETTINGS: [&str; 3] = ["width", "height", "contrast"];
const MIXED_CONTRAST: [u8; 8] = [7, 15, 31, 31, 63, 63, 127, 255];

/// The lab.
#[derive(Debug)]
pub struct Sobel;

fn inputs(image: Gray) -> Values {
    Values::default()
        .with("output", Value::Blank(image.pixels.len()))
        .with("input", Value::Array(Array::U8(image.pixels)))
        .with("width", Value::Count(image.width))
        .with("height", Value::Count(image.height))
}

/// Width, height, and the masks that limit the noise's contrast.
fn read_recipe(recipe: &Settings) -> Result<(usize, usize, [u8; 8]), BadInput> {
    recipe.allow(&SETTINGS)?;
    let width = recipe.count("width", None, 1..=MAX_PIXELS)?;
    let height = recipe.count("height", None, 1..=MAX_PIXELS / width)?;
    // Plain noise saturates most outputs at 255, which hides mistakes; faint noise alone never tests saturation.
    let contrasts = [("mixed", MIXED_CONTRAST), ("low", [63; 8]), ("full", [255; 8])];
    Ok((width, height, recipe.choice("contrast", &contrasts)?))
}

fn noise(len: usize, masks: [u8; 8], seed: u64) -> Vec<u8> {
    let mut pixels = vec![0; len];
    pixels.par_chunks_mut(1 << 16).enumerate().for_each(|(chunk, pixels)| {
        let mut rng = Rng::for_piece(seed, chunk);
        for run in pixels.chunks_mut(16) {
            let mask = masks[rng.below(masks.len())];
            let bits = (u128::from(rng.bits()) << 64 | u128::from(rng.bits())).to_le_bytes();
            run.iter_mut().zip(bits).for_each(|(pixel, bits)| *pixel = (bits & mask) + (255 - mask) / 2);
        }
    });
    pixels
}

impl Lab for Sobel {
    fn signature(&self) -> Signature {
        let image = |role| Kind::Array { element: Element::U8, lanes: 1, role };
        let (input, output) = (image(Role::In), image(Role::Out));
        Signature::new(
            "sobel",
            &[("input", input), ("output", output), ("width", Kind::Count), ("height", Kind::Count)],
        )
    }

    fn baseline_source(&self) -> &str {
        include_str!("baseline.rs")
    }

    fn validate(&self, recipe: &Settings) -> Result<(), BadInput> {
        read_recipe(recipe).map(drop)
    }

    fn generate(&self, recipe: &Settings, _: Precision, seed: u64) -> Result<Values, BadInput> {
        let (width, height, masks) = read_recipe(recipe)?;
        Ok(inputs(Gray { width, height, pixels: noise(width * height, masks, seed) }))
    }

    fn import(&self, file: &[u8], options: &Settings, _: Precision) -> Result<Imported, BadInput> {
        options.allow(&[])?;
        let image = Gray::decode(file)?;
        let (width, height) = (image.width, image.height);
        let export = move |outputs: &Values, extension: &str| {
            let bytes =
                Gray { width, height, pixels: outputs.array("output").bytes().to_vec() }.encode(extension)?;
            Ok(Exported { bytes, summary: Vec::new() })
        };
        Ok(Imported { inputs: inputs(image), extensions: EXTENSIONS, export: Box::new(export) })
    }

    fn describe(&self, inputs: &Values) -> String {
        let image = Image::of(inputs);
        format!("{} x {} pixels", grouped(image.width as u64), grouped(image.height as u64))
    }

    fn place(&self, inputs: &Values, _: &str, index: usize) -> String {
        let width = inputs.count("width");
        format!("pixel x = {}, y = {}", index % width, index / width)
    }

    fn unit(&self) -> WorkUnit {
        WorkUnit { size: "pixels".to_owned(), work: "pixels".to_owned() }
    }

    fn size(&self, inputs: &Values) -> f64 {
        Image::of(inputs).pixels.len() as f64
    }

    fn work(&self, inputs: &Values) -> f64 {
        self.size(inputs)
    }

    fn judge(&self, inputs: &Values, outputs: &Values, tolerance: &Tolerance, _: u64) -> Judgement {
        let (image, got) = (Image::of(inputs), outputs.array("output").bytes());
        if got.len() != image.pixels.len() {
            return Judgement::default();
        }
        let judge = |rows: &mut oracle::Rows, (y, got): (usize, &[u8])| {
            judge_row(rows.row(y), got, tolerance, |x| self.place(inputs, "output", y * image.width + x))
        };
        let rows = got.par_chunks(image.width).enumerate();
        let tallies = rows.map_init(|| oracle::Rows::new(image.pixels, image.width), judge);
        tallies.reduce(Tally::default, Tally::merge).finish()
    }

    fn diagnose(&self, observed: &[Observation]) -> Vec<&'static str> {
        diagnose::diagnose(observed)
    }

    fn illustrate(&self, inputs: &Values, outputs: &Values, tolerance: &Tolerance) -> Vec<Exhibit> {
        exhibits::exhibits("input", Image::of(inputs), outputs.array("output").bytes(), tolerance)
    }
}

/// `place` names a column of this row.
fn judge_row(expected: &[u8], got: &[u8], tolerance: &Tolerance, place: impl Fn(usize) -> String) -> Tally {
    let mut tally = Tally::default();
    if expected == got {
        tally.add_exact(got.len());
        return tally;
    }
    for (x, (&expected, &got)) in expected.iter().zip(got).enumerate() {
        tally.add(expected.abs_diff(got).into(), limit(tolerance, expected), || {
            [place(x), expected.to_string(), got.to_string()]
        });
    }
    tally
}

/// The answer is exact, so the limit is 0 unless the lab says otherwise. A last place is one gray level.
fn limit(tolerance: &Tolerance, expected: u8) -> f64 {
    tolerance.abs.unwrap_or(0.0)
        + tolerance.ulps.unwrap_or(0.0)
        + tolerance.rel.unwrap_or(0.0) * f64::from(expected)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_baseline_and_the_integer_oracle_agree_at_every_small_size() {
        for (width, height) in (1..20).flat_map(|width| (1..20).map(move |height| (width, height))) {
            let input = noise(width * height, MIXED_CONTRAST, (width * 100 + height) as u64);
            let mut output = vec![0; input.len()];
            baseline::sobel(&input, &mut output, width, height);
            assert_eq!(output, expected(&input, width), "{width} x {height}");
        }
    }
}
