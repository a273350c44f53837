//! The allocations were moved out of the loop, and a free was left in it.
//!
//! Diagnosis: use-after-free

use parlab_api::gpu::{Gpu, LaunchConfig, Result};

pub fn sobel_batch(gpu: &Gpu, input: &[u8], output: &mut [u8], sizes: &[[i32; 2]]) -> Result<()> {
    let kernel = gpu.load_function("sobel")?;
    let stream = gpu.default_stream();
    let largest = sizes.iter().map(|&[width, height]| (width * height) as usize).max().unwrap_or(0);
    let (mut image, edges) = (stream.alloc::<u8>(largest)?.leak(), stream.alloc::<u8>(largest)?);
    let mut start = 0;
    for &[width, height] in sizes {
        let end = start + (width * height) as usize;
        stream.memcpy_htod(&input[start..end], &mut image)?;
        stream
            .launch_builder(&kernel)
            .arg(&image)
            .arg(&edges)
            .arg(width)
            .arg(height)
            .launch(cover(width, height))?;
        stream.memcpy_dtoh(&edges.slice(..end - start), &mut output[start..end])?;
        gpu.free(image)?;
        start = end;
    }
    Ok(())
}

/// At least one thread for each pixel, in blocks of 32 x 8.
fn cover(width: i32, height: i32) -> LaunchConfig {
    let grid_dim = ((width as u32).div_ceil(32), (height as u32).div_ceil(8), 1);
    LaunchConfig { grid_dim, block_dim: (32, 8, 1), shared_mem_bytes: 0 }
}
