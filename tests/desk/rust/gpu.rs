use parlab_api::gpu::{Gpu, Result};

#[path = "host/launch.rs"]
mod launch;

pub fn sobel(gpu: &Gpu, input: &[u8], output: &mut [u8], width: usize, height: usize) -> Result<()> {
    let stream = gpu.default_stream();
    let (input_on_gpu, mut output_on_gpu) = (stream.clone_htod(input)?, stream.alloc(output.len())?);
    launch::over_image(gpu, &input_on_gpu, &mut output_on_gpu, width as u32, height as u32)?;
    stream.memcpy_dtoh(&output_on_gpu, output)
}
