//! `parlab debug`.

mod debugger;

use std::process::Command;

use clap::Args;
use parlab_base::error::{Error, Exit, OrMachine, Result};
use parlab_base::terminal::{self, BOLD, Text};
use parlab_base::{format, private};
use parlab_cuda::{FindingKind, Follow};
use parlab_engine::Selection;
use parlab_engine::debug::Session;
use parlab_engine::grade::{self, Depth};
use parlab_lab::Track;
use parlab_reference::Precision;
use parlab_render::thread_path::{self, coordinates, extent};
use parlab_report::{Diagnosis, TrackReport, Verdict};
use parlab_runner::device::spec::DeviceChoice;

use super::check::CHECK_SEED;
use super::options::{self, MachineOptions, SolutionOptions};
use debugger::Debugger;

/// Open a failing case in gdb or lldb, or follow one thread through a kernel
#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  parlab debug sobel\n  parlab debug sobel --case primes --backtrace\n  parlab debug sobel --track gpu --block 1,0 --thread 4,2"
)]
pub struct Debug {
    /// A built-in name or the path of a lab's folder [default: the lab whose folder this is]
    lab: Option<String>,
    #[command(flatten)]
    solution: SolutionOptions,
    /// [default: the first that fails]
    #[arg(long, value_enum)]
    track: Option<Track>,
    /// `parlab list LAB` names them [default: the first that fails]
    #[arg(long, value_name = "NAME")]
    case: Option<String>,
    /// Only this precision
    #[arg(long, value_name = "f32|f64")]
    precision: Option<Precision>,
    /// The seed of the generated inputs
    #[arg(long, default_value_t = CHECK_SEED)]
    seed: u64,
    /// Fetch nothing from the network
    #[arg(long, env = "PARLAB_OFFLINE", value_parser = clap::builder::FalseyValueParser::new())]
    offline: bool,
    #[command(flatten)]
    on_host: OnHost,
    #[command(flatten)]
    in_kernel: InKernel,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "In a debugger")]
#[group(id = "on_host", multiple = true, conflicts_with = "in_kernel")]
struct OnHost {
    /// [default: the first that is installed]
    #[arg(long, value_enum)]
    debugger: Option<Debugger>,
    /// Use no debugger; print the calls that lead to a panic or a crash
    #[arg(long, conflicts_with_all = ["debugger", "arguments"])]
    backtrace: bool,
    /// How many threads the solution gets [default: as many as in `check`]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// On a gpu track, debug the code that launches the kernels
    #[arg(long)]
    host: bool,
    /// Passed on to the debugger
    #[arg(last = true, value_name = "ARG")]
    arguments: Vec<String>,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "In a kernel")]
#[group(id = "in_kernel", multiple = true)]
struct InKernel {
    /// The threadIdx to follow [default: that of the first finding, or 0]
    #[arg(long, value_name = "X[,Y,Z]", value_parser = parse_index)]
    thread: Option<[u32; 3]>,
    /// Its blockIdx [default: that of the first finding, or 0]
    #[arg(long, value_name = "X[,Y,Z]", value_parser = parse_index)]
    block: Option<[u32; 3]>,
    /// Which launch, from 1 [default: the first with a finding, or the first]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    launch: Option<u32>,
    /// Show the middle of a long path too
    #[arg(long)]
    all: bool,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
}

fn parse_index(text: &str) -> Result<[u32; 3], &'static str> {
    let parts: Result<Vec<u32>, _> =
        text.trim_matches(['(', ')']).split(',').map(|part| part.trim().parse()).collect();
    let parts = parts
        .ok()
        .filter(|parts| parts.len() <= 3)
        .ok_or("write up to three whole numbers, such as 5 or 4,2")?;
    Ok(std::array::from_fn(|axis| parts.get(axis).copied().unwrap_or(0)))
}

impl Debug {
    pub fn run(self) -> Result<Exit> {
        let context =
            MachineOptions { device: DeviceChoice::Sim, offline: self.offline, ..MachineOptions::default() }
                .context()?;
        let [(lab, submission)] = &self.solution.choose(None, self.lab.as_slice())?[..] else {
            return Err(Error::usage(
                "name one lab, as in `parlab debug sobel`; `parlab status` shows which of them fail",
            ));
        };
        let selection = Selection {
            seed: self.seed,
            case: self.case.clone(),
            precision: self.precision,
            ..Selection::default()
        };
        selection.validate(lab)?;
        let asked = self.track.or((self.on_host.host || self.in_kernel.is_given()).then_some(Track::Gpu));
        if asked != Some(Track::Gpu) && self.in_kernel.is_given() {
            return Err(Error::usage(
                "these flags follow a thread of a kernel; add `--track gpu`, or leave them out",
            ));
        }
        let mut passed = None;
        for track in options::tracks(lab, submission, asked)? {
            if track == Track::Mpi {
                return Err(Error::usage(format!(
                    "ranks cannot be run in a debugger; `parlab check {} --case NAME` shows what each prints, and the line at which it waits or crashes",
                    lab.name
                )));
            }
            let checked = grade::track(&context, lab, submission, track, &selection, Depth::Check)?;
            match checked.verdict {
                Verdict::Passed => passed = passed.or(Some(checked)),
                Verdict::NotStarted | Verdict::Missing if asked.is_none() => {}
                Verdict::Wrong | Verdict::Crashed | Verdict::TimedOut | Verdict::OverLimit => {
                    return self
                        .open(&Session::new(&context, (lab, submission), &selection, &checked)?, &checked);
                }
                verdict => {
                    let errors: String = checked
                        .errors
                        .iter()
                        .map(|error| format!("\n{}", error.rendered.trim_end()))
                        .collect();
                    let why = if errors.is_empty() { &checked.message } else { &errors };
                    let message = format!(
                        "there is nothing to debug, since the verdict of {} {track} is {}. {why}",
                        lab.name,
                        verdict.words()
                    );
                    return Err(Error { message, exit: verdict.exit(true) });
                }
            }
        }
        match passed {
            Some(checked) if self.case.is_some() => {
                self.open(&Session::new(&context, (lab, submission), &selection, &checked)?, &checked)
            }
            Some(_) => Err(Error::usage(format!(
                "every case passes; name one with --case, from those that `parlab list {}` shows",
                lab.name
            ))),
            None => Err(Error::usage(format!(
                "no track of {} is begun; start with {}",
                lab.name,
                submission.path("README.md")
            ))),
        }
    }

    fn open(&self, session: &Session, checked: &TrackReport) -> Result<Exit> {
        terminal::clear_progress();
        let is_of_host = checked.verdict == Verdict::Crashed
            && checked.findings.is_empty()
            && checked.diagnosis != Some(Diagnosis::GpuError);
        let is_followed = session.track == Track::Gpu
            && (self.in_kernel.is_given() || !self.on_host.is_given() && !is_of_host);
        if !self.in_kernel.json {
            let (mut text, case) = (Text::default(), session.describe()?);
            text.line(
                BOLD,
                &format!("{} {}, {case}: {}", session.lab.name, session.track, checked.verdict.words()),
            );
            // A thread's path ends with the findings.
            if !checked.message.is_empty() && (!is_followed || checked.findings.is_empty()) {
                text.paragraph("", checked.message.trim_start_matches(&format!("In {case}, ")));
            }
            text.blank().print();
        }
        if is_followed {
            self.in_kernel.follow(session, checked)
        } else {
            self.on_host.debug(session, checked)
        }
        .map(|()| Exit::Passed)
    }
}

impl OnHost {
    fn is_given(&self) -> bool {
        self.host
            || self.backtrace
            || self.debugger.is_some()
            || self.threads.is_some()
            || !self.arguments.is_empty()
    }

    fn debug(&self, session: &Session, checked: &TrackReport) -> Result<()> {
        let debugger = (!self.backtrace).then(|| Debugger::find(self.debugger)).transpose()?;
        let scratch = private::temporary_folder().or_machine("make a temporary folder")?;
        let threads = self.threads.map_or(session.threads(), usize::from);
        let program = session.save(scratch.path(), threads)?;
        terminal::clear_progress();
        let Some(debugger) = debugger else {
            return debugger::run(Command::new(program), session, scratch.path());
        };
        // The address sanitizer stops a program by itself. The race detector is not in this build.
        let is_caught = session.track == Track::Cpu
            && checked.findings.iter().any(|finding| finding.kind != FindingKind::DataRace);
        let stop = debugger::entry(session).filter(|_| checked.verdict != Verdict::Crashed && !is_caught);
        let place = stop.map_or("where it goes wrong".to_owned(), |(file, line)| format!("at {file}:{line}"));
        let easier = if threads > 1 && session.track == Track::Cpu {
            format!(" It has {threads} threads; `--threads 1` is easier to step through.")
        } else {
            String::new()
        };
        let help = format!(
            "{} stops {place}.{easier} Try `bt`, `print NAME`, `next`, `b FILE:LINE`, `continue`, `run` to start again, and `quit`.",
            debugger.name()
        );
        Text::default().paragraph("", &help).blank().print();
        let mut command = debugger.command(&program, stop, scratch.path())?;
        command.args(&self.arguments);
        debugger::run(command, session, scratch.path())
    }
}

impl InKernel {
    fn is_given(&self) -> bool {
        self.thread.is_some() || self.block.is_some() || self.launch.is_some() || self.all || self.json
    }

    fn follow(&self, session: &Session, checked: &TrackReport) -> Result<()> {
        let blamed =
            checked.findings.iter().find_map(|finding| finding.block.zip(finding.thread)).unwrap_or_default();
        let (block, thread) = (self.block.unwrap_or(blamed.0), self.thread.unwrap_or(blamed.1));
        let (path, findings) = session.follow(Follow { block, thread, launch: self.launch })?;
        terminal::clear_progress();
        if self.launch.is_some_and(|asked| asked != path.launch) {
            return Err(Error::usage(format!(
                "this case has only {}; lower --launch",
                format::counted(path.launches as usize, "launch", "launches")
            )));
        }
        let who =
            format!("thread {} of block {}", coordinates(thread, path.block), coordinates(block, path.grid));
        let launch = format!(
            "launch {} of {}: `{}`, in a grid of {} with blocks of {}",
            path.launch,
            path.launches,
            path.kernel,
            extent(path.grid),
            extent(path.block)
        );
        if (0..3).any(|axis| block[axis] >= path.grid[axis] || thread[axis] >= path.block[axis]) {
            return Err(Error::usage(format!("there is no {who} in {launch}; both count from 0")));
        }
        if self.json {
            let case = session.describe()?;
            return terminal::print_json(&serde_json::json!({
                "format": 1, "case": case, "thread": thread, "block": block, "path": path, "findings": findings,
            }));
        }
        Text::default().paragraph("", &format!("This is {who}, in {launch}.")).blank().print();
        if path.steps.is_empty() {
            terminal::say("A fault of another thread stopped the kernel before this one began.");
        }
        let read = |file: &str| session.submission.files.get(file).cloned().unwrap_or_default();
        thread_path::render(&path, &findings, self.all, &read).print();
        terminal::say("To follow another thread, add --thread X,Y and --block X,Y, or --launch N.");
        Ok(())
    }
}
