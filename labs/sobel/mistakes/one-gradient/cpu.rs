//! gx is squared, and gy forgotten.
//!
//! Diagnosis: one-gradient

pub fn sobel(input: &[u8], output: &mut [u8], width: usize, height: usize) {
    let at = |x: isize, y: isize| {
        i32::from(
            input[y.clamp(0, height as isize - 1) as usize * width + x.clamp(0, width as isize - 1) as usize],
        )
    };
    for (index, pixel) in output.iter_mut().enumerate() {
        let (x, y) = ((index % width) as isize, (index / width) as isize);
        let gx: i32 = [-1, 0, 0, 1].iter().map(|d| at(x + 1, y + d) - at(x - 1, y + d)).sum();
        *pixel = gx.abs().min(255) as u8;
    }
}
