//! A slot's result is collected when the slot is next used, which the last two never are.
//!
//! Diagnosis: last-images-skipped

use parlab_api::gpu::{Gpu, LaunchConfig, Result};

pub fn sobel_batch(gpu: &Gpu, input: &[u8], output: &mut [u8], sizes: &[[i32; 2]]) -> Result<()> {
    let kernel = gpu.load_function("sobel")?;
    let largest = sizes.iter().map(|&[width, height]| (width * height) as usize).max().unwrap_or(0);
    let slot = || -> Result<_> {
        let stream = gpu.new_stream()?;
        Ok((
            gpu.alloc_pinned::<u8>(largest)?,
            stream.alloc::<u8>(largest)?,
            stream.alloc::<u8>(largest)?,
            stream,
            0..0,
        ))
    };
    let mut slots = [slot()?, slot()?];
    let mut start = 0;
    for (number, &[width, height]) in sizes.iter().enumerate() {
        let (len, (staging, image, edges, stream, waiting)) =
            ((width * height) as usize, &mut slots[number % 2]);
        stream.synchronize()?;
        output[waiting.clone()].copy_from_slice(staging.read(..waiting.len())?);
        *waiting = start..start + len;
        staging.write(..len)?.copy_from_slice(&input[waiting.clone()]);
        stream.memcpy_htod_async(staging.slice(..len), image)?;
        stream
            .launch_builder(&kernel)
            .arg(image)
            .arg(&*edges)
            .arg(width)
            .arg(height)
            .launch(cover(width, height))?;
        stream.memcpy_dtoh_async(&edges.slice(..len), staging.slice_mut(..))?;
        start += len;
    }
    gpu.synchronize()?;
    Ok(())
}

/// At least one thread for each pixel, in blocks of 32 x 8.
fn cover(width: i32, height: i32) -> LaunchConfig {
    let grid_dim = ((width as u32).div_ceil(32), (height as u32).div_ceil(8), 1);
    LaunchConfig { grid_dim, block_dim: (32, 8, 1), shared_mem_bytes: 0 }
}
