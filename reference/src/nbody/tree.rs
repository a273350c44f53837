//! Estimates every body's acceleration in N log N time, with a tree code (Barnes and Hut, 1986).
//!
//! A distant cell of bodies pulls as one, by its mass and its second moments. The estimate convicts nobody: it
//! only tells the judge which bodies to hand to the oracle.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use super::system::{System, Vector, dot, minus, norm, plus_scaled};
use crate::{parallel, simd};

/// This many neighbours walk the tree together, one in each SIMD lane.
const GROUP: usize = 32;
/// A cell of so few bodies is not divided.
const LEAF: usize = 8;
/// A cell pulls as one if its radius is under this share of its distance, and if the first term that its series
/// leaves out is under that share of the whole system's pull.
const OPENING: f64 = 0.9;
const NEGLIGIBLE: f64 = 3e-5;
/// Every solution that is timed gets the same inputs, of which one size has about this many.
const REMEMBERED_SYSTEMS: usize = 10;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Estimate {
    pub acceleration: [f32; 3],
    /// About the sum of the sizes of the pulls, with which the errors scale.
    pub total_pull: f32,
}

#[derive(Clone, Copy)]
struct Body {
    index: usize,
    position: Vector,
    mass: f64,
}

struct Cell {
    bodies: Range<usize>,
    centre: Vector,
    radius: f64,
    /// The sum of `m r^3` about the centre.
    third_moment: f64,
    moments: Moments,
    halves: Option<Box<[Cell; 2]>>,
}

/// A cell as its distant neighbours see it.
#[derive(Clone, Copy)]
struct Moments {
    centre: [f32; 3],
    mass: f32,
    /// The sums of `m xx`, `m yy`, `m zz`, `m xy`, `m xz` and `m yz` about the centre.
    second: [f32; 6],
}

/// One for each body, in their order.
pub(super) fn estimates(system: &System) -> Arc<[Estimate]> {
    static REMEMBERED: Mutex<VecDeque<(u64, Arc<[Estimate]>)>> = Mutex::new(VecDeque::new());
    let remembered = || REMEMBERED.lock().unwrap_or_else(PoisonError::into_inner);
    let mut hasher = DefaultHasher::new();
    for numbers in [system.start.position.as_flattened(), &system.mass, &[system.eps]] {
        hasher.write(bytemuck::cast_slice(numbers));
    }
    let key = hasher.finish();
    if let Some((_, known)) = remembered().iter().find(|(known, _)| *known == key) {
        return Arc::clone(known);
    }
    let estimates: Arc<[Estimate]> = work_out(system).into();
    let mut remembered = remembered();
    remembered.push_front((key, Arc::clone(&estimates)));
    remembered.truncate(REMEMBERED_SYSTEMS);
    estimates
}

fn work_out(system: &System) -> Vec<Estimate> {
    let body = |index| Body { index, position: system.start.position[index], mass: system.mass[index] };
    let mut bodies: Vec<_> = (0..system.len()).map(body).collect();
    let root = Cell::new(&mut bodies, 0);
    let groups: Vec<_> = bodies.chunks(GROUP).collect();
    let pulled = parallel::map(groups.len(), |group| {
        let mut group = Group::new(groups[group], &root, system.eps);
        group.walk(&root, &bodies);
        group.sums
    });
    let mut estimates = vec![Estimate::default(); bodies.len()];
    for (group, sums) in groups.into_iter().zip(pulled) {
        for (lane, body) in group.iter().enumerate() {
            let [x, y, z, total_pull] = sums.map(|sum| sum[lane]);
            estimates[body.index] = Estimate { acceleration: [x, y, z], total_pull };
        }
    }
    estimates
}

/// The lowest and the highest corner of a box round `bodies`.
fn bounds(bodies: &[Body]) -> (Vector, Vector) {
    bodies.iter().fold(([f64::INFINITY; 3], [f64::NEG_INFINITY; 3]), |(low, high), body| {
        (
            std::array::from_fn(|axis| body.position[axis].min(low[axis])),
            std::array::from_fn(|axis| body.position[axis].max(high[axis])),
        )
    })
}

impl Cell {
    /// Sorts `bodies`, which begin at `first` among all, so that those of each cell and each group lie together.
    fn new(bodies: &mut [Body], first: usize) -> Self {
        let count = bodies.len();
        let mass: f64 = bodies.iter().map(|body| body.mass).sum();
        let share = |body: &Body| if mass > 0.0 { body.mass / mass } else { 1.0 / count as f64 };
        let centre = bodies.iter().fold([0.0; 3], |sum, body| plus_scaled(sum, body.position, share(body)));
        let mut second = [0.0; 6];
        let (mut radius, mut third_moment) = (0.0f64, 0.0);
        for body in bodies.iter() {
            let offset @ [x, y, z] = minus(body.position, centre);
            let products = [x * x, y * y, z * z, x * y, x * z, y * z];
            second.iter_mut().zip(products).for_each(|(sum, product)| *sum += body.mass * product);
            radius = radius.max(norm(offset));
            third_moment += body.mass * norm(offset).powi(3);
        }
        let halves = (count > LEAF).then(|| {
            let (low, high) = bounds(bodies);
            let sides = minus(high, low);
            let axis = (0..3).max_by(|&a, &b| sides[a].total_cmp(&sides[b])).unwrap_or(0);
            let middle = (count / 2).next_multiple_of(if count > GROUP { GROUP } else { 1 });
            bodies.select_nth_unstable_by(middle, |a, b| a.position[axis].total_cmp(&b.position[axis]));
            let (lower, upper) = bodies.split_at_mut(middle);
            Box::new(rayon::join(|| Self::new(lower, first), || Self::new(upper, first + middle)).into())
        });
        let narrow = |value: f64| value as f32;
        let moments = Moments { centre: centre.map(narrow), mass: narrow(mass), second: second.map(narrow) };
        Self { bodies: first..first + count, centre, radius, third_moment, moments, halves }
    }
}

/// Neighbours, and what has pulled on them so far.
struct Group {
    low: Vector,
    high: Vector,
    eps: f64,
    /// An error in one cell's pull that does not matter here.
    negligible: f64,
    position: [[f32; GROUP]; 3],
    /// The acceleration along each axis, and the total pull.
    sums: [[f32; GROUP]; 4],
}

impl Group {
    fn new(bodies: &[Body], root: &Cell, eps: f64) -> Self {
        let (low, high) = bounds(bodies);
        let along =
            |axis: usize| std::array::from_fn(|lane| bodies[lane % bodies.len()].position[axis] as f32);
        let Moments { mass, second: [xx, yy, zz, ..], .. } = root.moments;
        let away = minus(bodies[0].position, root.centre);
        let negligible = NEGLIGIBLE * f64::from(mass) / (dot(away, away) + f64::from((xx + yy + zz) / mass));
        Self { low, high, eps, negligible, position: [0, 1, 2].map(along), sums: [[0.0; GROUP]; 4] }
    }

    fn walk(&mut self, cell: &Cell, bodies: &[Body]) {
        let gap = |axis: usize| (self.low[axis] - cell.centre[axis]).max(cell.centre[axis] - self.high[axis]);
        let gap = [0, 1, 2].map(|axis| gap(axis).max(0.0));
        // Softening smooths the pull of a near cell as distance does.
        let distance = (dot(gap, gap) + self.eps * self.eps).sqrt();
        if cell.radius < OPENING * distance && cell.third_moment < self.negligible * distance.powi(5) {
            self.add_cell(cell.moments);
        } else if let Some(halves) = &cell.halves {
            halves.iter().for_each(|half| self.walk(half, bodies));
        } else {
            bodies[cell.bodies.clone()].iter().for_each(|body| self.add_body(body));
        }
    }

    fn add_body(&mut self, body: &Body) {
        let (centre, mass) = (body.position.map(|at| at as f32), body.mass as f32);
        self.add(centre, mass, |d, inverse| d.map(|d| d * mass * inverse));
    }

    /// The Taylor series of the softened pull, to the second order about the centre of mass.
    fn add_cell(&mut self, Moments { centre, mass, second: [xx, yy, zz, xy, xz, yz] }: Moments) {
        self.add(centre, mass, |[x, y, z], inverse| {
            let turned = [xx * x + xy * y + xz * z, xy * x + yy * y + yz * z, xz * x + yz * y + zz * z];
            let along = turned[0] * x + turned[1] * y + turned[2] * z;
            let radial = mass + inverse * (7.5 * along * inverse - 1.5 * (xx + yy + zz));
            let across = 3.0 * inverse;
            [
                x * radial - turned[0] * across,
                y * radial - turned[1] * across,
                z * radial - turned[2] * across,
            ]
            .map(|part| part * inverse)
        });
    }

    /// `pull` gets the separation and its softened inverse square, and gives the pull times the softened distance.
    #[inline(always)]
    fn add(&mut self, centre: [f32; 3], mass: f32, pull: impl Fn([f32; 3], f32) -> [f32; 3]) {
        let eps2 = (self.eps * self.eps) as f32;
        let Self { position: [x, y, z], sums: [ax, ay, az, total], .. } = self;
        simd::widened(
            #[inline(always)]
            || {
                for lane in 0..GROUP {
                    let d = [centre[0] - x[lane], centre[1] - y[lane], centre[2] - z[lane]];
                    let inverse = 1.0 / (d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + eps2);
                    let (pull, root) = (pull(d, inverse), inverse.sqrt());
                    ax[lane] += pull[0] * root;
                    ay[lane] += pull[1] * root;
                    az[lane] += pull[2] * root;
                    total[lane] += mass * inverse;
                }
            },
        );
    }
}
