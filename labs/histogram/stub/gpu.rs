//! A histogram on the GPU: the host's side. It works as it is, so begin with kernel.cu.

use parlab_api::gpu::{Gpu, LaunchConfig, Result};

/// Copies the values to the GPU, sets 256 counts there to 0, starts a thread for each value, and copies the counts back.
pub fn histogram(gpu: &Gpu, values: &[u8], counts: &mut [u32]) -> Result<()> {
    let kernel = gpu.load_function("histogram")?;
    let stream = gpu.default_stream();
    let values_on_gpu = stream.clone_htod(values)?;
    let mut counts_on_gpu = stream.alloc_zeros::<u32>(256)?;

    let n = values.len() as i32;
    // The grid is rounded up to whole blocks.
    let blocks = (n as u32).div_ceil(256);
    let config = LaunchConfig { grid_dim: (blocks, 1, 1), block_dim: (256, 1, 1), shared_mem_bytes: 0 };
    stream.launch_builder(&kernel).arg(&values_on_gpu).arg(&mut counts_on_gpu).arg(n).launch(config)?;

    stream.memcpy_dtoh(&counts_on_gpu, counts)
}
