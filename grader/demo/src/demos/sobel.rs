//! A photograph, with each thread's rows coloured as they finish. The harness notes which thread first writes to
//! each page of the output, so this works with any solution.

use std::sync::Arc;
use std::time::Duration;

use parlab_api::harness::writes;
use parlab_api::wire::{PageWrite, Tunable};
use parlab_base::error::{Error, Result};
use parlab_base::format;
use parlab_engine::Solution;
use parlab_lab::Track;
use parlab_reference::formats::image::Gray;
use parlab_reference::{Precision, Settings};
use parlab_runner::Call;

use crate::demo::{Demo, Preset};
use crate::player::{Control, DOWN_UP, LEFT_RIGHT, Playback};
use crate::scene::{Align, Ink, MARGIN, Picture, SMALL, Scene};
use crate::solution::{SolutionSource, run_once};

const PHOTO: &str = "photos/coffee.png";
const FRAME: [f32; 2] = [1170.0, 780.0];
const THREADS: [usize; 7] = [1, 2, 3, 4, 6, 8, 12];
/// How many times as long one thread takes over each page.
const HANDICAPS: [u32; 2] = [1, 5];
/// Each thread waits this long at each page, so that they take turns fairly even on few cores.
const PAGE_MICROSECONDS: u32 = 1500;
/// The run is shown this many times slower again.
const SLOW_MOTION: f64 = 30.0;

pub struct Sobel<'a> {
    solution: Solution<'a>,
    photo: Gray,
}

/// Rows that one thread finished at one time.
struct RowBand {
    rows: [usize; 2],
    thread: usize,
    seconds: f64,
}

impl<'a> Sobel<'a> {
    pub fn new(source: &SolutionSource<'a>) -> Result<Self> {
        let file = source.lab.catalog.case_file(&source.lab.folder, PHOTO)?;
        let photo = Gray::decode(&file).map_err(|cause| Error::usage(cause.message))?;
        Ok(Self { solution: source.open(Track::Cpu)?, photo })
    }
}

/// `photo`, scaled to fill the frame in one direction.
fn fitted(photo: &Gray) -> Gray {
    let scale = (FRAME[0] / photo.width as f32).min(FRAME[1] / photo.height as f32);
    let [width, height] =
        [photo.width, photo.height].map(|size| ((size as f32 * scale).round() as usize).max(1));
    let source = image::GrayImage::from_raw(photo.width as u32, photo.height as u32, photo.pixels.clone())
        .unwrap_or_default();
    let resized = image::DynamicImage::from(source).resize_exact(
        width as u32,
        height as u32,
        image::imageops::FilterType::Triangle,
    );
    Gray { width, height, pixels: resized.into_bytes() }
}

/// Threads are numbered in the order in which they began. A page's rows go to the thread that came to it first.
fn bands(writes: &[PageWrite], width: usize, height: usize) -> Vec<RowBand> {
    let mut by_time: Vec<&PageWrite> = writes.iter().collect();
    by_time.sort_by_key(|write| write.microseconds);
    // The harness calls the first thread 1, and that is the one which a handicap slows.
    let mut threads = vec![1];
    let row = |offset: u64| (offset as usize).div_ceil(width).min(height);
    let band = |write: &&PageWrite| {
        if !threads.contains(&write.thread) {
            threads.push(write.thread);
        }
        let thread = threads.iter().take_while(|&&known| known != write.thread).count();
        RowBand {
            rows: [row(write.offset), row(write.offset.saturating_add(write.bytes))],
            thread,
            seconds: write.microseconds as f64 / 1e6,
        }
    };
    by_time.iter().map(band).filter(|band| band.rows[0] < band.rows[1]).collect()
}

impl Demo for Sobel<'_> {
    fn controls(&self) -> Vec<Control> {
        vec![
            Control::new("threads", DOWN_UP, THREADS, 3),
            Control::new("handicap", LEFT_RIGHT, ["none", "one slow"], 0),
        ]
    }

    fn play(&mut self, playback: &Playback) -> Result<()> {
        let threads = THREADS[playback.chosen("threads")];
        let handicap = HANDICAPS[playback.chosen("handicap")];
        let photo = fitted(playback.photo().unwrap_or(&self.photo));
        let import =
            |file: Vec<u8>| self.solution.lab.problem.import(&file, &Settings::default(), Precision::F64);
        let inputs =
            photo.encode("pgm").and_then(import).map_err(|cause| Error::usage(cause.message))?.inputs;
        let tunables = [(writes::DELAY, PAGE_MICROSECONDS), (writes::HANDICAP, handicap)];
        let tunables = tunables.map(|(name, value)| Tunable { name: name.to_owned(), value }).into();
        let call = Call { threads, tunables, ..Call::within(self.solution.case_limit()) };
        let run = run_once(&mut self.solution, &inputs, &call)?;
        let bands = bands(&run.writes, photo.width, photo.height);

        let mut edges = vec![Ink::DARK.0; photo.pixels.len()];
        let output = run.outputs[0].array("output").bytes();
        for RowBand { rows, thread, .. } in &bands {
            let pixels = rows[0] * photo.width..rows[1] * photo.width;
            let ink = Ink::nth(*thread);
            let shades: Vec<u8> =
                (0..=255u8).map(|edge| ink.dimmed(0.25 + f32::from(edge) / 170.0).0).collect();
            pixels.for_each(|at| edges[at] = shades[usize::from(output[at])]);
        }
        let gray = photo.pixels.iter().map(|&pixel| pixel / 11).collect();
        let pictures = [gray, edges].map(|inks| Picture::new(photo.width, inks));
        let end = bands.last().map_or(0.0, |band| band.seconds);
        let tick = Duration::from_millis(33);
        for frame in 0.. {
            let now = f64::from(frame) * tick.as_secs_f64() / SLOW_MOTION;
            let done = &bands[..bands.partition_point(|band| band.seconds <= now)];
            if !playback.show(scene(&pictures, done, threads, handicap > 1))
                || !playback.sleep(tick)
                || now > end
            {
                break;
            }
        }
        playback.sleep(Duration::from_secs(2));
        Ok(())
    }

    fn presets(&self) -> Vec<Preset> {
        vec![vec![("handicap", 0)], vec![("handicap", 1)]]
    }

    fn accepts_photo(&self) -> bool {
        true
    }
}

fn scene([photo, edges]: &[Arc<Picture>; 2], done: &[RowBand], threads: usize, has_handicap: bool) -> Scene {
    let mut scene = Scene::titled(
        "Who computes which rows?",
        "A real run of the Sobel filter, in slow motion. Drop a photograph of your own here.",
    );
    let width = photo.width as f32;
    let height = photo.height() as f32;
    let area = [
        MARGIN + ((FRAME[0] - width) / 2.0).round(),
        160.0 + ((FRAME[1] - height) / 2.0).round(),
        width,
        height,
    ];
    scene.picture(area, photo);
    let mut stripes: Vec<([usize; 2], usize)> = done.iter().map(|band| (band.rows, band.thread)).collect();
    stripes.sort_unstable();
    stripes.dedup_by(|next, last| {
        let continues = (next.0[0], next.1) == (last.0[1], last.1);
        last.0[1] = if continues { next.0[1] } else { last.0[1] };
        continues
    });
    let mut rows = vec![0; done.iter().map(|band| band.thread + 1).fold(threads, usize::max)];
    for &([from, to], thread) in &stripes {
        scene.rows_of(area, [from, to], edges);
        rows[thread] += to - from;
        if to - from >= 26 {
            let at = [area[0] + width + 12.0, area[1] + (from + to) as f32 / 2.0 + 10.0];
            scene.text(at, SMALL, Ink::nth(thread), &(thread + 1).to_string());
        }
    }
    let pitch = (780.0 / rows.len() as f32).min(110.0);
    let fair = (1.7 * height / threads as f32).min(height);
    for (thread, &count) in rows.iter().enumerate().take(16) {
        let top = 160.0 + pitch * thread as f32;
        let ink = Ink::nth(thread);
        let remark = if has_handicap && thread == 0 { ", slowed" } else { "" };
        scene.text([1340.0, top + 28.0], 32.0, ink, &format!("thread {}{remark}", thread + 1));
        scene.aligned(
            Align::Right,
            [1860.0, top + 28.0],
            32.0,
            Ink::WHITE,
            &format::counted(count, "row", "rows"),
        );
        scene.block(
            [1340.0, top + 38.0, 520.0 * (count as f32 / fair).min(1.0), (pitch - 48.0).clamp(4.0, 36.0)],
            ink,
        );
    }
    scene
}
