//! A case's numbers, unpacked.

use crate::float::peak;
use crate::formats::bodies::Bodies;
use crate::{Array, Precision, Value, Values, parallel};

pub(super) type Vector = [f64; 3];

pub(super) fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub(super) fn norm(a: Vector) -> f64 {
    dot(a, a).sqrt()
}

pub(super) fn minus(a: Vector, b: Vector) -> Vector {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

/// `a + b * scale`.
pub(super) fn plus_scaled(a: Vector, b: Vector, scale: f64) -> Vector {
    [a[0] + b[0] * scale, a[1] + b[1] * scale, a[2] + b[2] * scale]
}

/// The largest distance between partners.
pub(super) fn farthest(a: &[Vector], b: &[Vector]) -> f64 {
    peak(a.iter().zip(b).map(|(&a, &b)| norm(minus(a, b))))
}

/// A loop over every body gives each task this many.
pub(super) const BODIES_A_TASK: usize = 8192;

/// Most of the time goes in touching fresh pages, which threads can share.
fn vectors(array: &Array) -> Vec<Vector> {
    fn widen<T: Copy + Into<f64> + Sync>(numbers: &[T]) -> Vec<Vector> {
        let narrow = numbers.as_chunks::<3>().0;
        let mut wide = vec![[0.0; 3]; narrow.len()];
        parallel::for_each(wide.chunks_mut(BODIES_A_TASK), |piece, wide| {
            let pairs = wide.iter_mut().zip(&narrow[piece * BODIES_A_TASK..]);
            pairs.for_each(|(wide, narrow)| *wide = narrow.map(T::into));
        });
        wide
    }
    match array {
        Array::F32(numbers) => widen(numbers),
        Array::F64(numbers) => widen(numbers),
        whole => widen(&whole.to_f64()),
    }
}

/// What a simulation changes.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct State {
    pub position: Vec<Vector>,
    pub velocity: Vec<Vector>,
}

impl State {
    pub fn of(values: &Values) -> Self {
        Self { position: vectors(values.array("position")), velocity: vectors(values.array("velocity")) }
    }

    pub fn to_values(&self, precision: Precision) -> Values {
        let array = |vectors: &[Vector]| Value::Array(Array::of_reals(vectors.as_flattened(), precision));
        Values::default().with("position", array(&self.position)).with("velocity", array(&self.velocity))
    }

    /// The largest distance in position or in velocity.
    pub fn gap(&self, other: &Self) -> f64 {
        peak([farthest(&self.position, &other.position), farthest(&self.velocity, &other.velocity)])
    }
}

/// The inputs of one call.
#[derive(Debug, Clone)]
pub(super) struct System {
    pub mass: Vec<f64>,
    pub start: State,
    pub steps: usize,
    pub dt: f64,
    pub eps: f64,
    pub precision: Precision,
}

impl System {
    pub fn new(bodies: Bodies, steps: usize, dt: f64, eps: f64, precision: Precision) -> Self {
        let start = State { position: bodies.position, velocity: bodies.velocity };
        Self { mass: bodies.mass, start, steps, dt, eps, precision }
    }

    pub fn of(inputs: &Values) -> Self {
        Self {
            mass: inputs.array("mass").to_f64(),
            start: State::of(inputs),
            steps: inputs.count("steps"),
            dt: inputs.real("dt"),
            eps: inputs.real("eps"),
            precision: inputs.precision().unwrap_or(Precision::F64),
        }
    }

    /// The inputs, rounded to the system's precision.
    pub fn to_values(&self) -> Values {
        self.start
            .to_values(self.precision)
            .with("mass", Value::Array(Array::of_reals(&self.mass, self.precision)))
            .with("steps", Value::Count(self.steps))
            .with("dt", Value::Real(self.precision.round(self.dt)))
            .with("eps", Value::Real(self.precision.round(self.eps)))
    }

    pub fn len(&self) -> usize {
        self.mass.len()
    }

    /// The acceleration that a mass at `there` gives a body at `here`.
    pub fn pull(&self, here: Vector, there: Vector, mass: f64) -> Vector {
        let d = minus(there, here);
        let r2 = dot(d, d) + self.eps * self.eps;
        let scale = mass / (r2 * r2.sqrt());
        d.map(|d| d * scale)
    }

    /// The sum of the sizes of the pulls on `body`. Rounding errors scale with this, not with the pulls' sum.
    pub fn total_pull(&self, body: usize) -> f64 {
        let position = &self.start.position;
        position
            .iter()
            .zip(&self.mass)
            .map(|(&there, &mass)| norm(self.pull(position[body], there, mass)))
            .sum()
    }

    /// Kinetic and potential energy.
    pub fn energies(&self, state: &State) -> (f64, f64) {
        let kinetic = self.mass.iter().zip(&state.velocity).map(|(mass, &v)| 0.5 * mass * dot(v, v)).sum();
        let row = |i: usize| -> f64 {
            let pairs = state.position[..i].iter().zip(&self.mass);
            let distance = |d: Vector| (dot(d, d) + self.eps * self.eps).sqrt();
            pairs.map(|(&there, mass)| -self.mass[i] * mass / distance(minus(there, state.position[i]))).sum()
        };
        // Summed in order, so that the last digit does not depend on the threads.
        let rows: Vec<f64> = parallel::map(self.len(), row);
        (kinetic, rows.iter().sum())
    }

    pub fn energy(&self, state: &State) -> f64 {
        let (kinetic, potential) = self.energies(state);
        kinetic + potential
    }

    pub fn momentum(&self, state: &State) -> Vector {
        self.mass.iter().zip(&state.velocity).fold([0.0; 3], |sum, (&mass, &v)| plus_scaled(sum, v, mass))
    }

    /// The sum of the sizes of the bodies' momenta.
    pub fn total_momentum(&self, state: &State) -> f64 {
        self.mass.iter().zip(&state.velocity).map(|(mass, &v)| mass * norm(v)).sum()
    }
}
