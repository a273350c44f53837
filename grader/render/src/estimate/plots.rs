//! The charts of a track whose times are estimates.

use parlab_base::format::{duration, figure};
use parlab_lab::Track;
use parlab_report::bench::{CandidateKind, CandidateTimes, Ceilings, Comparison, LabResults, TrackResults};
use parlab_report::estimate::{LadderEstimate, RungEstimate};
use parlab_report::{LabReport, SOLUTION};

use crate::canvas::{BLUE, GRAY, ORANGE, RED};
use crate::chart::{Bar, Body, Chart};

pub fn charts(lab: &LabReport, ladder: &LadderEstimate) -> Vec<Chart> {
    let label = ladder.own.label();
    let precision = ladder.input.precision.map(|precision| format!(", {precision}")).unwrap_or_default();
    let chart = |name: &str, title: &str, bars: Vec<Bar>| Chart {
        name: format!("{}-gpu-{name}", lab.lab),
        title: format!("{}: {title}", lab.lab),
        subtitle: format!("{}{precision}. Times are {label}", ladder.input.input),
        body: Body::Bars(bars),
    };
    let own = ladder.same_as.is_none().then(|| ladder.solution());
    let all: Vec<_> = ladder.rungs.iter().chain(&own).collect();
    let is_own = |rung: &RungEstimate| rung.name == SOLUTION || Some(&rung.name) == ladder.same_as.as_ref();
    let name_of =
        |rung: &RungEstimate| if rung.name == SOLUTION { lab.solution.clone() } else { rung.name.clone() };
    let against =
        if ladder.baseline_seconds.is_some() { "the sequential baseline" } else { "its first rung" };
    let speedups = |seconds: &dyn Fn(&RungEstimate) -> f64| {
        let baseline = ladder.baseline_seconds.unwrap_or(seconds(all[0]));
        let bar = |rung: &&RungEstimate| Bar {
            label: name_of(rung) + if rung.name == ladder.par { " (par)" } else { "" },
            value: baseline / seconds(rung),
            text: format!("~{}x, {}", figure(baseline / seconds(rung)), duration(seconds(rung))),
            colour: if is_own(rung) { BLUE } else { GRAY },
        };
        all.iter().map(bar).collect()
    };
    let mut charts = vec![chart(
        "ladder",
        &format!("estimated gpu speedup over {against}"),
        speedups(&|rung| ladder.judged(rung)),
    )];
    if !ladder.host_to_host {
        charts.push(chart(
            "ladder-with-copies",
            "the same speedup, with the copies",
            speedups(&|rung| rung.total_seconds),
        ));
    }
    let own = &ladder.own;
    let parts = [
        ("copies in", own.copy_in_seconds, ORANGE),
        ("kernels", own.seconds, RED),
        ("copies out", own.copy_out_seconds, ORANGE),
        ("the whole call", own.total_seconds, BLUE),
    ];
    let bar = |(label, value, colour): (&str, f64, _)| Bar {
        label: label.to_owned(),
        value,
        text: duration(value),
        colour,
    };
    charts.push(chart("time", "where the GPU's time would go", parts.map(bar).into()));

    let entry = |rung: &&RungEstimate| {
        let role = if rung.name == SOLUTION { CandidateKind::Challenger } else { CandidateKind::Rung };
        CandidateTimes { name: name_of(rung), ..CandidateTimes::estimated(rung, role, ladder.host_to_host) }
    };
    let comparison = Comparison::estimated(&ladder.input, all.iter().map(entry).collect());
    let results = LabResults {
        lab: lab.lab.clone(),
        unit: lab.unit.work.clone(),
        flops_per_work: ladder.flops_per_work,
        host_to_host: ladder.host_to_host,
        tracks: vec![TrackResults::estimated(
            Track::Gpu,
            Ceilings::estimated(own, ladder.ceilings),
            vec![comparison],
        )],
    };
    charts.extend(
        crate::bench::plots::charts(&results).into_iter().filter(|chart| chart.name.ends_with("roofline")),
    );
    charts
}
