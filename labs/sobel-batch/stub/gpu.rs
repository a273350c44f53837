//! Many images on the GPU: the host's side. It is right as it is, and slow. Begin with kernel.cu, and then come back.

use parlab_api::gpu::{Gpu, LaunchConfig, Result};

/// Copies each image to the GPU, filters it there, and copies its edges back.
pub fn sobel_batch(gpu: &Gpu, input: &[u8], output: &mut [u8], sizes: &[[i32; 2]]) -> Result<()> {
    let kernel = gpu.load_function("sobel")?;
    let stream = gpu.default_stream();
    let mut start = 0;
    for &[width, height] in sizes {
        let end = start + (width * height) as usize;
        let image = stream.clone_htod(&input[start..end])?;
        let edges = stream.alloc::<u8>(end - start)?;
        stream
            .launch_builder(&kernel)
            .arg(&image)
            .arg(&edges)
            .arg(width)
            .arg(height)
            .launch(cover(width, height))?;
        stream.memcpy_dtoh(&edges, &mut output[start..end])?;
        start = end;
    }
    Ok(())
}

/// At least one thread for each pixel, in blocks of 32 x 8.
fn cover(width: i32, height: i32) -> LaunchConfig {
    let grid_dim = ((width as u32).div_ceil(32), (height as u32).div_ceil(8), 1);
    LaunchConfig { grid_dim, block_dim: (32, 8, 1), shared_mem_bytes: 0 }
}
