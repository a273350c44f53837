//! Host code that cuts the grid into a strip for each warp: see `kernel.cu`.

use parlab_api::gpu::{Gpu, LaunchConfig, Result};

use super::Real;

const WARP: usize = 32;
/// The cells of a row that one thread holds, and the steps of a launch. `kernel.cu` has the same constants.
const CELLS: usize = 16 / size_of::<Real>();
const DEPTH: usize = 8;
/// The warps that one multiprocessor has registers for.
const WARPS_PER_MULTIPROCESSOR: usize = 8;
/// A strip lower than this would be mostly halo.
const MIN_ROWS: usize = 2 * DEPTH;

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
    let (deep, single) = (gpu.load_function("advance_deep")?, gpu.load_function("advance_once")?);
    let stream = gpu.default_stream();
    let (keep, gain) = (stream.clone_htod(keep)?, stream.clone_htod(gain)?);
    let wave = stream.clone_htod(wave)?;
    let mut now = [stream.clone_htod(ez)?, stream.clone_htod(hx)?, stream.clone_htod(hy)?];
    let mut next = [stream.alloc::<Real>(ez.len())?, stream.alloc(ez.len())?, stream.alloc(ez.len())?];

    let warps = gpu.multiprocessors() as usize * WARPS_PER_MULTIPROCESSOR;
    let mut done = 0;
    while done < steps {
        let (kernel, depth) = if steps - done >= DEPTH { (&deep, DEPTH) } else { (&single, 1) };
        let across = width.div_ceil(WARP * CELLS - 2 * depth.next_multiple_of(CELLS));
        // The strips are as high as they can be while they still fill the card, since each has a halo to pay for.
        let rows = height.div_ceil((warps / across).max(1)).max(MIN_ROWS);
        let mut launch = stream.launch_builder(kernel);
        for array in now.iter().chain(&next).chain([&keep, &gain]) {
            launch.arg(array);
        }
        launch.arg(width as i32).arg(height as i32).arg(source as i32);
        launch.arg(&wave).arg(wave.len() as i32).arg((done % wave.len()) as i32).arg(rows as i32);
        launch.launch(LaunchConfig {
            grid_dim: (across as u32, height.div_ceil(rows) as u32, 1),
            block_dim: (WARP as u32, 1, 1),
            shared_mem_bytes: 0,
        })?;
        done += depth;
        std::mem::swap(&mut now, &mut next);
    }

    stream.memcpy_dtoh(&now[0], ez)?;
    stream.memcpy_dtoh(&now[1], hx)?;
    stream.memcpy_dtoh(&now[2], hy)
}
