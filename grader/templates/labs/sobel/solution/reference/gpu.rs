//! The stub's host code, with a thread for each piece of a column.

use parlab_api::gpu::{Gpu, LaunchConfig, Result};

/// As in kernel.cu.
const ROWS: u32 = 16;

pub fn sobel(gpu: &Gpu, input: &[u8], output: &mut [u8], width: usize, height: usize) -> Result<()> {
    let stream = gpu.default_stream();
    let input_on_gpu = stream.clone_htod(input)?;
    let mut output_on_gpu = stream.alloc::<u8>(output.len())?;
    let config = LaunchConfig {
        grid_dim: ((width as u32).div_ceil(64), (height as u32).div_ceil(4 * ROWS), 1),
        block_dim: (64, 4, 1),
        shared_mem_bytes: 0,
    };
    stream
        .launch_builder(&gpu.load_function("sobel")?)
        .arg(&input_on_gpu)
        .arg(&mut output_on_gpu)
        .arg(width as i32)
        .arg(height as i32)
        .launch(config)?;
    stream.memcpy_dtoh(&output_on_gpu, output)
}
