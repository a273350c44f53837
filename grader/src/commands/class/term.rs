//! `parlab class term`.

use std::path::PathBuf;

use clap::Args;
use parlab_base::error::{Exit, Result};
use parlab_base::terminal;
use parlab_class::term::{TermRules, TermSettings};

use super::session;

/// Join several labs' results into one gradebook, and show who is falling behind
#[derive(Debug, Args)]
#[command(
    after_help = "Example:\n  parlab class term lab1 lab2 lab3 --weights 1,2,2 --late-days 3 --drop-lowest 1"
)]
pub struct Term {
    /// The labs' results folders, in the order in which they were due
    #[arg(value_name = "RESULTS", required = true)]
    folders: Vec<PathBuf>,
    /// The folder to write
    #[arg(long, value_name = "DIR", default_value = "term")]
    out: PathBuf,
    /// A weight for each lab, with commas between them [default: all alike]
    #[arg(long, value_name = "N,N", value_delimiter = ',', value_parser = not_negative)]
    weights: Vec<f64>,
    /// The days that a student may be late in all without a penalty
    #[arg(long, value_name = "N", default_value_t = 0)]
    late_days: u32,
    /// Leave out each student's N lowest labs
    #[arg(long, value_name = "N", default_value_t = 0)]
    drop_lowest: usize,
    /// The total to which marks are scaled
    #[arg(long, value_name = "N", default_value_t = 100.0, value_parser = positive)]
    out_of: f64,
    /// List those with less than this percentage as falling behind
    #[arg(long, value_name = "PERCENT", default_value_t = 60.0, value_parser = not_negative)]
    behind: f64,
    /// The title of the gradebook's column
    #[arg(long, value_name = "TITLE", default_value = "Labs")]
    assignment: String,
    /// The gradebook's export, for its ids and for the marks that it already has
    #[arg(long, value_name = "FILE")]
    roster: Option<PathBuf>,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
}

fn not_negative(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|number| (0.0..=1e6).contains(number))
        .ok_or("give a number from 0 to 1,000,000")
}

fn positive(text: &str) -> Result<f64, &'static str> {
    not_negative(text).ok().filter(|&number| number > 0.0).ok_or("give a number above 0, up to 1,000,000")
}

impl Term {
    pub fn run(self) -> Result<Exit> {
        let Self { late_days, drop_lowest, out_of, behind: behind_percent, .. } = self;
        let settings = TermSettings {
            folders: &self.folders,
            weights: &self.weights,
            rules: TermRules { late_days, drop_lowest, out_of, behind_percent },
            title: &self.assignment,
            roster: self.roster.as_deref(),
        };
        let term = settings.write(|stored| session::open_lab(None, None, stored), &self.out)?;
        if self.json {
            terminal::print_json(&term)?;
        } else {
            term.summary(&self.out).print();
        }
        Ok(term.exit())
    }
}
