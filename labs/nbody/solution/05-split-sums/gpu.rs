//! Host code that splits each sum into enough parts to fill the card: see `kernel.cu`.

use super::Real;
use parlab_api::gpu::{Gpu, LaunchConfig, Result};

const MAX_SPLITS: usize = 16;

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
    let pack = gpu.load_function("pack")?;
    let sum_part = gpu.load_function("sum_part")?;
    let advance = gpu.load_function("advance")?;
    let stream = gpu.default_stream();
    let device_mass = stream.clone_htod(mass)?;
    let mut device_position = stream.clone_htod(position)?;
    let mut device_velocity = stream.clone_htod(velocity)?;
    let mut bodies = stream.alloc::<[Real; 4]>(n)?;

    let block = parlab_api::tunable("block", 256) as usize;
    let config = LaunchConfig {
        grid_dim: (n.div_ceil(block) as u32, 1, 1),
        block_dim: (block as u32, 1, 1),
        shared_mem_bytes: 0,
    };
    let tiles = n.div_ceil(block);
    let splits = tiles.min(MAX_SPLITS);
    let mut parts = stream.alloc::<[Real; 3]>(splits * n)?;
    let split = LaunchConfig {
        grid_dim: (tiles as u32, splits as u32, 1),
        shared_mem_bytes: (block * size_of::<[Real; 4]>()) as u32,
        ..config
    };
    for _ in 0..steps {
        stream
            .launch_builder(&pack)
            .arg(&device_mass)
            .arg(&device_position)
            .arg(&mut bodies)
            .arg(n as i32)
            .launch(config)?;
        stream.launch_builder(&sum_part).arg(&bodies).arg(&mut parts).arg(n as i32).arg(eps).launch(split)?;
        stream
            .launch_builder(&advance)
            .arg(&parts)
            .arg(splits as i32)
            .arg(&mut device_position)
            .arg(&mut device_velocity)
            .arg(n as i32)
            .arg(dt)
            .launch(config)?;
    }
    stream.memcpy_dtoh(&device_position, position)?;
    stream.memcpy_dtoh(&device_velocity, velocity)
}
