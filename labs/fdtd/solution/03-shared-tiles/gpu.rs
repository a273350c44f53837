//! Host code for tiles that overlap: see `kernel.cu`.

use parlab_api::gpu::{Gpu, LaunchConfig, Result};

use super::Real;

/// A tile's side, and how much of it at each edge is halo. `kernel.cu` has the same constants.
const SIDE: usize = 32;
const HALO: usize = 1;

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

    let inner = SIDE - 2 * HALO;
    let config = LaunchConfig {
        grid_dim: (width.div_ceil(inner) as u32, height.div_ceil(inner) as u32, 1),
        block_dim: (SIDE as u32, SIDE as u32, 1),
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
