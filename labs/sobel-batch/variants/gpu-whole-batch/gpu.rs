//! One copy each way, a launch for each image, and buffers that are freed by hand.

use parlab_api::gpu::{Gpu, LaunchConfig, Result};

pub fn sobel_batch(gpu: &Gpu, input: &[u8], output: &mut [u8], sizes: &[[i32; 2]]) -> Result<()> {
    let kernel = gpu.load_function("sobel")?;
    let stream = gpu.default_stream();
    let (all, all_edges) = (stream.clone_htod(input)?.leak(), stream.alloc::<u8>(output.len())?.leak());
    let mut start = 0;
    for &[width, height] in sizes {
        let end = start + (width * height) as usize;
        let (image, edges) = (all.slice(start..end), all_edges.slice(start..end));
        stream
            .launch_builder(&kernel)
            .arg(image)
            .arg(edges)
            .arg(width)
            .arg(height)
            .launch(cover(width, height))?;
        start = end;
    }
    stream.memcpy_dtoh(&all_edges, output)?;
    gpu.free(all)?;
    gpu.free(all_edges)
}

/// At least one thread for each pixel, in blocks of 32 x 8.
fn cover(width: i32, height: i32) -> LaunchConfig {
    let grid_dim = ((width as u32).div_ceil(32), (height as u32).div_ceil(8), 1);
    LaunchConfig { grid_dim, block_dim: (32, 8, 1), shared_mem_bytes: 0 }
}
