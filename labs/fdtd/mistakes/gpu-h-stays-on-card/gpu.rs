//! It copies only `ez` back.

use parlab_api::gpu::{Gpu, LaunchConfig, Result};

use super::Real;

/// Copies the grid to the GPU, launches `update_h` and then `update_e` for each step, and copies `ez` back.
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
    let (update_h, update_e) = (gpu.load_function("update_h")?, gpu.load_function("update_e")?);
    let stream = gpu.default_stream();
    let (keep, gain) = (stream.clone_htod(keep)?, stream.clone_htod(gain)?);
    let fields = [stream.clone_htod(ez)?, stream.clone_htod(hx)?, stream.clone_htod(hy)?];

    // A block covers 64 x 4 cells, and the grid is rounded up to whole blocks.
    let block = parlab_api::tunable("block", 256);
    let (columns, rows) = (block.min(64), block.div_ceil(64));
    let config = LaunchConfig {
        grid_dim: ((width as u32).div_ceil(columns), (height as u32).div_ceil(rows), 1),
        block_dim: (columns, rows, 1),
        shared_mem_bytes: 0,
    };
    let with_fields = |kernel| {
        let mut launch = stream.launch_builder(kernel);
        launch.arg(&fields[0]).arg(&fields[1]).arg(&fields[2]).arg(width as i32).arg(height as i32);
        launch
    };
    for step in 0..steps {
        let kick = wave[step % wave.len()];
        with_fields(&update_h).launch(config)?;
        with_fields(&update_e).arg(&keep).arg(&gain).arg(source as i32).arg(kick).launch(config)?;
    }

    stream.memcpy_dtoh(&fields[0], ez)
}
