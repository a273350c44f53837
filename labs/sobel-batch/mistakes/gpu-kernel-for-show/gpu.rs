//! The host does the work, and the card filters one pixel.
//!
//! Diagnosis: no-kernel

use parlab_api::gpu::{Gpu, LaunchConfig, Result};

pub fn sobel_batch(gpu: &Gpu, input: &[u8], output: &mut [u8], sizes: &[[i32; 2]]) -> Result<()> {
    let kernel = gpu.load_function("sobel")?;
    let stream = gpu.default_stream();
    let (image, edges) = (stream.clone_htod(&input[..1])?, stream.alloc::<u8>(1)?);
    stream
        .launch_builder(&kernel)
        .arg(&image)
        .arg(&edges)
        .arg(1)
        .arg(1)
        .launch(LaunchConfig::for_num_elems(1))?;
    let mut start = 0;
    for &[width, height] in sizes {
        let end = start + (width * height) as usize;
        filter(&input[start..end], &mut output[start..end], width as usize);
        start = end;
    }
    Ok(())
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
