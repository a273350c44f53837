//! The grid is only as large as the card, so that each copy counts many values.

use parlab_api::gpu::{Gpu, LaunchConfig, Result};

/// Starts enough blocks to fill the card once, however many values there are.
pub fn histogram(gpu: &Gpu, values: &[u8], counts: &mut [u32]) -> Result<()> {
    let kernel = gpu.load_function("histogram")?;
    let stream = gpu.default_stream();
    let values_on_gpu = stream.clone_htod(values)?;
    let mut counts_on_gpu = stream.alloc_zeros::<u32>(256)?;

    let n = values.len() as i32;
    // A thread gets at least 16 values, and a multiprocessor holds eight blocks of this size at once.
    let blocks = (n as u32).div_ceil(16 * 256).min(8 * gpu.multiprocessors());
    let config = LaunchConfig { grid_dim: (blocks, 1, 1), block_dim: (256, 1, 1), shared_mem_bytes: 0 };
    stream.launch_builder(&kernel).arg(&values_on_gpu).arg(&mut counts_on_gpu).arg(n).launch(config)?;

    stream.memcpy_dtoh(&counts_on_gpu, counts)
}
