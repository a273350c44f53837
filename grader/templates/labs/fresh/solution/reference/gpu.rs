//! The stub's host code, with a warp for each row.

use parlab_api::gpu::{Gpu, LaunchConfig, Result};

use super::Real;

/// As in kernel.cu.
const SHARERS: u32 = 32;

pub fn matvec(gpu: &Gpu, a: &[Real], x: &[Real], y: &mut [Real], rows: usize, columns: usize) -> Result<()> {
    let stream = gpu.default_stream();
    let (a_on_gpu, x_on_gpu) = (stream.clone_htod(a)?, stream.clone_htod(x)?);
    let mut y_on_gpu = stream.alloc(y.len())?;
    stream
        .launch_builder(&gpu.load_function("matvec")?)
        .arg(&a_on_gpu)
        .arg(&x_on_gpu)
        .arg(&mut y_on_gpu)
        .arg(rows as i32)
        .arg(columns as i32)
        .launch(LaunchConfig::for_num_elems(SHARERS * rows as u32))?;
    stream.memcpy_dtoh(&y_on_gpu, y)
}
