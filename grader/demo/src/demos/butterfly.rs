//! Two correct runs of one solution that differ in the last bit, overlaid until they diverge.

use std::collections::VecDeque;
use std::time::Duration;

use parlab_base::error::Result;
use parlab_base::format;
use parlab_engine::Solution;
use parlab_lab::Track;
use parlab_reference::{Array, Precision, Settings, Value, Values};
use parlab_runner::Call;

use crate::demo::Demo;
use crate::player::{Control, DOWN_UP, LEFT_RIGHT, Playback};
use crate::scene::{Graph, Ink, MARGIN, Point, SMALL, Scene};
use crate::solution::{SolutionSource, advance, generate_inputs};

const BODIES: usize = 24;
/// The frames that a trail reaches back.
const TRAIL: usize = 8;
/// Runs that lie this far apart can be told apart from the back row.
const VISIBLE_GAP: f64 = 0.1;
const PANE: [f32; 4] = [MARGIN, 160.0, 780.0, 780.0];
/// Half the width of the pane, in the simulation's units.
const VIEW: f64 = 1.4;

pub struct Butterfly<'a>(Solution<'a>);

/// The precision, the steps of a frame, and the steps of a whole run.
const SCHEDULES: [(Precision, usize, usize); 2] = [(Precision::F32, 4, 1600), (Precision::F64, 6, 4200)];

impl<'a> Butterfly<'a> {
    pub fn new(source: &SolutionSource<'a>) -> Result<Self> {
        source.open(Track::Cpu).map(Self)
    }
}

/// `state` with the first body's x moved to the next number.
fn perturbed(state: &Values, precision: Precision) -> Values {
    let mut positions = state.array("position").to_f64();
    positions[0] = if precision == Precision::F32 {
        (positions[0] as f32).next_up().into()
    } else {
        positions[0].next_up()
    };
    state.clone().with("position", Value::Array(Array::of_reals(&positions, precision)))
}

/// The same bodies, last first, so that every sum is added up in the other order.
fn reversed(state: &Values, precision: Precision) -> Values {
    state.arrays().fold(state.clone(), |result, (name, array)| {
        let numbers: Vec<f64> =
            array.to_f64().chunks(array.len() / BODIES).rev().flatten().copied().collect();
        result.with(name, Value::Array(Array::of_reals(&numbers, precision)))
    })
}

/// The view follows this point, since the whole cluster drifts. The masses add up to 1.
fn centre_of_mass(masses: &[f64], positions: &[f64]) -> [f64; 3] {
    [0, 1, 2].map(|axis| masses.iter().zip(positions.chunks(3)).map(|(mass, at)| mass * at[axis]).sum())
}

impl Demo for Butterfly<'_> {
    fn controls(&self) -> Vec<Control> {
        vec![
            Control::new("difference", LEFT_RIGHT, ["one bit", "order of sums"], 0),
            Control::new("precision", DOWN_UP, SCHEDULES.map(|(precision, ..)| precision), 0),
        ]
    }

    fn play(&mut self, playback: &Playback) -> Result<()> {
        let (precision, stride, last) = SCHEDULES[playback.chosen("precision")];
        let reverses = playback.chosen("difference") == 1;
        let recipe = Settings::default().with("bodies", BODIES as f64).with("dt", 0.01);
        let start = generate_inputs(self.0.lab, &recipe, precision, 2)?;
        let masses = start.array("mass").to_f64();
        let mut runs =
            [if reverses { reversed(&start, precision) } else { perturbed(&start, precision) }, start];
        let difference = if reverses {
            "adds the same pulls in the opposite order"
        } else {
            "starts with one number changed in its last bit"
        };
        let subtitle = format!("The same program, twice, in {precision}. The orange run {difference}.");
        let call = Call { threads: 1, ..Call::within(self.0.case_limit()) };
        let mut trails = VecDeque::new();
        let mut gaps = Vec::new();
        for step in (stride..=last).step_by(stride) {
            runs.iter_mut().try_for_each(|run| advance(&mut self.0, run, stride, &call).map(drop))?;
            let orange = if reverses { &reversed(&runs[0], precision) } else { &runs[0] };
            let positions = [orange, &runs[1]].map(|run| run.array("position").to_f64());
            let centre = centre_of_mass(&masses, &positions[1]);
            let gap = positions[0].iter().zip(&positions[1]).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
            gaps.push((step, gap));
            trails.truncate(TRAIL);
            trails
                .push_front(positions.map(|run| {
                    run.iter().zip(centre.iter().cycle()).map(|(x, centre)| x - centre).collect()
                }));

            let mut scene = Scene::titled("Two right answers", &subtitle);
            draw_bodies(&mut scene, &trails);
            draw_gaps(&mut scene, &gaps, last, precision);
            if !playback.show(scene) || !playback.sleep(Duration::from_millis(25)) {
                return Ok(());
            }
        }
        playback.sleep(Duration::from_secs(4));
        Ok(())
    }
}

/// One run as orange discs, and the other as smaller blue ones, which sit on them for as long as the two agree.
fn draw_bodies(scene: &mut Scene, trails: &VecDeque<[Vec<f64>; 2]>) {
    let [left, top, size, _] = PANE;
    scene.block(PANE, Ink::PANEL);
    for (run, (ink, radius)) in [(Ink::ORANGE, 15.0), (Ink::BLUE, 9.0)].into_iter().enumerate() {
        let place = |body: usize, positions: &[Vec<f64>; 2]| -> Option<Point> {
            let [x, y] = [positions[run][3 * body], -positions[run][3 * body + 1]]
                .map(|value| (0.5 + value / VIEW / 2.0) as f32);
            [x, y]
                .iter()
                .all(|share| (0.02..0.98).contains(share))
                .then_some([left + size * x, top + size * y])
        };
        let paths: Vec<Vec<Point>> = (0..BODIES)
            .map(|body| trails.iter().map_while(|positions| place(body, positions)).collect())
            .collect();
        paths.iter().for_each(|path| _ = scene.line(path.iter().copied(), radius / 3.0, ink.dimmed(0.5)));
        paths.iter().filter_map(|path| path.first()).for_each(|&at| _ = scene.dot(at, radius, ink));
    }
}

fn draw_gaps(scene: &mut Scene, gaps: &[(usize, f64)], last: usize, precision: Precision) {
    let (floor, spacing) = if precision == Precision::F32 { (-8, 2) } else { (-16, 4) };
    let graph = Graph { area: [1010.0, 220.0, 810.0, 480.0], x: [0.0, last as f64], y: [floor.into(), 1.0] };
    let steps: Vec<_> =
        (0..=last).step_by(last / 4).map(|step| (step as f64, format::grouped(step as u64))).collect();
    let label = |power: i32| if power == 0 { "1".to_owned() } else { format!("1e{power}") };
    let powers: Vec<_> = (floor..=0).step_by(spacing).map(|power| (power.into(), label(power))).collect();
    graph.draw(scene, &steps, &powers, ["step", "the largest distance between the runs"]);
    let thinned = gaps.iter().step_by(4).chain(gaps.last());
    scene.line(thinned.map(|&(step, gap)| graph.place(step as f64, gap.log10())), 6.0, Ink::GREEN);
    let verdict = match gaps.iter().find(|&&(_, gap)| gap > VISIBLE_GAP) {
        Some(&(step, _)) => format!("They parted at step {}.", format::grouped(step as u64)),
        None => format!("Apart by {:.1e}", gaps.last().map_or(0.0, |&(_, gap)| gap)),
    };
    scene.text([900.0, 870.0], 52.0, Ink::WHITE, &verdict);
    scene.text(
        [900.0, 925.0],
        SMALL,
        Ink::GRAY,
        "Neither is wrong. Every close encounter multiplies the gap.",
    );
}
