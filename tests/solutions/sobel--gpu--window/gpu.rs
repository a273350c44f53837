//! Sobel on the GPU: the host's side.

use parlab_api::gpu::{Gpu, LaunchConfig, Result};

/// Copies the image to the GPU, starts at least one thread for each pixel, and copies the result back.
pub fn sobel(gpu: &Gpu, input: &[u8], output: &mut [u8], width: usize, height: usize) -> Result<()> {
    let kernel = gpu.load_function("sobel")?;
    let stream = gpu.default_stream();
    let input_on_gpu = stream.clone_htod(input)?;
    let mut output_on_gpu = stream.alloc::<u8>(output.len())?;

    // A block covers 32 x 8 pixels, and the grid is rounded up to whole blocks.
    let rows = parlab_api::tunable("block", 256) / 32;
    let config = LaunchConfig {
        grid_dim: ((width as u32).div_ceil(32), (height as u32).div_ceil(rows), 1),
        block_dim: (32, rows, 1),
        shared_mem_bytes: 0,
    };
    stream
        .launch_builder(&kernel)
        .arg(&input_on_gpu)
        .arg(&mut output_on_gpu)
        .arg(width as i32)
        .arg(height as i32)
        .launch(config)?;

    stream.memcpy_dtoh(&output_on_gpu, output)
}
