//! What `parlab diverge` needs: the band of honest errors, conserved quantities, and experiments.

use super::NBody;
use super::method::oracle_and_variants;
use super::system::{State, System, Vector, farthest, largest, minus, norm};
use crate::formats::bodies::Bodies;
use crate::{Cause, Checkpoint, Dynamics, Precision, Probe, Rng, Values};

impl Dynamics for NBody {
    fn steps_parameter(&self) -> &'static str {
        "steps"
    }

    fn distance_name(&self) -> &'static str {
        "largest error in a body's position"
    }

    fn distance(&self, a: &Values, b: &Values) -> f64 {
        farthest(&State::of(a).position, &State::of(b).position)
    }

    fn checkpoints(&self, inputs: &Values, steps: &[usize]) -> Vec<Checkpoint> {
        let (truths, variants) = oracle_and_variants(&System::of(inputs), steps);
        let checkpoint = |(at, truth): (usize, &State)| {
            let errors = variants.iter().map(|states| farthest(&states[at].position, &truth.position));
            let band = (errors.clone().fold(f64::INFINITY, f64::min), largest(errors));
            Checkpoint { truth: truth.to_values(Precision::F64), band }
        };
        truths.iter().enumerate().map(checkpoint).collect()
    }

    fn drifts(&self, inputs: &Values, outputs: &Values) -> Vec<(&'static str, f64)> {
        let (system, end) = (System::of(inputs), State::of(outputs));
        let relative = |change: f64, size: f64| if change == 0.0 { 0.0 } else { (change / size).abs() };
        let energy = system.energy(&system.start);
        let momentum = norm(minus(system.momentum(&end), system.momentum(&system.start)));
        let all_momenta = system.total_momentum(&system.start).max(system.total_momentum(&end));
        vec![
            ("energy", relative(system.energy(&end) - energy, energy)),
            ("momentum", relative(momentum, all_momenta)),
        ]
    }

    fn probes(&self, precision: Precision) -> Vec<Probe> {
        let mut rng = Rng::named(0, "probes");
        let mut inputs = |count: usize, dt: f64, eps: f64, make: fn(&mut Rng) -> Bodies| {
            (0..count).map(|_| System::new(make(&mut rng), 1, dt, eps, precision).to_values()).collect()
        };
        vec![
            Probe {
                cause: Cause::FusedMultiplyAdd,
                method: "bodies without mass, so that only x + v dt is rounded",
                masked_by: &[],
                inputs: inputs(1, 0.3, 1.0, coasting),
            },
            Probe {
                cause: Cause::SquareRoot,
                method: "one unit mass, placed so that every step but the root and its cube is exact",
                masked_by: &[],
                inputs: inputs(1, 1.0, 1.0, exact_but_for_the_root),
            },
            Probe {
                cause: Cause::OrderOfSummation,
                method: "many pulls that are each exact, so that only their sum is rounded",
                masked_by: &[],
                inputs: inputs(1, 1.0, 1.0, exact_but_for_the_sum),
            },
            Probe {
                cause: Cause::OrderOfProducts,
                method: "one pull on each body, so that no sum has an order",
                masked_by: &[Cause::FusedMultiplyAdd, Cause::SquareRoot],
                inputs: inputs(1, 0.3, 0.05, one_source),
            },
        ]
    }
}

const PROBE_BODIES: usize = 64;

fn anywhere(rng: &mut Rng) -> Vector {
    [(); 3].map(|()| rng.between(-1.0, 1.0))
}

fn coasting(rng: &mut Rng) -> Bodies {
    let mut bodies = Bodies::default();
    (0..PROBE_BODIES).for_each(|_| bodies.push(0.0, anywhere(rng), anywhere(rng)));
    bodies
}

/// Coordinates are 0 or powers of two, so squares, their sum and each `d * factor` are exact.
fn exact_but_for_the_root(rng: &mut Rng) -> Bodies {
    let mut bodies = Bodies::default();
    bodies.push(1.0, [0.0; 3], [0.0; 3]);
    (1..PROBE_BODIES)
        .for_each(|_| bodies.push(0.0, [(); 3].map(|()| (rng.below(8) as f64 - 4.0).exp2()), [0.0; 3]));
    bodies
}

/// Two clumps, at a softened distance of exactly 2: each pull is an eighth of a mass.
fn exact_but_for_the_sum(rng: &mut Rng) -> Bodies {
    let mut bodies = Bodies::default();
    for body in 0..4 * PROBE_BODIES {
        // Masses of many sizes and both signs, so that any change of order shows in the sum.
        let mass = rng.between(-1.0, 1.0) * (rng.below(12) as f64).exp2();
        bodies.push(mass, [f64::from(u8::from(body % 3 == 0)); 3], [0.0; 3]);
    }
    bodies
}

fn one_source(rng: &mut Rng) -> Bodies {
    let mut bodies = coasting(rng);
    bodies.mass[0] = rng.between(0.5, 1.0);
    bodies
}
