//! The charts of error against time step, and of drift.

use parlab_report::trajectory::{Curve, Trajectory};

use crate::canvas::{BLUE, GRAY, GREEN, ORANGE, RED};
use crate::chart::{Axis, Body, Chart, Series, Stroke};

fn points(trajectory: &Trajectory, curve: &Curve) -> Vec<(f64, f64)> {
    trajectory.steps.iter().zip(curve).filter_map(|(&step, &value)| Some((step as f64, value?))).collect()
}

fn chart(
    trajectory: &Trajectory,
    name: String,
    title: String,
    remark: &str,
    y: &str,
    series: Vec<Series>,
) -> Chart {
    let x = Axis { logarithmic: false, ..Axis::logarithmic("step") };
    Chart {
        name,
        title,
        subtitle: format!("{}. {remark}", trajectory.input),
        body: Body::Lines { x, y: Axis::logarithmic(y), series },
    }
}

pub fn error_chart(trajectory: &Trajectory, lab: &str) -> Chart {
    let bands = trajectory.bands.iter().zip([GRAY, GREEN]).map(|(band, colour)| {
        let points = points(trajectory, &band.high)
            .into_iter()
            .chain(points(trajectory, &band.low).into_iter().rev())
            .collect();
        Series {
            label: format!("honest {} variants", band.precision),
            colour,
            stroke: Stroke::Filled,
            points,
        }
    });
    let styles = [(BLUE, Stroke::Dots), (RED, Stroke::Rings)];
    let paths = trajectory.paths.iter().zip(styles).map(|(path, (colour, stroke))| Series {
        label: path.label.clone(),
        colour,
        stroke,
        points: points(trajectory, &path.errors),
    });
    let remark = "Rounding keeps a solution near the band, which climbs fast only in chaos. A bug starts far above it.";
    chart(
        trajectory,
        format!("{lab}-trajectory"),
        format!("{lab}: error against time step"),
        remark,
        &trajectory.measure,
        bands.chain(paths).collect(),
    )
}

pub fn drift_chart(trajectory: &Trajectory, lab: &str) -> Chart {
    let mut series = Vec::new();
    for (path, stroke) in trajectory.paths.iter().zip([Stroke::Dots, Stroke::Rings]) {
        let colours = if stroke == Stroke::Dots { [BLUE, GREEN] } else { [RED, ORANGE] };
        for ((name, drift), colour) in path.drifts.iter().zip(colours) {
            series.push(Series {
                label: format!("{name}, {}", path.label),
                colour,
                stroke,
                points: points(trajectory, drift),
            });
        }
    }
    let remark = "Drift that both sides share comes from the method's step, not from rounding.";
    chart(
        trajectory,
        format!("{lab}-drift"),
        format!("{lab}: drift of what should be conserved"),
        remark,
        "relative change",
        series,
    )
}
