//! Copies that suit the link, and not the images.
//!
//! Changed: the card holds the whole batch, so a copy can end at a page's edge wherever its images end. Each direction
//! has one stream, and `join` keeps the kernel between them. The price is memory that grows with the batch.
//! Limit relieved: the link, which is slower for copies that start in the middle of a page or share a direction.

use std::ops::Range;

use parlab_api::gpu::{Gpu, LaunchConfig, Result};

/// Nothing overlaps the first copy in or the last copy out, so a group should be a small share of the batch.
const GROUPS: u32 = 64;
const PAGE: usize = 4096;

/// Images that share two copies and a launch.
struct Group {
    images: Range<usize>,
    pixels: Range<usize>,
}

pub fn sobel_batch(gpu: &Gpu, input: &[u8], output: &mut [u8], sizes: &[[i32; 2]]) -> Result<()> {
    let kernel = gpu.load_function("sobel_group")?;
    let len = input.len();
    let (table, groups) = plan(sizes, len);
    let (inward, stream, outward) = (gpu.new_stream()?, gpu.default_stream(), gpu.new_stream()?);
    let (batch, edges) = (stream.alloc::<u8>(len)?, stream.alloc::<u8>(len)?);
    let table = stream.clone_htod(&table)?;

    let (input, mut output) = (gpu.pin(input)?, gpu.pin_mut(output)?);
    let (mut sent, mut fetched) = (0, 0);
    for Group { images, pixels } in groups {
        // The copy in runs a little ahead of the group, and the copy out a little behind it.
        let ahead = pixels.end.next_multiple_of(PAGE).min(len);
        let behind = if pixels.end == len { len } else { pixels.end / PAGE * PAGE };
        if sent < ahead {
            inward.memcpy_htod_async(input.slice(sent..ahead), &mut batch.slice(sent..ahead))?;
            stream.join(&inward)?;
        }
        stream
            .launch_builder(&kernel)
            .arg(batch.slice(pixels.clone()))
            .arg(edges.slice(pixels.clone()))
            .arg(table.slice(images.clone()))
            .arg(images.len() as i32)
            .arg(pixels.len() as i32)
            .launch(LaunchConfig::for_num_elems(pixels.len() as u32))?;
        if fetched < behind {
            outward.join(&stream)?;
            outward.memcpy_dtoh_async(&edges.slice(fetched..behind), output.slice_mut(fetched..behind))?;
        }
        (sent, fetched) = (ahead, behind);
    }
    gpu.synchronize()
}

/// Each image's start, width and height; and groups of neighbouring images, of about equal size.
fn plan(sizes: &[[i32; 2]], pixels: usize) -> (Vec<[i32; 3]>, Vec<Group>) {
    let group_pixels = pixels / parlab_api::tunable("groups", GROUPS).max(1) as usize;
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
