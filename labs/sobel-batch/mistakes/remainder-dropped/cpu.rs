//! Each thread gets an equal number of images, and nobody gets the rest.
//!
//! Diagnosis: last-images-skipped

use rayon::prelude::*;

pub fn sobel_batch(input: &[u8], output: &mut [u8], sizes: &[[i32; 2]]) {
    let share = (sizes.len() / rayon::current_num_threads()).max(1);
    images(input, output, sizes).par_chunks_exact_mut(share).for_each(|share| {
        share.iter_mut().for_each(|(image, edges, width)| filter(image, edges, *width));
    });
}

/// Each image's pixels, the room for its edges, and its width.
fn images<'a>(
    mut input: &'a [u8],
    mut output: &'a mut [u8],
    sizes: &[[i32; 2]],
) -> Vec<(&'a [u8], &'a mut [u8], usize)> {
    let next = |&[width, height]: &[i32; 2]| {
        let len = (width * height) as usize;
        Some((input.split_off(..len)?, output.split_off_mut(..len)?, width as usize))
    };
    sizes.iter().map_while(next).collect()
}

fn filter(image: &[u8], edges: &mut [u8], width: usize) {
    let last = |len: usize| len as isize - 1;
    for (index, pixel) in edges.iter_mut().enumerate() {
        let (x, y) = ((index % width) as isize, (index / width) as isize);
        let row = |dy: isize| (y + dy).clamp(0, last(image.len() / width)) as usize * width;
        let at = |dx: isize, dy| f32::from(image[row(dy) + (x + dx).clamp(0, last(width)) as usize]);
        let gx = at(1, -1) + 2.0 * at(1, 0) + at(1, 1) - at(-1, -1) - 2.0 * at(-1, 0) - at(-1, 1);
        let gy = at(-1, 1) + 2.0 * at(0, 1) + at(1, 1) - at(-1, -1) - 2.0 * at(0, -1) - at(1, -1);
        *pixel = (gx * gx + gy * gy).sqrt().round() as u8;
    }
}
