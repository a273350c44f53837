//! The charts of ranks on several hosts: the links, and strong and weak scaling.

use parlab_base::format::{counted, listed};
use parlab_report::{ClusterTiming, LabReport, NetworkLink, ScalingPoint};

use crate::canvas::{BLUE, GRAY, GREEN, ORANGE, PURPLE, RED, SKY};
use crate::chart::{Axis, Body, Series, Stroke};

/// With more links between hosts than this, only the quickest and the slowest are drawn.
const MOST_LINKS: usize = 5;

/// Each with the end of its file's name, its title, and what it was measured on.
pub fn bodies(lab: &LabReport, cluster: &ClusterTiming) -> Vec<(&'static str, &'static str, String, Body)> {
    let hosts =
        format!("{}, of {} each", listed(&cluster.hosts), counted(cluster.cores_each, "core", "cores"));
    let size = |point: &ScalingPoint| point.input.split(" on ").next().unwrap_or_default().to_owned();
    let setting = |input: String| {
        format!("{}, {input}, on {hosts}. Ranks of one thread, dealt out to the hosts in turn", lab.solution)
    };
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
        let body =
            scaling(lab, &cluster.strong, axis, &speedup, &|point| point.ranks as f64 / first.ranks as f64);
        all.push(("strong-scaling", "strong scaling: one problem on more ranks", setting(size(first)), body));
    }
    if let [first, .., last] = &cluster.weak[..] {
        let pace = |point: &ScalingPoint| point.work / point.seconds / point.ranks as f64;
        let axis = Axis { label: "efficiency, in percent".to_owned(), logarithmic: false, ticks: Vec::new() };
        let body = scaling(lab, &cluster.weak, axis, &|point| 100.0 * pace(point) / pace(first), &|_| 100.0);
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

fn scaling(lab: &LabReport, points: &[ScalingPoint], y: Axis, measured: Height, ideal: Height) -> Body {
    let line = |label: &str, colour, stroke, height: Height| Series {
        label: label.to_owned(),
        colour,
        stroke,
        points: points.iter().map(|point| (point.ranks as f64, height(point))).collect(),
    };
    let x =
        Axis { ticks: points.iter().map(|point| point.ranks as f64).collect(), ..Axis::logarithmic("ranks") };
    Body::Lines {
        x,
        y,
        series: vec![
            line(&lab.solution, BLUE, Stroke::Dots, measured),
            line("ideal", GRAY, Stroke::Dashed, ideal),
        ],
    }
}
