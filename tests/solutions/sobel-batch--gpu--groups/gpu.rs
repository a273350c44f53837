use parlab_api::gpu::{Gpu, LaunchConfig, Result};

pub fn sobel_batch(gpu: &Gpu, input: &[u8], output: &mut [u8], sizes: &[[i32; 2]]) -> Result<()> {
    let kernel = gpu.load_function("sobel")?;
    let stream = gpu.default_stream();
    let limit = (input.len() / 16).clamp(1, 8 << 20);
    let largest = sizes.iter().map(|s| (s[0] * s[1]) as usize).max().unwrap();
    let images = stream.alloc::<u8>(limit + largest)?;
    let edges = stream.alloc::<u8>(limit + largest)?;
    let mut group: Vec<(usize, i32, i32)> = Vec::new();
    let (mut start, mut bytes) = (0usize, 0usize);
    for &[width, height] in sizes {
        group.push((bytes, width, height));
        bytes += (width * height) as usize;
        if bytes >= limit {
            stream.memcpy_htod(&input[start..start + bytes], &mut images.slice(0..bytes))?;
            for (at, w, h) in group.drain(..) {
                let end = at + (w * h) as usize;
                let (from, to) = (images.slice(at..end), edges.slice(at..end));
                stream.launch_builder(&kernel).arg(&from).arg(&to).arg(w).arg(h).launch(cover(w, h))?;
            }
            stream.memcpy_dtoh(&edges.slice(0..bytes), &mut output[start..start + bytes])?;
            start += bytes;
            bytes = 0;
        }
    }
    Ok(())
}

/// At least one thread for each pixel, in blocks of 32 x 8.
fn cover(width: i32, height: i32) -> LaunchConfig {
    let grid_dim = ((width as u32).div_ceil(32), (height as u32).div_ceil(8), 1);
    LaunchConfig { grid_dim, block_dim: (32, 8, 1), shared_mem_bytes: 0 }
}
