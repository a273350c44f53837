//! What `parlab diverge` needs: the band of honest errors, the energy, and experiments.

use super::Fdtd;
use super::grid::{Fields, Form, Grid, Window, fields_of, gap, oracle, values_of, variant};
use super::scene::Setup;
use crate::float::peak;
use crate::{Cause, Checkpoint, Dynamics, Precision, Probe, Rng, Values, parallel};

const PROBE_SIDE: usize = 16;

impl Dynamics for Fdtd {
    fn steps_parameter(&self) -> &'static str {
        "steps"
    }

    fn distance_name(&self) -> &'static str {
        "largest error in ez"
    }

    fn distance(&self, a: &Values, b: &Values) -> f64 {
        gap(&a.array("ez").to_f64(), &b.array("ez").to_f64())
    }

    fn checkpoints(&self, inputs: &Values, steps: &[usize]) -> Vec<Checkpoint> {
        let (truths, variants) = rayon::join(
            || oracle(inputs, &Window::whole(inputs), steps),
            || parallel::map(Form::ALL.len(), |form| variant(inputs, steps, Form::ALL[form])),
        );
        let checkpoint = |(at, truth): (usize, &Fields)| {
            let errors = variants.iter().map(|history| gap(&history[at][0], &truth[0]));
            let band = (errors.clone().fold(f64::INFINITY, f64::min), peak(errors));
            Checkpoint { truth: values_of(truth, Precision::F64), band }
        };
        truths.iter().enumerate().map(checkpoint).collect()
    }

    /// Only a scene with no source and no loss conserves anything.
    fn drifts(&self, inputs: &Values, outputs: &Values) -> Vec<(&'static str, f64)> {
        let grid = Grid::<f64>::of(inputs, &Window::whole(inputs));
        let is_lossless = grid.keep.iter().zip(&grid.gain).all(|(&keep, &gain)| keep == 1.0 || gain == 0.0);
        let before = energy(&grid, &grid.fields);
        if !is_lossless || peak(grid.wave.iter().copied()) > 0.0 || before == 0.0 {
            return Vec::new();
        }
        vec![("energy", (energy(&grid, &fields_of(outputs)) / before - 1.0).abs())]
    }

    fn probes(&self, precision: Precision) -> Vec<Probe> {
        let probe = |cause, method, masked_by, cell: fn(&mut Rng) -> [f64; 5]| {
            let setup =
                Setup { width: PROBE_SIDE, height: PROBE_SIDE, steps: 1, source: (0, 0), wave: vec![0.0] };
            let inputs = setup.inputs(precision, |x, y| cell(&mut Rng::new((y * PROBE_SIDE + x) as u64)));
            Probe {
                cause,
                method,
                masked_by,
                inputs: vec![inputs],
                fingerprint: |outputs| fields_of(outputs).concat(),
            }
        };
        fn any(rng: &mut Rng) -> f64 {
            rng.between(-1.0, 1.0) * rng.between(0.0, 1.0)
        }
        fn whole(rng: &mut Rng) -> f64 {
            rng.below(200) as f64 - 100.0
        }
        vec![
            probe(
                Cause::FusedMultiplyAdd,
                "fields of whole numbers, so that only keep * ez + gain * curl is rounded",
                &[],
                |rng| [whole(rng), whole(rng), whole(rng), rng.between(0.5, 1.0), rng.between(0.1, 0.3)],
            ),
            probe(
                Cause::OrderOfSummation,
                "materials that are powers of two, so that only sums are rounded",
                &[],
                |rng| [any(rng), any(rng), any(rng), 1.0, 0.25],
            ),
        ]
    }
}

/// The energy that the method conserves exactly. H lies half a step behind E, so its square is taken as the product
/// of its values before and after the next update.
pub(super) fn energy(grid: &Grid, [ez, hx, hy]: &Fields) -> f64 {
    let cell = |i: usize| {
        let below = ez.get(i + grid.width).copied().unwrap_or(0.0);
        let right = if (i + 1).is_multiple_of(grid.width) { 0.0 } else { ez[i + 1] };
        let electric = if grid.gain[i] > 0.0 { ez[i] * ez[i] / grid.gain[i] } else { 0.0 };
        electric + hx[i] * (hx[i] - (below - ez[i])) + hy[i] * (hy[i] + (right - ez[i]))
    };
    (0..ez.len()).map(cell).sum::<f64>() / 2.0
}
