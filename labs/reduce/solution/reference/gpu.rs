//! A thread loads four values at a time, so a block covers 1,024.

use parlab_api::gpu::{Gpu, LaunchConfig, Result};

/// Starts enough blocks to fill the card once, however many values there are.
pub fn reduce(gpu: &Gpu, values: &[f32], total: &mut [f32]) -> Result<()> {
    let kernel = gpu.load_function("reduce")?;
    let stream = gpu.default_stream();
    let values_on_gpu = stream.clone_htod(values)?;
    let mut total_on_gpu = stream.alloc_zeros::<f32>(1)?;

    let n = values.len() as i32;
    // A multiprocessor holds eight blocks of this size at once.
    let blocks = (n as u32).div_ceil(1024).min(8 * gpu.multiprocessors());
    let config = LaunchConfig { grid_dim: (blocks, 1, 1), block_dim: (256, 1, 1), shared_mem_bytes: 0 };
    stream.launch_builder(&kernel).arg(&values_on_gpu).arg(&mut total_on_gpu).arg(n).launch(config)?;

    stream.memcpy_dtoh(&total_on_gpu, total)
}
