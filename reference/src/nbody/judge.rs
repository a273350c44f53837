//! Tells rounding from bugs. `docs/floats.md` gives the reasoning.

use std::ops::Range;

use super::method::oracle_and_variants;
use super::sampled::oracle_step;
use super::system::{BODIES_A_TASK, State, System, Vector, farthest, minus, norm};
use super::tree;
use crate::float::peak;
use crate::{Judgement, Precision, Rng, Tally, Tolerance, parallel};

/// The limits where `lab.toml` gives none; the shipped `lab.toml` says where they come from.
const DEFAULT_UNITS: f64 = 3.0;
const DEFAULT_BAND: f64 = 16.0;
/// Up to this many bodies, the oracle computes every one.
const ALL_BODIES: usize = 1100;
/// Beyond that, it computes the first and last few, where tails go wrong, and others that the seed picks.
const END_BODIES: usize = 8;
const SAMPLED_BODIES: usize = 48;
/// It also computes the bodies whose kicks lie furthest from a tree code's estimate, which is made for every body.
const SUSPECTS: usize = 24;
/// A limit wider than this share of the system's size no longer tells one trajectory from another.
const NARROW: f64 = 0.02;

/// Names one value of an output.
pub(super) fn place(array: &str, index: usize) -> String {
    format!("body {}, {array} {}", index / 3, ["x", "y", "z"][index % 3])
}

pub(super) fn judge(system: &System, got: &State, tolerance: &Tolerance, seed: u64) -> Judgement {
    judge_beside(system, got, None, tolerance, seed)
}

/// A `guide` takes the place of the tree code's estimate. Like that, it convicts nobody.
pub(super) fn judge_beside(
    system: &System,
    got: &State,
    guide: Option<&State>,
    tolerance: &Tolerance,
    seed: u64,
) -> Judgement {
    let mut judge = Judge { system, got, tolerance, tally: Tally::default() };
    if got.position.len() == system.len() && got.velocity.len() == system.len() {
        if system.steps == 1 { judge.one_step(guide, seed) } else { judge.many_steps() }
    }
    judge.tally.finish()
}

struct Judge<'a> {
    system: &'a System,
    got: &'a State,
    tolerance: &'a Tolerance,
    tally: Tally,
}

impl Judge<'_> {
    fn compare(&mut self, array: &str, index: usize, expected: f64, limit: f64) {
        let vectors = if array == "position" { &self.got.position } else { &self.got.velocity };
        let got = vectors.as_flattened()[index];
        let precision = self.system.precision;
        let limit = self.tolerance.flat_limit(expected, precision).unwrap_or(limit);
        self.tally.add((got - expected).abs(), limit, || {
            [place(array, index), precision.show(expected), precision.show(got)]
        });
    }

    fn one_step(&mut self, guide: Option<&State>, seed: u64) {
        let System { start, dt, precision, .. } = self.system;
        let n = self.system.len();
        let u = precision.unit_roundoff();
        let bodies = chosen_bodies(self.system, self.got, guide, seed);
        let (truth, total_pulls) = oracle_step(self.system, &bodies);
        let share = self.tolerance.units.unwrap_or(DEFAULT_UNITS) * u * (16.0 + (n as f64).sqrt());
        let position_rounding = |x: f64, v: f64| 8.0 * u * (x.abs() + (v * dt).abs());
        for (row, (&body, total_pull)) in bodies.iter().zip(total_pulls).enumerate() {
            for axis in 0..3 {
                // The old velocity counts as a term, since a solution may add each pull straight to it.
                let limit = share * (total_pull * dt.abs() + start.velocity[body][axis].abs());
                let index = 3 * body + axis;
                let v = truth.velocity[row][axis];
                self.compare("velocity", index, v, limit);
                let limit = limit * dt.abs() + position_rounding(start.position[body][axis], v);
                self.compare("position", index, truth.position[row][axis], limit);
            }
        }
        // Every other body must also have moved as its own new velocity says.
        let others = parallel::tally(n.div_ceil(BODIES_A_TASK), &|task| {
            let mut part = Judge { tally: Tally::default(), ..*self };
            for body in bodies_of(task, n).filter(|body| bodies.binary_search(body).is_err()) {
                let velocity = self.got.velocity[body];
                let of_velocity = share * (norm(velocity) * dt).abs();
                for (axis, (x, v)) in start.position[body].into_iter().zip(velocity).enumerate() {
                    let limit = position_rounding(x, v) + of_velocity;
                    let limit = if limit.is_finite() { limit } else { 0.0 };
                    part.compare("position", 3 * body + axis, x + v * dt, limit);
                }
            }
            part.tally
        });
        self.tally = std::mem::take(&mut self.tally).merge(others);
    }

    fn many_steps(&mut self) {
        let system = self.system;
        let (truth, variants) = oracle_and_variants(system, &[system.steps]);
        let truth = &truth[0];
        let variants: Vec<&State> = variants.iter().flatten().collect();
        let factor = self.tolerance.band.unwrap_or(DEFAULT_BAND);
        // With few bodies, every variant can be lucky at once; no limit is below a random walk of roundings.
        let walk = system.precision.unit_roundoff() * (system.steps as f64).sqrt();
        let limit = |of: fn(&State) -> &[Vector]| {
            let size = peak(of(truth).iter().map(|&vector| norm(vector)));
            let band = peak(variants.iter().map(|variant| farthest(of(variant), of(truth))));
            (factor * band.max(walk * size), size)
        };
        let (position_limit, size) = limit(|state| &state.position);
        let (velocity_limit, speed) = limit(|state| &state.velocity);
        let flat = self.tolerance.flat_limit(0.0, system.precision).is_some();
        if !flat && (position_limit > NARROW * size || velocity_limit > NARROW * speed) {
            return self.conservation(&variants, factor, walk);
        }
        for index in 0..3 * system.len() {
            self.compare("velocity", index, truth.velocity.as_flattened()[index], velocity_limit);
            self.compare("position", index, truth.position.as_flattened()[index], position_limit);
        }
    }

    /// Chaos has had its way with the trajectory, and only energy and momentum are left to judge.
    fn conservation(&mut self, variants: &[&State], factor: f64, walk: f64) {
        let system = self.system;
        let show = |value| Precision::F64.show(value);
        let (kinetic, potential) = system.energies(&system.start);
        let (before, after) = (kinetic + potential, system.energy(self.got));
        let band = peak(variants.iter().map(|variant| (system.energy(variant) - before).abs()));
        let limit = factor * band.max(walk * (kinetic - potential));
        self.tally
            .add((after - before).abs(), limit, || ["total energy".to_owned(), show(before), show(after)]);

        let before = system.momentum(&system.start);
        let drift = |state: &State| norm(minus(system.momentum(state), before));
        let floor = walk * peak(variants.iter().map(|variant| system.total_momentum(variant)));
        let limit = factor * peak(variants.iter().map(|variant| drift(variant))).max(floor);
        let drift = drift(self.got);
        self.tally.add(drift, limit, || ["change in total momentum".to_owned(), show(0.0), show(drift)]);
    }
}

/// Which of `n` bodies fall to `task`.
fn bodies_of(task: usize, n: usize) -> Range<usize> {
    task * BODIES_A_TASK..n.min((task + 1) * BODIES_A_TASK)
}

/// The bodies that the oracle computes, ascending.
fn chosen_bodies(system: &System, got: &State, guide: Option<&State>, seed: u64) -> Vec<usize> {
    let n = system.len();
    if n <= ALL_BODIES {
        return (0..n).collect();
    }
    let mut rng = Rng::named(seed, "bodies to judge");
    let sampled = std::iter::repeat_with(|| rng.below(n)).take(SAMPLED_BODIES);
    let mut bodies: Vec<usize> = (0..END_BODIES).chain(n - END_BODIES..n).chain(sampled).collect();
    bodies.extend(match guide {
        Some(guide) => suspects(system, got, &estimate_from(system, guide)),
        None => {
            let estimates = tree::estimates(system);
            suspects(system, got, &|body| estimates[body])
        }
    });
    bodies.sort_unstable();
    bodies.dedup();
    bodies
}

/// Where the pulls cancel, the acceleration is far less than their sizes, so the mean one is added to stand for those.
fn estimate_from(system: &System, guide: &State) -> impl Fn(usize) -> tree::Estimate + Sync {
    let kick = |body: usize| minus(guide.velocity[body], system.start.velocity[body]);
    let mean = (0..system.len()).map(kick).map(norm).sum::<f64>() / system.len() as f64;
    move |body| tree::Estimate {
        acceleration: kick(body).map(|along| (along / system.dt) as f32),
        total_pull: ((norm(kick(body)) + mean) / system.dt.abs()) as f32,
    }
}

/// The bodies whose velocities are furthest from the estimate, as a share of what their limits scale with.
fn suspects(system: &System, got: &State, estimate: &(dyn Fn(usize) -> tree::Estimate + Sync)) -> Vec<usize> {
    let distance = |body: usize| {
        let (before, estimate) = (system.start.velocity[body], estimate(body));
        let kick = f64::from(estimate.total_pull) * system.dt.abs();
        let along = |axis: usize| {
            let expected = before[axis] + f64::from(estimate.acceleration[axis]) * system.dt;
            (got.velocity[body][axis] - expected) / (kick + before[axis].abs())
        };
        // Without its sign, a NaN comes after every number.
        (peak([0, 1, 2].map(along)).abs(), body)
    };
    let furthest = |mut ranked: Vec<(f64, usize)>| {
        if ranked.len() > SUSPECTS {
            ranked.select_nth_unstable_by(SUSPECTS, |a, b| b.0.total_cmp(&a.0));
        }
        ranked[..ranked.len().min(SUSPECTS)].to_vec()
    };
    let n = system.len();
    let of_tasks =
        parallel::map(n.div_ceil(BODIES_A_TASK), |task| furthest(bodies_of(task, n).map(distance).collect()));
    furthest(of_tasks.concat()).into_iter().map(|(_, body)| body).collect()
}
