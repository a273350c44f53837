//! Host code that picks a kernel by the image's width: see `kernel.cu`.

use parlab_api::gpu::{Gpu, LaunchConfig, Result};

const WARP: usize = 32;
const MAX_GRID_Y: usize = 65_535;
/// The width and height of one thread's strip. `kernel.cu` has the same constants.
const PIXELS: usize = 16;
const ROWS: usize = 8;

/// Writes the gradient magnitude of `input` to `output`.
pub fn sobel(gpu: &Gpu, input: &[u8], output: &mut [u8], width: usize, height: usize) -> Result<()> {
    let block = parlab_api::tunable("block", 64) as usize;
    let strips = width / PIXELS;
    let (name, blocks) = if width.is_multiple_of(PIXELS) {
        ("sobel_aligned", strips.div_ceil(block))
    } else {
        // Warps overlap by one strip, and one more block does the rim.
        ("sobel_ragged", strips.div_ceil(block / WARP * (WARP - 1)) + 1)
    };
    let bands = height.div_ceil(ROWS);
    let layers = bands.div_ceil(MAX_GRID_Y);
    let kernel = gpu.load_function(name)?;
    let stream = gpu.default_stream();
    let device_input = stream.clone_htod(input)?;
    let mut device_output = stream.alloc::<u8>(output.len())?;
    stream
        .launch_builder(&kernel)
        .arg(&device_input)
        .arg(&mut device_output)
        .arg(width as i32)
        .arg(height as i32)
        .launch(LaunchConfig {
            grid_dim: (blocks as u32, bands.div_ceil(layers) as u32, layers as u32),
            block_dim: (block as u32, 1, 1),
            shared_mem_bytes: 0,
        })?;
    stream.memcpy_dtoh(&device_output, output)
}
