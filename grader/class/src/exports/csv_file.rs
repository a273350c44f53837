//! Writing the CSV files that people open and platforms import.

use parlab_base::error::{OrMachine, Result};
use parlab_base::format;
use parlab_render::report::csv_cell;

use crate::output::OutputFolder;

pub type CsvRows = Vec<Vec<String>>;

/// With no cell that a spreadsheet would run.
pub fn as_text(rows: impl Iterator<Item = Vec<String>>) -> CsvRows {
    rows.map(|row| row.iter().map(|cell| csv_cell(&format::printable(cell))).collect()).collect()
}

pub fn to_bytes(rows: &CsvRows) -> Result<Vec<u8>> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    rows.iter().try_for_each(|row| csv.write_record(row)).or_machine("write CSV")?;
    csv.into_inner().or_machine("write CSV")
}

/// Without `rows`, removes the file: one that an earlier run wrote would hold old marks.
pub fn save(folder: &OutputFolder, name: &str, rows: Option<&CsvRows>) -> Result<()> {
    match rows {
        Some(rows) => folder.write(name, to_bytes(rows)?),
        None => folder.remove(name),
    }
}
