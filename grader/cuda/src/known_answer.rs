//! A small kernel whose answer is known, to tell whether a device and its compiler work.

use crate::{Arg, Device, LaunchShape, Result, ScalarType, Source, StreamId};

const THREADS: u32 = 256;
/// It uses global and shared memory, a barrier, and both integer and float arithmetic.
const KERNEL: &str = "
__global__ void known_answer(const unsigned* in, unsigned* out) {
  __shared__ unsigned tile[256];
  unsigned i = blockIdx.x * 256 + threadIdx.x;
  tile[threadIdx.x] = in[i];
  __syncthreads();
  unsigned x = tile[255 - threadIdx.x];
  out[i] = x * 2654435761u + (unsigned)fmaf(x % 4096, 3, 1);
}";

/// Runs the kernel, and returns how many of its results are wrong and how many there are. On a card there are
/// enough blocks to fill every multiprocessor.
pub fn count_wrong_answers(device: &mut dyn Device) -> Result<(usize, usize)> {
    let blocks = if device.info().simulated { 2 } else { 8 * device.info().multiprocessors };
    let input = |index: u32| index.wrapping_mul(0x9e37_79b9) ^ 0x5555_5555;
    let mut bytes: Vec<u8> = (0..blocks * THREADS).map(input).flat_map(u32::to_le_bytes).collect();
    let module = device.load(&Source::new("known_answer.cu", KERNEL))?;
    let kernel = device.find_kernel(module, "known_answer")?;
    let buffers = [device.alloc("in", bytes.len())?, device.alloc("out", bytes.len())?];
    device.upload(StreamId::DEFAULT, buffers[0].at(0), &bytes)?;
    let arguments = buffers.map(|buffer| Arg::buffer(buffer, ScalarType::U32));
    device.launch(StreamId::DEFAULT, kernel, &LaunchShape::linear(blocks, THREADS), &arguments)?;
    device.download(StreamId::DEFAULT, buffers[1].at(0), &mut bytes)?;
    let is_wrong = |(index, word): &(u32, &[u8; 4])| {
        let x = input(index ^ (THREADS - 1));
        u32::from_le_bytes(**word) != x.wrapping_mul(2_654_435_761).wrapping_add(x % 4096 * 3 + 1)
    };
    Ok(((0..).zip(bytes.as_chunks().0).filter(is_wrong).count(), bytes.len() / 4))
}
