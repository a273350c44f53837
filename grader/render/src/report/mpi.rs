//! The charts of an mpi track: time against size, and ranks against threads.

use parlab_base::format::{counted, duration, figure};
use parlab_lab::BASELINE;
use parlab_report::{LabReport, Machine, Measurement, MpiTiming, SOLUTION, Timing};
use plotters::style::RGBColor;

use crate::canvas::{BLUE, GRAY, GREEN, ORANGE, PURPLE, RED, SKY};
use crate::chart::{Axis, Body, Chart, Series, Stroke};

const COLOURS: [RGBColor; 6] = [BLUE, ORANGE, GREEN, RED, PURPLE, SKY];

/// The latency, and the seconds for each unit of size, for which `latency + size * seconds` best fits (size, seconds).
///
/// Least squares on relative errors, since the times span six powers of ten and the small ones hold the latency.
fn fit(points: &[(f64, f64)]) -> Option<(f64, f64)> {
    let sum = |term: fn(f64, f64) -> f64| {
        points.iter().map(|&(size, time)| term(1.0 / time, size / time)).sum::<f64>()
    };
    let aa = sum(|a, _| a * a);
    let ab = sum(|a, b| a * b);
    let bb = sum(|_, b| b * b);
    let a = sum(|a, _| a);
    let b = sum(|_, b| b);
    let determinant = aa * bb - ab * ab;
    let latency = (a * bb - b * ab) / determinant;
    let each = (b * aa - a * ab) / determinant;
    (points.len() > 2 && latency > 0.0 && each > 0.0).then_some((latency, each))
}

/// A call's time by the ranks' own clocks, which can see a microsecond where the grader's cannot.
fn seconds(measurement: &Measurement) -> f64 {
    measurement.median(|sample| sample.rank_seconds).unwrap_or_else(|| measurement.seconds())
}

pub fn charts(lab: &LabReport, machine: &Machine, timing: &Timing, mpi: &MpiTiming) -> Vec<Chart> {
    let chart = |name: &str, title: &str, setting: String, body: Body| Chart {
        name: format!("{}-{name}", lab.lab),
        title: format!("{}: {title}", lab.lab),
        subtitle: format!("{setting}. {}. {machine}", mpi.library),
        body,
    };
    let threads = if mpi.uses_threads {
        format!(" of {}", counted(mpi.threads, "thread", "threads"))
    } else {
        String::new()
    };
    let on_hosts =
        mpi.cluster.as_ref().map(|cluster| format!(" on {}", counted(cluster.hosts.len(), "host", "hosts")));
    let layout = counted(mpi.ranks, "rank", "ranks") + &threads + &on_hosts.unwrap_or_default();
    let by_size = by_size(lab, timing, mpi).map(|body| chart("time", "time against size", layout, body));
    let by_layout = by_layout(timing, mpi).map(|body| {
        let size = timing.scored_input.split(" on ").next().unwrap_or_default();
        chart("ranks-and-threads", "ranks against threads", format!("{}, {size}", lab.solution), body)
    });
    let of_cluster =
        mpi.cluster.iter().flat_map(|cluster| super::cluster::bodies(lab, cluster, mpi.baseline.is_some()));
    let of_cluster = of_cluster.map(|(name, title, setting, body)| chart(name, title, setting, body));
    by_size.into_iter().chain(by_layout).chain(of_cluster).collect()
}

fn by_size(lab: &LabReport, timing: &Timing, mpi: &MpiTiming) -> Option<Body> {
    let rungs = timing.rungs.iter().filter(|&rung| Some(rung) != timing.same_as.as_ref()).rev();
    let named = [(SOLUTION, lab.solution.as_str())]
        .into_iter()
        .chain(rungs.map(|rung| (rung.as_str(), rung.as_str())));
    let baseline = (BASELINE, mpi.baseline.as_deref().unwrap_or("sequential"));
    let mut series = Vec::new();
    let mut ticks = Vec::new();
    for ((name, label), colour) in named.zip(COLOURS.into_iter().cycle()).chain([(baseline, GRAY)]) {
        let own =
            timing.of(name).filter(|known| (known.ranks, known.threads) == (Some(mpi.ranks), mpi.threads));
        let mut points: Vec<_> = own.map(|known| (known.size, seconds(known))).collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let [(low, _), .., (high, _)] = points[..] else { continue };
        ticks.extend(points.iter().map(|point| point.0));
        let mut label = label.to_owned();
        if let Some((latency, each)) = fit(&points) {
            let rate = match lab.unit.size.as_str() {
                "bytes" => format!("{} GB/s", figure(1e-9 / each)),
                unit => format!("{} M {unit}/s", figure(1e-6 / each)),
            };
            label += &format!(": {}, {rate}", duration(latency));
            let sizes =
                (0..=48).map(|step| low.max(1.0) * (high / low.max(1.0)).powf(f64::from(step) / 48.0));
            let points = sizes.map(|size| (size, 1e6 * (latency + size * each))).collect();
            series.push(Series { label: String::new(), colour, stroke: Stroke::Dashed, points });
        }
        let points = points.into_iter().map(|(size, seconds)| (size, 1e6 * seconds)).collect();
        series.push(Series { label, colour, stroke: Stroke::Dots, points });
    }
    let label = "the fit: latency + size / bandwidth".to_owned();
    series.push(Series { label, colour: GRAY, stroke: Stroke::Dashed, points: Vec::new() });
    ticks.sort_by(f64::total_cmp);
    ticks.dedup_by(|next, last| *next < 3.0 * *last);
    let x = Axis { ticks, ..Axis::logarithmic(&lab.unit.size) };
    (!x.ticks.is_empty()).then(|| Body::Lines { x, y: Axis::logarithmic("microseconds a call"), series })
}

fn by_layout(timing: &Timing, mpi: &MpiTiming) -> Option<Body> {
    let scored = timing.scored(SOLUTION).filter(|_| mpi.uses_threads)?;
    let baseline = timing.scored(BASELINE)?;
    let mut grid: Vec<_> = timing.of(SOLUTION).filter(|known| known.work == scored.work).collect();
    grid.sort_by_key(|known| (known.ranks, known.threads));
    let line = |(row, colour): (&[&Measurement], RGBColor)| Series {
        label: counted(row[0].ranks.unwrap_or(1), "rank", "ranks"),
        colour,
        stroke: Stroke::Dots,
        points: row
            .iter()
            .map(|known| (known.threads as f64, baseline.seconds() / known.seconds()))
            .collect(),
    };
    let series: Vec<_> =
        grid.chunk_by(|a, b| a.ranks == b.ranks).zip(COLOURS.into_iter().cycle()).map(line).collect();
    let ticks = series.first()?.points.iter().map(|point| point.0).collect();
    let x = Axis { ticks, ..Axis::logarithmic("threads in each rank") };
    (grid.len() > 1).then(|| Body::Lines {
        x,
        y: Axis::logarithmic("speedup over the sequential baseline"),
        series,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fit_finds_a_microsecond_of_latency_beside_noise_of_a_millisecond() {
        let noisy =
            |(power, noise): (i32, f64)| (100f64.powi(power), (1e-6 + 100f64.powi(power) / 5e9) * noise);
        let points: Vec<_> = (0..).zip([1.02, 0.98, 1.0, 0.95, 1.05]).map(noisy).collect();
        let (latency, each) = fit(&points).unwrap();
        assert!((latency / 1e-6 - 1.0).abs() < 0.03 && (each * 5e9 - 1.0).abs() < 0.03, "{latency} {each}");
        assert_eq!(fit(&points[..2]), None);
    }
}
