//! How a batch's images lie in its arrays.

use std::ops::Range;

use crate::sobel::Image;
use crate::{Array, Value, Values};

/// Each image of a batch, with its place in `input` and `output`.
pub(super) fn images(inputs: &Values) -> Vec<(Image<'_>, Range<usize>)> {
    let Array::I32(sizes) = inputs.array("sizes") else { return Vec::new() };
    let pixels = inputs.array("input").bytes();
    let mut end = 0;
    let image = |&[width, height]: &[i32; 2]| {
        let (width, height) = (width as usize, height as usize);
        let place = end..end + width * height;
        end = place.end;
        (Image { pixels: &pixels[place.clone()], width, height }, place)
    };
    sizes.as_chunks().0.iter().map(image).collect()
}

pub(super) fn inputs(pixels: Vec<u8>, sizes: Vec<i32>) -> Values {
    Values::default()
        .with("output", Value::Blank(pixels.len()))
        .with("input", Value::Array(Array::U8(pixels)))
        .with("sizes", Value::Array(Array::I32(sizes)))
}

pub(super) fn outputs(pixels: &[u8]) -> Values {
    Values::default().with("output", Value::Array(Array::U8(pixels.to_vec())))
}
