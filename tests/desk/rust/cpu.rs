use rayon::prelude::*;

mod edges;
mod window;

pub fn sobel(input: &[u8], output: &mut [u8], width: usize, height: usize) {
    let image = window::Image { pixels: input, width, height };
    output.par_chunks_mut(width.max(1)).enumerate().for_each(|(y, row)| {
        for (x, pixel) in row.iter_mut().enumerate() {
            *pixel = edges::strength(&image, x as isize, y as isize);
        }
    });
}
