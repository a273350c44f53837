//! The blocks' totals are scanned by the same function, until one block holds them all.

use parlab_api::gpu::{CudaSlice, Gpu, LaunchConfig, Result};

/// The prefix sums of a buffer on the GPU.
fn sums_on_gpu(gpu: &Gpu, values: CudaSlice<u32>) -> Result<CudaSlice<u32>> {
    let (stream, n) = (gpu.default_stream(), values.len());
    let (scan_blocks, add_offsets) = (gpu.load_function("scan_blocks")?, gpu.load_function("add_offsets")?);
    let config = LaunchConfig::for_num_elems(n as u32);
    let (mut sums, mut totals) = (stream.alloc::<u32>(n)?, stream.alloc::<u32>(n.div_ceil(256))?);
    stream
        .launch_builder(&scan_blocks)
        .arg(&values)
        .arg(&mut sums)
        .arg(&mut totals)
        .arg(n as i32)
        .launch(config)?;
    if totals.len() > 1 {
        let through = sums_on_gpu(gpu, totals)?;
        stream.launch_builder(&add_offsets).arg(&mut sums).arg(&through).arg(n as i32).launch(config)?;
    }
    Ok(sums)
}

/// Part 1. Writes the sum of the values up to and including number i to `sums[i]`.
fn prefix_sums(gpu: &Gpu, values: &[u32], sums: &mut [u32]) -> Result<()> {
    let stream = gpu.default_stream();
    stream.memcpy_dtoh(&sums_on_gpu(gpu, stream.clone_htod(values)?)?, sums)
}

/// Part 2. Copies the odd values to the start of `output`, in their order, and returns how many there are.
fn compact(gpu: &Gpu, values: &[u32], output: &mut [u32]) -> Result<usize> {
    let (mark_odd, scatter) = (gpu.load_function("mark_odd")?, gpu.load_function("scatter")?);
    let (stream, n) = (gpu.default_stream(), values.len());
    let config = LaunchConfig::for_num_elems(n as u32);
    let values = stream.clone_htod(values)?;
    let (mut marks, mut odd) = (stream.alloc::<u32>(n)?, stream.alloc::<u32>(n)?);
    stream.launch_builder(&mark_odd).arg(&values).arg(&mut marks).arg(n as i32).launch(config)?;
    let kept = sums_on_gpu(gpu, marks)?;
    stream.launch_builder(&scatter).arg(&values).arg(&kept).arg(&mut odd).arg(n as i32).launch(config)?;
    let length = stream.clone_dtoh(&kept.slice(n - 1..))?[0] as usize;
    stream.memcpy_dtoh(&odd.slice(..length), output)?;
    Ok(length)
}

/// The grader calls this, and reads as many elements of `output` as it returns.
pub fn scan(gpu: &Gpu, values: &[u32], output: &mut [u32], part: usize) -> Result<usize> {
    if part == 2 {
        return compact(gpu, values, output);
    }
    prefix_sums(gpu, values, output)?;
    Ok(values.len())
}
