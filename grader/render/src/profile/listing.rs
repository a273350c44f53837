//! A kernel's source with each line's counters beside it.

use parlab_base::terminal::{BOLD, DIM, PLAIN, Text, WARN};
use parlab_cuda::Counters;
use parlab_report::profile::ratios::{average, percent, ratio};
use parlab_report::profile::{Profile, ProfiledKernel};
use serde::Serialize;

use super::facts;

const HEADINGS: [&str; 6] = ["time", "work", "load", "store", "bank", "split"];
const LEGEND: [&str; 6] = [
    "the line's share of the kernel's estimated time",
    "the line's share of the kernel's instructions",
    "32-byte sectors that one warp's load from global memory moves / the fewest possible",
    "the same for a store",
    "extra passes that one warp's use of shared memory takes, through bank conflicts",
    "how often the threads of a warp disagreed at a branch",
];
/// A longer stretch of lines that did not run is left out.
const LONGEST_GAP_SHOWN: u32 = 6;
const MAX_SOURCE_CHARS: usize = 160;

/// One line of source and its counters.
#[derive(Serialize)]
pub(super) struct Row {
    pub line: u32,
    /// Whether lines were left out before this one.
    pub follows_gap: bool,
    pub cells: Vec<Cell>,
    pub code: String,
}

#[derive(Default, Serialize)]
pub(super) struct Cell {
    pub text: String,
    pub wasteful: bool,
}

/// Each column's heading and meaning. The first needs an estimate.
pub(super) fn legend(profile: &Profile) -> Vec<(&'static str, &'static str)> {
    HEADINGS.into_iter().zip(LEGEND).skip(usize::from(profile.estimate.is_none())).collect()
}

/// The lines that ran, with the short gaps between them.
pub(super) fn rows(profile: &Profile, kernel: &ProfiledKernel) -> Vec<Row> {
    let text: Vec<_> = profile.source.lines().collect();
    let time = |line: u32| {
        let own = &profile.estimate_of(kernel)?.time;
        let share = own.lines.iter().find(|timed| timed.line == line)?.seconds / own.seconds;
        Some(Cell { text: small(share), wasteful: false })
    };
    let code = |line: u32| text.get((line as usize).checked_sub(1)?).map(|code| shortened(code));
    let mut rows: Vec<Row> = Vec::new();
    for ran in &kernel.counted.lines {
        let next = rows.last().map(|row| row.line + 1);
        let follows_gap = next.is_some_and(|next| ran.line - next > LONGEST_GAP_SHOWN);
        let first = next.filter(|_| !follows_gap).unwrap_or(ran.line);
        for line in first..=ran.line {
            let cells = if line == ran.line {
                cells(&ran.counters, &kernel.counted.totals)
            } else {
                Default::default()
            };
            let time = profile.estimate.as_ref().map(|_| time(line).unwrap_or_default());
            let cells = time.into_iter().chain(cells).collect();
            rows.push(Row { line, follows_gap, cells, code: code(line).unwrap_or_default() });
        }
    }
    rows
}

fn cells(line: &Counters, totals: &Counters) -> [Cell; 5] {
    let shown = |applies: bool, text: String, wasteful: bool| {
        if applies { Cell { text, wasteful } } else { Cell::default() }
    };
    let sectors = |requests, moved: u64, ideal: u64| {
        let text = format!("{}/{}", average(moved, requests), average(ideal, requests));
        // One more sector than the ideal is only a run that starts off a boundary.
        shown(requests > 0, text, moved > ideal + requests)
    };
    let work = ratio(line.warp_instructions, totals.warp_instructions);
    let shared = line.shared_load_requests + line.shared_store_requests;
    let conflicts = line.bank_conflicts();
    let split = ratio(line.divergent_branches, line.branches);
    [
        shown(true, small(work), false),
        sectors(line.global_load_requests, line.global_load_sectors, line.global_load_ideal_sectors),
        sectors(line.global_store_requests, line.global_store_sectors, line.global_store_ideal_sectors),
        shown(shared > 0, average(conflicts, shared), 2 * conflicts >= shared),
        shown(line.branches > 0, small(split), split >= 0.25),
    ]
}

fn small(share: f64) -> String {
    if share > 0.0 && share < 0.005 { "<1%".to_owned() } else { percent(share) }
}

fn shortened(code: &str) -> String {
    code.trim_end().replace('\t', "    ").chars().take(MAX_SOURCE_CHARS).collect()
}

/// The annotated source, for a terminal.
pub fn write_listing(profile: &Profile, text: &mut Text) {
    for kernel in &profile.kernels {
        text.push(BOLD, &kernel.counted.kernel.name)
            .line(PLAIN, &format!(": {}", facts::launches(kernel)))
            .blank();
        write_table(&legend(profile), &rows(profile, kernel), text);
        text.blank();
        for (label, fact) in facts::facts(profile, kernel) {
            text.paragraph(label, &fact);
        }
        text.blank();
    }
    for (heading, meaning) in legend(profile).into_iter().chain([("!", "marks waste")]) {
        text.line(DIM, &format!("{heading:<6} {meaning}"));
    }
    facts::caveat(profile).lines().for_each(|line| _ = text.line(DIM, line));
}

fn write_table(legend: &[(&str, &str)], rows: &[Row], text: &mut Text) {
    let width = |(column, (heading, _)): (usize, &(&str, &str))| {
        rows.iter().map(|row| row.cells[column].text.len()).fold(heading.len(), usize::max)
    };
    let widths: Vec<_> = legend.iter().enumerate().map(width).collect();
    let headings: String =
        legend.iter().zip(&widths).map(|((heading, _), width)| format!(" {heading:>width$} ")).collect();
    text.line(DIM, &format!("line {}", headings.trim_end()));
    for row in rows {
        if row.follows_gap {
            text.line(DIM, " ...");
        }
        text.push(DIM, &format!("{:>4} ", row.line));
        for (cell, width) in row.cells.iter().zip(&widths) {
            let (style, mark) = if cell.wasteful { (WARN, '!') } else { (PLAIN, ' ') };
            text.push(style, &format!(" {:>width$}{mark}", cell.text));
        }
        text.push(DIM, "|").line(PLAIN, format!(" {}", row.code).trim_end());
    }
}
