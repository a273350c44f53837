//! `parlab setup`.

use std::path::PathBuf;

use clap::Args;
use parlab_base::error::{Error, Exit, Result};
use parlab_base::terminal;
use parlab_cluster::hadoop::Client;
use parlab_compile::Rustc;
use parlab_cuda::{
    ProgramCompiler, Simulated, SimulatorMode, Toolchain, ToolchainSearch, count_wrong_answers,
};
use parlab_lab::StudentFolder;
use parlab_lab::crates::Crates;
use parlab_runner::device::gpus::{self, Gpus};

use super::options::MachineOptions;
use crate::embedded::{CATALOG, KIT};

/// Fetch the CUDA compilers, the crates that solutions use and Hadoop's jars, so that nothing needs a network later
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  parlab setup")]
pub struct Setup {
    /// Fetch NVIDIA's compiler again, even if one is installed, and prefer it from now on
    #[arg(long)]
    refetch: bool,
    /// Leave the crates and the jars out, as on a machine that has no Rust and runs bundles
    #[arg(long)]
    cuda_only: bool,
    /// Also build the `mpi` crate, for the MPI that is installed
    #[arg(long, conflicts_with = "cuda_only")]
    mpi: bool,
    /// Also build the crates that this lab.toml allows [default: those of the labs in your folder]
    #[arg(long, value_name = "FILE", conflicts_with = "cuda_only")]
    crates: Option<PathBuf>,
    /// Fetch nothing; only say whether all is here
    #[arg(long, env = "PARLAB_OFFLINE", value_parser = clap::builder::FalseyValueParser::new())]
    offline: bool,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
}

impl Setup {
    fn added_crates(&self) -> Result<Vec<Crates>> {
        match &self.crates {
            Some(file) => Ok(vec![Crates::in_file(file)?]),
            None => StudentFolder::open(None)?
                .labs(CATALOG)
                .iter()
                .map(|lab| Ok(CATALOG.open(lab)?.manifest.crates))
                .collect(),
        }
    }

    pub fn run(self) -> Result<Exit> {
        let context = MachineOptions { offline: self.offline, ..MachineOptions::default() }.context()?;
        let mut search = ToolchainSearch { offline: self.offline, ..ToolchainSearch::new(&context.cache) };
        if self.refetch {
            search.card = gpus::probe().ok().map(|mut cards| cards.swap_remove(0).1);
            Toolchain::refetch(&search, &mut terminal::note).map_err(|error| Error::machine(error.0))?;
        }
        let gpus = context.gpus().map_err(|none| Error::machine(&none.reason))?;
        let simulator = Simulated::open(&gpus.toolchain, SimulatorMode::Plain);
        match simulator.and_then(|mut device| count_wrong_answers(&mut *device)) {
            Ok((0, _)) => {}
            Ok(_) => {
                return Err(Error::machine(format!(
                    "a test kernel from {} gave a wrong answer",
                    gpus.toolchain
                )));
            }
            Err(error) => return Err(Error::machine(error.to_string())),
        }
        // Most labs need no such compiler, so its absence is no failure.
        let for_programs = ProgramCompiler::find(&search, &mut terminal::note);
        if !self.json {
            describe(gpus);
            terminal::say(&match &for_programs {
                Ok(compiler) => {
                    format!("Whole programs are built by {compiler}, at {}.", compiler.path().display())
                }
                Err(error) => format!("Whole programs cannot be built, because {error}."),
            });
        }
        if !self.cuda_only {
            // Only one command needs Hadoop, so its absence is no failure either.
            let hadoop = Client::find(&context.cache, self.offline, false);
            if !self.json {
                terminal::say(&match hadoop.as_ref().map(Client::program) {
                    Ok(Some(program)) => {
                        format!("`parlab hadoop` will submit its jobs with {}.", program.display())
                    }
                    Ok(None) => "`parlab hadoop` will use Hadoop's local runner.".to_owned(),
                    Err(error) => format!("`parlab hadoop`, which no mark depends on, cannot run: {error}."),
                });
            }
        }
        let rustc = Rustc::new(&context.cache, KIT.embedded, self.offline, "native");
        let goes_without_rust =
            !self.cuda_only && !self.mpi && self.crates.is_none() && rustc.is_stood_in_for();
        if !self.cuda_only && !goes_without_rust {
            rustc.dependencies()?;
            self.added_crates()?.iter().try_for_each(|added| rustc.prepare(added))?;
            self.mpi.then(|| rustc.mpi()).transpose()?;
        }
        if self.json {
            terminal::print_json(&document(gpus))?;
        } else if goes_without_rust {
            terminal::say(
                "The built-in labs' cpu and gpu tracks are ready for C and C++, and need no network.",
            );
            rustc
                .dependencies()
                .err()
                .inspect(|why| terminal::say(&format!("Solutions in Rust and mpi tracks are not: {why}.")));
        } else if !self.cuda_only {
            terminal::say("The crates that solutions use are built. Nothing more needs a network.");
        }
        Ok(Exit::Passed)
    }
}

fn describe(gpus: &Gpus) {
    terminal::say(&format!(
        "The CUDA compiler is {}, at {}.",
        gpus.toolchain,
        gpus.toolchain.path().display()
    ));
    terminal::say(&match (&gpus.card, &gpus.trouble) {
        (Some(card), _) => format!("The gpu tracks will run on the {}.", card.name),
        (None, Some(trouble)) => format!("The gpu tracks will run on the simulator, because {trouble}."),
        (None, None) => {
            "The gpu tracks will run on the simulator, since there is no NVIDIA card here.".to_owned()
        }
    });
}

fn document(gpus: &Gpus) -> serde_json::Value {
    serde_json::json!({
        "format": 1,
        "compiler": gpus.toolchain.to_string(),
        "path": gpus.toolchain.path().to_string_lossy(),
        "card": gpus.card.as_ref().map(|card| &card.name),
        "trouble": gpus.trouble,
    })
}
