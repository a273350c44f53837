//! Brings a user's table, in any units, into the lab's: G = 1, and numbers that f32 can cube.
//!
//! Every scale is a power of two, so the change of units rounds nothing.

use super::generate::MAX_STEPS;
use super::system::{State, System, Vector};
use crate::float::peak;
use crate::formats::bodies::Bodies;
use crate::{BadInput, Exported, Imported, Precision, Settings, Values};

/// Data of this extent is left as it is. Other data is scaled to an extent near 2^10: far above the
/// softening that stands in for none, and small enough that a distance's sixth power fits f32.
const NATURAL_EXTENT: std::ops::RangeInclusive<f64> = 16.0..=65536.0;
const NATURAL_MASS: std::ops::RangeInclusive<f64> = 1e-6..=1e9;

/// Stands in for no softening. It is as large as it is so that solutions may form `eps^6` in f32,
/// or seed an f64 root from an f32 one.
pub(super) fn least_softening(precision: Precision) -> f64 {
    match precision {
        Precision::F32 => 2f64.powi(-20),
        Precision::F64 => 2f64.powi(-60),
    }
}

fn scaled(vectors: &[Vector], factor: f64) -> Vec<Vector> {
    vectors.iter().map(|vector| vector.map(|value| value * factor)).collect()
}

pub(super) fn import(file: &[u8], options: &Settings, precision: Precision) -> Result<Imported, BadInput> {
    options.allow(&["steps", "dt", "softening", "gravity"])?;
    let steps = options.count("steps", None, 0..=MAX_STEPS)?;
    let dt = options.number("dt", None, -1e100..=1e100)?;
    let softening = options.number("softening", Some(0.0), 0.0..=1e100)?;
    let gravity = options.number("gravity", Some(1.0), 0.0..=1e100)?;
    let (bodies, others) = Bodies::read(file)?;

    let extent = peak(bodies.position.as_flattened().iter().copied().chain([softening]));
    let length = if extent == 0.0 || NATURAL_EXTENT.contains(&extent) {
        1.0
    } else {
        (extent.log2().round() - 10.0).exp2()
    };
    let heaviest = gravity * peak(bodies.mass.iter().copied()) / length.powi(3);
    let time = if heaviest == 0.0 || NATURAL_MASS.contains(&heaviest) {
        1.0
    } else {
        (-0.5 * heaviest.log2()).round().exp2()
    };
    let speed = length / time;

    let mass = bodies.mass.iter().map(|mass| mass * gravity / (length * speed * speed)).collect();
    let start = State {
        position: scaled(&bodies.position, length.recip()),
        velocity: scaled(&bodies.velocity, speed.recip()),
    };
    let eps = (softening / length).max(least_softening(precision));
    let inputs = System { mass, start, steps, dt: dt / time, eps, precision }.to_values();
    if !inputs.arrays().flat_map(|(_, array)| array.to_f64()).chain([inputs.real("dt")]).all(f64::is_finite) {
        return Err(BadInput::new(format!(
            "the numbers span too wide a range for {precision}; check their units and `gravity`"
        )));
    }

    let original = System::new(bodies, steps, dt, eps * length, Precision::F64);
    let export = move |outputs: &Values, extension: &str| {
        let end = State::of(outputs);
        let end = State { position: scaled(&end.position, length), velocity: scaled(&end.velocity, speed) };
        let energy = |state: &State| {
            let (kinetic, potential) = original.energies(state);
            kinetic + gravity * potential
        };
        let summary = vec![("energy_before", energy(&original.start)), ("energy_after", energy(&end))];
        let table = Bodies { mass: original.mass.clone(), position: end.position, velocity: end.velocity };
        Ok(Exported { bytes: table.write(&others, extension).into_bytes(), summary })
    };
    Ok(Imported { inputs, extensions: &[], export: Box::new(export) })
}
