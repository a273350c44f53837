//! An SVG of one request: a warp's 32 threads, each joined to the sector or the bank that it touched.

use std::collections::BTreeSet;

use parlab_base::format::counted;
use parlab_cuda::{MemorySpace, WarpSample};
use parlab_report::profile::ratios::SECTOR_BYTES;
use serde::Serialize;

const BANKS: u64 = 32;
const BANK_BYTES: u64 = 4;

// The layout, in pixels: a label on the left, then 32 columns.
const LEFT: f64 = 56.0;
const COLUMN: f64 = 23.0;
const WIDTH: f64 = 32.0 * COLUMN;
const BOX: f64 = 16.0;
const MEMORY_TOP: f64 = 76.0;
const WORD_HEIGHT: f64 = 6.0;

// Blue and vermilion stay apart for colour-blind readers.
const USED: &str = "#0072b2";
const WASTED: &str = "#d55e00";
const IDLE: &str = "#888888";

#[derive(Serialize)]
pub(super) struct Picture {
    caption: String,
    width: f64,
    height: f64,
    /// SVG elements, which hold no text of the user's.
    shapes: String,
}

/// The picture of a request that `line` made.
pub(super) fn draw(line: u32, sample: &WarpSample) -> Picture {
    let (memory, height) = match sample.space {
        MemorySpace::Global => sectors(sample),
        MemorySpace::Shared => banks(sample),
    };
    let caption = format!("Line {line}: {}", caption(sample));
    Picture { caption, width: LEFT + WIDTH + 1.0, height, shapes: threads(sample) + &memory }
}

fn caption(sample: &WarpSample) -> String {
    let [x, y, z] = sample.block;
    let (cost, key) = match sample.space {
        MemorySpace::Global => (
            counted(sample.cost as usize, "sector", "sectors"),
            "Blue bytes are wanted; orange ones are moved for nothing.",
        ),
        MemorySpace::Shared => (
            counted(sample.cost as usize, "pass", "passes"),
            "A bank gives one word a pass; orange words wait.",
        ),
    };
    format!(
        "warp {} of block ({x}, {y}, {z}) {} {}, {} a thread, in {cost}; the ideal is {}. {key}",
        sample.warp,
        if sample.store { "writes" } else { "reads" },
        sample.buffer,
        counted(sample.bytes_per_lane as usize, "byte", "bytes"),
        sample.ideal_cost
    )
}

fn active(sample: &WarpSample) -> impl Iterator<Item = (usize, u64)> {
    sample.offsets.iter().enumerate().filter_map(|(lane, offset)| Some((lane, (*offset)?)))
}

/// The units of `unit_bytes` that any thread touched, by their number.
fn touched(sample: &WarpSample, unit_bytes: u64) -> BTreeSet<u64> {
    let last = u64::from(sample.bytes_per_lane.max(1)) - 1;
    active(sample)
        .flat_map(|(_, offset)| offset / unit_bytes..=offset.saturating_add(last) / unit_bytes)
        .collect()
}

fn column_centre(column: usize) -> f64 {
    LEFT + (column as f64 + 0.5) * COLUMN
}

fn threads(sample: &WarpSample) -> String {
    let thread = |(lane, offset): (usize, &Option<u64>)| {
        let colour = if offset.is_some() { USED } else { IDLE };
        rectangle(column_centre(lane) - 10.0, 0.0, 20.0, BOX, colour, 0.25)
            + &text(column_centre(lane), 12.0, "middle", lane)
    };
    text(0.0, 12.0, "start", "thread") + &sample.offsets.iter().enumerate().map(thread).collect::<String>()
}

/// The touched sectors in the order of their addresses, with a gap wherever untouched ones are left out.
fn sectors(sample: &WarpSample) -> (String, f64) {
    const GAP: f64 = 0.25;
    let mut slots: Vec<(u64, f64)> = Vec::new();
    for sector in touched(sample, SECTOR_BYTES) {
        let after =
            |&(previous, slot): &(u64, f64)| slot + if sector == previous + 1 { 1.0 } else { 1.0 + GAP };
        slots.push((sector, slots.last().map_or(0.0, after)));
    }
    let pitch = WIDTH / slots.last().map_or(0.0, |(_, slot)| slot + 1.0).max(4.0);
    let byte_width = (pitch - 2.0) / SECTOR_BYTES as f64;
    let x_of = |offset: u64| {
        let slot =
            slots.iter().find(|(sector, _)| *sector == offset / SECTOR_BYTES).map_or(0.0, |(_, slot)| *slot);
        LEFT + slot * pitch + (offset % SECTOR_BYTES) as f64 * byte_width
    };
    let mut svg =
        text(0.0, MEMORY_TOP + 12.0, "start", "sector") + &text(0.0, MEMORY_TOP + 28.0, "start", "at byte");
    let label_every = (48.0 / pitch).ceil() as usize;
    for (index, (sector, _)) in slots.iter().enumerate() {
        let x = x_of(sector * SECTOR_BYTES);
        svg += &rectangle(x, MEMORY_TOP, pitch - 2.0, BOX, WASTED, 0.45);
        if index % label_every == 0 && x + 40.0 < LEFT + WIDTH {
            svg += &text(x, MEMORY_TOP + 28.0, "start", sector * SECTOR_BYTES);
        }
    }
    let width = f64::from(sample.bytes_per_lane) * byte_width;
    for (lane, offset) in active(sample) {
        svg += &rectangle(x_of(offset), MEMORY_TOP, width, BOX, USED, 1.0);
        svg += &link(lane, x_of(offset) + width / 2.0);
    }
    (svg, MEMORY_TOP + 34.0)
}

/// The 32 banks, each with the distinct words asked of it stacked below.
fn banks(sample: &WarpSample) -> (String, f64) {
    let words = touched(sample, BANK_BYTES);
    let top = MEMORY_TOP + BOX + 2.0;
    let mut svg = text(0.0, MEMORY_TOP + 12.0, "start", "bank") + &text(0.0, top + 8.0, "start", "words");
    let mut deepest = 2;
    for bank in 0..BANKS as usize {
        let x = column_centre(bank) - 10.0;
        svg += &rectangle(x, MEMORY_TOP, 20.0, BOX, IDLE, 0.25);
        svg += &text(column_centre(bank), MEMORY_TOP + 12.0, "middle", bank);
        let depth = words.iter().filter(|&word| word % BANKS == bank as u64).count();
        for level in 0..depth {
            let colour = if level < sample.ideal_cost as usize { USED } else { WASTED };
            svg += &rectangle(x, top + level as f64 * WORD_HEIGHT, 20.0, WORD_HEIGHT - 1.0, colour, 1.0);
        }
        deepest = deepest.max(depth);
    }
    svg.extend(
        active(sample)
            .map(|(lane, offset)| link(lane, column_centre((offset / BANK_BYTES % BANKS) as usize))),
    );
    (svg, top + deepest as f64 * WORD_HEIGHT + 4.0)
}

fn rectangle(x: f64, y: f64, width: f64, height: f64, colour: &str, opacity: f64) -> String {
    format!(
        "<rect x=\"{x:.1}\" y=\"{y}\" width=\"{width:.1}\" height=\"{height}\" fill=\"{colour}\" opacity=\"{opacity}\"/>\n"
    )
}

fn link(lane: usize, to_x: f64) -> String {
    format!(
        "<path d=\"M{:.1} {BOX}L{to_x:.1} {MEMORY_TOP}\" stroke=\"{USED}\" opacity=\"0.6\"/>\n",
        column_centre(lane)
    )
}

fn text(x: f64, y: f64, anchor: &str, content: impl std::fmt::Display) -> String {
    format!("<text x=\"{x:.1}\" y=\"{y}\" text-anchor=\"{anchor}\">{content}</text>\n")
}
