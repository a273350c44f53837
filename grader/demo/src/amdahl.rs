//! Measured speedup beside Amdahl's law. A job is some steps of the n-body solution; the serial share of them
//! runs on one thread, and the rest on all.

use std::collections::BTreeMap;
use std::time::Duration;

use parlab_base::error::Result;
use parlab_base::{format, os, stats};
use parlab_engine::Solution;
use parlab_lab::Track;
use parlab_reference::{Precision, Settings, Values};
use parlab_runner::Call;

use crate::scene::{Align, Graph, Ink, MARGIN, SMALL, Scene};
use crate::stage::{ACROSS, Control, Take, UPWARDS};
use crate::{Cast, Show, Stop};

const STEPS: usize = 20;
/// How many of those steps are serial.
const SERIAL_STEPS: [usize; 9] = [0, 1, 2, 4, 6, 8, 10, 15, 20];
/// A step on one thread takes about this long: enough to share among many, and still a quick job.
const STEP_SECONDS: f64 = 0.008;
/// The newest runs of a setting, whose median is shown.
const KEPT_RUNS: usize = 7;

pub struct Amdahl<'a> {
    /// Two processes, so that neither has to change its number of threads.
    alone: Solution<'a>,
    shared: Solution<'a>,
    bodies: Values,
    threads: Vec<usize>,
    /// By threads and serial steps.
    runs: BTreeMap<(usize, usize), Vec<Times>>,
}

/// The seconds of the whole job on one thread, and of its two parts when it is shared.
type Times = [f64; 3];

impl<'a> Amdahl<'a> {
    pub fn new(cast: &Cast<'a>) -> Result<Self> {
        let mut alone = cast.runner(Track::Cpu)?;
        let cluster = |count: f64| {
            super::generate(
                cast.lab,
                &Settings::default().with("bodies", count).with("dt", 0.001),
                Precision::F32,
                1,
            )
        };
        seconds(&mut alone, &cluster(64.0)?, 1, 1)?;
        let step = seconds(&mut alone, &cluster(1024.0)?, 2, 1)? / 2.0;
        let bodies = cluster((1024.0 * (STEP_SECONDS / step).sqrt()).clamp(64.0, 16_384.0).round())?;
        let shared = alone.with_device(|_| {});
        let threads = super::thread_choices(os::cores());
        Ok(Self { alone, shared, bodies, threads, runs: BTreeMap::new() })
    }

    fn medians(&self, threads: usize, serial: usize) -> Option<Times> {
        let runs = self.runs.get(&(threads, serial))?;
        Some([0, 1, 2].map(|part| stats::median(&runs.iter().map(|times| times[part]).collect::<Vec<_>>())))
    }

    fn scene(&self, threads: usize, serial: usize) -> Scene {
        let share = serial as f64 / STEPS as f64;
        let team = format::counted(threads, "thread", "threads");
        let subtitle =
            format!("{:.0}% of the job runs on one thread, and the rest on {team}.", 100.0 * share);
        let mut scene = Scene::titled("Amdahl's law", &subtitle);
        let [whole, lone, rest] = self.medians(threads, serial).unwrap_or([1.0; 3]);
        let length = |seconds: f64| (700.0 * seconds / whole.max(lone + rest)) as f32;
        let bars = [
            ("1 thread", 1, whole * share, whole * (1.0 - share), 230.0),
            (&team, threads, lone, rest, 380.0),
        ];
        for (label, lanes, lone, rest, top) in bars {
            scene.text(
                [MARGIN, top - 16.0],
                32.0,
                Ink::WHITE,
                &format!("{label}: {}", format::duration(lone + rest)),
            );
            let pitch = (230.0 / lanes as f32).min(64.0);
            scene.block([MARGIN, top, length(lone), 0.85 * pitch], Ink::ORANGE);
            for lane in 0..lanes {
                scene.block(
                    [MARGIN + length(lone), top + pitch * lane as f32, length(rest), 0.85 * pitch],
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
            ("measured", format!("{}x", format::figure(whole / (lone + rest))), Ink::GREEN),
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
        if whole / (lone + rest) < 0.8 * stats::amdahl(share, threads as f64) {
            scene.text([MARGIN, 946.0], SMALL, Ink::GRAY, "The law assumes an idle core for each thread.");
        }
        self.plot(&mut scene, threads, serial);
        scene
    }

    fn plot(&self, scene: &mut Scene, threads: usize, serial: usize) {
        let most = threads.max(2);
        let graph = Graph { area: [950.0, 220.0, 880.0, 620.0], x: [0.0, 1.0], y: [0.0, 1.08 * most as f64] };
        let shares: Vec<_> =
            (0..=5).map(|fifth| (f64::from(fifth) / 5.0, format!("{}%", 20 * fifth))).collect();
        let gains: Vec<_> =
            (0..=most).step_by(most.div_ceil(8)).map(|gain| (gain as f64, format!("{gain}x"))).collect();
        graph.draw(
            scene,
            &shares,
            &gains,
            ["serial share", "speedup: the law, and each share that was measured"],
        );
        let law = (0..=100).map(|percent| f64::from(percent) / 100.0);
        scene.line(
            law.map(|share| graph.place(share, stats::amdahl(share, threads as f64))),
            5.0,
            Ink::WHITE,
        );
        for steps in SERIAL_STEPS {
            if let Some([whole, lone, rest]) = self.medians(threads, steps) {
                let at = graph.place(steps as f64 / STEPS as f64, whole / (lone + rest));
                scene.dot(at, if steps == serial { 22.0 } else { 12.0 }, Ink::GREEN);
            }
        }
    }
}

fn seconds(runner: &mut Solution, bodies: &Values, steps: usize, threads: usize) -> Result<f64> {
    let how = Call { threads, ..Call::within(Duration::from_secs(60)) };
    if steps == 0 { Ok(0.0) } else { super::advance(runner, &mut bodies.clone(), steps, &how) }
}

impl Show for Amdahl<'_> {
    fn controls(&self) -> Vec<Control> {
        vec![
            Control::new("serial", ACROSS, SERIAL_STEPS.map(|steps| format!("{}%", 100 * steps / STEPS)), 0),
            Control::new("threads", UPWARDS, &self.threads, self.threads.len() - 1),
        ]
    }

    fn play(&mut self, take: &Take) -> Result<()> {
        let threads = self.threads[take.chosen("threads")];
        let serial = SERIAL_STEPS[take.chosen("serial")];
        // This starts the threads, off the clock.
        seconds(&mut self.shared, &self.bodies, 1, threads)?;
        loop {
            let whole = seconds(&mut self.alone, &self.bodies, STEPS, 1)?;
            let lone = seconds(&mut self.alone, &self.bodies, serial, 1)?;
            let rest = seconds(&mut self.shared, &self.bodies, STEPS - serial, threads)?;
            let runs = self.runs.entry((threads, serial)).or_default();
            runs.insert(0, [whole, lone, rest]);
            runs.truncate(KEPT_RUNS);
            if !take.show(self.scene(threads, serial)) {
                return Ok(());
            }
        }
    }

    fn tour(&self) -> Vec<Stop> {
        (0..SERIAL_STEPS.len()).map(|share| vec![("serial", share)]).collect()
    }
}
