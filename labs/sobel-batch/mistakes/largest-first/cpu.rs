//! The images are sorted to balance the load, and their edges are written in that order.
//!
//! Diagnosis: wrong-order

use rayon::prelude::*;

pub fn sobel_batch(input: &[u8], output: &mut [u8], sizes: &[[i32; 2]]) {
    let lens = sizes.iter().map(|&[width, height]| (width * height) as usize);
    let starts: Vec<usize> = lens.scan(0, |end, len| Some(std::mem::replace(end, *end + len))).collect();
    let one = |(&[width, height], &start): (&[i32; 2], &usize)| {
        let mut edges = vec![0; (width * height) as usize];
        filter(&input[start..][..edges.len()], &mut edges, width as usize);
        edges
    };
    let mut jobs: Vec<_> = sizes.iter().zip(&starts).collect();
    jobs.sort_by_key(|&(&[width, height], _)| -width * height);
    output.copy_from_slice(&jobs.into_par_iter().map(one).collect::<Vec<_>>().concat());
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
