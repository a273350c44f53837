//! Materials, sources and the generated scenes.

use std::f64::consts::{PI, TAU};

use crate::{Array, BadInput, Precision, Rng, Settings, Value, Values, parallel};

/// The cells that light in a vacuum travels in a step. Above `1 / sqrt(2)`, the method is unstable.
pub(super) const COURANT: f64 = 0.6;
/// So that a kernel's `int` index reaches every cell, and its grid every row.
pub(super) const MAX_SIDE: usize = 1 << 15;
pub(super) const MAX_CELLS: usize = 1 << 28;
pub(super) const MAX_STEPS: usize = 1_000_000_000;
/// The steps of one swing of the source, which make a wavelength of 18 cells.
pub(super) const PERIOD: usize = 30;
/// A prime, so that the wave of the noise scene never falls in with a solution's tiles of steps.
const NOISE_PERIOD: usize = 7;

/// A cell's `keep` and `gain`.
pub(super) type Material = (f64, f64);
pub(super) const METAL: Material = (0.0, 0.0);

/// A material in which light is slower by the root of `permittivity`, and `ez` loses about `2 loss` of itself a step.
pub(super) fn dielectric(permittivity: f64, loss: f64) -> Material {
    ((1.0 - loss) / (1.0 + loss), COURANT * COURANT / permittivity / (1.0 + loss))
}

/// The loss of a cell in a layer round the rim that swallows waves. It sets in gently, so that it reflects little.
#[derive(Debug, Clone, Copy)]
pub(super) struct AbsorbingLayer {
    pub width: usize,
    pub height: usize,
    pub depth: usize,
}

impl AbsorbingLayer {
    pub fn new(width: usize, height: usize, depth: Option<usize>) -> Self {
        Self { width, height, depth: depth.unwrap_or((width.min(height) / 6).min(64)) }
    }

    pub fn loss(self, x: usize, y: usize) -> f64 {
        let from_edge = x.min(y).min(self.width - 1 - x).min(self.height - 1 - y);
        let inside = self.depth.saturating_sub(from_edge) as f64;
        let depth = self.depth.max(1) as f64;
        (5.0 / depth).min(0.5) * (inside / depth).powi(2)
    }

    /// Where a source goes unless told: at the left, half way down.
    pub fn source(self) -> (usize, usize) {
        ((self.depth + self.depth / 4).min(self.width - 1), self.height / 2)
    }
}

/// One period of a sine, from its value at `first_step`.
pub(super) fn sine(period: usize, first_step: usize, amplitude: f64) -> Vec<f64> {
    let value = |step: usize| amplitude * (TAU * ((first_step + step) % period) as f64 / period as f64).sin();
    (0..period).map(value).collect()
}

/// All of a call but its five arrays of cells.
pub(super) struct Setup {
    pub width: usize,
    pub height: usize,
    pub steps: usize,
    pub source: (usize, usize),
    pub wave: Vec<f64>,
}

impl Setup {
    /// `cell` gives the `ez`, `hx`, `hy`, `keep` and `gain` at (x, y).
    pub fn inputs(self, precision: Precision, cell: impl Fn(usize, usize) -> [f64; 5] + Sync) -> Values {
        let arrays = match precision {
            Precision::F32 => self.planes(&cell, |value| value as f32).map(Array::F32),
            Precision::F64 => self.planes(&cell, |value| value).map(Array::F64),
        };
        let named = ["ez", "hx", "hy", "keep", "gain"].into_iter().zip(arrays);
        named
            .fold(Values::default(), |values, (name, array)| values.with(name, Value::Array(array)))
            .with("wave", Value::Array(Array::of_reals(&self.wave, precision)))
            .with("source", Value::Count(self.source.1 * self.width + self.source.0))
            .with("width", Value::Count(self.width))
            .with("height", Value::Count(self.height))
            .with("steps", Value::Count(self.steps))
    }

    fn planes<T: Copy + Default + Send>(
        &self,
        cell: &(impl Fn(usize, usize) -> [f64; 5] + Sync),
        round: impl Fn(f64) -> T + Sync,
    ) -> [Vec<T>; 5] {
        let mut planes = [(); 5].map(|()| vec![T::default(); self.width * self.height]);
        let mut lines = planes.each_mut().map(|plane| plane.chunks_mut(self.width));
        let rows = (0..self.height).map(|_| lines.each_mut().map(|plane| plane.next().unwrap_or_default()));
        parallel::for_each(rows, |y, [ez, hx, hy, keep, gain]| {
            for x in 0..self.width {
                [ez[x], hx[x], hy[x], keep[x], gain[x]] = cell(x, y).map(&round);
            }
        });
        planes
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Scene {
    /// Random fields, materials and wave, so that every term of every cell shows in the first step.
    Noise,
    /// A closed metal box that rings in one of its modes, with a silent source.
    Cavity,
    /// A source that shines through two slits in a metal wall, and then partly through a block of glass.
    DoubleSlit,
}

/// The `input` of a case.
#[derive(Debug, Clone, Copy)]
pub(super) struct Recipe {
    scene: Scene,
    width: usize,
    height: usize,
    steps: usize,
    period: usize,
    /// The half waves across and down a cavity.
    mode: (usize, usize),
    /// Of the material that fills it.
    loss: f64,
}

impl Recipe {
    pub fn read(recipe: &Settings) -> Result<Self, BadInput> {
        let scenes = [("noise", Scene::Noise), ("cavity", Scene::Cavity), ("double-slit", Scene::DoubleSlit)];
        let scene = recipe.choice("scene", &scenes)?;
        let own: &[&str] = if scene == Scene::Cavity { &["mode_x", "mode_y", "loss"] } else { &["period"] };
        recipe.allow(&[&["scene", "width", "height", "steps"], own].concat())?;
        let width = recipe.count("width", None, 1..=MAX_SIDE)?;
        let usual_period = if scene == Scene::Noise { NOISE_PERIOD } else { PERIOD };
        let mode = |name| recipe.count(name, Some(1), 1..=MAX_SIDE);
        Ok(Self {
            scene,
            width,
            height: recipe.count("height", None, 1..=MAX_SIDE.min(MAX_CELLS / width))?,
            steps: recipe.count("steps", Some(1), 0..=MAX_STEPS)?,
            period: recipe.count("period", Some(usual_period), 1..=1 << 20)?,
            mode: (mode("mode_x")?, mode("mode_y")?),
            loss: recipe.number("loss", Some(0.0), 0.0..=1.0)?,
        })
    }

    pub fn generate(self, precision: Precision, seed: u64) -> Values {
        let Self { width, height, steps, period, .. } = self;
        let mut rng = Rng::named(seed, "scene");
        let setup = |source, wave| Setup { width, height, steps, source, wave };
        let amplitude = rng.between(0.5, 1.0);
        match self.scene {
            Scene::Noise => {
                let wave = (0..period).map(|step| rng.between(0.5, 1.0) * [1.0, -1.0][step % 2]).collect();
                let source = (rng.below(width), rng.below(height));
                let base = rng.bits();
                setup(source, wave).inputs(precision, |x, y| noise(base.wrapping_add((y * width + x) as u64)))
            }
            Scene::Cavity => setup((0, 0), vec![0.0]).inputs(precision, |x, y| self.cavity(x, y, amplitude)),
            Scene::DoubleSlit => {
                let rim = AbsorbingLayer::new(width, height, None);
                setup(rim.source(), sine(period, 0, amplitude)).inputs(precision, |x, y| {
                    let (keep, gain) = self.double_slit(x, y, rim.loss(x, y));
                    [0.0, 0.0, 0.0, keep, gain]
                })
            }
        }
    }

    /// The first row and column are metal. Beyond the last ones `ez` is 0, so metal stands there too.
    fn cavity(self, x: usize, y: usize, amplitude: f64) -> [f64; 5] {
        let profile =
            |at: usize, half_waves: usize, side: usize| (PI * (at * half_waves) as f64 / side as f64).sin();
        let ez = amplitude * profile(x, self.mode.0, self.width) * profile(y, self.mode.1, self.height);
        let (keep, gain) = if x == 0 || y == 0 { METAL } else { dielectric(1.0, self.loss) };
        [ez, 0.0, 0.0, keep, gain]
    }

    fn double_slit(self, x: usize, y: usize, loss: f64) -> Material {
        let wavelength = COURANT * self.period as f64;
        let in_wall = (0..2).contains(&x.wrapping_sub(self.width / 3));
        let in_slit = (y.abs_diff(self.height / 2) as f64 - 1.5 * wavelength).abs() < 0.25 * wavelength;
        let in_glass = (6..8).contains(&(10 * x / self.width)) && 3 * y > 2 * self.height;
        if in_wall && !in_slit { METAL } else { dielectric(if in_glass { 2.25 } else { 1.0 }, loss) }
    }
}

/// A step is stable while `gain <= (1 + keep) / 4`.
fn noise(seed: u64) -> [f64; 5] {
    let mut rng = Rng::new(seed);
    [(-1.0, 1.0), (-1.0, 1.0), (-1.0, 1.0), (0.9, 1.0), (0.1, 0.45)].map(|(low, high)| rng.between(low, high))
}
