//! Error against time step, over the band of honest variants, and the drift of what should be conserved.

use std::collections::BTreeMap;

use parlab_reference::{Checkpoint, Dynamics, Lab, Precision, Value, Values};
use serde::{Deserialize, Serialize};

use crate::report::chart::{Axis, BLUE, Body, Chart, GRAY, GREEN, ORANGE, RED, Series, Stroke};

/// Numbers that are not finite are `None`, since JSON has no NaN.
type Curve = Vec<Option<f64>>;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Trajectory {
    pub input: String,
    /// What the errors measure.
    pub measure: String,
    pub steps: Vec<usize>,
    pub bands: Vec<Band>,
    pub paths: Vec<Path>,
}

/// The least and the greatest error of the honest variants, at each step.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Band {
    pub precision: Precision,
    pub low: Curve,
    pub high: Curve,
}

/// One solution's way.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Path {
    pub label: String,
    pub precision: Precision,
    /// Its distance from the oracle.
    pub errors: Curve,
    /// The relative change in each conserved quantity.
    pub drifts: BTreeMap<String, Curve>,
}

/// A solution's label and precision, and its outputs after each of the first so many steps.
pub type Outputs<'a> = (String, Precision, &'a [Values]);

fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}

/// About ten steps from 1 to `last`: few at the start, where errors creep, and more at the end, where they leap.
pub fn checkpoints(last: usize) -> Vec<usize> {
    let early = [1, 3, 10, 30, 100].into_iter().filter(|step| step * 10 < last);
    let mut steps: Vec<_> =
        early.chain([1, 2, 3, 4, 6, 8, 10].map(|tenths| (last * tenths).div_ceil(10))).chain([1]).collect();
    steps.sort_unstable();
    steps.dedup();
    steps
}

impl Trajectory {
    /// There is a band for each of `precisions`, which must hold those of `solutions`.
    pub fn new(
        lab: &dyn Lab,
        dynamics: &dyn Dynamics,
        inputs: &Values,
        steps: Vec<usize>,
        precisions: &[Precision],
        solutions: &[Outputs],
    ) -> Self {
        let truths: BTreeMap<Precision, Vec<Checkpoint>> = precisions
            .iter()
            .map(|&precision| (precision, dynamics.checkpoints(&inputs.in_precision(precision), &steps)))
            .collect();
        let band = |(&precision, truths): (&Precision, &Vec<Checkpoint>)| {
            let (low, high) = truths
                .iter()
                .map(|checkpoint| (finite(checkpoint.band.0), finite(checkpoint.band.1)))
                .unzip();
            Band { precision, low, high }
        };
        let path = |(label, precision, outputs): &Outputs| {
            let errors = outputs
                .iter()
                .zip(truths.get(precision).into_iter().flatten())
                .map(|(got, checkpoint)| finite(dynamics.distance(got, &checkpoint.truth)));
            let mut drifts: BTreeMap<String, Curve> = BTreeMap::new();
            for (name, drift) in outputs.iter().flat_map(|got| dynamics.drifts(inputs, got)) {
                drifts.entry(name.to_owned()).or_default().push(finite(drift));
            }
            Path { label: label.clone(), precision: *precision, errors: errors.collect(), drifts }
        };
        let whole =
            inputs.clone().with(dynamics.steps_parameter(), Value::Count(steps.last().copied().unwrap_or(0)));
        let (bands, paths) = (truths.iter().map(band).collect(), solutions.iter().map(path).collect());
        Self {
            input: lab.describe(&whole),
            measure: dynamics.distance_name().to_owned(),
            steps,
            bands,
            paths,
        }
    }

    fn points(&self, curve: &Curve) -> Vec<(f64, f64)> {
        self.steps.iter().zip(curve).filter_map(|(&step, &value)| Some((step as f64, value?))).collect()
    }

    fn chart(&self, name: String, title: String, remark: &str, y: &str, series: Vec<Series>) -> Chart {
        let x = Axis { logarithmic: false, ..Axis::logarithmic("step") };
        Chart {
            name,
            title,
            subtitle: format!("{}. {remark}", self.input),
            body: Body::Lines { x, y: Axis::logarithmic(y), series },
        }
    }

    pub fn error_chart(&self, lab: &str) -> Chart {
        let bands = self.bands.iter().zip([GRAY, GREEN]).map(|(band, colour)| {
            let points =
                self.points(&band.high).into_iter().chain(self.points(&band.low).into_iter().rev()).collect();
            Series {
                label: format!("honest {} variants", band.precision),
                colour,
                stroke: Stroke::Filled,
                points,
            }
        });
        let styles = [(BLUE, Stroke::Dots), (RED, Stroke::Rings)];
        let paths = self.paths.iter().zip(styles).map(|(path, (colour, stroke))| Series {
            label: path.label.clone(),
            colour,
            stroke,
            points: self.points(&path.errors),
        });
        let remark = "Rounding keeps a solution near the band, which climbs fast only in chaos. A bug starts far above it.";
        self.chart(
            format!("{lab}-trajectory"),
            format!("{lab}: error against time step"),
            remark,
            &self.measure,
            bands.chain(paths).collect(),
        )
    }

    /// Whether this input conserves anything.
    pub fn has_drifts(&self) -> bool {
        self.paths.iter().any(|path| !path.drifts.is_empty())
    }

    pub fn drift_chart(&self, lab: &str) -> Chart {
        let mut series = Vec::new();
        for (path, stroke) in self.paths.iter().zip([Stroke::Dots, Stroke::Rings]) {
            let colours = if stroke == Stroke::Dots { [BLUE, GREEN] } else { [RED, ORANGE] };
            for ((name, drift), colour) in path.drifts.iter().zip(colours) {
                series.push(Series {
                    label: format!("{name}, {}", path.label),
                    colour,
                    stroke,
                    points: self.points(drift),
                });
            }
        }
        let remark = "Drift that both sides share comes from the method's step, not from rounding.";
        self.chart(
            format!("{lab}-drift"),
            format!("{lab}: drift of what should be conserved"),
            remark,
            "relative change",
            series,
        )
    }
}
