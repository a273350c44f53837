//! The charts of ranks on several hosts: the links, and strong and weak scaling.

use parlab_base::format::{counted, listed};
use parlab_report::{ClusterTiming, LabReport, NetworkLink, ScalingPoint};

use crate::canvas::{BLUE, GRAY, GREEN, ORANGE, PURPLE, RED, SKY};
use crate::chart::{Axis, Body, Series, Stroke};

/// With more links between hosts than this, only the quickest and the slowest are drawn.
const MOST_LINKS: usize = 5;

/// Each with the end of its file's name, its title, and what it was measured on.
///
/// More ranks give a collective call more to do, so it has times and no speedup.
pub fn bodies(
    lab: &LabReport,
    cluster: &ClusterTiming,
    is_collective: bool,
) -> Vec<(&'static str, &'static str, String, Body)> {
    let hosts =
        format!("{}, of {} each", listed(&cluster.hosts), counted(cluster.cores_each, "core", "cores"));
    let size = |point: &ScalingPoint| point.input.split(" on ").next().unwrap_or_default().to_owned();
    let setting = |input: String| {
        format!("{}, {input}, on {hosts}. Ranks of one thread, dealt out to the hosts in turn", lab.solution)
    };
    let linear = |label: &str| Axis { label: label.to_owned(), logarithmic: false, ticks: Vec::new() };
    let times =
        |points| scaling(lab, points, linear("milliseconds a call"), &|point| 1e3 * point.seconds, None);
    let mut all = Vec::new();
    if !cluster.links.is_empty() {
        all.push((
            "links",
            "links within a node and between nodes",
            format!("One message, one way, on {hosts}"),
            links(&cluster.links),
        ));
    }
    if let [first, _, ..] = &cluster.strong[..] {
        let speedup = |point: &ScalingPoint| first.seconds / point.seconds;
        let axis = Axis::logarithmic(format!("speedup over {}", counted(first.ranks, "rank", "ranks")));
        let ideal = |point: &ScalingPoint| point.ranks as f64 / first.ranks as f64;
        let body = if is_collective {
            times(&cluster.strong)
        } else {
            scaling(lab, &cluster.strong, axis, &speedup, Some(&ideal))
        };
        all.push(("strong-scaling", "strong scaling: one problem on more ranks", setting(size(first)), body));
    }
    if let [first, .., last] = &cluster.weak[..] {
        let pace = |point: &ScalingPoint| point.work / point.seconds / point.ranks as f64;
        let efficiency = |point: &ScalingPoint| 100.0 * pace(point) / pace(first);
        let body = if is_collective {
            times(&cluster.weak)
        } else {
            scaling(lab, &cluster.weak, linear("efficiency, in percent"), &efficiency, Some(&|_| 100.0))
        };
        let sizes = format!("from {} to {}", size(first), size(last));
        all.push(("weak-scaling", "weak scaling: the same work for each rank", setting(sizes), body));
    }
    all
}

fn links(links: &[NetworkLink]) -> Body {
    let (within, mut between): (Vec<_>, Vec<_>) = links.iter().partition(|link| link.is_within_a_host());
    if between.len() > MOST_LINKS {
        between.sort_by(|a, b| a.latency_seconds.total_cmp(&b.latency_seconds));
        between.drain(1..between.len() - 1);
    }
    let line = |(link, colour): (&NetworkLink, _)| Series {
        label: link.describe(),
        colour,
        stroke: if link.is_within_a_host() { Stroke::Rings } else { Stroke::Dots },
        points: link.times.iter().map(|&(bytes, seconds)| (bytes, 1e6 * seconds)).collect(),
    };
    let series = within
        .into_iter()
        .zip([BLUE])
        .chain(between.into_iter().zip([ORANGE, GREEN, RED, PURPLE, SKY]))
        .map(line)
        .collect();
    Body::Lines { x: Axis::logarithmic("bytes"), y: Axis::logarithmic("microseconds"), series }
}

type Height<'a> = &'a dyn Fn(&ScalingPoint) -> f64;

fn scaling(
    lab: &LabReport,
    points: &[ScalingPoint],
    y: Axis,
    measured: Height,
    ideal: Option<Height>,
) -> Body {
    let line = |label: &str, colour, stroke, height: Height| Series {
        label: label.to_owned(),
        colour,
        stroke,
        points: points.iter().map(|point| (point.ranks as f64, height(point))).collect(),
    };
    let x =
        Axis { ticks: points.iter().map(|point| point.ranks as f64).collect(), ..Axis::logarithmic("ranks") };
    let mut series = vec![line(&lab.solution, BLUE, Stroke::Dots, measured)];
    series.extend(ideal.map(|ideal| line("ideal", GRAY, Stroke::Dashed, ideal)));
    Body::Lines { x, y, series }
}
