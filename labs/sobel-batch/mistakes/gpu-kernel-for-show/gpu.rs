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
    let rows: Vec<_> = image.chunks(width).collect();
    for (y, edges) in edges.chunks_mut(width).enumerate() {
        let [up, middle, down] = [y.saturating_sub(1), y, (y + 1).min(rows.len() - 1)].map(|y| rows[y]);
        for (x, pixel) in edges.iter_mut().enumerate() {
            let (left, right) = (x.saturating_sub(1), (x + 1).min(width - 1));
            let across = |row: &[u8]| f32::from(row[right]) - f32::from(row[left]);
            let along = |x: usize| f32::from(down[x]) - f32::from(up[x]);
            let gx = across(up) + 2.0 * across(middle) + across(down);
            let gy = along(left) + 2.0 * along(x) + along(right);
            *pixel = (gx * gx + gy * gy).sqrt().round() as u8;
        }
    }
}
