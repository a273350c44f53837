//! What `parlab diverge` needs: the band of honest errors, conserved quantities, and experiments.

use super::NBody;
use super::method::oracle_and_variants;
use super::system::{State, System, Vector, farthest, minus, norm};
use super::units::least_softening;
use crate::float::peak;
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
            let band = (errors.clone().fold(f64::INFINITY, f64::min), peak(errors));
            Checkpoint { truth: truth.to_values(Precision::F64), band }
        };
        truths.iter().enumerate().map(checkpoint).collect()
    }

    fn drifts(&self, inputs: &Values, outputs: &Values) -> Vec<(&'static str, f64)> {
        let system = System::of(inputs);
        let end = State::of(outputs);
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
                fingerprint: every_number,
            },
            Probe {
                cause: Cause::FusedMultiplyAdd,
                method: "mirror-image bodies, whose dx^2 + dy^2 is the same unless it is fused",
                masked_by: &[],
                inputs: inputs(1, 1.0, least_softening(precision), mirrored),
                fingerprint: keeps_the_mirror,
            },
            Probe {
                cause: Cause::SquareRoot,
                method: "distances for which all but the root and its cube is exact",
                masked_by: &[],
                inputs: inputs(1, 1.0, 1.0, exact_but_for_the_root),
                fingerprint: every_number,
            },
            Probe {
                cause: Cause::OrderOfSummation,
                method: "two huge pulls that cancel, and swallow whatever is added between them",
                masked_by: &[],
                inputs: inputs(6, 1.0, 1.0, cancelling),
                fingerprint: surviving_pulls,
            },
            Probe {
                cause: Cause::OrderOfProducts,
                method: "one pull on each body, so that no sum has an order",
                masked_by: &[Cause::FusedMultiplyAdd, Cause::SquareRoot],
                inputs: inputs(1, 0.3, 0.05, one_source),
                fingerprint: every_number,
            },
        ]
    }
}

const PROBE_BODIES: usize = 128;

fn every_number(outputs: &Values) -> Vec<f64> {
    outputs.arrays().flat_map(|(_, array)| array.to_f64()).collect()
}

fn coasting(rng: &mut Rng) -> Bodies {
    let mut anywhere = || [(); 3].map(|()| rng.between(-1.0, 1.0));
    let mut bodies = Bodies::default();
    (0..PROBE_BODIES).for_each(|_| bodies.push(0.0, anywhere(), anywhere()));
    bodies
}

fn one_source(rng: &mut Rng) -> Bodies {
    let mut bodies = coasting(rng);
    bodies.mass[0] = rng.between(0.5, 1.0);
    bodies
}

/// A unit mass at the origin, and massless bodies at rest at `places`.
fn round_a_unit_mass(places: impl Iterator<Item = Vector>) -> Bodies {
    let mut bodies = Bodies::default();
    bodies.push(1.0, [0.0; 3], [0.0; 3]);
    places.for_each(|place| bodies.push(0.0, place, [0.0; 3]));
    bodies
}

/// Coordinates are powers of two, so their squares, the sum of those and each `d * factor` are exact.
fn exact_but_for_the_root(rng: &mut Rng) -> Bodies {
    round_a_unit_mass((1..PROBE_BODIES).map(|_| [(); 3].map(|()| (rng.below(8) as f64 - 4.0).exp2())))
}

/// Pairs at (a, b, 0) and (b, a, 0).
fn mirrored(rng: &mut Rng) -> Bodies {
    let pairs = (0..PROBE_BODIES / 2).map(|_| (rng.between(1.0, 2.0), rng.between(1.0, 2.0)));
    round_a_unit_mass(pairs.flat_map(|(a, b)| [[a, b, 0.0], [b, a, 0.0]]))
}

fn keeps_the_mirror(outputs: &Values) -> Vec<f64> {
    let velocity = State::of(outputs).velocity;
    let pairs = velocity.get(1..).unwrap_or_default().as_chunks().0;
    vec![f64::from(u8::from(pairs.iter().all(|[first, second]| first[0] == second[1])))]
}

/// Unit masses at a softened distance of exactly 2 from a few massless bodies, so each pull is 1/8.
fn cancelling(rng: &mut Rng) -> Bodies {
    let mut bodies = Bodies::default();
    for body in 0..PROBE_BODIES {
        let is_source = body % 32 != 5;
        bodies.push(f64::from(u8::from(is_source)), [f64::from(u8::from(is_source)); 3], [0.0; 3]);
    }
    for (half, sign) in [(0, 1.0), (PROBE_BODIES / 2, -1.0)] {
        bodies.mass[half + 6 + rng.below(30)] = sign * 2f64.powi(70);
    }
    bodies
}

/// Counted to the nearest whole pull, so that a root that is off in its last bits does not show.
fn surviving_pulls(outputs: &Values) -> Vec<f64> {
    State::of(outputs).velocity.iter().map(|velocity| (8.0 * velocity[0]).round()).collect()
}
