//! Single images take turns among three streams. Dropping the pinned arrays does the waiting.

use parlab_api::gpu::{Gpu, LaunchConfig, Result};

pub fn sobel_batch(gpu: &Gpu, input: &[u8], output: &mut [u8], sizes: &[[i32; 2]]) -> Result<()> {
    let kernel = gpu.load_function("sobel")?;
    let largest = sizes.iter().map(|&[width, height]| (width * height) as usize).max().unwrap_or(0);
    let streams = [gpu.new_stream()?, gpu.new_stream()?, gpu.new_stream()?];
    let buffer = gpu.default_stream().alloc::<u8>(6 * largest)?;
    let (input, mut output) = (gpu.pin(input)?, gpu.pin_mut(output)?);
    let mut start = 0;
    for (number, &[width, height]) in sizes.iter().enumerate() {
        let end = start + (width * height) as usize;
        let (stream, turn) = (&streams[number % 3], number % 3);
        let [mut image, edges] =
            [0, 1].map(|half| buffer.slice((2 * turn + half) * largest..).slice(..end - start));
        stream.memcpy_htod_async(input.slice(start..end), &mut image)?;
        stream
            .launch_builder(&kernel)
            .arg(image)
            .arg(edges)
            .arg(width)
            .arg(height)
            .launch(cover(width, height))?;
        stream.memcpy_dtoh_async(&edges, output.slice_mut(start..end))?;
        start = end;
    }
    Ok(())
}

/// At least one thread for each pixel, in blocks of 32 x 8.
fn cover(width: i32, height: i32) -> LaunchConfig {
    let grid_dim = ((width as u32).div_ceil(32), (height as u32).div_ceil(8), 1);
    LaunchConfig { grid_dim, block_dim: (32, 8, 1), shared_mem_bytes: 0 }
}
