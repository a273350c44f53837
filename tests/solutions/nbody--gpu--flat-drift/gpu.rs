//! N bodies on the GPU: the host's side.

use parlab_api::gpu::{Gpu, LaunchConfig, Result};

use super::Real;

/// Copies the bodies to the GPU, launches `kick` and then `drift` for each step, and copies the bodies back.
pub fn simulate(
    gpu: &Gpu,
    mass: &[Real],
    position: &mut [[Real; 3]],
    velocity: &mut [[Real; 3]],
    steps: usize,
    dt: Real,
    eps: Real,
) -> Result<()> {
    let (kick, drift) = (gpu.load_function("kick")?, gpu.load_function("drift")?);
    let stream = gpu.default_stream();
    let m = stream.clone_htod(mass)?;
    let mut x = stream.clone_htod(position)?;
    let mut v = stream.clone_htod(velocity)?;

    // At least one thread for each body: the grid is rounded up to whole blocks.
    let n = mass.len() as i32;
    let block = parlab_api::tunable("block", 256);
    let config = LaunchConfig {
        grid_dim: ((n as u32).div_ceil(block), 1, 1),
        block_dim: (block, 1, 1),
        shared_mem_bytes: 0,
    };
    for _ in 0..steps {
        stream.launch_builder(&kick).arg(&m).arg(&x).arg(&mut v).arg(n).arg(dt).arg(eps).launch(config)?;
        stream.launch_builder(&drift).arg(&mut x).arg(&v).arg(n).arg(dt).launch(config)?;
    }

    stream.memcpy_dtoh(&x, position)?;
    stream.memcpy_dtoh(&v, velocity)
}
