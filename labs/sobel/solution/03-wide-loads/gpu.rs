//! Host code that picks a kernel by the image's width: see `kernel.cu`.

use parlab_api::gpu::{Gpu, LaunchConfig, Result};

/// The pixels that one thread filters. `kernel.cu` has the same constant.
const PIXELS: usize = 16;

/// Writes the gradient magnitude of `input` to `output`.
pub fn sobel(gpu: &Gpu, input: &[u8], output: &mut [u8], width: usize, height: usize) -> Result<()> {
    let rows = parlab_api::tunable("block", 128) as usize / 32;
    let (name, grid_dim, block_dim) = if width.is_multiple_of(PIXELS) {
        (
            "sobel_aligned",
            ((width / PIXELS).div_ceil(32) as u32, height.div_ceil(rows) as u32, 1),
            (32, rows as u32, 1),
        )
    } else {
        ("sobel_pixels", (width.div_ceil(32) as u32, height.div_ceil(8) as u32, 1), (32, 8, 1))
    };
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
        .launch(LaunchConfig { grid_dim, block_dim, shared_mem_bytes: 0 })?;
    stream.memcpy_dtoh(&device_output, output)
}
