//! `parlab cuda run`: any kernel, outside any lab.

mod outcome;
mod spec;
mod worker;

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use parlab_cuda::{Mode, Real, Shape, Simulated, Source};
use parlab_reference::Precision;

use super::options::{self, MachineOptions};
use crate::error::{Error, Exit, OrMachine, Result};
use crate::report::Verdict;
use crate::run::device::{DeviceChoice, Gpus, cards};
use crate::{files, profile, terminal};
use outcome::Outcome;
use spec::{BufferSpec, Spec};
use worker::Job;

/// Beside a card, the simulator leaves out a launch of more threads than this.
const SMALL_THREADS: u64 = 1 << 20;
/// The same for the bytes of its buffers.
const SMALL_BYTES: usize = 64 << 20;

const EXAMPLES: &str = "\
A SPEC is a scalar, as in i32=4096, or a buffer:
  f32[4096]=1.5     every element the same      f32[4096]=random   seeded; floats from 0 up to 1
  f32[4096]=iota    0, 1, 2, ...                f32[4096]=@FILE    raw little-endian values
  f32[4096]         left unset                  f32[]=@FILE        as many as the file holds
The types are i8 u8 i16 u16 i32 u32 i64 u64 f16 f32 f64. Quote a SPEC with brackets for the shell.

Example:
  parlab cuda run scale.cu --kernel scale --grid 16 --block 256 --arg 'f32[4096]=iota' --arg i32=4096";

/// Work with any CUDA kernel, outside the labs
#[derive(Debug, Subcommand)]
pub enum Cuda {
    Run(Box<Run>),
    #[command(hide = true)]
    Worker {
        folder: PathBuf,
    },
}

/// Launch a kernel once: find its faults and count its memory traffic on the simulator, or time it on a card
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Run {
    /// A CUDA source file; its host code, such as `main`, is left out
    #[arg(value_name = "FILE.cu")]
    file: PathBuf,
    /// The kernel's name in the source; a template with its arguments, as in 'tile<32>'
    #[arg(long, value_name = "NAME")]
    kernel: String,
    /// Blocks in the grid
    #[arg(long, value_name = "X[,Y,Z]", value_parser = spec::parse_extent)]
    grid: [u32; 3],
    /// Threads in a block
    #[arg(long, value_name = "X[,Y,Z]", value_parser = spec::parse_extent)]
    block: [u32; 3],
    /// Dynamic shared memory of a block
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    shared: u32,
    /// The kernel's arguments, in order
    #[arg(long = "arg", value_name = "SPEC")]
    args: Vec<Spec>,
    /// Set a __constant__ variable, as in 'weights=f32[9]=@FILE'
    #[arg(long = "constant", value_name = "NAME=SPEC", value_parser = spec::parse_constant)]
    constants: Vec<(String, BufferSpec)>,
    /// Afterwards, write each buffer to DIR/arg<position>.bin as raw little-endian values
    #[arg(long, value_name = "DIR")]
    dump: Option<PathBuf>,
    /// Write the profile as a page, with pictures of the addresses that a warp touched
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Define the type `Real`, as a lab does
    #[arg(long, value_name = "f32|f64")]
    precision: Option<Precision>,
    /// Do not fuse multiplies with adds
    #[arg(long)]
    no_fma: bool,
    /// The seed of `random`
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How long each launch may take, with its compilation
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    time_limit: u32,
    /// Where to run; `auto` is the simulator, and then a card if there is one
    #[arg(long, value_enum, default_value_t)]
    device: DeviceChoice,
    /// Fetch nothing from the network
    #[arg(long, env = "PARLAB_OFFLINE", value_parser = clap::builder::FalseyValueParser::new())]
    offline: bool,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
}

impl Cuda {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Run(command) => command.run(),
            Self::Worker { folder } => worker::serve(&folder).map(|()| Exit::Passed),
        }
    }
}

impl Run {
    fn run(self) -> Result<Exit> {
        let source = self.source()?;
        self.check_outputs()?;
        let context =
            MachineOptions { device: self.device, offline: self.offline, bundle: None }.context()?;
        let gpus = context.gpus().map_err(|none| Error::machine(&none.reason))?;
        // An argument may read the very file that it is dumped to, so no launch writes there itself.
        let staging =
            self.dump.as_ref().map(|folder| tempfile::Builder::new().prefix(".parlab").tempdir_in(folder));
        let staging = staging.transpose().or_machine("write to the folder of --dump")?;
        let job = Job {
            toolchain: gpus.toolchain.clone(),
            simulator: None,
            ordinal: 0,
            source,
            kernel: self.kernel.clone(),
            shape: Shape { grid: self.grid, block: self.block, shared_bytes: self.shared },
            args: self.args.clone(),
            constants: self.constants.clone(),
            seed: self.seed,
            dump: staging.as_ref().map(|folder| folder.path().to_owned()),
        };
        let is_suspect = |outcome: &Outcome| outcome.verdict != Verdict::Passed;
        let cards::Trusted { mut outcome, notes, .. } =
            cards::on_a_sound_card(|| self.launch_everywhere(&job, gpus), is_suspect)?;
        outcome.notes.extend(notes);
        self.write_outputs(&job, &mut outcome)?;
        terminal::clear_progress();
        if self.json {
            terminal::print_json(&outcome)?
        } else {
            outcome.render(&job).print()
        }
        Ok(outcome.verdict.exit(self.device != DeviceChoice::Auto))
    }

    fn source(&self) -> Result<Source> {
        let text = files::read_text(&self.file)?;
        let name = self.file.file_name().unwrap_or_default().to_string_lossy();
        Ok(Source {
            real: self
                .precision
                .map(|precision| if precision == Precision::F32 { Real::F32 } else { Real::F64 }),
            fuse_multiply_add: !self.no_fma,
            include_folder: std::path::absolute(&self.file)
                .ok()
                .and_then(|path| Some(path.parent()?.to_owned())),
            instances: self.kernel.contains('<').then(|| self.kernel.clone()).into_iter().collect(),
            ..Source::new(name, text)
        })
    }

    fn check_outputs(&self) -> Result<()> {
        if let Some(page) = &self.html {
            options::refuse_to_replace_source(page)?;
            files::check_writable(page)?;
        }
        self.dump.iter().try_for_each(|folder| files::check_writable(&worker::dump_file(folder, 0)))
    }

    fn write_outputs(&self, job: &Job, outcome: &mut Outcome) -> Result<()> {
        if let (Some(staging), Some(folder)) = (&job.dump, &self.dump) {
            for position in outcome.buffers.iter().map(|buffer| buffer.position) {
                let file = worker::dump_file(folder, position);
                std::fs::rename(worker::dump_file(staging, position), &file)
                    .map_err(|error| Error::in_file(&file, error))?;
            }
        }
        match (&self.html, &outcome.profile) {
            (Some(path), Some(profile)) => {
                files::write(path, profile::page(&[(job.source.file_name.clone(), profile)])?)?
            }
            (Some(_), None) => {
                outcome.notes.push("no page was written, because the simulator counted nothing".into())
            }
            (None, _) => {}
        }
        Ok(())
    }

    /// The simulator goes first, so that a kernel known to be wild or endless never reaches the card.
    fn launch_everywhere(&self, job: &Job, gpus: &Gpus) -> Result<Outcome> {
        let mut outcome = Outcome::new(job);
        outcome.notes.extend(gpus.trouble.iter().map(|trouble| format!("the card was not used: {trouble}")));
        let mut card = gpus.best();
        if card.simulator.is_some() {
            self.simulate(job, &mut outcome)?;
            return Ok(outcome);
        }
        match self.device {
            DeviceChoice::Auto if self.is_small(job) => self.simulate(job, &mut outcome)?,
            DeviceChoice::Auto => {
                outcome.notes.push("a launch this large is not checked unless you add `--device sim`".into())
            }
            _ => {}
        }
        if outcome.verdict == Verdict::Skipped {
            outcome.excuse_simulator();
        }
        if outcome.verdict == Verdict::Passed {
            match card.lease() {
                Ok(()) => {
                    self.launch(&Job { ordinal: card.ordinal, ..job.clone() }, &card.name, &mut outcome)?
                }
                Err(failure) => outcome.absorb(job, &card.name, Err(failure))?,
            }
        }
        if outcome.verdict == Verdict::Crashed && outcome.findings.is_empty() && self.is_small(job) {
            // The card says only that the kernel crashed; the simulator says where.
            let checking = Job { simulator: Some(Mode::Check), dump: None, ..job.clone() };
            if let Ok(answer) = checking.run_in_child(self.limit())? {
                outcome.add_findings(&answer.trace.findings);
            }
        }
        Ok(outcome)
    }

    /// Looks for faults in the debug build, then counts the optimised one, whose results are a card's.
    fn simulate(&self, job: &Job, outcome: &mut Outcome) -> Result<()> {
        for mode in [Mode::Check, Mode::Profile] {
            if !outcome.stopped {
                self.launch(&Job { simulator: Some(mode), ..job.clone() }, &Simulated::info().name, outcome)?;
            }
        }
        Ok(())
    }

    fn launch(&self, job: &Job, device: &str, outcome: &mut Outcome) -> Result<()> {
        terminal::progress(&format!("running {} on the {device}", job.kernel));
        outcome.absorb(job, device, job.run_in_child(self.limit())?)
    }

    fn limit(&self) -> Duration {
        Duration::from_secs(self.time_limit.into())
    }

    fn is_small(&self, job: &Job) -> bool {
        let bytes = |spec: &Spec| if let Spec::Buffer(buffer) = spec { buffer.bytes() } else { 0 };
        job.shape.blocks().saturating_mul(job.shape.threads_per_block()) <= SMALL_THREADS
            && self.args.iter().map(bytes).sum::<usize>() <= SMALL_BYTES
    }
}
