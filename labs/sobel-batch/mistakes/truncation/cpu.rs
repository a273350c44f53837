//! The square root is cut off.
//!
//! Diagnosis: wrong-formula

pub fn sobel_batch(input: &[u8], output: &mut [u8], sizes: &[[i32; 2]]) {
    let mut start = 0;
    for &[width, height] in sizes {
        let end = start + (width * height) as usize;
        filter(&input[start..end], &mut output[start..end], width as usize);
        start = end;
    }
}

fn filter(image: &[u8], edges: &mut [u8], width: usize) {
    let last = |len: usize| len as isize - 1;
    for (index, pixel) in edges.iter_mut().enumerate() {
        let (x, y) = ((index % width) as isize, (index / width) as isize);
        let row = |dy: isize| (y + dy).clamp(0, last(image.len() / width)) as usize * width;
        let at = |dx: isize, dy| f32::from(image[row(dy) + (x + dx).clamp(0, last(width)) as usize]);
        let gx = at(1, -1) + 2.0 * at(1, 0) + at(1, 1) - at(-1, -1) - 2.0 * at(-1, 0) - at(-1, 1);
        let gy = at(-1, 1) + 2.0 * at(0, 1) + at(1, 1) - at(-1, -1) - 2.0 * at(0, -1) - at(1, -1);
        *pixel = (gx * gx + gy * gy).sqrt() as u8;
    }
}
