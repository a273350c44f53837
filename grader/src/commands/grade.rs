//! `parlab grade`.

use std::path::PathBuf;

use clap::Args;
use parlab_base::error::{Exit, Result};
use parlab_base::hash;
use parlab_engine::Selection;
use parlab_engine::grade::Depth;

use super::slurm_options::SlurmOptions;
use super::subject::Subject;

/// Check, time and score solutions, and write a report with plots
#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  parlab grade\n  parlab grade nbody sobel --solution reference\n  parlab grade --bundle labs.bundle --out results"
)]
pub struct Grade {
    #[command(flatten)]
    subject: Subject,
    /// The folder for report.html, report.json, samples.csv and the plots
    #[arg(long, value_name = "DIR", default_value = "parlab-report")]
    out: PathBuf,
    /// Time nothing, and withhold the points for speed
    #[arg(long)]
    correctness_only: bool,
    /// On the simulator, give every check to every block of the large cases, and not only to a sample
    #[arg(long)]
    check_all: bool,
    /// The seed of the generated inputs [default: a random one]
    #[arg(long)]
    seed: Option<u64>,
    #[command(flatten)]
    card: super::card_option::CardOption,
    #[command(flatten)]
    cluster: SlurmOptions,
}

impl Grade {
    pub fn run(self) -> Result<Exit> {
        if self.cluster.slurm {
            let depth = self.correctness_only.then(|| "--correctness-only".to_owned());
            let check_all = self.check_all.then(|| "--check-all".to_owned());
            let flags: Vec<_> = self
                .seed
                .map(|seed| format!("--seed={seed}"))
                .into_iter()
                .chain(depth)
                .chain(check_all)
                .collect();
            return super::on_node::grade(&self.subject, &self.cluster, &self.out, &flags);
        }
        let selection = Selection {
            seed: self.seed.map_or_else(hash::random_seed, Ok)?,
            check_all: self.check_all,
            ..Selection::default()
        };
        let depth = if self.correctness_only { Depth::Correctness } else { Depth::Speed };
        self.subject.judge_and_show(
            &self.card.apply(self.subject.context()?)?,
            &selection,
            depth,
            Some(&self.out),
        )
    }
}
