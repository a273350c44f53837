//! Compares every cell of a large grid with the definition as it runs in the solution's own precision, in tiles that
//! stay in the cache. That convicts nobody: it only tells the judge which cells to hand to the oracle.

use bytemuck::Pod;

use super::grid::{FIELDS, Window};
use crate::float::Float;
use crate::{Precision, Values, parallel, simd};

/// A tile is this many cells wide and high, or more where its halo would outweigh it.
const TILE_SIDE: usize = 192;
const SIDES_PER_HALO: usize = 6;

/// The cell of one tile that lies furthest over what it is allowed.
#[derive(Debug, Clone, Copy)]
pub(super) struct Suspect {
    pub x: usize,
    pub y: usize,
    /// Infinite for a value that is not a number.
    pub excess: f64,
}

/// One suspect for each tile in which a value differs by more than `allowed` gives for it, worst first. The outputs
/// must have the size and the precision of the inputs.
pub(super) fn suspects(
    inputs: &Values,
    outputs: &Values,
    allowed: impl Fn(f64) -> f64 + Sync,
) -> Vec<Suspect> {
    let whole = Window::whole(inputs);
    let side = TILE_SIDE.max(SIDES_PER_HALO * inputs.count("steps"));
    let cuts = |end: usize| (0..end).step_by(side).map(move |start| start..end.min(start + side));
    let tiles: Vec<_> = cuts(whole.rows.end)
        .flat_map(|rows| cuts(whole.columns.end).map(move |columns| Window { columns, rows: rows.clone() }))
        .collect();
    let found = parallel::map(tiles.len(), |tile| match inputs.precision() {
        Some(Precision::F32) => suspect::<f32>(inputs, outputs, &tiles[tile], &allowed),
        _ => suspect::<f64>(inputs, outputs, &tiles[tile], &allowed),
    });
    let mut found: Vec<_> = found.into_iter().flatten().collect();
    found.sort_by(|a, b| b.excess.total_cmp(&a.excess));
    found
}

fn suspect<T: Float + Pod>(
    inputs: &Values,
    outputs: &Values,
    tile: &Window,
    allowed: &impl Fn(f64) -> f64,
) -> Option<Suspect> {
    let width = inputs.count("width");
    let grown = tile.grown(inputs.count("steps"), &Window::whole(inputs));
    let fields = simd::widened(
        #[inline(always)]
        || advance::<T>(inputs, tile, &grown),
    );
    let mut worst: Option<Suspect> = None;
    for (name, field) in FIELDS.into_iter().zip(&fields) {
        let got: &[T] = bytemuck::cast_slice(outputs.array(name).bytes());
        for y in tile.rows.clone() {
            let got = got[y * width..][tile.columns.clone()].iter();
            let plain = &field[grown.index(tile.columns.start, y)?..];
            for (x, (got, plain)) in (tile.columns.start..).zip(got.zip(plain)) {
                let excess = (got.to_f64() - plain.to_f64()).abs() - allowed(plain.to_f64());
                if excess > worst.map_or(0.0, |worst| worst.excess) || excess.is_nan() {
                    worst =
                        Some(Suspect { x, y, excess: if excess.is_nan() { f64::INFINITY } else { excess } });
                }
            }
        }
    }
    worst
}

/// The fields of `grown` at the end of the call. They are right within `tile`.
#[inline(always)]
fn advance<T: Float + Pod>(inputs: &Values, tile: &Window, grown: &Window) -> [Vec<T>; 3] {
    let [all_width, source, steps] = ["width", "source", "steps"].map(|name| inputs.count(name));
    let width = grown.columns.len();
    let zeros = vec![T::of(0.0); width];
    let array = |name: &str| bytemuck::cast_slice::<u8, T>(inputs.array(name).bytes());
    let cut = |name: &str| {
        let rows = grown.rows.clone().map(|y| &array(name)[y * all_width..][grown.columns.clone()]);
        rows.collect::<Vec<_>>().concat()
    };
    let [mut ez, mut hx, mut hy] = FIELDS.map(cut);
    let (keep, gain, wave) = (cut("keep"), cut("gain"), array("wave"));
    let source = grown.index(source % all_width, source / all_width);
    for step in 0..steps {
        // Rows that are further from the tile than the steps that remain can no longer reach it.
        let reach = tile.grown(steps - step, grown).rows;
        for y in reach.start - grown.rows.start..reach.end - grown.rows.start {
            let row = y * width..(y + 1) * width;
            let (ez, below) = ez[row.start..].split_at_mut(width);
            let (above, hx) = hx[..row.end].split_at_mut(row.start);
            let below = below.get(..width).unwrap_or(&zeros);
            let above = if y > 0 { &above[row.start - width..] } else { &zeros };
            let materials = [&keep[row.clone()], &gain[row.clone()]];
            step_row([ez, hx, &mut hy[row]], [above, below], materials);
        }
        if let Some(source) = source {
            ez[source] = ez[source] + wave[step % wave.len()];
        }
    }
    [ez, hx, hy]
}

/// One step of one row. `above` is the new `hx` of the row above, and `below` the old `ez` of the row below.
#[inline(always)]
fn step_row<T: Float>([ez, hx, hy]: [&mut [T]; 3], [above, below]: [&[T]; 2], [keep, gain]: [&[T]; 2]) {
    let width = ez.len();
    let (hx, hy) = (&mut hx[..width], &mut hy[..width]);
    let (above, below, keep, gain) = (&above[..width], &below[..width], &keep[..width], &gain[..width]);
    for x in 0..width {
        hx[x] = hx[x] - (below[x] - ez[x]);
    }
    for x in 1..width {
        hy[x - 1] = hy[x - 1] + (ez[x] - ez[x - 1]);
    }
    hy[width - 1] = hy[width - 1] - ez[width - 1];
    ez[0] = keep[0] * ez[0] + gain[0] * (hy[0] - (hx[0] - above[0]));
    for x in 1..width {
        ez[x] = keep[x] * ez[x] + gain[x] * ((hy[x] - hy[x - 1]) - (hx[x] - above[x]));
    }
}
