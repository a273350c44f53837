//! Makes the inputs of Sobel across ranks.

use crate::mpi::RankLayout;
use crate::sobel::Image;
use crate::{Array, Precision, Rng, Value, Values};

/// The precision travels in the inputs as this empty array.
const PRECISION: &str = "real";

pub fn with_planes(image: Values, pixels: usize, precision: Precision) -> Values {
    image
        .with("magnitude", Value::Blank(pixels))
        .with("gradient", Value::Blank(2 * pixels))
        .with(PRECISION, Value::Array(Array::of_reals(&[], precision)))
}

pub fn inputs(image: Values, layout: RankLayout, precision: Precision) -> Values {
    let pixels = Image::of(&image).pixels.len();
    layout.store(with_planes(image, pixels, precision))
}

/// The inputs of one call that is no case.
pub fn image(pixels: Vec<u8>, width: usize, ranks: usize, precision: Precision) -> Values {
    let sizes = Values::default()
        .with("width", Value::Count(width))
        .with("height", Value::Count(pixels.len() / width));
    inputs(sizes.with("input", Value::Array(Array::U8(pixels))), RankLayout { ranks, repeats: 1 }, precision)
}

/// The same, with random pixels.
pub fn noise(width: usize, height: usize, ranks: usize, precision: Precision) -> Values {
    let mut rng = Rng::named(0, "probe");
    image((0..width * height).map(|_| rng.bits() as u8).collect(), width, ranks, precision)
}
