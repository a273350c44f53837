//! Estimates in sentences.

use parlab_base::format::{duration, figure};
use parlab_base::terminal::{PLAIN, Text};
use parlab_cuda::{Estimate, KernelEstimate};
use parlab_report::estimate::LadderEstimate;
use parlab_report::profile::ratios::percent;
use parlab_report::profile::{RankedAdvice, rank};

/// The kernels that a table lists, and the lines of each.
const LISTED_KERNELS: usize = 8;
const LISTED_LINES: usize = 3;

/// The kernels' time with its label, its limit, and its change. `input` may be empty.
pub fn sentence(estimate: &Estimate, input: &str) -> String {
    let input = if input.is_empty() { String::new() } else { format!(" for {input}") };
    let assumed = match estimate.kernels.iter().any(|kernel| kernel.time.assumes_counts) {
        true => " A loop was too long to follow, and is taken never to end early.",
        false => "",
    };
    format!(
        "{} of kernel time{input} ({}), bound by {}.{}{assumed}",
        duration(estimate.seconds),
        estimate.label(),
        estimate.bound_by.words(),
        change(estimate)
    )
}

fn change(estimate: &Estimate) -> String {
    let Some(before) = estimate.previous_seconds else { return String::new() };
    let (gain, before) = (before / estimate.seconds, duration(before));
    match gain {
        1.02.. => format!(
            " That is {} times as fast as before your last change, when it was {before}.",
            figure(gain)
        ),
        ..0.98 => format!(
            " That is {} times as long as before your last change, when it was {before}.",
            figure(1.0 / gain)
        ),
        _ => " Your last change made no difference.".to_owned(),
    }
}

/// Each change with what it would save, under its heading.
pub fn changes(ranked: &[RankedAdvice], kernel: &KernelEstimate) -> Vec<(&'static str, String)> {
    let headings = ["Most worth changing", "Then", "And then"];
    let text = |ranked: &RankedAdvice| {
        let share = percent((ranked.seconds / kernel.time.seconds).min(0.99));
        format!("{} That would save up to {}, or {share}.", ranked.advice.text, duration(ranked.seconds))
    };
    headings.into_iter().zip(ranked.iter().map(text)).collect()
}

/// The best change of any kernel.
fn best_change(estimate: &Estimate) -> Option<String> {
    let ranked = estimate.kernels.iter().map(|kernel| (rank(kernel, None), kernel));
    let saved = |ranked: &[RankedAdvice]| ranked.first().map_or(0.0, |best| best.seconds);
    let (ranked, kernel) = ranked.max_by(|a, b| saved(&a.0).total_cmp(&saved(&b.0)))?;
    let (_, text) =
        changes(&ranked, kernel).into_iter().next().filter(|_| saved(&ranked) >= 0.1 * estimate.seconds)?;
    Some(if estimate.kernels.len() > 1 { format!("In `{}`: {text}", kernel.name) } else { text })
}

/// A whole program's kernels. Where their profiles are shown, those have the advice.
pub fn write_kernels(estimate: &Estimate, advises: bool, text: &mut Text) {
    let row = |kernel: &KernelEstimate| {
        let mut lines = kernel.time.lines.clone();
        lines.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        let shares = lines
            .iter()
            .map(|line| (line.line, line.seconds / kernel.time.seconds))
            .filter(|line| line.1 >= 0.1);
        let lines: Vec<_> =
            shares.take(LISTED_LINES).map(|(line, share)| format!("{line} ({})", percent(share))).collect();
        let name: String = kernel.name.chars().take(32).collect();
        let cells = [
            name,
            kernel.launches.to_string(),
            duration(kernel.time.seconds),
            lines.join(", "),
            kernel.bound_by.words().to_owned(),
        ];
        cells.map(|cell| (PLAIN, cell)).to_vec()
    };
    let rows: Vec<_> = estimate.kernels.iter().take(LISTED_KERNELS).map(row).collect();
    text.table(&["kernel", "launches", "estimate", "longest lines", "bound by"], &rows);
    text.paragraph(
        "Estimate",
        &format!("{} With copies it is {}.", sentence(estimate, ""), duration(estimate.total_seconds)),
    );
    if let Some(best) = best_change(estimate).filter(|_| advises) {
        text.paragraph("Most worth changing", &best);
    }
}

/// A track's estimate, each paragraph under its heading.
pub fn track_paragraphs(ladder: &LadderEstimate) -> Vec<(&'static str, String)> {
    let precision = ladder.input.precision.map(|precision| format!(", {precision}")).unwrap_or_default();
    let reached = ladder.rung_reached();
    let rung = match reached {
        _ if ladder.same_as.is_some() || ladder.rungs.is_empty() => String::new(),
        Some(index) => format!(
            " Rung reached: {}, number {} of {}.",
            ladder.rungs[index].name,
            index + 1,
            ladder.rungs.len()
        ),
        None => " That is below the first rung.".to_owned(),
    };
    let own = ladder.judged(&ladder.solution());
    let higher = ladder.rungs.iter().skip(reached.map_or(0, |index| index + 1));
    let next = higher.map(|rung| (&rung.name, ladder.judged(rung))).find(|&(_, seconds)| seconds < own);
    let next = next
        .map(|(name, seconds)| format!(" Next is {name}, with {}.", duration(seconds)))
        .unwrap_or_default();
    let judged = if ladder.host_to_host { ", which is what this lab times" } else { "" };
    let speed = format!(
        "{} With copies it is {}{judged}.{rung}{next}",
        sentence(&ladder.own, &format!("{}{precision}", ladder.input.input)),
        duration(ladder.own.total_seconds)
    );
    // Where copies take most of the time that counts, the kernels are not the place to begin.
    let kernels_matter = !ladder.host_to_host || ladder.own.seconds > 0.5 * ladder.own.total_seconds;
    let best = best_change(&ladder.own).filter(|_| kernels_matter).map(|best| ("To go faster", best));
    [("Speed", speed)].into_iter().chain(best).collect()
}
