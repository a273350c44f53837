//! The method with known mistakes in it.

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
    /// These cells are left out of the update of H, and these of E.
    EdgesSkipped(Edges, Edges),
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
    /// Once the wave is used up, the steps stop, or they go on with no source.
    StopsWithWave,
    WaveFallsSilent,
    ExtraSteps(isize),
    OneStepOnly,
    /// The steps are rounded down, or up, to a multiple of this.
    FewerSteps(usize),
    MoreSteps(usize),
}

/// Cells on the rim of the grid.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Edges {
    None,
    /// For each field, those that lack a neighbour which its update reads.
    Lacking,
    /// Those that lack a neighbour for any field of this half of the step.
    LackingAny,
    All,
}

impl Edges {
    pub const EACH: [Self; 4] = [Self::None, Self::Lacking, Self::LackingAny, Self::All];

    /// `field` is 0 for `hx` and 1 for `hy`, which look down and right, and `None` for `ez`, which looks up and left.
    fn has(self, grid: &Grid, i: usize, field: Option<usize>) -> bool {
        let is_first = [i < grid.width, i.is_multiple_of(grid.width)];
        let is_last = [i + grid.width >= grid.keep.len(), (i + 1).is_multiple_of(grid.width)];
        match (self, field) {
            (Self::None, _) => false,
            (Self::Lacking, Some(field)) => is_last[field],
            (Self::LackingAny, Some(_)) => is_last.contains(&true),
            (Self::Lacking | Self::LackingAny, None) => is_first.contains(&true),
            (Self::All, _) => is_first.contains(&true) || is_last.contains(&true),
        }
    }
}

/// The mistakes of one solution.
#[derive(Debug, Clone, Copy)]
pub(super) struct Model(pub [Mistake; 2]);

impl Mistake {
    pub fn alone(self) -> Model {
        Model([self, Self::None])
    }
}

impl Model {
    fn has(self, mistake: Mistake) -> bool {
        self.0.contains(&mistake)
    }

    /// The first of the mistakes that `concerns` picks out.
    fn among(self, concerns: fn(Mistake) -> bool) -> Mistake {
        self.0.into_iter().find(|&mistake| concerns(mistake)).unwrap_or(Mistake::None)
    }

    pub fn simulate(self, grid: &Grid, steps: usize) -> Fields {
        let steps = match self.among(|one| {
            matches!(
                one,
                Mistake::ExtraSteps(_)
                    | Mistake::OneStepOnly
                    | Mistake::StopsWithWave
                    | Mistake::FewerSteps(_)
                    | Mistake::MoreSteps(_)
            )
        }) {
            Mistake::ExtraSteps(extra) => steps.saturating_add_signed(extra),
            Mistake::OneStepOnly => steps.min(1),
            Mistake::StopsWithWave => steps.min(grid.wave.len()),
            Mistake::FewerSteps(tile) => steps / tile * tile,
            Mistake::MoreSteps(tile) => steps.next_multiple_of(tile),
            _ => steps,
        };
        (0..steps).fold(grid.fields.clone(), |fields, step| self.step(grid, fields, step))
    }

    fn step(self, grid: &Grid, [mut ez, hx, hy]: Fields, step: usize) -> Fields {
        let at = match self.among(|one| matches!(one, Mistake::WaveAhead(_) | Mistake::WaveRestarts(_))) {
            Mistake::WaveAhead(ahead) => step + ahead,
            Mistake::WaveRestarts(tile) => step % tile,
            _ => step,
        };
        let is_silent = self.has(Mistake::WaveFallsSilent) && at >= grid.wave.len();
        let kick = if is_silent { 0.0 } else { grid.wave[at % grid.wave.len()] };
        let source = grid.source.unwrap_or(0);
        ez[source] += if self.has(Mistake::SourceFirst) { kick } else { 0.0 };
        let mut new_h = self.update_h(grid, &ez, [&hx, &hy]);
        ez[source] += if self.has(Mistake::SourceBetween) { kick } else { 0.0 };
        let (old, new) = ([&hx[..], &hy], [&new_h[0][..], &new_h[1]]);
        let mut ez =
            match self.among(|one| matches!(one, Mistake::EFirst | Mistake::OldH | Mistake::OldNeighbours)) {
                Mistake::EFirst | Mistake::OldH => self.update_e(grid, &ez, old, old),
                Mistake::OldNeighbours => self.update_e(grid, &ez, new, old),
                _ => self.update_e(grid, &ez, new, new),
            };
        match self.among(|one| {
            matches!(
                one,
                Mistake::NoSource | Mistake::SourceFirst | Mistake::SourceBetween | Mistake::HardSource
            )
        }) {
            Mistake::NoSource | Mistake::SourceFirst | Mistake::SourceBetween => {}
            Mistake::HardSource => ez[source] = kick,
            _ => ez[source] += kick,
        }
        if self.has(Mistake::EFirst) {
            new_h = self.update_h(grid, &ez, [&hx, &hy]);
        }
        let [hx, hy] = new_h;
        [ez, hx, hy]
    }

    fn skips(self, grid: &Grid, i: usize, field: Option<usize>) -> bool {
        self.0.iter().any(
            |one| matches!(one, Mistake::EdgesSkipped(h, e) if field.map_or(e, |_| h).has(grid, i, field)),
        )
    }

    fn sign(self, term: usize) -> f64 {
        if self.0.iter().any(|one| matches!(one, Mistake::Signs(wrong) if wrong[term])) { -1.0 } else { 1.0 }
    }

    /// The value `by` cells from cell `i`, down if `axis` is 0 and to the right if it is 1.
    fn neighbour(self, grid: &Grid, field: &[f64], i: usize, axis: usize, by: isize) -> f64 {
        let leaves_row = axis == 1 && (i % grid.width).checked_add_signed(by).is_none_or(|x| x >= grid.width);
        let at = i.checked_add_signed(if axis == 0 { by * grid.width as isize } else { by });
        at.filter(|_| !leaves_row || self.has(Mistake::RowsRunOn))
            .and_then(|at| field.get(at).copied())
            .unwrap_or(0.0)
    }

    fn update_h(self, grid: &Grid, ez: &[f64], h: [&[f64]; 2]) -> [Vec<f64>; 2] {
        let by = if self.0.iter().any(|one| matches!(one, Mistake::OtherSide(true, _))) { -1 } else { 1 };
        [(0, -1.0), (1, 1.0)].map(|(field, sign): (usize, f64)| {
            let axis = if self.has(Mistake::SwappedAxes) { 1 - field } else { field };
            let slope = |i: usize| by as f64 * (self.neighbour(grid, ez, i, axis, by) - ez[i]);
            let change =
                |i| if self.skips(grid, i, Some(field)) { 0.0 } else { sign * self.sign(field) * slope(i) };
            (0..ez.len()).map(|i| h[field][i] + change(i)).collect()
        })
    }

    fn update_e(self, grid: &Grid, ez: &[f64], own: [&[f64]; 2], others: [&[f64]; 2]) -> Vec<f64> {
        let by = if self.0.iter().any(|one| matches!(one, Mistake::OtherSide(_, true))) { 1 } else { -1 };
        let cell = |i: usize| {
            let slope = |field: usize| {
                let other = self.neighbour(grid, others[field], i, field, by);
                self.sign(2 + field) * by as f64 * (other - own[field][i])
            };
            let keep = grid.keep[i];
            let gain = grid.gain[i];
            let curl = slope(1) - slope(0);
            match self
                .among(|one| matches!(one, Mistake::NoKeep | Mistake::KeepAll | Mistake::SwappedMaterials))
            {
                Mistake::NoKeep => ez[i] + gain * curl,
                Mistake::KeepAll => keep * (ez[i] + gain * curl),
                Mistake::SwappedMaterials => gain * ez[i] + keep * curl,
                _ => keep * ez[i] + gain * curl,
            }
        };
        (0..ez.len()).map(|i| if self.skips(grid, i, None) { ez[i] } else { cell(i) }).collect()
    }
}
