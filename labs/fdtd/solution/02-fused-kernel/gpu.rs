//! Host code that swaps two sets of fields: see `kernel.cu`.

use parlab_api::gpu::{Gpu, LaunchConfig, Result};

use super::Real;

/// Advances the fields by `steps` steps.
pub fn simulate(
    gpu: &Gpu,
    ez: &mut [Real],
    hx: &mut [Real],
    hy: &mut [Real],
    keep: &[Real],
    gain: &[Real],
    wave: &[Real],
    source: usize,
    width: usize,
    height: usize,
    steps: usize,
) -> Result<()> {
    let advance = gpu.load_function("advance")?;
    let stream = gpu.default_stream();
    let (keep, gain) = (stream.clone_htod(keep)?, stream.clone_htod(gain)?);
    let mut now = [stream.clone_htod(ez)?, stream.clone_htod(hx)?, stream.clone_htod(hy)?];
    let mut next = [stream.alloc::<Real>(ez.len())?, stream.alloc(ez.len())?, stream.alloc(ez.len())?];

    let block = parlab_api::tunable("block", 256);
    let (columns, rows) = (block.min(64), block.div_ceil(64));
    let config = LaunchConfig {
        grid_dim: ((width as u32).div_ceil(columns), (height as u32).div_ceil(rows), 1),
        block_dim: (columns, rows, 1),
        shared_mem_bytes: 0,
    };
    for step in 0..steps {
        let mut launch = stream.launch_builder(&advance);
        for array in now.iter().chain(&next).chain([&keep, &gain]) {
            launch.arg(array);
        }
        launch.arg(width as i32).arg(height as i32).arg(source as i32);
        launch.arg(wave[step % wave.len()]).launch(config)?;
        std::mem::swap(&mut now, &mut next);
    }

    stream.memcpy_dtoh(&now[0], ez)?;
    stream.memcpy_dtoh(&now[1], hx)?;
    stream.memcpy_dtoh(&now[2], hy)
}
