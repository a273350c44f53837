//! Streams that overlap copies with kernels.
//!
//! Changed: the groups take turns among a few streams, each with its own part of one buffer. A stream keeps its own work
//! in order, so a part is never refilled too early, and the host need not wait until the end.
//! Limit relieved: idle engines. One group is copied in while another is filtered and a third is copied out.

use std::ops::Range;

use parlab_api::gpu::{Gpu, LaunchConfig, Result};

/// Nothing overlaps the first copy in or the last copy out, so a group should be a small share of the batch.
const GROUPS: u32 = 40;
/// So that the buffers do not grow with the batch.
const MAX_GROUP_PIXELS: usize = 16 << 20;
/// One each for the two copy engines and the kernel, and one to spare.
const STREAMS: u32 = 4;

/// Images that share two copies and a launch.
struct Group {
    images: Range<usize>,
    pixels: Range<usize>,
}

pub fn sobel_batch(gpu: &Gpu, input: &[u8], output: &mut [u8], sizes: &[[i32; 2]]) -> Result<()> {
    let kernel = gpu.load_function("sobel_group")?;
    let (table, groups) = plan(sizes, input.len());
    let largest = groups.iter().map(|group| group.pixels.len()).max().unwrap_or(0);
    let count = groups.len().min(parlab_api::tunable("streams", STREAMS).max(1) as usize);
    let streams = (0..count).map(|_| gpu.new_stream()).collect::<Result<Vec<_>>>()?;
    let part_len = largest.next_multiple_of(256);
    let buffer = gpu.default_stream().alloc::<u8>(2 * count * part_len)?;
    let table = gpu.default_stream().clone_htod(&table)?;
    // Streams do not wait for each other, and all of them need the table.
    gpu.synchronize()?;

    let (input, mut output) = (gpu.pin(input)?, gpu.pin_mut(output)?);
    for (Group { images, pixels }, (turn, stream)) in
        groups.into_iter().zip(streams.iter().enumerate().cycle())
    {
        let part = |number: usize| buffer.slice(number * part_len..).slice(..pixels.len());
        let (mut group, edges) = (part(2 * turn), part(2 * turn + 1));
        stream.memcpy_htod_async(input.slice(pixels.clone()), &mut group)?;
        stream
            .launch_builder(&kernel)
            .arg(group)
            .arg(edges)
            .arg(table.slice(images.clone()))
            .arg(images.len() as i32)
            .arg(pixels.len() as i32)
            .launch(LaunchConfig::for_num_elems(pixels.len() as u32))?;
        stream.memcpy_dtoh_async(&edges, output.slice_mut(pixels))?;
    }
    gpu.synchronize()
}

/// Each image's start, width and height; and groups of neighbouring images, of about equal size.
fn plan(sizes: &[[i32; 2]], pixels: usize) -> (Vec<[i32; 3]>, Vec<Group>) {
    let group_pixels = (pixels / parlab_api::tunable("groups", GROUPS).max(1) as usize).min(MAX_GROUP_PIXELS);
    let (mut table, mut groups, mut start) = (Vec::new(), Vec::<Group>::new(), 0);
    for (number, &[width, height]) in sizes.iter().enumerate() {
        let end = start + (width * height) as usize;
        table.push([start as i32, width, height]);
        match groups.last_mut().filter(|group| group.pixels.len() < group_pixels) {
            Some(group) => (group.images.end, group.pixels.end) = (number + 1, end),
            None => groups.push(Group { images: number..number + 1, pixels: start..end }),
        }
        start = end;
    }
    (table, groups)
}
