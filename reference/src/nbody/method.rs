//! The simulation, in every honest way of rounding it, and in higher precision as the oracle.

use super::system::{State, System, Vector};
use crate::float::{DoubleDouble, Float};
use crate::{Precision, parallel};

#[derive(Debug, Clone, Copy)]
enum SumOrder {
    Forward,
    Reversed,
    Pairwise,
    /// Eight partial sums, as SIMD lanes keep.
    Lanes,
    /// Each pull goes straight into the velocity.
    IntoVelocity,
}

/// One right way to compute a step.
#[derive(Debug, Clone, Copy)]
pub(super) struct Method {
    order: SumOrder,
    fused: bool,
    /// A steady error in the reciprocal root, in unit roundoffs: hardware approximations lean one way.
    root_bias: f64,
}

const fn method(order: SumOrder, fused: bool, root_bias: f64) -> Method {
    Method { order, fused, root_bias }
}

const PLAIN: Method = method(SumOrder::Forward, false, 0.0);

/// The variants whose errors make the band.
pub(super) const HONEST: [Method; 8] = [
    PLAIN,
    method(SumOrder::Forward, true, 0.0),
    method(SumOrder::Reversed, false, 0.0),
    method(SumOrder::Pairwise, false, 0.0),
    method(SumOrder::Lanes, true, 0.0),
    method(SumOrder::IntoVelocity, false, 0.0),
    method(SumOrder::Forward, false, 2.0),
    method(SumOrder::Reversed, true, -2.0),
];

/// Below this many bodies, sharing a step among threads costs more than it saves.
const PARALLEL_BODIES: usize = 96;

struct Simulation<T> {
    method: Method,
    mass: Vec<T>,
    position: Vec<[T; 3]>,
    velocity: Vec<[T; 3]>,
    dt: T,
    eps2: T,
}

fn add<T: Float>(a: [T; 3], b: [T; 3]) -> [T; 3] {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}

impl<T: Float> Simulation<T> {
    fn new(system: &System, method: Method) -> Self {
        let vectors = |vectors: &[Vector]| vectors.iter().map(|vector| vector.map(T::of)).collect();
        Self {
            method,
            mass: system.mass.iter().copied().map(T::of).collect(),
            position: vectors(&system.start.position),
            velocity: vectors(&system.start.velocity),
            dt: T::of(system.dt),
            eps2: T::of(system.eps) * T::of(system.eps),
        }
    }

    #[inline]
    fn multiply_add(&self, a: T, b: T, c: T) -> T {
        if self.method.fused { a.fused(b, c) } else { a * b + c }
    }

    /// `sum + vector * scale`.
    #[inline]
    fn add_scaled(&self, sum: [T; 3], vector: [T; 3], scale: T) -> [T; 3] {
        std::array::from_fn(|axis| self.multiply_add(vector[axis], scale, sum[axis]))
    }

    /// The pull of `j` on `i`, as a separation and its factor.
    #[inline]
    fn pull(&self, i: usize, j: usize) -> ([T; 3], T) {
        let d: [T; 3] = std::array::from_fn(|axis| self.position[j][axis] - self.position[i][axis]);
        let mut root = d.iter().fold(self.eps2, |sum, &d| self.multiply_add(d, d, sum)).rsqrt();
        if self.method.root_bias != 0.0 {
            root = root + root * T::of(self.method.root_bias * T::ROUNDOFF);
        }
        (d, self.mass[j] * root * (root * root))
    }

    fn sum(&self, i: usize, others: impl Iterator<Item = usize>) -> [T; 3] {
        others
            .map(|j| self.pull(i, j))
            .fold([T::of(0.0); 3], |sum, (d, scale)| self.add_scaled(sum, d, scale))
    }

    fn pairwise(&self, i: usize, from: usize, to: usize) -> [T; 3] {
        let middle = from.midpoint(to);
        if to - from <= 2 {
            self.sum(i, from..to)
        } else {
            add(self.pairwise(i, from, middle), self.pairwise(i, middle, to))
        }
    }

    fn new_velocity(&self, i: usize) -> [T; 3] {
        let n = self.mass.len();
        let acceleration = match self.method.order {
            SumOrder::Forward => self.sum(i, 0..n),
            SumOrder::Reversed => self.sum(i, (0..n).rev()),
            SumOrder::Pairwise => self.pairwise(i, 0, n),
            SumOrder::Lanes => {
                (0..8).map(|lane| self.sum(i, (lane..n).step_by(8))).fold([T::of(0.0); 3], add)
            }
            SumOrder::IntoVelocity => {
                let pulls = (0..n).map(|j| self.pull(i, j));
                return pulls.fold(self.velocity[i], |v, (d, scale)| self.add_scaled(v, d, scale * self.dt));
            }
        };
        self.add_scaled(self.velocity[i], acceleration, self.dt)
    }

    fn step(&mut self) {
        let bodies = 0..self.mass.len();
        self.velocity = if bodies.len() < PARALLEL_BODIES {
            bodies.clone().map(|i| self.new_velocity(i)).collect()
        } else {
            parallel::map(bodies.len(), |i| self.new_velocity(i))
        };
        self.position =
            bodies.map(|i| self.add_scaled(self.position[i], self.velocity[i], self.dt)).collect();
    }

    fn states(mut self, steps: &[usize]) -> Vec<State> {
        let vectors = |vectors: &[[T; 3]]| vectors.iter().map(|vector| vector.map(T::to_f64)).collect();
        let mut done = 0;
        let advance = |&step: &usize| {
            (done..step).for_each(|_| self.step());
            done = step;
            State { position: vectors(&self.position), velocity: vectors(&self.velocity) }
        };
        steps.iter().map(advance).collect()
    }
}

/// The states after each of `steps`, which ascend, computed by `method` in the system's own precision.
pub(super) fn honest(system: &System, method: Method, steps: &[usize]) -> Vec<State> {
    match system.precision {
        Precision::F32 => Simulation::<f32>::new(system, method).states(steps),
        Precision::F64 => Simulation::<f64>::new(system, method).states(steps),
    }
}

/// The states after each of `steps`, computed in twice the system's precision.
pub(super) fn oracle(system: &System, steps: &[usize]) -> Vec<State> {
    match system.precision {
        Precision::F32 => Simulation::<f64>::new(system, PLAIN).states(steps),
        Precision::F64 => Simulation::<DoubleDouble>::new(system, PLAIN).states(steps),
    }
}

/// The oracle's states after each of `steps`, and each honest variant's.
pub(super) fn oracle_and_variants(system: &System, steps: &[usize]) -> (Vec<State>, Vec<Vec<State>>) {
    rayon::join(
        || oracle(system, steps),
        || parallel::map(HONEST.len(), |method| honest(system, HONEST[method], steps)),
    )
}
