//! Systems made from a seed. Each has a total mass of 1 and a size near 1.

use std::f64::consts::{PI, TAU};

use super::system::{BODIES_A_TASK, System, Vector, plus_scaled};
use crate::formats::bodies::{Bodies, MAX_BODIES};
use crate::{BadInput, Precision, Rng, Settings, parallel};

/// The most steps in a recipe or a run.
pub(super) const MAX_STEPS: usize = 1_000_000_000_000;

type Shape = fn(&[f64], &mut Rng) -> Bodies;

pub(super) struct Recipe {
    shape: Shape,
    bodies: usize,
    equal_masses: bool,
    speed: f64,
    steps: usize,
    dt: f64,
    eps: f64,
}

impl Recipe {
    pub fn read(recipe: &Settings) -> Result<Self, BadInput> {
        recipe.allow(&["shape", "bodies", "masses", "speed", "steps", "dt", "softening"])?;
        let shapes: [(&str, Shape); 3] = [("plummer", plummer), ("galaxies", galaxies), ("lattice", lattice)];
        Ok(Self {
            shape: recipe.choice("shape", &shapes)?,
            bodies: recipe.count("bodies", None, 1..=MAX_BODIES)?,
            equal_masses: recipe.choice("masses", &[("unequal", false), ("equal", true)])?,
            speed: recipe.number("speed", Some(1.0), 0.0..=1e3)?,
            steps: recipe.count("steps", Some(1), 1..=MAX_STEPS)?,
            // A long step, so that one kick is as large as the velocity that it changes.
            dt: recipe.number("dt", Some(0.3), 1e-9..=1e3)?,
            eps: recipe.number("softening", Some(0.05), 1e-6..=1e3)?,
        })
    }

    pub fn generate(&self, precision: Precision, seed: u64) -> System {
        let mut rng = Rng::new(seed);
        let mut weight = || if self.equal_masses { 1.0 } else { rng.between(0.0, 3.0).exp2() };
        let weights: Vec<f64> = (0..self.bodies).map(|_| weight()).collect();
        let total: f64 = weights.iter().sum();
        let masses: Vec<f64> = weights.iter().map(|weight| weight / total).collect();
        let mut bodies = (self.shape)(&masses, &mut rng);
        bodies.velocity.as_flattened_mut().iter_mut().for_each(|v| *v *= self.speed);
        System::new(bodies, self.steps, self.dt, self.eps, precision)
    }
}

/// The height on a unit sphere, and the angle round its axis.
fn any_direction(rng: &mut Rng) -> [f64; 2] {
    [rng.between(-1.0, 1.0), rng.between(0.0, TAU)]
}

fn in_direction(length: f64, [z, angle]: [f64; 2]) -> Vector {
    let (sin, cos) = angle.sin_cos();
    let across = (1.0 - z * z).sqrt();
    [across * cos * length, across * sin * length, z * length]
}

/// What chance decides of one star of a cluster.
struct Star {
    mass_within: f64,
    share_of_escape: f64,
    place: [f64; 2],
    heading: [f64; 2],
}

impl Star {
    fn draw(rng: &mut Rng) -> Self {
        // The outermost hundredth is left out: it reaches to infinity.
        let mass_within = rng.between(1e-4, 0.99);
        let share_of_escape = loop {
            let q = rng.between(0.0, 1.0);
            if rng.between(0.0, 0.1) < q * q * (1.0 - q * q).powi(3) * (1.0 - q * q).sqrt() {
                break q;
            }
        };
        Self { mass_within, share_of_escape, place: any_direction(rng), heading: any_direction(rng) }
    }
}

/// A star cluster in equilibrium, with a total energy near -1/4 (Aarseth, Henon and Wielen, 1974).
fn plummer(masses: &[f64], rng: &mut Rng) -> Bodies {
    let scale = 3.0 * PI / 16.0;
    let (mut position, mut velocity) = (vec![[0.0; 3]; masses.len()], vec![[0.0; 3]; masses.len()]);
    // Drawing is far cheaper than the rest, so it is done twice: first to find where each task's numbers begin.
    let pieces = position.chunks_mut(BODIES_A_TASK).zip(velocity.chunks_mut(BODIES_A_TASK)).map(|piece| {
        let start = rng.clone();
        (0..piece.0.len()).for_each(|_| _ = Star::draw(rng));
        (piece, start)
    });
    parallel::for_each(pieces, |_, ((positions, velocities), mut rng)| {
        for (position, velocity) in positions.iter_mut().zip(velocities) {
            let star = Star::draw(&mut rng);
            let radius = (star.mass_within.powf(-2.0 / 3.0) - 1.0).sqrt().recip();
            let speed = star.share_of_escape * (2.0 / (1.0 + radius * radius).sqrt() / scale).sqrt();
            (*position, *velocity) =
                (in_direction(radius * scale, star.place), in_direction(speed, star.heading));
        }
    });
    Bodies { mass: masses.to_vec(), position, velocity }
}

/// Two discs on a collision course, one of them tilted. Bodies 0 and 1 are their heavy cores.
fn galaxies(masses: &[f64], rng: &mut Rng) -> Bodies {
    const CORE: f64 = 0.4;
    let stars: f64 = masses.iter().skip(2).sum();
    let mut bodies = Bodies::default();
    for (index, &mass) in masses.iter().enumerate() {
        let (side, tilt) = if index % 2 == 0 { (-1.0, 0.0) } else { (1.0, 0.7f64) };
        let centre = [1.5 * side, 0.5 * side, 0.0];
        let drift = [-0.3 * side, 0.08 * side, 0.0];
        if index < 2 {
            bodies.push(CORE, centre, drift);
            continue;
        }
        let radius = rng.between(0.15, 0.9);
        let (sin, cos) = rng.between(0.0, TAU).sin_cos();
        let speed = ((CORE + (0.5 - CORE) * (radius - 0.15) / 0.75) / radius).sqrt();
        let tilted =
            |[x, y, z]: Vector| [x, y * tilt.cos() - z * tilt.sin(), y * tilt.sin() + z * tilt.cos()];
        let position = plus_scaled(centre, tilted([cos, sin, rng.between(-0.03, 0.03)]), radius);
        bodies.push(
            mass / stars * (1.0 - 2.0 * CORE),
            position,
            plus_scaled(drift, tilted([-sin, cos, 0.0]), speed),
        );
    }
    bodies
}

/// A cube of bodies at rest. Forces cancel at its centre, and its many equal terms round with a bias.
fn lattice(masses: &[f64], rng: &mut Rng) -> Bodies {
    let side = (1..).find(|side: &usize| side.pow(3) >= masses.len()).unwrap_or(1);
    let spacing = rng.between(1.5, 2.5) / side as f64;
    let mut bodies = Bodies::default();
    for (index, &mass) in masses.iter().enumerate() {
        let cell = [index % side, index / side % side, index / side / side];
        bodies.push(mass, cell.map(|at| (at as f64 - (side - 1) as f64 / 2.0) * spacing), [0.0; 3]);
    }
    bodies
}
