//! Host code for the kernels that visit each pair once: see `kernel.cu`.

use super::Real;
use parlab_api::gpu::{Gpu, LaunchConfig, Result};

const WARP: usize = 32;
/// The bodies that one warp keeps in registers. `kernel.cu` has the same constant.
const GROUP: usize = WARP * if size_of::<Real>() == 8 { 8 } else { 13 };
/// The threads that share a body's pulls within its group, likewise.
const PARTS: usize = 4;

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
    let sum_within = gpu.load_function("sum_within")?;
    let sum_pairs = gpu.load_function("sum_pairs")?;
    let finish_step = gpu.load_function("finish_step")?;
    let stream = gpu.default_stream();
    let device_mass = stream.clone_htod(mass)?;
    let mut device_position = stream.clone_htod(position)?;
    let mut device_velocity = stream.clone_htod(velocity)?;
    let mut sums = stream.alloc::<Real>(3 * n.next_multiple_of(WARP))?;

    let groups = n.div_ceil(GROUP) as u32;
    // Long spans spread a warp's loads and atomics over more pairs; short ones make enough warps to fill the card.
    let span = (n / 512).next_multiple_of(WARP).clamp(WARP, 256);
    let pairs = LaunchConfig {
        grid_dim: (n.div_ceil(span) as u32, groups, 1),
        block_dim: (WARP as u32, 1, 1),
        shared_mem_bytes: 0,
    };
    let within = LaunchConfig {
        grid_dim: (n.div_ceil(WARP) as u32, 1, 1),
        block_dim: ((PARTS * WARP) as u32, 1, 1),
        shared_mem_bytes: 0,
    };

    for _ in 0..steps {
        stream
            .launch_builder(&sum_within)
            .arg(&device_mass)
            .arg(&device_position)
            .arg(&mut sums)
            .arg(n as i32)
            .arg(eps * eps)
            .launch(within)?;
        if groups > 1 {
            stream
                .launch_builder(&sum_pairs)
                .arg(&device_mass)
                .arg(&device_position)
                .arg(&mut sums)
                .arg(n as i32)
                .arg(span as i32)
                .arg(eps * eps)
                .launch(pairs)?;
        }
        stream
            .launch_builder(&finish_step)
            .arg(&mut device_position)
            .arg(&mut device_velocity)
            .arg(&sums)
            .arg(n as i32)
            .arg(dt)
            .launch(LaunchConfig::for_num_elems(3 * n as u32))?;
    }
    stream.memcpy_dtoh(&device_position, position)?;
    stream.memcpy_dtoh(&device_velocity, velocity)
}
