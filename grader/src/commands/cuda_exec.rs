//! `parlab cuda exec`: a whole program, outside any lab.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use parlab_base::error::{Error, Exit, Result};
use parlab_base::terminal::{self, Text};
use parlab_base::{files, hash, os};
use parlab_compile::cuda::Request;
use parlab_engine::program::{self, ProgramRun, Settings};
use parlab_report::Verdict;
use parlab_report::program::ProgramReport;
use parlab_runner::device::spec::{DeviceChoice, SIMULATOR};
use parlab_sandbox::foreground;

use super::cuda_options::CudaOptions;

const EXAMPLES: &str = "\
The exit code is the program's own, or 1 if there is a finding, or 3 if the simulator lacks something that it needs.
With --json, the program's output is a part of the document.

Examples:
  parlab cuda exec add.cu
  parlab cuda exec main.cu kernels.cu -I include -D N=1024 --profile -- input.txt";

/// Build and run a whole CUDA program, and find the faults of its kernels and of its host code
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Exec {
    /// Its sources in CUDA, C++ or C, and any objects or archives; or one program that `parlab nvcc` has built
    #[arg(value_name = "FILE.cu", required = true)]
    files: Vec<String>,
    /// Further flags of nvcc, as in '-O3 -std=c++20 -Xcompiler -fopenmp'
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    flags: Vec<String>,
    /// Count what each line of each kernel does, over every launch
    #[arg(long)]
    profile: bool,
    /// Stop the program after this long
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    time_limit: Option<u32>,
    /// Where to run; with --profile, --html or --check-all, `auto` is the simulator
    #[arg(long, value_enum, default_value_t)]
    device: DeviceChoice,
    #[command(flatten)]
    card: super::card_option::CardOption,
    #[command(flatten)]
    options: CudaOptions,
    /// The program's arguments
    #[arg(last = true, value_name = "ARG")]
    arguments: Vec<OsString>,
}

impl Exec {
    pub fn run(self) -> Result<Exit> {
        foreground::catch_interrupts();
        let report = self.build_and_run().inspect_err(|_| end_if_interrupted())?;
        if self.options.json {
            terminal::print_json(&report)?;
        } else {
            parlab_render::program::text(&report).print_to_stderr();
        }
        std::process::exit(report.exit())
    }

    fn build_and_run(&self) -> Result<ProgramReport> {
        let settings = Settings {
            check_all: self.options.check_all,
            shortcuts: true,
            estimated_card: Some(Box::leak(Box::new(self.card.open()?))),
            profile: self.profile || self.options.html.is_some(),
        };
        let device = match (self.device, settings.check_all || settings.profile) {
            (DeviceChoice::Cuda, true) => {
                return Err(Error::usage("only the simulator checks and counts; leave out `--device cuda`"));
            }
            (_, true) => DeviceChoice::Sim,
            (device, false) => device,
        };
        self.options.check_page()?;
        let (mut report, program) = self.build(device)?;
        let Some(program) = program else { return Ok(report) };
        let time_limit = self.time_limit.map(|seconds| Duration::from_secs(seconds.into()));
        ProgramRun {
            program: &program,
            arguments: &self.arguments,
            settings,
            captures: self.options.json,
            time_limit,
        }
        .run(&mut report)?;
        if let Some(estimate) = &mut report.estimate {
            let job = format!("{:?}", (std::env::current_dir(), &self.files, &self.arguments));
            let code = hash::sha256(std::fs::read(&program).unwrap_or_default());
            parlab_engine::estimate::compare_with_last(&os::cache_folder(), &[&job], &[&code], estimate);
        }
        match &self.options.html {
            Some(_) if report.profiles.is_empty() => {
                report.notes.push("no page was written, because no kernel ran".into())
            }
            Some(page) => {
                let titled: Vec<_> = report
                    .profiles
                    .iter()
                    .map(|profile| (profile.file_name.clone(), None, profile))
                    .collect();
                files::write(page, parlab_render::profile::page(&titled, &report.cautions)?)?;
            }
            None => {}
        }
        if !self.profile && !self.options.json {
            report.profiles.clear();
        }
        Ok(report)
    }

    fn build(&self, device: DeviceChoice) -> Result<(ProgramReport, Option<PathBuf>)> {
        let paths: Vec<_> = self.files.iter().map(PathBuf::from).collect();
        paths.iter().try_for_each(|path| files::open(path).map(drop))?;
        let can_run =
            |path: &PathBuf| path.metadata().is_ok_and(|about| about.permissions().mode() & 0o111 != 0);
        if let [only] = &paths[..]
            && !Request::is_source(only)
        {
            if !can_run(only) {
                return Err(Error::in_file(
                    only,
                    "this is neither a source nor a program; a CUDA source ends in .cu",
                ));
            }
            return Ok((ProgramReport::new("device that it was built for"), Some(only.clone())));
        }
        let request = Request::parse(&self.nvcc_arguments()?)?;
        let (builder, device) = program::builder(device, &os::cache_folder(), self.options.offline)?;
        terminal::progress(&format!("building with {}", builder.compiler));
        let (log, program) = builder.build_in_cache(&request)?;
        terminal::clear_progress();
        if !self.options.json {
            Text::default().quote("", &log.text).print_to_stderr();
        }
        let mut report = ProgramReport {
            compiler: builder.compiler.to_string(),
            build_log: log.text,
            ..ProgramReport::new(&device)
        };
        if program.is_none() {
            let what = if device == SIMULATOR { String::new() } else { format!(" for the {device}") };
            report.conclude(
                Verdict::BuildFailed,
                format!("{} could not build the program{what}; start with its first error", report.compiler),
            );
        }
        Ok((report, program))
    }

    fn nvcc_arguments(&self) -> Result<Vec<String>> {
        let mut arguments = self.files.clone();
        arguments.extend(self.options.include.iter().map(|folder| format!("-I{folder}")));
        arguments.extend(self.options.define.iter().map(|name| format!("-D{name}")));
        for flags in &self.flags {
            arguments.extend(
                shlex::split(flags).ok_or_else(|| Error::usage("a quote in `--flags` is never closed"))?,
            );
        }
        Ok(arguments)
    }
}

/// A build that fails after Ctrl-C has failed because of it.
pub fn end_if_interrupted() {
    if let Some(signal) = foreground::caught() {
        terminal::clear_progress();
        terminal::note("interrupted: the build was stopped");
        std::process::exit(128 + signal);
    }
}

/// The hidden command that a program from `parlab nvcc` starts.
pub fn serve_parent() -> Result<Exit> {
    program::serve_parent(|report| {
        if parlab_render::program::has_news(report) {
            parlab_render::program::text(report).print_to_stderr();
        }
    })
    .map(|()| Exit::Passed)
}
