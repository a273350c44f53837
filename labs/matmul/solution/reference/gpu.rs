//! Matrices that are made of whole tiles get a kernel without guards.

use parlab_api::gpu::{Gpu, LaunchConfig, Result};

/// The side of the square of C that one block covers.
const TILE: usize = 128;

/// Copies A and B to the GPU, starts a block for each square of C, and copies C back.
pub fn matmul(gpu: &Gpu, a: &[f32], b: &[f32], c: &mut [f32], m: usize, n: usize, k: usize) -> Result<()> {
    let is_whole = m.is_multiple_of(TILE) && n.is_multiple_of(TILE) && k.is_multiple_of(16);
    let kernel = gpu.load_function(if is_whole { "matmul_whole" } else { "matmul_ragged" })?;
    let stream = gpu.default_stream();
    let (a_on_gpu, b_on_gpu) = (stream.clone_htod(a)?, stream.clone_htod(b)?);
    let mut c_on_gpu = stream.alloc::<f32>(m * n)?;

    // x runs along a row, and y down a column. The grid is rounded up to whole blocks.
    let grid_dim = (n.div_ceil(TILE) as u32, m.div_ceil(TILE) as u32, 1);
    let config = LaunchConfig { grid_dim, block_dim: (128, 1, 1), shared_mem_bytes: 0 };
    let mut launch = stream.launch_builder(&kernel);
    launch.arg(&a_on_gpu).arg(&b_on_gpu).arg(&mut c_on_gpu);
    launch.arg(m as i32).arg(n as i32).arg(k as i32).launch(config)?;

    stream.memcpy_dtoh(&c_on_gpu, c)
}
