//! One launch for several steps. Tiles overlap, so each launch reads one copy of the fields and writes the other.

use parlab_api::gpu::{Gpu, LaunchConfig, Result};

use super::Real;

/// As in kernel.cu.
const STEPS: u32 = 4;
const TILE: u32 = 32;

#[allow(clippy::too_many_arguments)]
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
    let fixed = [stream.clone_htod(keep)?, stream.clone_htod(gain)?, stream.clone_htod(wave)?];
    let mut old = [stream.clone_htod(ez)?, stream.clone_htod(hx)?, stream.clone_htod(hy)?];
    let mut new = [stream.alloc(ez.len())?, stream.alloc(ez.len())?, stream.alloc(ez.len())?];

    let tiles = |cells: usize| (cells as u32).div_ceil(TILE - 2 * STEPS);
    let config = LaunchConfig {
        grid_dim: (tiles(width), tiles(height), 1),
        block_dim: (TILE, TILE, 1),
        shared_mem_bytes: 0,
    };
    for first in (0..steps).step_by(STEPS as usize) {
        let mut launch = stream.launch_builder(&advance);
        for array in old.iter().chain(&new).chain(&fixed) {
            launch.arg(array);
        }
        for number in [wave.len(), source, width, height, first, steps.min(first + STEPS as usize)] {
            launch.arg(number as i32);
        }
        launch.launch(config)?;
        (old, new) = (new, old);
    }

    stream.memcpy_dtoh(&old[0], ez)?;
    stream.memcpy_dtoh(&old[1], hx)?;
    stream.memcpy_dtoh(&old[2], hy)
}
