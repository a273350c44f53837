//! The probes of the card's ceilings, and of the launch queue. `probes.rs` numbers them and counts their work.

use parlab_api::gpu::{Gpu, LaunchConfig, Result};
use parlab_api::tunable;

const BLOCK: usize = 256;

fn blocks(count: usize) -> LaunchConfig {
    LaunchConfig { grid_dim: (count as u32, 1, 1), block_dim: (BLOCK as u32, 1, 1), shared_mem_bytes: 0 }
}

/// Runs the probe that the grader has chosen.
pub fn probe(gpu: &Gpu, input: &[u8], output: &mut [u8], _width: usize, height: usize) -> Result<()> {
    let stream = gpu.default_stream();
    match tunable("probe", 0) {
        0 => Ok(()),
        1 => {
            let kernel = gpu.load_function("copy")?;
            let source = stream.clone_htod(input)?;
            let mut target = stream.alloc::<u8>(source.len())?;
            stream
                .launch_builder(&kernel)
                .arg(&source)
                .arg(&mut target)
                .launch(blocks(input.len() / 16 / BLOCK))?;
            stream.memcpy_dtoh(&target, output)
        }
        probe @ (2 | 3) => {
            let kernel = gpu.load_function(if probe == 2 { "settle_f32" } else { "settle_f64" })?;
            let mut target = stream.alloc::<u8>(height)?;
            stream.launch_builder(&kernel).arg(&mut target).arg(0.5f32).launch(blocks(height))?;
            stream.memcpy_dtoh(&target, output)
        }
        _ => {
            let kernel = gpu.load_function("nothing")?;
            (0..height).try_for_each(|_| stream.launch_builder(&kernel).launch(blocks(1)))
        }
    }
}
