//! Records a demo, and writes it as a page that plays anywhere and a GIF for slides.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parlab_base::error::{OrMachine, Result};
use parlab_base::{files, terminal};

use crate::page::{self, Frame};
use crate::raster::{self, Raster};
use crate::scene::{self, Scene};
use crate::stage::Stage;
use crate::{Show, Stop};

/// A recording keeps a frame this often.
const INTERVAL: Duration = Duration::from_millis(80);
const FIRST_FRAME_TIME: Duration = Duration::from_secs(600);

pub struct Recording {
    /// Each scene, and the milliseconds that it stays.
    scenes: Vec<(Arc<Scene>, u32)>,
    /// How many frames the demo made while it was recorded, kept or not.
    pub frames_per_second: f64,
}

pub fn record(show: &mut dyn Show, stage: &Stage, length: Duration) -> Result<Recording> {
    let tour = show.tour();
    std::thread::scope(|scope| {
        let camera = scope.spawn(|| {
            let recording = film(stage, &tour, length);
            stage.change(|state| state.closed = true);
            recording
        });
        let outcome = super::perform(show, stage, false);
        stage.change(|state| state.closed = true);
        outcome.map(|()| camera.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

fn film(stage: &Stage, tour: &[Stop], length: Duration) -> Recording {
    let mut scenes = Vec::<(Arc<Scene>, u32)>::new();
    let mut frames = 0;
    let mut filmed = Duration::ZERO;
    for stop in tour {
        let mut before = 0;
        if !stop.is_empty() {
            stage.restart(|state| {
                before = state.frames;
                for control in &mut state.controls {
                    control.chosen = stop
                        .iter()
                        .find(|(name, _)| *name == control.name)
                        .map_or(control.chosen, |set| set.1);
                }
            });
        }
        let mut state = stage.wait(FIRST_FRAME_TIME, |state| state.frames > before || state.closed);
        let started = Instant::now();
        let first = state.frames;
        while !state.closed && started.elapsed() < length / tour.len() as u32 {
            let scene = state.scene;
            let since = Instant::now();
            state = stage.wait(INTERVAL, |state| state.closed);
            let stays = since.elapsed().as_millis() as u32;
            match scenes.last_mut() {
                Some((last, longer)) if Arc::ptr_eq(last, &scene) => *longer += stays,
                _ => scenes.push((scene, stays)),
            }
        }
        frames = frames + state.frames - first;
        filmed = filmed + started.elapsed();
    }
    Recording { scenes, frames_per_second: frames as f64 / filmed.as_secs_f64() }
}

impl Recording {
    pub fn write_page(&self, name: &str, path: &Path) -> Result<()> {
        let mut sent = HashSet::new();
        let frames: Vec<_> =
            self.scenes.iter().map(|(scene, stays)| (Frame::new(scene, &mut sent), *stays)).collect();
        files::write(path, page::render(name, false, Some(&frames))?)
    }

    pub fn write_gif(&self, path: &Path) -> Result<()> {
        terminal::progress("drawing the GIF");
        let fonts = raster::Fonts::load()?;
        let size = Raster::SIZE.map(|pixels| pixels as u16);
        let encode = || -> std::result::Result<Vec<u8>, gif::EncodingError> {
            let mut encoder = gif::Encoder::new(Vec::new(), size[0], size[1], &scene::palette())?;
            encoder.set_repeat(gif::Repeat::Infinite)?;
            for (scene, stays) in &self.scenes {
                let frame =
                    gif::Frame::from_indexed_pixels(size[0], size[1], Raster::draw(scene, &fonts), None);
                encoder.write_frame(&gif::Frame { delay: (stays / 10).clamp(2, 6000) as u16, ..frame })?;
            }
            encoder.into_inner()
        };
        files::write(path, encode().or_machine("write the GIF")?)
    }
}
