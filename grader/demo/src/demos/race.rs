//! Two galaxies collide in three panes, each advancing as fast as its solution computes.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use parlab_base::error::Result;
use parlab_base::{format, os};
use parlab_engine::Solution;
use parlab_lab::{BASELINE, Lab, REFERENCE, Track};
use parlab_reference::{Precision, Settings, Values};
use parlab_runner::Call;
use parlab_runner::device::lease::Lease;

use crate::demo::Demo;
use crate::player::{Control, DOWN_UP, LEFT_RIGHT, Playback};
use crate::scene::{Align, Ink, MARGIN, Picture, SMALL, Scene};
use crate::solution::{GpuSkipReason, SolutionSource, advance, generate_inputs, thread_choices};

const BODIES: [usize; 9] = [1024, 2048, 4096, 8192, 16_384, 32_768, 65_536, 131_072, 262_144];
/// The simulated time of a lap, by when the galaxies have met and thrown their tails.
const LAP: f64 = 14.0;
/// A quick solution takes several steps in a call, so that the calls themselves cost it little.
const CALL_SECONDS: f64 = 0.014;
const PANE: f32 = 580.0;
const PIXELS: usize = 290;
/// Half the width of a pane, in the simulation's units.
const VIEW: f64 = 2.7;

pub struct Race<'a> {
    lab: &'a Lab,
    /// Sequential, rayon and GPU; or why that one does not run.
    solutions: [Result<Solution<'a>, GpuSkipReason>; 3],
    /// What the second pane is called. The reference owes more to SIMD than to threads.
    method: &'static str,
    threads: Vec<usize>,
}

/// How far one solution has come.
#[derive(Clone, Default)]
struct Progress {
    positions: Arc<Vec<f64>>,
    steps: usize,
    /// Spent in the solution.
    seconds: f64,
    failure: Option<String>,
}

impl Progress {
    fn rate(&self) -> Option<f64> {
        (self.steps > 0).then(|| self.steps as f64 / self.seconds)
    }
}

impl<'a> Race<'a> {
    pub fn new(source: &SolutionSource<'a>) -> Result<Self> {
        let baseline = Solution::require(
            source.context,
            source.lab,
            &source.lab.shipped(BASELINE)?,
            Track::Cpu,
            &Lease::default(),
        )?;
        let rayon = source.open(Track::Cpu)?;
        let gpu = source.open_on_card()?;
        let method = if source.submission.label() == REFERENCE {
            "rayon + SIMD"
        } else {
            source.submission.language(Track::Cpu).threads_library()
        };
        Ok(Self {
            lab: source.lab,
            solutions: [Ok(baseline), Ok(rayon), gpu],
            method,
            threads: thread_choices(),
        })
    }

    fn has_card(&self) -> bool {
        self.solutions[2].is_ok()
    }
}

impl Demo for Race<'_> {
    fn controls(&self) -> Vec<Control> {
        let bodies = BODIES.map(|count| format::grouped(count as u64));
        // The other two panes need a core each, where there are some to spare.
        let spare = self.threads.iter().rposition(|&threads| threads + 2 <= os::cores() || os::cores() <= 4);
        vec![
            Control::new("bodies", LEFT_RIGHT, bodies, if self.has_card() { 6 } else { 3 }),
            Control::new("threads", DOWN_UP, &self.threads, spare.unwrap_or(0)),
        ]
    }

    fn play(&mut self, playback: &Playback) -> Result<()> {
        let bodies = BODIES[playback.chosen("bodies")];
        let threads = self.threads[playback.chosen("threads")];
        // With the longer step, a card would finish a lap before anyone had seen it.
        let dt = if self.has_card() { 0.002 } else { 0.01 };
        let recipe =
            Settings::default().with_text("shape", "galaxies").with("bodies", bodies as f64).with("dt", dt);
        let start = generate_inputs(self.lab, &recipe.with_text("masses", "equal"), Precision::F32, 1)?;
        let positions = Arc::new(start.array("position").to_f64());
        let progress = self.solutions.each_ref().map(|solution| {
            let failure = solution.as_ref().err().map(|why| why.message().to_owned());
            Mutex::new(Progress { positions: Arc::clone(&positions), failure, ..Progress::default() })
        });
        let warming_up = AtomicUsize::new(self.solutions.iter().flatten().count());
        let simulation =
            Simulation { playback, start: &start, lap_steps: (LAP / dt) as usize, warming_up: &warming_up };
        let names = [
            "Sequential".to_owned(),
            format!("{}, {}", self.method, format::counted(threads, "thread", "threads")),
            "GPU".to_owned(),
        ];
        let fastest = if self.has_card() { 2 } else { 1 };
        std::thread::scope(|scope| {
            for ((solution, progress), threads) in
                self.solutions.iter_mut().zip(&progress).zip([1, threads, 1])
            {
                let simulation = &simulation;
                if let Ok(solution) = solution {
                    scope.spawn(move || simulation.run(solution, threads, progress));
                }
            }
            simulation.draw_frames(&progress, &names, fastest);
            // A sequential step may have minutes to go.
            parlab_sandbox::interrupt(true);
        });
        parlab_sandbox::interrupt(false);
        Ok(())
    }
}

/// What the three solutions share during one playback.
struct Simulation<'a> {
    playback: &'a Playback<'a>,
    start: &'a Values,
    lap_steps: usize,
    /// The solutions that are still warming up. They all start when none is.
    warming_up: &'a AtomicUsize,
}

impl Simulation<'_> {
    fn run(&self, solution: &mut Solution, threads: usize, progress: &Mutex<Progress>) {
        let call = Call { threads, ..Call::within(Duration::from_secs(3600)) };
        let few = Settings::default().with("bodies", 64.0);
        let warm = generate_inputs(solution.lab, &few, Precision::F32, 1)
            .and_then(|mut few| advance(solution, &mut few, 1, &call));
        self.warming_up.fetch_sub(1, Ordering::Relaxed);
        while self.warming_up.load(Ordering::Relaxed) > 0 && self.playback.sleep(Duration::from_millis(5)) {}
        let outcome = warm.and_then(|_| self.run_laps(solution, &call, progress));
        progress.lock().unwrap_or_else(PoisonError::into_inner).failure =
            outcome.err().map(|error| error.message);
        // Its processes die with this thread.
        solution.stop();
    }

    fn run_laps(&self, solution: &mut Solution, call: &Call, progress: &Mutex<Progress>) -> Result<()> {
        let mut state = self.start.clone();
        let mut now = Progress::default();
        let mut stride = 1;
        while self.playback.is_active() {
            let left = self.lap_steps - now.steps % self.lap_steps;
            if left == self.lap_steps {
                state = self.start.clone();
            }
            let steps = left.min(stride);
            let seconds = advance(solution, &mut state, steps, call)?;
            stride = ((CALL_SECONDS / seconds * steps as f64) as usize).clamp(1, 2 * stride);
            now.steps += steps;
            now.seconds += seconds;
            now.positions = Arc::new(state.array("position").to_f64());
            *progress.lock().unwrap_or_else(PoisonError::into_inner) = now.clone();
        }
        Ok(())
    }

    /// Draws a frame whenever the fastest solution has moved, and now and then besides.
    fn draw_frames(&self, progress: &[Mutex<Progress>; 3], names: &[String; 3], fastest: usize) {
        let bodies = format::grouped(self.start.array("mass").len() as u64);
        let subtitle = format!(
            "{bodies} bodies, each pulling on every other. Every pane runs as fast as it can compute."
        );
        let mut drawn: [Option<(usize, Arc<Picture>)>; 3] = Default::default();
        let mut shown = Instant::now();
        while self.playback.sleep(Duration::from_millis(1)) {
            let now = progress
                .each_ref()
                .map(|progress| progress.lock().unwrap_or_else(PoisonError::into_inner).clone());
            let has_moved = drawn[fastest].as_ref().is_none_or(|(steps, _)| *steps != now[fastest].steps);
            if !has_moved && shown.elapsed() < Duration::from_millis(200) {
                continue;
            }
            let mut scene = Scene::titled("Two galaxies collide", &subtitle);
            for (number, progress) in now.iter().enumerate() {
                drawn[number].take_if(|(steps, _)| *steps != progress.steps);
                let (_, picture) =
                    drawn[number].get_or_insert_with(|| (progress.steps, draw_bodies(&progress.positions)));
                let speedup = progress
                    .rate()
                    .zip(now[0].rate())
                    .filter(|_| number > 0)
                    .map(|(own, sequential)| own / sequential);
                self.draw_pane(
                    &mut scene,
                    MARGIN + number as f32 * (PANE + 30.0),
                    &names[number],
                    progress,
                    picture,
                    speedup,
                );
            }
            self.playback.show(scene);
            shown = Instant::now();
        }
    }

    fn draw_pane(
        &self,
        scene: &mut Scene,
        left: f32,
        name: &str,
        progress: &Progress,
        picture: &Arc<Picture>,
        speedup: Option<f64>,
    ) {
        let top = 215.0;
        let bottom = top + PANE;
        scene
            .text([left, top - 20.0], 40.0, Ink::WHITE, name)
            .block([left - 2.0, top - 2.0, PANE + 4.0, PANE + 4.0], Ink::FAINT);
        if let Some(failure) = &progress.failure {
            let message: String = format::printable(failure).chars().take(300).collect();
            scene.block([left, top, PANE, PANE], Ink::PANEL);
            scene.paragraph([left + 30.0, top + 70.0], PANE - 60.0, 32.0, Ink::GRAY, &message);
            return;
        }
        let done = (progress.steps % self.lap_steps) as f32 / self.lap_steps as f32;
        scene.picture([left, top, PANE, PANE], picture).block([left, bottom + 12.0, PANE, 16.0], Ink::FAINT);
        scene.block([left, bottom + 12.0, PANE * done, 16.0], Ink::GREEN);
        let rate = progress
            .rate()
            .map_or("first step...".to_owned(), |rate| format!("{} steps/s", format::figure(rate)));
        let lap = format!(
            "lap {}, step {}",
            progress.steps / self.lap_steps + 1,
            format::grouped((progress.steps % self.lap_steps) as u64)
        );
        scene.text([left, bottom + 84.0], 44.0, Ink::WHITE, &rate).text(
            [left, bottom + 130.0],
            SMALL,
            Ink::GRAY,
            &lap,
        );
        if let Some(speedup) = speedup {
            scene.aligned(
                Align::Right,
                [left + PANE, bottom + 84.0],
                44.0,
                Ink::ORANGE,
                &format!("{}x", format::figure(speedup)),
            );
        }
    }
}

/// The bodies from above. Even ones belong to one galaxy, and odd ones to the other.
fn draw_bodies(positions: &[f64]) -> Arc<Picture> {
    let mut counts = vec![[0u16; 2]; PIXELS * PIXELS];
    for (body, [x, y, _]) in positions.as_chunks().0.iter().enumerate() {
        let [column, row] = [*x, -y].map(|value| (value / VIEW + 1.0) * (PIXELS / 2) as f64);
        if (0.0..PIXELS as f64).contains(&column) && (0.0..PIXELS as f64).contains(&row) {
            let count = &mut counts[row as usize * PIXELS + column as usize][body % 2];
            *count = count.saturating_add(1);
        }
    }
    // The more bodies there are, the less light each gives.
    let each = (9000.0 / positions.len() as f32).sqrt().min(1.0);
    let ink = |&[blue, orange]: &[u16; 2]| match blue.saturating_add(orange) {
        0 => Ink::DARK.0,
        all => {
            if blue > orange { Ink::BLUE } else { Ink::ORANGE }.dimmed(0.15 + each * f32::from(all).sqrt()).0
        }
    };
    Picture::new(PIXELS, counts.iter().map(ink).collect())
}
