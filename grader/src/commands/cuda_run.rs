//! `parlab cuda run`: any kernel, outside any lab.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use parlab_base::error::{Error, Exit, OrMachine, Result};
use parlab_base::{files, private, terminal};
use parlab_cuda::{LaunchShape, Real, Source};
use parlab_reference::Precision;
use parlab_report::launch::LaunchReport;
use parlab_runner::device::arguments::{self, ArgumentSpec, BufferSpec};
use parlab_runner::device::launch::{Launch, dump_file};
use parlab_runner::device::spec::DeviceChoice;

use super::cuda_options::CudaOptions;
use super::options::MachineOptions;

const EXAMPLES: &str = "\
A SPEC is a scalar, as in i32=4096, or a buffer:
  f32[4096]=1.5     every element the same      f32[4096]=random   seeded; floats from 0 up to 1
  f32[4096]=iota    0, 1, 2, ...                f32[4096]=@FILE    raw little-endian values
  f32[4096]         left unset                  f32[]=@FILE        as many as the file holds
The types are i8 u8 i16 u16 i32 u32 i64 u64 f16 f32 f64. Quote a SPEC with brackets for the shell.

Example:
  parlab cuda run scale.cu --kernel scale --grid 16 --block 256 --arg 'f32[4096]=iota' --arg i32=4096";

/// Work with any CUDA program or kernel, outside the labs
#[derive(Debug, Subcommand)]
pub enum Cuda {
    Exec(Box<super::cuda_exec::Exec>),
    Run(Box<Run>),
    Measure(super::cuda_measure::Measure),
}

/// Launch a kernel once: find its faults and count its memory traffic on the simulator, or time it on a card
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Run {
    /// A CUDA source file; its host code, such as `main`, is not run
    #[arg(value_name = "FILE.cu")]
    file: PathBuf,
    /// The kernel's name in the source; a template with its arguments, as in 'tile<32>'
    #[arg(long, value_name = "NAME")]
    kernel: String,
    /// Blocks in the grid
    #[arg(long, value_name = "X[,Y,Z]", value_parser = arguments::parse_extent)]
    grid: [u32; 3],
    /// Threads in a block
    #[arg(long, value_name = "X[,Y,Z]", value_parser = arguments::parse_extent)]
    block: [u32; 3],
    /// Dynamic shared memory of a block
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    shared: u32,
    /// The kernel's arguments, in order
    #[arg(long = "arg", value_name = "SPEC")]
    args: Vec<ArgumentSpec>,
    /// Set a __constant__ variable, as in 'weights=f32[9]=@FILE'
    #[arg(long = "constant", value_name = "NAME=SPEC", value_parser = arguments::parse_constant)]
    constants: Vec<(String, BufferSpec)>,
    /// Afterwards, write each buffer to DIR/arg<position>.bin as raw little-endian values
    #[arg(long, value_name = "DIR")]
    dump: Option<PathBuf>,
    /// Define the type `Real`, as a lab does
    #[arg(long, value_name = "f32|f64")]
    precision: Option<Precision>,
    /// Do not fuse multiplies with adds
    #[arg(long)]
    no_fma: bool,
    /// Estimate the time that a card would take, on the simulator; of a large launch only a sample is run
    #[arg(long, conflicts_with_all = ["dump", "check_all"])]
    estimate: bool,
    #[command(flatten)]
    card: super::card_option::CardOption,
    /// The seed of `random`
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How long each launch may take, with its compilation
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    time_limit: u32,
    /// Where to run; `auto` is the simulator, and then a card if there is one
    #[arg(long, value_enum, default_value_t)]
    device: DeviceChoice,
    #[command(flatten)]
    options: CudaOptions,
}

impl Cuda {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Exec(command) => command.run(),
            Self::Run(command) => command.run(),
            Self::Measure(command) => command.run(),
        }
    }
}

impl Run {
    fn run(self) -> Result<Exit> {
        let source = self.source()?;
        let estimated_card = self.estimate.then(|| self.card.open()).transpose()?;
        if self.estimate && self.device == DeviceChoice::Cuda {
            return Err(Error::usage(
                "an estimate comes from the simulator; leave out `--device cuda`, or `--estimate`",
            ));
        }
        let device = if self.estimate { DeviceChoice::Sim } else { self.device };
        self.check_outputs()?;
        let context = MachineOptions { device, offline: self.options.offline, ..MachineOptions::default() }
            .context()?;
        let gpus = context.gpus().map_err(|none| Error::machine(&none.reason))?;
        // An argument may read the very file that it is dumped to, so no launch writes there itself.
        // The device process is told the paths as JSON.
        serde_json::to_vec(&(&self.args, &self.constants, &self.dump, &source))
            .map_err(|_| Error::usage("a path is not valid Unicode; rename it"))?;
        let staging = self.dump.as_ref().map(|folder| private::temporary_folder_in(folder, ".parlab"));
        let staging = staging.transpose().or_machine("write to the folder of --dump")?;
        let launch = Launch {
            toolchain: gpus.toolchain.clone(),
            simulator: None,
            check_all: self.options.check_all,
            estimated_card,
            ordinal: 0,
            source,
            kernel: self.kernel.clone(),
            shape: LaunchShape { grid: self.grid, block: self.block, shared_bytes: self.shared },
            args: self.args.clone(),
            constants: self.constants.clone(),
            seed: self.seed,
            dump: staging.as_ref().map(|folder| folder.path().to_owned()),
        };
        let time_limit = Duration::from_secs(self.time_limit.into());
        let mut outcome = parlab_engine::launch::run(gpus, device, &launch, time_limit)?;
        if let Some(estimate) = &mut outcome.estimate {
            let job = format!("{:?} {} {:?}", std::path::absolute(&self.file), self.kernel, self.args);
            let code = format!("{:?}", (&launch.source, launch.shape));
            parlab_engine::estimate::compare_with_last(&context.cache, &[&job], &[&code], estimate);
            outcome.profile = outcome.profile.take().map(|profile| profile.with_estimate(estimate, None));
        }
        self.write_outputs(&launch, &mut outcome)?;
        terminal::clear_progress();
        if self.options.json {
            terminal::print_json(&outcome)?
        } else {
            parlab_render::launch::text(&outcome, &launch.source).print()
        }
        Ok(outcome.verdict.exit(device != DeviceChoice::Auto))
    }

    fn source(&self) -> Result<Source> {
        let text = files::read_text(&self.file)?;
        let name = self.file.file_name().unwrap_or_default().to_string_lossy();
        let beside = std::path::absolute(&self.file).ok().and_then(|path| Some(path.parent()?.to_owned()));
        Ok(Source {
            real: self
                .precision
                .map(|precision| if precision == Precision::F32 { Real::F32 } else { Real::F64 }),
            fuse_multiply_add: !self.no_fma,
            include_folders: beside
                .into_iter()
                .chain(self.options.include.iter().map(|folder| files::resolve(folder.as_ref())))
                .collect(),
            definitions: self.options.define.clone(),
            instances: self.kernel.contains('<').then(|| self.kernel.clone()).into_iter().collect(),
            ..Source::new(name, text)
        })
    }

    fn check_outputs(&self) -> Result<()> {
        self.options.check_page()?;
        self.dump.iter().try_for_each(|folder| files::check_writable(&dump_file(folder, 0)))
    }

    fn write_outputs(&self, launch: &Launch, outcome: &mut LaunchReport) -> Result<()> {
        if let (Some(staging), Some(folder)) = (&launch.dump, &self.dump) {
            for position in outcome.buffers.iter().map(|buffer| buffer.position) {
                let file = dump_file(folder, position);
                std::fs::rename(dump_file(staging, position), &file)
                    .map_err(|error| Error::in_file(&file, error))?;
            }
        }
        match (&self.options.html, &outcome.profile) {
            (Some(path), Some(profile)) => files::write(
                path,
                parlab_render::profile::page(
                    &[(launch.source.file_name.clone(), None, profile)],
                    &outcome.cautions,
                )?,
            )?,
            (Some(_), None) => {
                outcome.notes.push("no page was written, because the simulator counted nothing".into())
            }
            (None, _) => {}
        }
        Ok(())
    }
}
