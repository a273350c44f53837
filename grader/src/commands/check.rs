//! `parlab check`.

use std::path::PathBuf;

use clap::Args;
use parlab_base::error::{Exit, Result};
use parlab_engine::Selection;
use parlab_engine::grade::Depth;
use parlab_reference::Precision;

use super::subject::Subject;

/// So that the cases stay the same from one edit to the next.
pub const CHECK_SEED: u64 = 1;

/// Check that solutions are right, in seconds
#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  parlab check\n  parlab check sobel --track cpu --watch\n  parlab check nbody --case two-bodies --precision f32"
)]
pub struct Check {
    #[command(flatten)]
    subject: Subject,
    /// Only this case; `parlab list LAB` names them
    #[arg(long, value_name = "NAME")]
    case: Option<String>,
    /// Only this precision
    #[arg(long, value_name = "f32|f64")]
    precision: Option<Precision>,
    /// The seed of the generated inputs
    #[arg(long, default_value_t = CHECK_SEED)]
    seed: u64,
    /// Also write a report, with pictures of what is wrong, into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// On the simulator, give every check to every block of the large cases, and not only to a sample
    #[arg(long)]
    check_all: bool,
    /// Check again whenever a file is saved
    #[arg(long, conflicts_with_all = ["solution", "bundle", "json"])]
    watch: bool,
    /// Changes nothing: `check` never times
    #[arg(long, hide = true)]
    correctness_only: bool,
}

impl Check {
    pub fn run(self) -> Result<Exit> {
        let context = self.subject.context()?;
        let selection = Selection {
            seed: self.seed,
            case: self.case,
            precision: self.precision,
            check_all: self.check_all,
            ..Selection::default()
        };
        if self.watch {
            return super::watch::watch(&self.subject, &context, &selection, self.out.as_deref());
        }
        self.subject.judge_and_show(&context, &selection, Depth::Check, self.out.as_deref())
    }
}
