//! Measured speedup beside Amdahl's law. A job is some steps of the n-body solution; the serial share of them
//! runs on one thread, and the rest on all.

use std::collections::BTreeMap;
use std::time::Duration;

use parlab_base::error::Result;
use parlab_base::{format, stats};
use parlab_engine::Solution;
use parlab_lab::Track;
use parlab_reference::{Precision, Settings, Values};
use parlab_runner::Call;

use crate::demo::{Demo, Preset};
use crate::player::{Control, DOWN_UP, LEFT_RIGHT, Playback};
use crate::scene::{Align, Graph, Ink, MARGIN, SMALL, Scene};
use crate::solution::{SolutionSource, advance, generate_inputs, thread_choices};

const STEPS: usize = 20;
/// How many of those steps are serial.
const SERIAL_STEPS: [usize; 9] = [0, 1, 2, 4, 6, 8, 10, 15, 20];
/// A step on one thread takes about this long: enough to share among many, and still a quick job.
const STEP_SECONDS: f64 = 0.008;
/// The newest runs of a setting, whose median is shown.
const KEPT_RUNS: usize = 7;

pub struct Amdahl<'a> {
    /// Two processes, so that neither has to change its number of threads.
    single_threaded: Solution<'a>,
    multi_threaded: Solution<'a>,
    bodies: Values,
    threads: Vec<usize>,
    /// By threads and serial steps.
    runs: BTreeMap<(usize, usize), Vec<Times>>,
}

/// One measurement, in seconds.
#[derive(Clone, Copy)]
struct Times {
    /// The whole job on one thread.
    baseline: f64,
    /// Its two parts when it is shared.
    serial: f64,
    parallel: f64,
}

impl Times {
    fn shared(self) -> f64 {
        self.serial + self.parallel
    }

    fn speedup(self) -> f64 {
        self.baseline / self.shared()
    }
}

impl<'a> Amdahl<'a> {
    pub fn new(source: &SolutionSource<'a>) -> Result<Self> {
        let mut single_threaded = source.open(Track::Cpu)?;
        let cluster = |count: f64| {
            generate_inputs(
                source.lab,
                &Settings::default().with("bodies", count).with("dt", 0.001),
                Precision::F32,
                1,
            )
        };
        time_steps(&mut single_threaded, &cluster(64.0)?, 1, 1)?;
        let step = time_steps(&mut single_threaded, &cluster(1024.0)?, 2, 1)? / 2.0;
        let bodies = cluster((1024.0 * (STEP_SECONDS / step).sqrt()).clamp(64.0, 16_384.0).round())?;
        let multi_threaded = single_threaded.with_device(|_| {});
        let threads = thread_choices();
        Ok(Self { single_threaded, multi_threaded, bodies, threads, runs: BTreeMap::new() })
    }

    fn medians(&self, threads: usize, serial: usize) -> Option<Times> {
        let runs = self.runs.get(&(threads, serial))?;
        let median = |part: fn(&Times) -> f64| stats::median(&runs.iter().map(part).collect::<Vec<_>>());
        Some(Times {
            baseline: median(|times| times.baseline),
            serial: median(|times| times.serial),
            parallel: median(|times| times.parallel),
        })
    }

    fn scene(&self, threads: usize, serial: usize) -> Scene {
        let share = serial as f64 / STEPS as f64;
        let thread_label = format::counted(threads, "thread", "threads");
        let subtitle =
            format!("{:.0}% of the job runs on one thread, and the rest on {thread_label}.", 100.0 * share);
        let mut scene = Scene::titled("Amdahl's law", &subtitle);
        let times =
            self.medians(threads, serial).unwrap_or(Times { baseline: 1.0, serial: 1.0, parallel: 1.0 });
        let length = |seconds: f64| (700.0 * seconds / times.baseline.max(times.shared())) as f32;
        let bars = [
            ("1 thread", 1, times.baseline * share, times.baseline * (1.0 - share), 230.0),
            (&thread_label, threads, times.serial, times.parallel, 380.0),
        ];
        for (label, bar_count, serial_seconds, parallel_seconds, top) in bars {
            scene.text(
                [MARGIN, top - 16.0],
                32.0,
                Ink::WHITE,
                &format!("{label}: {}", format::duration(serial_seconds + parallel_seconds)),
            );
            let pitch = (230.0 / bar_count as f32).min(64.0);
            scene.block([MARGIN, top, length(serial_seconds), 0.85 * pitch], Ink::ORANGE);
            for bar in 0..bar_count {
                scene.block(
                    [
                        MARGIN + length(serial_seconds),
                        top + pitch * bar as f32,
                        length(parallel_seconds),
                        0.85 * pitch,
                    ],
                    Ink::BLUE,
                );
            }
        }
        scene.text([MARGIN, 655.0], SMALL, Ink::ORANGE, "serial part").text(
            [260.0, 655.0],
            SMALL,
            Ink::BLUE,
            "parallel part",
        );
        let ceiling =
            if serial == 0 { "no limit".to_owned() } else { format!("{}x", format::figure(1.0 / share)) };
        let figures = [
            ("measured", format!("{}x", format::figure(times.speedup())), Ink::GREEN),
            ("the law", format!("{}x", format::figure(stats::amdahl(share, threads as f64))), Ink::WHITE),
            ("with endless threads", ceiling, Ink::GRAY),
        ];
        for (row, (label, figure, ink)) in figures.iter().enumerate() {
            let baseline = 750.0 + 76.0 * row as f32;
            scene.text([MARGIN, baseline], 40.0, *ink, label).aligned(
                Align::Right,
                [760.0, baseline],
                56.0,
                *ink,
                figure,
            );
        }
        if times.speedup() < 0.8 * stats::amdahl(share, threads as f64) {
            scene.text([MARGIN, 946.0], SMALL, Ink::GRAY, "The law assumes an idle core for each thread.");
        }
        self.plot(&mut scene, threads, serial);
        scene
    }

    fn plot(&self, scene: &mut Scene, threads: usize, serial: usize) {
        let max_speedup = threads.max(2);
        let graph =
            Graph { area: [950.0, 220.0, 880.0, 620.0], x: [0.0, 1.0], y: [0.0, 1.08 * max_speedup as f64] };
        let shares: Vec<_> =
            (0..=5).map(|fifth| (f64::from(fifth) / 5.0, format!("{}%", 20 * fifth))).collect();
        let speedups: Vec<_> = (0..=max_speedup)
            .step_by(max_speedup.div_ceil(8))
            .map(|speedup| (speedup as f64, format!("{speedup}x")))
            .collect();
        let measured = self.runs.keys().filter(|(of, _)| *of == threads).count();
        let title =
            format!("speedup: the law, and {} measured", format::counted(measured, "share", "shares"));
        graph.draw(scene, &shares, &speedups, ["serial share", &title]);
        let law = (0..=100).map(|percent| f64::from(percent) / 100.0);
        scene.line(
            law.map(|share| graph.place(share, stats::amdahl(share, threads as f64))),
            5.0,
            Ink::WHITE,
        );
        for steps in SERIAL_STEPS {
            if let Some(times) = self.medians(threads, steps) {
                let at = graph.place(steps as f64 / STEPS as f64, times.speedup());
                scene.dot(at, if steps == serial { 22.0 } else { 12.0 }, Ink::GREEN);
            }
        }
    }
}

fn time_steps(solution: &mut Solution, bodies: &Values, steps: usize, threads: usize) -> Result<f64> {
    let call = Call { threads, ..Call::within(Duration::from_secs(60)) };
    if steps == 0 { Ok(0.0) } else { advance(solution, &mut bodies.clone(), steps, &call) }
}

impl Demo for Amdahl<'_> {
    fn controls(&self) -> Vec<Control> {
        vec![
            Control::new(
                "serial",
                LEFT_RIGHT,
                SERIAL_STEPS.map(|steps| format!("{}%", 100 * steps / STEPS)),
                0,
            ),
            Control::new("threads", DOWN_UP, &self.threads, self.threads.len() - 1),
        ]
    }

    fn play(&mut self, playback: &Playback) -> Result<()> {
        let threads = self.threads[playback.chosen("threads")];
        let serial = SERIAL_STEPS[playback.chosen("serial")];
        if playback.is_reset() {
            self.runs.clear();
        }
        // This starts the threads, off the clock.
        time_steps(&mut self.multi_threaded, &self.bodies, 1, threads)?;
        loop {
            let times = Times {
                baseline: time_steps(&mut self.single_threaded, &self.bodies, STEPS, 1)?,
                serial: time_steps(&mut self.single_threaded, &self.bodies, serial, 1)?,
                parallel: time_steps(&mut self.multi_threaded, &self.bodies, STEPS - serial, threads)?,
            };
            let runs = self.runs.entry((threads, serial)).or_default();
            runs.insert(0, times);
            runs.truncate(KEPT_RUNS);
            if !playback.show(self.scene(threads, serial)) {
                return Ok(());
            }
        }
    }

    fn presets(&self) -> Vec<Preset> {
        (0..SERIAL_STEPS.len()).map(|share| vec![("serial", share)]).collect()
    }
}
