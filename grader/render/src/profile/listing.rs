//! A kernel's source with each line's counters beside it.

use parlab_base::terminal::{BOLD, DIM, PLAIN, Text, WARN};
use parlab_cuda::Counters;
use parlab_report::profile::ratios::{average, percent, ratio};
use parlab_report::profile::{Profile, ProfiledKernel};
use serde::Serialize;

use super::facts;

pub(super) const HEADINGS: [&str; 5] = ["work", "load", "store", "bank", "split"];
pub(super) const LEGEND: [&str; 5] = [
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
    pub cells: [Cell; 5],
    pub code: String,
}

#[derive(Default, Serialize)]
pub(super) struct Cell {
    pub text: String,
    pub wasteful: bool,
}

/// The lines that ran, with the short gaps between them.
pub(super) fn rows(kernel: &ProfiledKernel, source: &str) -> Vec<Row> {
    let text: Vec<_> = source.lines().collect();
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
    let small = |share: f64| if share > 0.0 && share < 0.005 { "<1%".to_owned() } else { percent(share) };
    [
        shown(true, small(work), false),
        sectors(line.global_load_requests, line.global_load_sectors, line.global_load_ideal_sectors),
        sectors(line.global_store_requests, line.global_store_sectors, line.global_store_ideal_sectors),
        shown(shared > 0, average(conflicts, shared), 2 * conflicts >= shared),
        shown(line.branches > 0, small(split), split >= 0.25),
    ]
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
        write_table(&rows(kernel, &profile.source), text);
        text.blank();
        for (label, fact) in facts::facts(kernel) {
            text.paragraph(label, &fact);
        }
        text.blank();
    }
    for (heading, meaning) in HEADINGS.into_iter().zip(LEGEND).chain([("!", "marks waste")]) {
        text.line(DIM, &format!("{heading:<6} {meaning}"));
    }
    text.line(DIM, &facts::caveat(profile));
}

fn write_table(rows: &[Row], text: &mut Text) {
    let widths: [usize; 5] = std::array::from_fn(|column| {
        rows.iter().map(|row| row.cells[column].text.len()).fold(HEADINGS[column].len(), usize::max)
    });
    let headings: String =
        HEADINGS.iter().zip(widths).map(|(heading, width)| format!(" {heading:>width$} ")).collect();
    text.line(DIM, &format!("line {}", headings.trim_end()));
    for row in rows {
        if row.follows_gap {
            text.line(DIM, " ...");
        }
        text.push(DIM, &format!("{:>4} ", row.line));
        for (cell, width) in row.cells.iter().zip(widths) {
            let (style, mark) = if cell.wasteful { (WARN, '!') } else { (PLAIN, ' ') };
            text.push(style, &format!(" {:>width$}{mark}", cell.text));
        }
        text.push(DIM, "|").line(PLAIN, format!(" {}", row.code).trim_end());
    }
}
