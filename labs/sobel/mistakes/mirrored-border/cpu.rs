//! The border is reflected about its last pixel, which is OpenCV's default.
//!
//! Diagnosis: mirrored-border

pub fn sobel(input: &[u8], output: &mut [u8], width: usize, height: usize) {
    let mirror = |at: isize, size: usize| {
        if at == size as isize { size.saturating_sub(2) } else { at.unsigned_abs().min(size - 1) }
    };
    let at = |x: isize, y: isize| i32::from(input[mirror(y, height) * width + mirror(x, width)]);
    for (index, pixel) in output.iter_mut().enumerate() {
        let (x, y) = ((index % width) as isize, (index / width) as isize);
        let gx: i32 = [-1, 0, 0, 1].iter().map(|d| at(x + 1, y + d) - at(x - 1, y + d)).sum();
        let gy: i32 = [-1, 0, 0, 1].iter().map(|d| at(x + d, y + 1) - at(x + d, y - 1)).sum();
        *pixel = f64::from(gx * gx + gy * gy).sqrt().round() as u8;
    }
}
