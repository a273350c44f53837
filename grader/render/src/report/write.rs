//! Writes a report's folder: JSON, HTML, an SVG for each plot, and the samples as CSV.

use std::path::{Path, PathBuf};

use parlab_base::error::{OrMachine, Result};
use parlab_base::files;
use parlab_report::Report;

use super::{page, plots};
use crate::chart::Chart;

const SAMPLE_COLUMNS: [&str; 16] = [
    "lab",
    "track",
    "solution",
    "precision",
    "input",
    "size",
    "work",
    "threads",
    "calls_per_sample",
    "seconds",
    "cpu_seconds",
    "kernel_seconds",
    "copy_in_seconds",
    "copy_out_seconds",
    "rank_seconds",
    "ranks",
];

/// Returns the path of the page.
pub fn write(report: &Report, folder: &Path) -> Result<PathBuf> {
    files::write_json(&folder.join("report.json"), report)?;
    files::write(&folder.join("samples.csv"), samples_csv(report)?)?;
    let mut svgs = Vec::new();
    for lab in &report.labs {
        let draw = |chart: &Chart| {
            files::write(&folder.join(format!("{}.svg", chart.name)), chart.svg()?)?;
            chart.html()
        };
        svgs.push(plots::charts(lab, &report.machine).iter().map(draw).collect::<Result<_>>()?);
    }
    let page = folder.join("report.html");
    files::write(&page, page::page(report, &svgs)?).map(|()| page)
}

/// A user's text as a cell that no spreadsheet takes for a formula.
pub fn csv_cell(text: &str) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{text}") } else { text.to_owned() }
}

/// Every sample that was measured; estimates are left out.
fn samples_csv(report: &Report) -> Result<Vec<u8>> {
    let mut csv = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
    csv.write_record(SAMPLE_COLUMNS).or_machine("write CSV")?;
    for (lab, track) in report.tracks() {
        for measured in
            track.timing.iter().flat_map(|timing| &timing.measurements).filter(|measured| !measured.estimate)
        {
            let who = (&lab.lab, track.track, csv_cell(&measured.solution), measured.precision);
            let what =
                (&measured.input, measured.size, measured.work, measured.threads, measured.calls_per_sample);
            measured
                .samples
                .iter()
                .try_for_each(|sample| csv.serialize((&who, what, sample, measured.ranks)))
                .or_machine("write CSV")?;
        }
    }
    csv.into_inner().or_machine("write CSV")
}
