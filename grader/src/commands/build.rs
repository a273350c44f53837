//! `parlab build`.

use std::path::PathBuf;

use clap::Args;
use parlab_base::error::{Exit, Result};
use parlab_base::terminal::{self, Text};
use parlab_base::{files, format, os};
use parlab_compile::{Compilers, pack};
use parlab_engine::bench::probes;

use super::options::SolutionOptions;
use crate::embedded::KIT;

/// What nearly every compute node of this architecture can run: on x86-64, AVX2 and FMA.
pub const PORTABLE_CPU: &str = if cfg!(target_arch = "x86_64") { "x86-64-v3" } else { "generic" };

/// Build solutions into one file, to run with --bundle on a machine without Rust
#[derive(Debug, Args)]
#[command(
    after_help = "Example:\n  parlab build nbody -o nbody.bundle       # on the login node\n  parlab grade --bundle nbody.bundle       # on the compute node"
)]
pub struct Build {
    /// Built-in names or paths of labs' folders [default: every lab in the folder]
    #[arg(value_name = "LAB")]
    labs: Vec<String>,
    #[command(flatten)]
    solution: SolutionOptions,
    /// The file to write
    #[arg(short, long, value_name = "FILE", default_value = "parlab.bundle")]
    out: PathBuf,
    /// Add the stub, the variants and the mistakes, which `selftest` needs
    #[arg(long)]
    all: bool,
    /// The processor to build for, as rustc names it
    #[arg(long, value_name = "CPU", default_value = PORTABLE_CPU)]
    target_cpu: String,
    /// Keep to AVX2 even where there is AVX-512, to see the speeds of a processor without it
    #[arg(long, conflicts_with = "target_cpu")]
    no_avx512: bool,
    /// Fetch nothing from the network
    #[arg(long, env = "PARLAB_OFFLINE", value_parser = clap::builder::FalseyValueParser::new())]
    offline: bool,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
}

impl Build {
    pub fn run(self) -> Result<Exit> {
        let chosen = self.solution.choose(None, &self.labs)?;
        super::options::refuse_to_replace_source(&self.out)?;
        files::check_writable(&self.out)?;
        let mut compilers = Compilers::new(&os::cache_folder(), KIT.embedded, self.offline, &self.target_cpu);
        compilers.rustc.no_avx512 = self.no_avx512;
        compilers.rustc.extensions()?;
        let (bytes, errors) = pack::pack(&compilers, &chosen, self.all, &probes::units())?;
        files::write(&self.out, bytes)?;
        terminal::clear_progress();
        if self.json {
            let labs: Vec<_> = chosen.iter().map(|(lab, _)| &lab.name).collect();
            let bundle = self.out.to_string_lossy();
            let target_cpu = &self.target_cpu;
            terminal::print_json(
                &serde_json::json!({ "format": 1, "bundle": bundle, "target_cpu": target_cpu, "labs": labs, "errors": errors }),
            )?;
        } else {
            errors.iter().for_each(|error| Text::default().quote("", &error.rendered).blank().print());
            let file = format::shell_word(&self.out);
            terminal::say(&format!(
                "Wrote {file}, for {}. Copy it with this parlab, and run: parlab grade --bundle {file}",
                self.target_cpu
            ));
        }
        Ok(if errors.is_empty() { Exit::Passed } else { Exit::FellShort })
    }
}
