//! The rows above and below are clamped to the whole input, and not to the image.
//!
//! Diagnosis: images-bleed

pub fn sobel_batch(input: &[u8], output: &mut [u8], sizes: &[[i32; 2]]) {
    let mut start = 0;
    for &[width, height] in sizes {
        let end = start + (width * height) as usize;
        let width = width as usize;
        for index in start..end {
            let x = (index - start) % width;
            let (left, right) = (usize::from(x > 0), usize::from(x + 1 < width));
            let up = if index >= width { index - width } else { index };
            let down = if index + width < input.len() { index + width } else { index };
            let at = |index: usize| f32::from(input[index]);
            let across = |row: usize| at(row + right) - at(row - left);
            let line = |row: usize| at(row - left) + 2.0 * at(row) + at(row + right);
            let (gx, gy) = (across(up) + 2.0 * across(index) + across(down), line(down) - line(up));
            output[index] = (gx * gx + gy * gy).sqrt().round() as u8;
        }
        start = end;
    }
}
