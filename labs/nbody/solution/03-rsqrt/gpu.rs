//! Host code that separates the coordinates before each step: see `kernel.cu`.

use super::Real;
use parlab_api::gpu::{Gpu, LaunchConfig, Result};

/// Advances the system by `steps` steps of `dt`.
pub fn simulate(
    gpu: &Gpu,
    mass: &[Real],
    position: &mut [[Real; 3]],
    velocity: &mut [[Real; 3]],
    steps: usize,
    dt: Real,
    eps: Real,
) -> Result<()> {
    let n = mass.len();
    let separate = gpu.load_function("separate")?;
    let kick = gpu.load_function("kick")?;
    let drift = gpu.load_function("drift")?;
    let stream = gpu.default_stream();
    let device_mass = stream.clone_htod(mass)?;
    let mut device_position = stream.clone_htod(position)?;
    let mut device_velocity = stream.clone_htod(velocity)?;
    let [mut x, mut y, mut z] = [stream.alloc::<Real>(n)?, stream.alloc(n)?, stream.alloc(n)?];

    let block = parlab_api::tunable("block", 256) as usize;
    let config = LaunchConfig {
        grid_dim: (n.div_ceil(block) as u32, 1, 1),
        block_dim: (block as u32, 1, 1),
        shared_mem_bytes: 0,
    };
    for _ in 0..steps {
        stream
            .launch_builder(&separate)
            .arg(&device_position)
            .arg(&mut x)
            .arg(&mut y)
            .arg(&mut z)
            .arg(n as i32)
            .launch(config)?;
        stream
            .launch_builder(&kick)
            .arg(&device_mass)
            .arg(&x)
            .arg(&y)
            .arg(&z)
            .arg(&mut device_velocity)
            .arg(n as i32)
            .arg(dt)
            .arg(eps)
            .launch(config)?;
        stream
            .launch_builder(&drift)
            .arg(&mut device_position)
            .arg(&device_velocity)
            .arg(n as i32)
            .arg(dt)
            .launch(config)?;
    }
    stream.memcpy_dtoh(&device_position, position)?;
    stream.memcpy_dtoh(&device_velocity, velocity)
}
