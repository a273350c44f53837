//! Waves through a double slit, by the FDTD lab's solution, and the fringes that they leave on a screen.

use std::time::Duration;

use parlab_base::error::Result;
use parlab_base::format;
use parlab_engine::Solution;
use parlab_lab::Track;
use parlab_reference::{Array, Precision, Settings, Value, Values, fdtd};
use parlab_runner::Call;

use crate::demo::Demo;
use crate::player::{Control, DOWN_UP, LEFT_RIGHT, Playback, Role};
use crate::scene::{Ink, MARGIN, Picture, SMALL, Scene};
use crate::solution::{SolutionSource, generate_inputs, run_once};

const WIDTH: usize = 500;
const HEIGHT: usize = 250;
/// The column at which the brightness is gathered, short of the absorbing boundary.
const SCREEN: usize = 452;
const AREA: [f32; 4] = [MARGIN, 190.0, 1500.0, 750.0];
/// The steps of one period of the source, and the steps of a frame.
const PERIODS: [usize; 4] = [20, 30, 40, 60];
const STRIDES: [usize; 3] = [1, 4, 8];
/// The lab's scene fits its slits to its period. Here they stay as for this one, so that the fringes follow the wave.
const PERIOD_OF_SLITS: usize = 30;

pub struct Waves<'a>(Solution<'a>);

impl<'a> Waves<'a> {
    pub fn new(source: &SolutionSource<'a>) -> Result<Self> {
        source.open_on_card()?.or_else(|_| source.open(Track::Cpu)).map(Self)
    }
}

/// The lab's scene without its block of glass, so that the fringes are even, and with the lower slit open or shut.
fn with_slits(state: Values, slits: usize) -> Values {
    ["keep", "gain"].into_iter().fold(state, |state, name| {
        let mut cells = state.array(name).to_f64();
        for at in (HEIGHT / 2 + 1) * WIDTH..cells.len() {
            let x = at % WIDTH;
            let y = at / WIDTH;
            let is_shut = slits == 1 && cells[x] == 0.0;
            cells[at] = if is_shut { 0.0 } else { cells[(HEIGHT - y) * WIDTH + x] };
        }
        state.with(name, Value::Array(Array::of_reals(&cells, Precision::F32)))
    })
}

impl Demo for Waves<'_> {
    fn controls(&self) -> Vec<Control> {
        vec![
            Control::new("period", LEFT_RIGHT, PERIODS, 1),
            Control::new("slits", DOWN_UP, [1, 2], 1),
            Control::new("speed", ["z", "x"], STRIDES, 1).of_role(Role::Live),
        ]
    }

    fn play(&mut self, playback: &Playback) -> Result<()> {
        let period = PERIODS[playback.chosen("period")];
        let scene = |period: usize| {
            let recipe = Settings::default().with_text("scene", "double-slit").with("period", period as f64);
            let recipe = recipe.with("width", WIDTH as f64).with("height", HEIGHT as f64);
            generate_inputs(self.0.lab, &recipe, Precision::F32, 1)
        };
        let wave = Value::Array(scene(period)?.array("wave").clone());
        let mut state = with_slits(scene(PERIOD_OF_SLITS)?, 1 + playback.chosen("slits")).with("wave", wave);
        let gain = state.array("gain").to_f64();
        let call = Call::within(self.0.case_limit());
        let mut brightness = vec![0.0; HEIGHT];
        let mut seconds = 0.0;
        let device = self.0.device_name().map_or("the CPU".to_owned(), |card| format!("the {card}"));
        let mut step = 0;
        loop {
            let stride = STRIDES[playback.chosen_now("speed")];
            step += stride;
            state = state.with("steps", Value::Count(stride));
            let run = run_once(&mut self.0, &state, &call)?;
            state = run.outputs.iter().fold(state, |state, outputs| fdtd::resume(&state, outputs));
            seconds += run.elapsed.as_secs_f64();
            let field = state.array("ez").to_f64();
            for (row, mean) in brightness.iter_mut().enumerate() {
                *mean += (field[row * WIDTH + SCREEN].powi(2) - *mean) * stride as f64 / (6 * period) as f64;
            }
            let rate = format::figure((step * WIDTH * HEIGHT) as f64 / seconds / 1e6);
            let subtitle = format!(
                "Maxwell's equations on {device}: {rate} million cells a second. Step {}.",
                format::grouped(step as u64)
            );
            if !playback.show(draw(playback.chosen("slits"), &subtitle, &field, &gain, &brightness))
                || !playback.sleep(Duration::from_millis(20))
            {
                return Ok(());
            }
        }
    }
}

fn draw(further_slits: usize, subtitle: &str, field: &[f64], gain: &[f64], brightness: &[f64]) -> Scene {
    let ink = |(&ez, &gain): (&f64, &f64)| {
        // Few shades keep a recording small. The root lets the faint waves behind the wall show.
        let strength = ((ez.abs() as f32 * 130.0).sqrt().min(1.0) * 10.0).round() / 10.0;
        let hue = if ez > 0.0 { Ink::ORANGE } else { Ink::BLUE };
        if gain == 0.0 { Ink::WHITE.0 } else { hue.dimmed(strength).0 }
    };
    let [left, top, width, height] = AREA;
    let mut scene = Scene::titled(["The single slit", "The double slit"][further_slits], subtitle);
    scene.picture(AREA, &Picture::new(WIDTH, field.iter().zip(gain).map(ink).collect()));
    let screen = left + width * SCREEN as f32 / WIDTH as f32;
    scene.line([[screen, top], [screen, top + height]], 3.0, Ink::GREEN);
    for (label, x) in [("source", 0.07), ("metal wall", 0.29)] {
        scene.text([left + width * x, top - 12.0], SMALL, Ink::GRAY, label);
    }
    let brightest = brightness.iter().copied().fold(1e-7, f64::max);
    let point = |(row, mean): (usize, &f64)| {
        [1590.0 + (260.0 * mean / brightest) as f32, top + height * row as f32 / HEIGHT as f32]
    };
    scene.text([screen, top - 12.0], SMALL, Ink::GREEN, "brightness along this line");
    scene.line(brightness.iter().enumerate().step_by(2).map(point), 6.0, Ink::GREEN);
    scene
}
