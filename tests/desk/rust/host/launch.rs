use parlab_api::gpu::{CudaSlice, Gpu, LaunchConfig, Result};

pub fn over_image(gpu: &Gpu, input: &CudaSlice<u8>, output: &mut CudaSlice<u8>, width: u32, height: u32) -> Result<()> {
    let grid_dim = (width.div_ceil(16), height.div_ceil(16), 1);
    let config = LaunchConfig { grid_dim, block_dim: (16, 16, 1), shared_mem_bytes: 0 };
    let (stream, kernel) = (gpu.default_stream(), gpu.load_function("sobel")?);
    stream.launch_builder(&kernel).arg(input).arg(output).arg(width as i32).arg(height as i32).launch(config)
}
