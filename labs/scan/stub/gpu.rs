//! Prefix sums and compaction on the GPU: the host's side. Part 1 works as it is, so begin with kernel.cu.

use parlab_api::gpu::{CudaSlice, Gpu, LaunchConfig, Result};

/// The prefix sums of a buffer on the GPU. It launches a thread for each value, once for each round.
fn sums_on_gpu(gpu: &Gpu, values: CudaSlice<u32>) -> Result<CudaSlice<u32>> {
    let kernel = gpu.load_function("add_earlier")?;
    let (stream, n) = (gpu.default_stream(), values.len() as i32);
    let config = LaunchConfig::for_num_elems(n as u32);
    let (mut to, mut from) = (stream.alloc::<u32>(values.len())?, values);
    let mut distance = 1;
    while distance < n {
        stream.launch_builder(&kernel).arg(&from).arg(&mut to).arg(n).arg(distance).launch(config)?;
        // What one round wrote, the next reads.
        std::mem::swap(&mut from, &mut to);
        distance *= 2;
    }
    Ok(from)
}

/// Part 1. Writes the sum of the values up to and including number i to `sums[i]`.
fn prefix_sums(gpu: &Gpu, values: &[u32], sums: &mut [u32]) -> Result<()> {
    let stream = gpu.default_stream();
    stream.memcpy_dtoh(&sums_on_gpu(gpu, stream.clone_htod(values)?)?, sums)
}

/// Part 2. Copies the odd values to the start of `output`, in their order, and returns how many there are.
fn compact(gpu: &Gpu, values: &[u32], output: &mut [u32]) -> Result<usize> {
    // TODO: replace these two lines. `buffer.slice(from..to)` lets you copy back only a part of a buffer.
    let _ = (gpu, values, output);
    Ok(0)
}

/// The grader calls this, and reads as many elements of `output` as it returns.
pub fn scan(gpu: &Gpu, values: &[u32], output: &mut [u32], part: usize) -> Result<usize> {
    if part == 2 {
        return compact(gpu, values, output);
    }
    prefix_sums(gpu, values, output)?;
    Ok(values.len())
}
