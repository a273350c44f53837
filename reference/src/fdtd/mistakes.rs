//! The method with one known mistake in it.

use super::grid::{Fields, Grid};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mistake {
    None,
    /// The halves of a step in the other order.
    EFirst,
    /// E takes the H from before this step: all of it, or only the neighbours'.
    OldH,
    OldNeighbours,
    /// Which of the updates of hx and hy, and of their terms in the curl, have the wrong sign.
    Signs([bool; 4]),
    /// `hx` takes the difference along x and `hy` that along y.
    SwappedAxes,
    /// Differences with the neighbour on the other side, for H and for E.
    OtherSide(bool, bool),
    /// A row's end runs on into the next row.
    RowsRunOn,
    NoKeep,
    KeepAll,
    SwappedMaterials,
    NoSource,
    /// The wave replaces `ez`.
    HardSource,
    /// The wave is added before the updates, or between them.
    SourceFirst,
    SourceBetween,
    /// The wave is read from this many steps on,
    WaveAhead(usize),
    /// or from its start again after this many.
    WaveRestarts(usize),
    ExtraSteps(isize),
    OneStepOnly,
    /// The steps are rounded down, or up, to a multiple of this.
    FewerSteps(usize),
    MoreSteps(usize),
}

impl Mistake {
    pub fn simulate(self, grid: &Grid, steps: usize) -> Fields {
        let steps = match self {
            Self::ExtraSteps(extra) => steps.saturating_add_signed(extra),
            Self::OneStepOnly => steps.min(1),
            Self::FewerSteps(tile) => steps / tile * tile,
            Self::MoreSteps(tile) => steps.next_multiple_of(tile),
            _ => steps,
        };
        (0..steps).fold(grid.fields.clone(), |fields, step| self.step(grid, fields, step))
    }

    fn step(self, grid: &Grid, [mut ez, hx, hy]: Fields, step: usize) -> Fields {
        let at = match self {
            Self::WaveAhead(ahead) => step + ahead,
            Self::WaveRestarts(tile) => step % tile,
            _ => step,
        };
        let kick = grid.wave[at % grid.wave.len()];
        let source = grid.source.unwrap_or(0);
        ez[source] += if self == Self::SourceFirst { kick } else { 0.0 };
        let mut new_h = self.update_h(grid, &ez, [&hx, &hy]);
        ez[source] += if self == Self::SourceBetween { kick } else { 0.0 };
        let (old, new) = ([&hx[..], &hy], [&new_h[0][..], &new_h[1]]);
        let mut ez = match self {
            Self::EFirst | Self::OldH => self.update_e(grid, &ez, old, old),
            Self::OldNeighbours => self.update_e(grid, &ez, new, old),
            _ => self.update_e(grid, &ez, new, new),
        };
        match self {
            Self::NoSource | Self::SourceFirst | Self::SourceBetween => {}
            Self::HardSource => ez[source] = kick,
            _ => ez[source] += kick,
        }
        if self == Self::EFirst {
            new_h = self.update_h(grid, &ez, [&hx, &hy]);
        }
        let [hx, hy] = new_h;
        [ez, hx, hy]
    }

    fn sign(self, term: usize) -> f64 {
        if matches!(self, Self::Signs(wrong) if wrong[term]) { -1.0 } else { 1.0 }
    }

    /// The value `by` cells from cell `i`, down if `axis` is 0 and to the right if it is 1.
    fn neighbour(self, grid: &Grid, field: &[f64], i: usize, axis: usize, by: isize) -> f64 {
        let leaves_row = axis == 1 && (i % grid.width).checked_add_signed(by).is_none_or(|x| x >= grid.width);
        let at = i.checked_add_signed(if axis == 0 { by * grid.width as isize } else { by });
        at.filter(|_| !leaves_row || self == Self::RowsRunOn)
            .and_then(|at| field.get(at).copied())
            .unwrap_or(0.0)
    }

    fn update_h(self, grid: &Grid, ez: &[f64], h: [&[f64]; 2]) -> [Vec<f64>; 2] {
        let by = if matches!(self, Self::OtherSide(true, _)) { -1 } else { 1 };
        [(0, -1.0), (1, 1.0)].map(|(field, sign): (usize, f64)| {
            let axis = if self == Self::SwappedAxes { 1 - field } else { field };
            let slope = |i: usize| by as f64 * (self.neighbour(grid, ez, i, axis, by) - ez[i]);
            (0..ez.len()).map(|i| h[field][i] + sign * self.sign(field) * slope(i)).collect()
        })
    }

    fn update_e(self, grid: &Grid, ez: &[f64], own: [&[f64]; 2], others: [&[f64]; 2]) -> Vec<f64> {
        let by = if matches!(self, Self::OtherSide(_, true)) { 1 } else { -1 };
        let cell = |i: usize| {
            let slope = |field: usize| {
                let other = self.neighbour(grid, others[field], i, field, by);
                self.sign(2 + field) * by as f64 * (other - own[field][i])
            };
            let keep = grid.keep[i];
            let gain = grid.gain[i];
            let curl = slope(1) - slope(0);
            match self {
                Self::NoKeep => ez[i] + gain * curl,
                Self::KeepAll => keep * (ez[i] + gain * curl),
                Self::SwappedMaterials => gain * ez[i] + keep * curl,
                _ => keep * ez[i] + gain * curl,
            }
        };
        (0..ez.len()).map(cell).collect()
    }
}
