//! `parlab bench`.

use std::path::PathBuf;

use clap::Args;
use parlab_base::error::{Error, Exit, Result};
use parlab_base::{files, format, hash, terminal};
use parlab_engine::Context;
use parlab_engine::bench::{self, Plan, Scope};
use parlab_lab::{Lab, StudentFolder, Submission};
use parlab_report::bench::{FORMAT, Results};

use super::options;
use super::subject::Subject;
use crate::embedded::CATALOG;

/// Measure this machine's ceilings, and race each lab's ladder and your solution against them
#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  parlab bench sobel --track cpu\n  parlab bench --large --peers\n  parlab bench --bundle labs.bundle --out results"
)]
pub struct Bench {
    #[command(flatten)]
    subject: Subject,
    /// Also race the lab's peers, such as OpenCV or cuBLAS, where they are installed
    #[arg(long)]
    peers: bool,
    /// Use the labs' large workloads, which take minutes and up to 8 GB
    #[arg(long)]
    large: bool,
    /// Leave out the sweeps over threads and block sizes
    #[arg(long)]
    no_sweeps: bool,
    /// How often each solution is timed
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..=1000))]
    samples: u16,
    /// The folder for bench.json and the plots
    #[arg(long, value_name = "DIR", default_value = "parlab-report/bench")]
    out: PathBuf,
    /// The seed of the generated inputs [default: a random one]
    #[arg(long)]
    seed: Option<u64>,
    #[command(flatten)]
    card: super::card_option::CardOption,
}

impl Bench {
    pub fn run(self) -> Result<Exit> {
        let context = self.card.apply(self.subject.machine.context()?)?;
        let mut chosen = self.choose(&context)?;
        // The ceilings and sweeps here are those of one process.
        let on_ranks = chosen.extract_if(.., |(lab, _)| lab.problem.distributed().is_some()).last();
        if let Some((lab, _)) = on_ranks.filter(|_| !self.subject.labs.is_empty() || chosen.is_empty()) {
            return Err(Error::usage(format!(
                "bench has no mpi track; `parlab grade {} --solution reference` races its ladder",
                format::shell_word(&lab.argument)
            )));
        }
        let benches = chosen.into_iter().map(|(lab, challenger)| self.prepare(lab, challenger));
        let benches: Vec<_> = benches.collect::<Result<_>>()?;
        let json_file = self.out.join("bench.json");
        files::check_writable(&json_file)?;
        let seed = self.seed.map_or_else(hash::random_seed, Ok)?;
        let scope = Scope {
            large: self.large,
            peers: self.peers,
            sweeps: !self.no_sweeps,
            samples: self.samples.into(),
            seed,
        };

        let mut results = Results { format: FORMAT, seed, labs: Vec::new() };
        for bench in benches {
            let lab = bench.run(&context, scope)?;
            terminal::clear_progress();
            if !self.subject.json {
                parlab_render::bench::table::render(&lab).print();
            }
            for chart in parlab_render::bench::plots::charts(&lab) {
                files::write(&self.out.join(format!("{}.svg", chart.name)), chart.svg()?)?;
            }
            results.labs.push(lab);
            files::write_json(&json_file, &results)?;
        }
        if self.subject.json {
            terminal::print_json(&results)?;
        } else {
            terminal::say(&format!("Plots and every sample: {}", self.out.display()));
        }
        Ok(self.subject.exit_of(results.labs.iter().flat_map(|lab| &lab.tracks).map(|track| track.verdict)))
    }

    /// Outside a student's folder, and with no solution named, the ladders run alone.
    fn choose(&self, context: &Context) -> Result<Vec<(Lab, Option<Submission>)>> {
        let bundle = context.builder.bundle();
        let Subject { solution, labs, .. } = &self.subject;
        if solution.is_given() || bundle.is_some() || !StudentFolder::open(None)?.labs(CATALOG).is_empty() {
            return Ok(solution
                .choose(bundle, labs)?
                .into_iter()
                .map(|(lab, submission)| (lab, Some(submission)))
                .collect());
        }
        Ok(options::open_labs(None, labs)?.into_iter().map(|lab| (lab, None)).collect())
    }

    fn prepare(&self, lab: Lab, challenger: Option<Submission>) -> Result<bench::Bench> {
        let tracks = match (&challenger, self.subject.track) {
            (Some(challenger), asked) => options::tracks(&lab, challenger, asked)?,
            (None, Some(asked)) => lab.plan(asked).map(|_| vec![asked])?,
            (None, None) => lab.tracks().collect(),
        };
        Ok(bench::Bench { plan: Plan::of(&lab)?, lab, challenger, tracks })
    }
}
