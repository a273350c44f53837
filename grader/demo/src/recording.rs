//! Records a demo, and writes it as a page that plays anywhere and a GIF for slides.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parlab_base::error::{OrMachine, Result};
use parlab_base::{files, terminal};

use crate::demo::{Demo, Preset};
use crate::page::{self, Content, Frame};
use crate::player::Player;
use crate::raster::{self, Raster};
use crate::scene::{self, Scene};

/// A recording keeps a frame this often.
const INTERVAL: Duration = Duration::from_millis(80);
const FIRST_FRAME_TIMEOUT: Duration = Duration::from_secs(600);

pub struct Recording {
    /// Each scene, and the milliseconds that it stays.
    scenes: Vec<(Arc<Scene>, u32)>,
    /// How many frames the demo made while it was recorded, kept or not.
    pub frames_per_second: f64,
}

pub fn record(demo: &mut dyn Demo, player: &Player, length: Duration) -> Result<Recording> {
    let presets = demo.presets();
    std::thread::scope(|scope| {
        let recorder = scope.spawn(|| {
            let recording = capture(player, &presets, length);
            player.change(|state| state.closed = true);
            recording
        });
        let outcome =
            std::iter::from_fn(|| player.next_playback()).try_for_each(|playback| demo.play(&playback));
        player.change(|state| state.closed = true);
        outcome.map(|()| recorder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

fn capture(player: &Player, presets: &[Preset], length: Duration) -> Recording {
    let mut scenes = Vec::<(Arc<Scene>, u32)>::new();
    let mut frames = 0;
    let mut recorded = Duration::ZERO;
    for preset in presets {
        let mut before = 0;
        if !preset.is_empty() {
            player.restart(|state| {
                before = state.frames;
                for control in &mut state.controls {
                    control.chosen = preset
                        .iter()
                        .find(|(name, _)| *name == control.name)
                        .map_or(control.chosen, |&(_, choice)| choice);
                }
            });
        }
        let mut state = player.wait(FIRST_FRAME_TIMEOUT, |state| state.frames > before || state.closed);
        let started = Instant::now();
        let first = state.frames;
        while !state.closed && started.elapsed() < length / presets.len() as u32 {
            let scene = state.scene;
            let since = Instant::now();
            state = player.wait(INTERVAL, |state| state.closed);
            let milliseconds = since.elapsed().as_millis() as u32;
            match scenes.last_mut() {
                Some((last, total)) if Arc::ptr_eq(last, &scene) => *total += milliseconds,
                _ => scenes.push((scene, milliseconds)),
            }
        }
        frames += state.frames - first;
        recorded += started.elapsed();
    }
    Recording { scenes, frames_per_second: frames as f64 / recorded.as_secs_f64() }
}

impl Recording {
    pub fn write_page(&self, name: &str, path: &Path) -> Result<()> {
        let mut sent = HashSet::new();
        let frames: Vec<_> = self
            .scenes
            .iter()
            .map(|(scene, milliseconds)| (Frame::new(scene, &mut sent), *milliseconds))
            .collect();
        files::write(path, page::render(name, Content::Recording(&frames))?)
    }

    pub fn write_gif(&self, path: &Path) -> Result<()> {
        terminal::progress("drawing the GIF");
        let fonts = raster::Fonts::load()?;
        let size = Raster::SIZE.map(|pixels| pixels as u16);
        let encode = || -> std::result::Result<Vec<u8>, gif::EncodingError> {
            let mut encoder = gif::Encoder::new(Vec::new(), size[0], size[1], &scene::palette())?;
            encoder.set_repeat(gif::Repeat::Infinite)?;
            for (scene, milliseconds) in &self.scenes {
                let frame =
                    gif::Frame::from_indexed_pixels(size[0], size[1], Raster::draw(scene, &fonts), None);
                encoder
                    .write_frame(&gif::Frame { delay: (milliseconds / 10).clamp(2, 6000) as u16, ..frame })?;
            }
            encoder.into_inner()
        };
        files::write(path, encode().or_machine("write the GIF")?)
    }
}
