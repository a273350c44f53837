//! A stream each for copies in, kernels and copies out, which `join` keeps in order.

use parlab_api::gpu::{Gpu, LaunchConfig, Result};

pub fn sobel_batch(gpu: &Gpu, input: &[u8], output: &mut [u8], sizes: &[[i32; 2]]) -> Result<()> {
    let kernel = gpu.load_function("sobel")?;
    let (inward, stream, outward) = (gpu.new_stream()?, gpu.default_stream(), gpu.new_stream()?);
    let (all, all_edges) = (stream.alloc::<u8>(input.len())?, stream.alloc::<u8>(input.len())?);
    let (input, mut output) = (gpu.pin(input)?, gpu.pin_mut(output)?);
    let mut start = 0;
    for &[width, height] in sizes {
        let end = start + (width * height) as usize;
        let (mut image, edges) = (all.slice(start..end), all_edges.slice(start..end));
        inward.memcpy_htod_async(input.slice(start..end), &mut image)?;
        stream.join(&inward)?;
        stream
            .launch_builder(&kernel)
            .arg(image)
            .arg(edges)
            .arg(width)
            .arg(height)
            .launch(cover(width, height))?;
        outward.join(&stream)?;
        outward.memcpy_dtoh_async(&edges, output.slice_mut(start..end))?;
        start = end;
    }
    outward.synchronize()
}

/// At least one thread for each pixel, in blocks of 32 x 8.
fn cover(width: i32, height: i32) -> LaunchConfig {
    let grid_dim = ((width as u32).div_ceil(32), (height as u32).div_ceil(8), 1);
    LaunchConfig { grid_dim, block_dim: (32, 8, 1), shared_mem_bytes: 0 }
}
