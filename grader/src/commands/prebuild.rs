//! The hidden command with which `.ci/wheel.sh` builds the programs that a wheel holds.

use std::path::PathBuf;

use clap::Args;
use parlab_base::error::{Exit, Result};
use parlab_base::{files, os};
use parlab_compile::{Compilers, pack};
use parlab_engine::bench::probes;

use super::options;
use crate::embedded::KIT;

#[derive(Debug, Args)]
pub struct Prebuild {
    /// [default: every built-in lab]
    labs: Vec<String>,
    #[arg(long)]
    out: PathBuf,
    #[arg(long)]
    linker: PathBuf,
    /// Oldest first
    #[arg(long, value_delimiter = ',', required = true)]
    processors: Vec<String>,
}

impl Prebuild {
    pub fn run(self) -> Result<Exit> {
        let mut compilers = Compilers::new(&os::cache_folder(), KIT.embedded, false, "generic");
        compilers.rustc.linker = Some(self.linker);
        let labs = options::open_labs(None, &self.labs)?;
        files::write(&self.out, pack::for_wheel(compilers, &labs, &probes::units(), &self.processors)?)?;
        Ok(Exit::Passed)
    }
}
