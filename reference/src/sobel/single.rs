//! The lab on one image.

use rayon::prelude::*;

use super::generate::{noise, read_recipe};
use super::judge::judge_row;
use super::{Image, diagnose, figures, oracle};
use crate::figure::Figure;
use crate::formats::image::{EXTENSIONS, Gray};
use crate::formats::text::grouped;
use crate::{
    Access, Array, BadInput, BuiltIn, Element, Exported, Imported, Judgement, Kind, Observation, Precision,
    Problem, Settings, Signature, Tally, Tolerance, Value, Values, WorkUnit,
};

/// The lab.
#[derive(Debug)]
pub struct Sobel;

pub(super) fn inputs(image: Gray) -> Values {
    Values::default()
        .with("output", Value::Blank(image.pixels.len()))
        .with("input", Value::Array(Array::U8(image.pixels)))
        .with("width", Value::Count(image.width))
        .with("height", Value::Count(image.height))
}

impl Problem for Sobel {
    fn signature(&self) -> Signature {
        let image = |access| Kind::Array { element: Element::U8, lanes: 1, access };
        let (input, output) = (image(Access::In), image(Access::Out));
        Signature::new(
            "sobel",
            &[("input", input), ("output", output), ("width", Kind::Count), ("height", Kind::Count)],
        )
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

    fn impulses(&self, like: &Values) -> Option<crate::Impulses> {
        Some(super::image::bright_pixels(like))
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
}

impl BuiltIn for Sobel {
    fn baseline_source(&self) -> &str {
        include_str!("baseline.rs")
    }

    fn judge(&self, inputs: &Values, outputs: &Values, tolerance: &Tolerance, _: u64) -> Judgement {
        let image = Image::of(inputs);
        let got = outputs.array("output").bytes();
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

    fn is_symptom(&self, diagnosis: &str) -> bool {
        diagnose::SYMPTOMS.contains(&diagnosis)
    }

    fn illustrate(&self, inputs: &Values, outputs: &Values, tolerance: &Tolerance) -> Vec<Figure> {
        figures::figures("input", Image::of(inputs), outputs.array("output").bytes(), tolerance)
    }
}
