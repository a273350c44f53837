//! The results as text.

use parlab_base::format::{duration, figure, sentence};
use parlab_base::terminal::{BAD, BOLD, DIM, PLAIN, Text, WARN};
use parlab_lab::REFERENCE;
use parlab_report::Verdict;
use parlab_report::bench::{
    CandidateKind, CandidateTimes, Ceilings, Comparison, LabResults, Sweep, SweepAxis, TrackResults,
};

/// Times that spread more than this say more about the machine's other work than about a solution.
const NOISY_SPREAD: f64 = 0.15;

pub fn render(lab: &LabResults) -> Text {
    let mut text = Text::default();
    for track in &lab.tracks {
        text.push(BOLD, &format!("{} {}", lab.lab, track.track));
        match &track.ceilings {
            Some(ceilings) => {
                let link = if ceilings.estimated_card.is_some() { "." } else { " on" };
                measured(text.line(PLAIN, &format!("{link} {}", ceilings.hardware)), lab, track, ceilings)
            }
            None => {
                text.line(WARN, &format!(" {}", track.verdict.words()))
                    .paragraph("", &sentence(track.reason.as_deref().unwrap_or_default()))
                    .blank();
            }
        }
    }
    text
}

fn measured(text: &mut Text, lab: &LabResults, track: &TrackResults, ceilings: &Ceilings) {
    let billions = |rate: f64| figure(rate / 1e9);
    let copy = ceilings.copy_bytes_per_second;
    let single = ceilings.f32_flops_per_second;
    let double = ceilings.f64_flops_per_second;
    let megabytes = ceilings.copied_bytes >> 20;
    text.paragraph(
        "Ceilings",
        &format!(
            "copy of {megabytes} MiB {} GB/s; multiply-add {} GFLOP/s in f32, {} in f64",
            billions(copy),
            billions(single),
            billions(double)
        ),
    );
    let harness = match ceilings.launch_seconds {
        _ if ceilings.estimated_card.is_some() => {
            let what = if lab.host_to_host { "from host to host" } else { "of the kernels alone" };
            format!("nothing was timed; the times below are estimates, {what}")
        }
        Some(launch) => {
            let what = if lab.host_to_host { "from host to host" } else { "the kernels' alone" };
            format!("{} a queued launch; the times below are {what}", duration(launch))
        }
        None => {
            let samples = track
                .comparisons
                .iter()
                .flat_map(|comparison| &comparison.entries)
                .filter(|entry| entry.role != CandidateKind::Peer);
            let shortest = samples
                .filter_map(|entry| Some(entry.median()? * entry.calls_per_sample as f64))
                .fold(f64::INFINITY, f64::min);
            format!(
                "{} a sample, {:.1}% of the shortest below",
                duration(ceilings.empty_call_seconds),
                100.0 * ceilings.empty_call_seconds / shortest
            )
        }
    };
    text.paragraph("Harness", &harness).blank();
    track.comparisons.iter().for_each(|comparison| race_table(text, lab, comparison, ceilings));
    track.sweep.iter().for_each(|sweep| sweep_table(text, lab, sweep));
}

fn race_table(text: &mut Text, lab: &LabResults, comparison: &Comparison, ceilings: &Ceilings) {
    let roof = lab.flops_per_work.map(|flops| comparison.roof(ceilings, flops));
    let reference = comparison
        .rates()
        .find(|(entry, _)| entry.role == CandidateKind::Rung && entry.name == REFERENCE)
        .map(|(_, rate)| rate);
    let row = |entry: &CandidateTimes| {
        let style = if entry.role == CandidateKind::Challenger { BOLD } else { PLAIN };
        let Some((seconds, spread)) = entry.median().zip(entry.spread()) else {
            return vec![
                (style, entry.name.clone()),
                (if entry.verdict == Verdict::Skipped { DIM } else { BAD }, entry.verdict.words().to_owned()),
            ];
        };
        let rate = comparison.work / seconds;
        vec![
            (style, entry.name.clone()),
            (style, duration(seconds)),
            (if spread > NOISY_SPREAD { WARN } else { DIM }, format!("{:.1}%", 100.0 * spread)),
            (style, figure(rate / 1e9)),
            (style, roof.map(|(roof, _)| format!("{:.0}%", 100.0 * rate / roof)).unwrap_or_default()),
            (style, reference.map(|reference| format!("{}x", figure(reference / rate))).unwrap_or_default()),
        ]
    };
    let of_roof = if roof.is_some_and(|(_, by_memory)| by_memory) { "of copy" } else { "of peak" };
    let headings =
        ["solution", "time", "spread", &format!("billion {}/s", lab.unit), of_roof, "reference is"];
    text.line(BOLD, &comparison.title())
        .table(&headings, &comparison.entries.iter().map(row).collect::<Vec<_>>());
    for entry in &comparison.entries {
        if let Some(remark) = &entry.remark {
            text.paragraph(&entry.name, remark);
        }
    }
    if let Some(standing) = comparison.standing() {
        let reached = standing.0.map_or("none yet".to_owned(), |rung| rung.name.clone());
        let next = standing
            .1
            .map_or("There is none higher.".to_owned(), |rung| format!("The next is {}.", rung.name));
        text.paragraph("Rung reached", &format!("{reached}. {next}"));
    }
    if comparison.entries.iter().any(|entry| entry.spread() > Some(NOISY_SPREAD)) {
        text.paragraph("Noisy", "some times spread widely. Close other programs, or raise --samples.");
    }
    text.blank();
}

fn sweep_table(text: &mut Text, lab: &LabResults, sweep: &Sweep) {
    let title = match sweep.knob {
        SweepAxis::Threads => "Speedup over one thread, by threads".to_owned(),
        SweepAxis::Block => format!("Billion {}/s, by threads in a block (- where it cannot run)", lab.unit),
    };
    let settings: Vec<_> = sweep.settings().iter().map(usize::to_string).collect();
    let efficiency = (sweep.knob == SweepAxis::Threads).then_some("efficiency");
    let headings: Vec<_> =
        ["solution"].into_iter().chain(settings.iter().map(String::as_str)).chain(efficiency).collect();
    let rows = sweep.curves.iter().chain(&sweep.control).map(|curve| {
        let values = sweep.values(curve);
        let at = |setting: usize| {
            values
                .iter()
                .find(|&&(known, _)| known == setting)
                .map_or("-".to_owned(), |&(_, value)| figure(value))
        };
        let efficiency = efficiency
            .and(values.last())
            .map(|&(threads, speedup)| format!("{:.0}%", 100.0 * speedup / threads as f64));
        let cells =
            [curve.name.clone()].into_iter().chain(sweep.settings().into_iter().map(at)).chain(efficiency);
        cells.map(|cell| (PLAIN, cell)).collect()
    });
    text.push(BOLD, &title)
        .line(PLAIN, &format!(": {}", sweep.input))
        .table(&headings, &rows.collect::<Vec<_>>())
        .blank();
}
