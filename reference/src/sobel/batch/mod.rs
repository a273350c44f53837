//! The Sobel filter on many images of mixed sizes, which lie back to back in one array.

#[cfg(test)]
mod baseline;
mod diagnose;
mod packing;
mod recipe;

use rayon::prelude::*;

use super::generate::{MIXED_CONTRAST, noise};
use super::judge::judge_row;
use super::{Image, Sobel, figures, oracle};
use crate::figure::Figure;
use crate::formats::image::Gray;
use crate::formats::text::counted;
use crate::{
    Access, BadInput, Batches, BuiltIn, Element, Imported, Judgement, Kind, Observation, Precision, Problem,
    Settings, Signature, Tally, Tolerance, Values, WorkUnit, parallel,
};
use packing::{images, inputs, outputs};

/// The lab.
#[derive(Debug)]
pub struct SobelBatch;

fn name(number: usize, image: Image) -> String {
    format!("image {number} ({} x {})", image.width, image.height)
}

impl Problem for SobelBatch {
    fn signature(&self) -> Signature {
        let pixels = |access| Kind::Array { element: Element::U8, lanes: 1, access };
        let sizes = Kind::Array { element: Element::I32, lanes: 2, access: Access::In };
        Signature::new(
            "sobel_batch",
            &[("input", pixels(Access::In)), ("output", pixels(Access::Out)), ("sizes", sizes)],
        )
        .with_length("images", "sizes")
    }

    fn validate(&self, recipe: &Settings) -> Result<(), BadInput> {
        recipe::sizes(recipe, 0).map(drop)
    }

    fn generate(&self, recipe: &Settings, _: Precision, seed: u64) -> Result<Values, BadInput> {
        let sizes = recipe::sizes(recipe, seed)?;
        let len = sizes.iter().map(|&[width, height]| width as usize * height as usize).sum();
        Ok(inputs(noise(len, MIXED_CONTRAST, seed), sizes.into_flattened()))
    }

    fn import(&self, file: &[u8], options: &Settings, precision: Precision) -> Result<Imported, BadInput> {
        let single = Sobel.import(file, options, precision)?;
        let Image { pixels, width, height } = Image::of(&single.inputs);
        Ok(Imported { inputs: inputs(pixels.to_vec(), vec![width as i32, height as i32]), ..single })
    }

    fn describe(&self, inputs: &Values) -> String {
        let pixels = counted(inputs.array("input").len(), "pixel", "pixels");
        format!("{}, {pixels}", counted(self.count(inputs), "image", "images"))
    }

    fn place(&self, inputs: &Values, _: &str, index: usize) -> String {
        let found = images(inputs).into_iter().enumerate().find(|(_, (_, place))| place.contains(&index));
        found.map_or_else(String::new, |(number, (image, place))| {
            let at = index - place.start;
            format!("{}, pixel x = {}, y = {}", name(number, image), at % image.width, at / image.width)
        })
    }

    fn impulses(&self, like: &Values) -> Option<crate::Impulses> {
        Some(super::image::bright_pixels(like))
    }

    fn unit(&self) -> WorkUnit {
        WorkUnit { size: "images".to_owned(), work: "pixels".to_owned() }
    }

    fn size(&self, inputs: &Values) -> f64 {
        self.count(inputs) as f64
    }

    fn work(&self, inputs: &Values) -> f64 {
        inputs.array("input").len() as f64
    }

    fn batches(&self) -> Option<&dyn Batches> {
        Some(self)
    }
}

impl BuiltIn for SobelBatch {
    fn baseline_source(&self) -> &str {
        include_str!("baseline.rs")
    }

    fn judge(&self, inputs: &Values, outputs: &Values, tolerance: &Tolerance, _: u64) -> Judgement {
        let got = outputs.array("output").bytes();
        if got.len() != inputs.array("input").len() {
            return Judgement::default();
        }
        let images = images(inputs);
        let judge_image = |number: usize| {
            let (image, place) = images[number].clone();
            let rows = got[place].par_chunks(image.width).with_min_len(64).enumerate();
            let judge = |rows: &mut oracle::Rows, (y, got): (usize, &[u8])| {
                judge_row(rows.row(y), got, tolerance, |x| {
                    format!("{}, pixel x = {x}, y = {y}", name(number, image))
                })
            };
            rows.map_init(|| oracle::Rows::new(image.pixels, image.width), judge)
                .reduce(Tally::default, Tally::merge)
        };
        parallel::tally(images.len(), &judge_image).finish()
    }

    fn diagnose(&self, observed: &[Observation]) -> Vec<&'static str> {
        diagnose::diagnose(observed)
    }

    fn is_symptom(&self, diagnosis: &str) -> bool {
        diagnose::SYMPTOMS.contains(&diagnosis)
    }

    /// The first image that is wrong.
    fn illustrate(&self, inputs: &Values, outputs: &Values, tolerance: &Tolerance) -> Vec<Figure> {
        let got = outputs.array("output").bytes();
        let shown = images(inputs).into_iter().enumerate().find_map(|(number, (image, place))| {
            let shown = figures::figures(&format!("image {number}"), image, got.get(place)?, tolerance);
            (!shown.is_empty()).then_some(shown)
        });
        shown.unwrap_or_default()
    }
}

impl Batches for SobelBatch {
    fn item_names(&self) -> (&'static str, &'static str) {
        ("image", "images")
    }

    fn count(&self, inputs: &Values) -> usize {
        inputs.array("sizes").len() / 2
    }

    fn imported_bytes(&self, file: &[u8]) -> usize {
        Gray::dimensions(file).map_or(0, |(width, height)| width.saturating_mul(height))
    }

    fn exact_extensions(&self) -> &'static [&'static str] {
        &["png", "pgm"]
    }

    fn join(&self, items: &[&Values]) -> Values {
        let images: Vec<_> = items.iter().flat_map(|item| images(item)).map(|(image, _)| image).collect();
        inputs(
            images.iter().map(|image| image.pixels).collect::<Vec<_>>().concat(),
            images.iter().flat_map(|image| [image.width as i32, image.height as i32]).collect(),
        )
    }

    fn split(&self, inputs: &Values, all: &Values) -> Vec<Values> {
        let got = all.array("output").bytes();
        let images = images(inputs);
        parallel::map(images.len(), |number| outputs(got.get(images[number].1.clone()).unwrap_or_default()))
    }

    fn histogram(&self, outputs: &Values) -> Vec<u64> {
        let mut counts = vec![0; 256];
        outputs.array("output").bytes().iter().for_each(|&level| counts[usize::from(level)] += 1);
        counts
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Array;

    #[test]
    fn the_baseline_passes_and_one_wrong_pixel_is_found_in_its_image() {
        let recipe = Settings::default().with("images", 50.0).with("max_side", 12.0);
        let inputs = SobelBatch.generate(&recipe, Precision::F64, 7).unwrap();
        let (input, Array::I32(sizes)) = (inputs.array("input").bytes(), inputs.array("sizes")) else {
            unreachable!()
        };
        let mut output = vec![0; input.len()];
        baseline::sobel_batch(input, &mut output, sizes.as_chunks().0);
        let judge = |output: &[u8]| SobelBatch.judge(&inputs, &outputs(output), &Tolerance::default(), 0);
        assert_eq!((judge(&output).checked, judge(&output).wrong), (input.len(), 0));

        let last = images(&inputs)[17].1.end - 1;
        output[last] ^= 1;
        let judgement = judge(&output);
        assert_eq!(judgement.wrong, 1);
        assert_eq!(judgement.worst.unwrap().place, SobelBatch.place(&inputs, "output", last));
        assert!(SobelBatch.place(&inputs, "output", last).starts_with("image 17 "));
    }

    #[test]
    fn every_seed_asks_for_the_same_work_in_another_order() {
        let recipe =
            Settings::default().with("images", 30.0).with("max_side", 99.0).with("giant_side", 200.0);
        let [mut one, mut other] = [1, 2].map(|seed| recipe::sizes(&recipe, seed).unwrap());
        assert_ne!(one, other);
        one.sort_unstable();
        other.sort_unstable();
        assert_eq!((one.last(), &one), (Some(&[200, 200]), &other));
    }
}
