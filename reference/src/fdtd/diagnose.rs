//! Names an FDTD mistake from its output alone.
//!
//! Mistakes with one definite outcome are simulated, alone and in pairs, and must explain every short case, those that passed included.
//! The others are known by where their errors lie: an error travels only one cell a step.

use super::grid::{Fields, Grid, Window, fields_of, gap};
use super::mistakes::{Edges, Mistake, Model};
use crate::float::peak;
use crate::{Observation, Precision};

/// Longer or larger cases add nothing, and cost time.
const MAX_UPDATES: usize = 100_000;
/// A difference below this share of the largest value may be rounding in f32.
const NOISE: f64 = 1e-5;
/// The steps that a tile may take at once.
const DEPTHS: [usize; 8] = [2, 3, 4, 5, 6, 8, 10, 16];

/// Each diagnosis with its mistakes. The first that fits is taken.
fn models() -> impl Iterator<Item = (&'static str, Mistake)> {
    let single = [
        ("e-before-h", Mistake::EFirst),
        ("stale-h", Mistake::OldH),
        ("stale-h", Mistake::OldNeighbours),
        ("swapped-axes", Mistake::SwappedAxes),
        ("wrong-neighbour", Mistake::OtherSide(true, false)),
        ("wrong-neighbour", Mistake::OtherSide(false, true)),
        ("wrong-neighbour", Mistake::OtherSide(true, true)),
        ("rows-run-on", Mistake::RowsRunOn),
        ("wrong-materials", Mistake::NoKeep),
        ("wrong-materials", Mistake::KeepAll),
        ("wrong-materials", Mistake::SwappedMaterials),
        ("no-source", Mistake::NoSource),
        ("hard-source", Mistake::HardSource),
        ("source-too-early", Mistake::SourceFirst),
        ("source-too-early", Mistake::SourceBetween),
        ("wave-out-of-step", Mistake::WaveAhead(1)),
        ("wave-out-of-step", Mistake::WaveRestarts(1)),
        ("wave-not-repeated", Mistake::StopsWithWave),
        ("wave-not-repeated", Mistake::WaveFallsSilent),
        ("step-too-few", Mistake::ExtraSteps(-1)),
        ("step-too-many", Mistake::ExtraSteps(1)),
        ("one-step-only", Mistake::OneStepOnly),
    ];
    let signs =
        (1..16).map(|bits| ("wrong-sign", Mistake::Signs([0, 1, 2, 3].map(|bit| bits >> bit & 1 == 1))));
    let tiled = DEPTHS.into_iter().flat_map(|depth| {
        [
            ("wave-out-of-step", Mistake::WaveRestarts(depth)),
            (if depth == 2 { "odd-step-lost" } else { "leftover-steps" }, Mistake::FewerSteps(depth)),
            ("leftover-steps", Mistake::MoreSteps(depth)),
        ]
    });
    let edges = Edges::EACH.into_iter().flat_map(|h| Edges::EACH.map(|e| Mistake::EdgesSkipped(h, e)));
    let edges = edges.skip(1).map(|mistake| ("edges-skipped", mistake));
    single.into_iter().chain(signs).chain(tiled).chain(edges)
}

#[derive(Clone)]
struct Case {
    grid: Grid,
    height: usize,
    steps: usize,
    precision: Precision,
    got: Fields,
    truth: Fields,
    noise: f64,
    passed: bool,
}

impl Case {
    fn new(seen: &Observation) -> Self {
        let whole = Window::whole(&seen.inputs);
        let steps = seen.inputs.count("steps");
        let grid = Grid::of(&seen.inputs, &whole);
        let truth = Mistake::None.alone().simulate(&grid, steps);
        let noise = NOISE * peak(truth.iter().chain(&grid.fields).flatten().copied());
        let got = fields_of(&seen.outputs);
        let precision = seen.inputs.precision().unwrap_or(Precision::F64);
        Self { grid, height: whole.rows.end, steps, precision, got, truth, noise, passed: seen.passed }
    }

    /// Many mistakes make the fields grow, and their rounding errors with them.
    fn resembles(&self, model: &Fields, field: usize) -> bool {
        gap(&self.got[field], &model[field]) <= self.noise + NOISE * peak(model.iter().flatten().copied())
    }

    /// The same case, with the outcome of `model` as its right answer.
    fn against(&self, model: Model) -> Self {
        Self { truth: model.simulate(&self.grid, self.steps), passed: self.fits(model), ..self.clone() }
    }

    fn fits(&self, model: Model) -> bool {
        let model = model.simulate(&self.grid, self.steps);
        (0..3).all(|field| self.resembles(&model, field))
    }

    fn is_wrong(&self, field: usize, i: usize) -> bool {
        !(0.0..=self.noise).contains(&(self.got[field][i] - self.truth[field][i]).abs())
    }

    /// The x and y of each cell with a wrong value.
    fn wrong_cells(&self) -> impl Iterator<Item = (usize, usize)> {
        let wrong = (0..self.grid.keep.len()).filter(|&i| (0..3).any(|field| self.is_wrong(field, i)));
        wrong.map(|i| (i % self.grid.width, i / self.grid.width))
    }

    /// Whether it has cells that neither an edge nor the source can have reached.
    fn has_an_inside(&self) -> bool {
        self.grid.width.min(self.height) > 4 * self.steps + 2
    }

    fn is_wrong_only_near_edges(&self) -> bool {
        let from_edge =
            |(x, y): (usize, usize)| x.min(y).min(self.grid.width - 1 - x).min(self.height - 1 - y);
        self.wrong_cells().all(|cell| from_edge(cell) <= self.steps)
    }

    fn is_wrong_only_near_the_source(&self) -> bool {
        let source = self.grid.source.unwrap_or(0);
        let width = self.grid.width;
        self.wrong_cells().all(|(x, y)| x.abs_diff(source % width) + y.abs_diff(source / width) <= self.steps)
    }

    /// Whether every wrong cell still holds what it held before.
    fn leaves_cells_alone(&self) -> bool {
        let is_untouched = |i: usize| (0..3).all(|field| self.got[field][i] == self.grid.fields[field][i]);
        self.wrong_cells().all(|(x, y)| is_untouched(y * self.grid.width + x))
    }

    /// Whether nearly all the wrong cells make up rows or columns, and many others are right.
    fn is_wrong_along_lines(&self) -> bool {
        let (width, height) = (self.grid.width, self.height);
        let (mut in_column, mut in_row) = (vec![0; width], vec![0; height]);
        for (x, y) in self.wrong_cells() {
            in_column[x] += 1;
            in_row[y] += 1;
        }
        let astray = self.wrong_cells().filter(|&(x, y)| 2 * in_column[x] < height && 2 * in_row[y] < width);
        let wrong: usize = in_row.iter().sum();
        width.min(height) > 8 && 10 * astray.count() < wrong && 10 * wrong < 7 * width * height
    }
}

/// The diagnoses that come from the look of the output, and not from a model that gives it.
pub(super) const SYMPTOMS: &[&str] = &[
    "not-a-number",
    "nothing-changed",
    "wrong-at-the-source",
    "wrong-edges",
    "cells-not-updated",
    "seams",
    "later-steps",
];

pub(super) fn diagnose(observed: &[Observation]) -> Vec<&'static str> {
    let is_short =
        |seen: &&Observation| seen.inputs.array("ez").len() * seen.inputs.count("steps") <= MAX_UPDATES;
    let cases: Vec<Case> = observed.iter().filter(is_short).map(Case::new).collect();
    let failed: Vec<&Case> = cases.iter().filter(|case| !case.passed).collect();
    let all_failed = |pattern: fn(&Case) -> bool| failed.iter().all(|case| pattern(case));
    if failed.is_empty() {
        return Vec::new();
    }
    if failed.iter().any(|case| !peak(case.got.iter().flatten().copied()).is_finite()) {
        return vec!["not-a-number"];
    }
    if cases.iter().all(|case| case.got == case.grid.fields) {
        return vec!["nothing-changed"];
    }
    if all_failed(|case| case.wrong_cells().next().is_none()) {
        return Vec::from_iter(all_failed(|case| case.precision == Precision::F64).then_some("f32-in-f64"));
    }
    // A single row or column cannot tell most mistakes apart.
    if cases.iter().all(|case| case.grid.width.min(case.height) < 2) {
        return Vec::new();
    }
    if all_failed(|case| case.resembles(&case.truth, 0) && case.got[1..] == case.grid.fields[1..]) {
        return vec!["h-not-returned"];
    }
    let explains = |model| cases.iter().all(|case| case.fits(model));
    if let Some((name, _)) = models().find(|&(_, mistake)| explains(mistake.alone())) {
        // A copy of the lab may have words only for the symptom, and a mistake that states it.
        return if name == "edges-skipped" { vec![name, "wrong-edges"] } else { vec![name] };
    }
    let mut pairs =
        models().enumerate().flat_map(|(at, first)| models().take(at).map(move |second| (second, first)));
    if let Some(((first, _), (second, _))) =
        pairs.find(|&((first, a), (second, b))| first != second && explains(Model([a, b])))
    {
        return vec![first, second];
    }
    pattern(&cases).map_or_else(|| model_and_pattern(&cases), |name| vec![name])
}

/// Errors spread, so their pattern is clearest in the fewest steps, and then on the most cells.
fn clearest(cases: &[Case]) -> Option<&Case> {
    let wide = cases.iter().filter(|case| !case.passed && case.grid.width.min(case.height) > 8);
    wide.min_by_key(|case| (case.steps, std::cmp::Reverse(case.grid.keep.len())))
}

/// A mistake that explains most of the wrong cells, and the pattern of those that are left.
fn model_and_pattern(cases: &[Case]) -> Vec<&'static str> {
    let wrong = |case: &Case| case.wrong_cells().count();
    let best = clearest(cases).and_then(|case| {
        let spares_the_rest = |&(_, mistake): &(&str, Mistake)| {
            cases.iter().all(|case| !case.passed || case.fits(mistake.alone()))
        };
        let left = models()
            .filter(spares_the_rest)
            .map(|(name, mistake)| (wrong(&case.against(mistake.alone())), name, mistake));
        // A mistake that leaves the fields as they were also fits cells that nobody updates.
        left.min_by_key(|&(left, ..)| left)
            .filter(|&(left, ..)| 2 * left < wrong(case) && !case.leaves_cells_alone())
    });
    let Some((_, name, mistake)) = best else { return Vec::new() };
    let cases: Vec<_> = cases.iter().map(|case| case.against(mistake.alone())).collect();
    [name].into_iter().chain(pattern(&cases)).collect()
}

/// A mistake that is known by where its errors lie.
fn pattern(cases: &[Case]) -> Option<&'static str> {
    let failed = || cases.iter().filter(|case| !case.passed);
    let all_failed = |pattern: fn(&Case) -> bool| failed().all(pattern);
    let roomy = failed().any(Case::has_an_inside);
    let clearest = clearest(cases)?;
    if roomy && all_failed(Case::is_wrong_only_near_the_source) {
        Some("wrong-at-the-source")
    } else if roomy && all_failed(Case::is_wrong_only_near_edges) {
        Some("wrong-edges")
    } else if clearest.steps == 1 && clearest.leaves_cells_alone() {
        Some("cells-not-updated")
    } else if clearest.is_wrong_along_lines()
        && !clearest.is_wrong_only_near_edges()
        && all_failed(|case| case.grid.keep.len() > 1)
    {
        Some("seams")
    } else if all_failed(|case| case.steps > 1)
        && cases.iter().any(|case| case.steps == 1 && case.has_an_inside())
    {
        Some("later-steps")
    } else {
        None
    }
}
