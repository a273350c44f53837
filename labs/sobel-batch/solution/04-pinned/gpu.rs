//! Pinned memory.
//!
//! Changed: the arrays are pinned, and the copies are only queued.
//! Limit relieved: the driver's own copy of every byte, on one core, through a pinned buffer of its own.

use std::ops::Range;

use parlab_api::gpu::{Gpu, LaunchConfig, Result};

/// Few enough that the cost of each copy and launch is lost among its pixels.
const GROUPS: u32 = 16;
/// So that the buffers do not grow with the batch.
const MAX_GROUP_PIXELS: usize = 16 << 20;

/// Images that share two copies and a launch.
struct Group {
    images: Range<usize>,
    pixels: Range<usize>,
}

pub fn sobel_batch(gpu: &Gpu, input: &[u8], output: &mut [u8], sizes: &[[i32; 2]]) -> Result<()> {
    let kernel = gpu.load_function("sobel_group")?;
    let (table, groups) = plan(sizes, input.len());
    let largest = groups.iter().map(|group| group.pixels.len()).max().unwrap_or(0);
    let stream = gpu.default_stream();
    let table = stream.clone_htod(&table)?;
    let (mut group, edges) = (stream.alloc::<u8>(largest)?, stream.alloc::<u8>(largest)?);
    let (input, mut output) = (gpu.pin(input)?, gpu.pin_mut(output)?);
    for Group { images, pixels } in groups {
        stream.memcpy_htod_async(input.slice(pixels.clone()), &mut group)?;
        stream
            .launch_builder(&kernel)
            .arg(&group)
            .arg(&edges)
            .arg(table.slice(images.clone()))
            .arg(images.len() as i32)
            .arg(pixels.len() as i32)
            .launch(LaunchConfig::for_num_elems(pixels.len() as u32))?;
        stream.memcpy_dtoh_async(&edges.slice(..pixels.len()), output.slice_mut(pixels))?;
    }
    stream.synchronize()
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
