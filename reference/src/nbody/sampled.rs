//! The oracle's first step, for some of a system's bodies.

use super::system::{State, System, Vector};
use crate::float::{DoubleDouble, Float};
use crate::{Precision, parallel, simd};

/// This many bodies are pulled together, one in each SIMD lane.
const GROUP: usize = 16;
/// One task adds up the pulls of this many.
const PIECE: usize = 8192;

/// What has pulled on a group.
#[derive(Clone, Copy)]
struct Sums<T> {
    acceleration: [[T; GROUP]; 3],
    total_pull: [f64; GROUP],
}

/// The state of `bodies` after one step, in twice the system's precision, and [`System::total_pull`] of each.
pub(super) fn oracle_step(system: &System, bodies: &[usize]) -> (State, Vec<f64>) {
    match system.precision {
        Precision::F32 => step::<f64>(system, bodies),
        Precision::F64 => step::<DoubleDouble>(system, bodies),
    }
}

fn step<T: Float>(system: &System, bodies: &[usize]) -> (State, Vec<f64>) {
    let groups: Vec<_> = bodies.chunks(GROUP).collect();
    let pieces = system.len().div_ceil(PIECE);
    let sums = parallel::map(groups.len() * pieces, |task| {
        pulls::<T>(system, groups[task / pieces], task % pieces * PIECE)
    });
    let mut state = State { position: Vec::new(), velocity: Vec::new() };
    let mut total_pulls = Vec::new();
    let dt = T::of(system.dt);
    for (row, &body) in bodies.iter().enumerate() {
        let (sums, lane) = (&sums[row / GROUP * pieces..][..pieces], row % GROUP);
        let velocity = [0, 1, 2].map(|axis| {
            let acceleration = sums.iter().fold(T::of(0.0), |sum, part| sum + part.acceleration[axis][lane]);
            acceleration * dt + T::of(system.start.velocity[body][axis])
        });
        let moved = |axis: usize| velocity[axis] * dt + T::of(system.start.position[body][axis]);
        state.position.push([0, 1, 2].map(moved).map(T::to_f64));
        state.velocity.push(velocity.map(T::to_f64));
        total_pulls.push(sums.iter().map(|part| part.total_pull[lane]).sum());
    }
    (state, total_pulls)
}

/// The pulls on `group` of the piece that begins at body `first`.
fn pulls<T: Float>(system: &System, group: &[usize], first: usize) -> Sums<T> {
    let position: &[Vector] = &system.start.position;
    let [x, y, z]: [[f64; GROUP]; 3] =
        [0, 1, 2].map(|axis| std::array::from_fn(|lane| position[group[lane % group.len()]][axis]));
    let eps2 = T::of(system.eps) * T::of(system.eps);
    let mut sums = Sums { acceleration: [[T::of(0.0); GROUP]; 3], total_pull: [0.0; GROUP] };
    let Sums { acceleration: [ax, ay, az], total_pull } = &mut sums;
    simd::widened(
        #[inline(always)]
        || {
            for (there, &mass) in position[first..].iter().zip(&system.mass[first..]).take(PIECE) {
                for lane in 0..GROUP {
                    let dx = T::of(there[0]) - T::of(x[lane]);
                    let dy = T::of(there[1]) - T::of(y[lane]);
                    let dz = T::of(there[2]) - T::of(z[lane]);
                    let (xx, yy, zz) = (dx * dx, dy * dy, dz * dz);
                    let root = (zz + (yy + (xx + eps2))).rsqrt();
                    let scale = T::of(mass) * root * (root * root);
                    ax[lane] = dx * scale + ax[lane];
                    ay[lane] = dy * scale + ay[lane];
                    az[lane] = dz * scale + az[lane];
                    let distance = (xx.to_f64() + yy.to_f64() + zz.to_f64()).sqrt();
                    total_pull[lane] += distance * scale.to_f64().abs();
                }
            }
        },
    );
    sums
}
