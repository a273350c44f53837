//! Starts gdb or lldb on a saved call.

use std::path::Path;
use std::process::Command;

use clap::ValueEnum;
use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::{files, os};
use parlab_engine::debug::Session;
use parlab_lab::Origin;
use parlab_runner::replay;

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Debugger {
    Gdb,
    Lldb,
}

impl Debugger {
    pub fn name(self) -> &'static str {
        if self == Self::Gdb { "gdb" } else { "lldb" }
    }

    /// The one that was `asked` for, or else the first that is installed.
    pub fn find(asked: Option<Self>) -> Result<Self> {
        let usual = if cfg!(target_os = "macos") { [Self::Lldb, Self::Gdb] } else { [Self::Gdb, Self::Lldb] };
        let mut wanted = usual.into_iter().filter(|&one| asked.is_none_or(|asked| asked == one));
        wanted.find(|one| os::find_program(one.name()).is_some()).ok_or_else(|| {
            let name = asked.unwrap_or(usual[0]).name();
            Error::machine(format!(
                "{name} is not installed; run `sudo apt install {name}`, or on a Mac `xcode-select --install`. --backtrace needs no debugger"
            ))
        })
    }

    /// It runs `program` up to the file and line `stop`, or else until it crashes. `scratch` takes what the debugger must read.
    pub fn command(self, program: &Path, stop: Option<(&str, usize)>, scratch: &Path) -> Result<Command> {
        let mut command = Command::new(self.name());
        if self == Self::Gdb {
            let script = scratch.join("own_frame.py");
            files::write(&script, include_str!("own_frame.py"))?;
            command
                .args([
                    "-q",
                    "-iex",
                    "set print thread-events off",
                    "-iex",
                    "set auto-load python-scripts off",
                    "-x",
                ])
                .arg(script);
            command.args(["-ex", "set print elements 64", "-ex", "skip -gfile /rustc/*"]);
            command.args(
                stop.iter().flat_map(|(file, line)| ["-ex".to_owned(), format!("break '{file}':{line}")]),
            );
            command.args(["-ex", "run"]);
        } else {
            command.args(
                stop.iter().flat_map(|(file, line)| {
                    ["-o".to_owned(), format!("breakpoint set -f '{file}' -l {line}")]
                }),
            );
            command.args(["-o", "run"]);
        }
        command.arg(program);
        Ok(command)
    }
}

/// The file and the line at which the solution's function begins.
pub fn entry<'a>(session: &Session<'a>) -> Option<(&'a str, usize)> {
    let function = session.lab.problem.signature().function;
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let defines = |line: &str| {
        let head = line.split(['(', '/']).next().unwrap_or_default();
        let words: Vec<_> = head.split(|letter| !is_word(letter)).filter(|word| !word.is_empty()).collect();
        matches!(words[..], [.., _, last] if last == function)
            && !words.contains(&"__global__")
            && !line.trim_end().ends_with(';')
    };
    let mut sources = session.submission.sources(session.lab, session.track);
    sources.find_map(|(file, text)| Some((file, text.lines().position(defines)? + 1)))
}

/// Runs `command` among the solution's sources, with the call that `scratch` holds.
pub fn run(mut command: Command, session: &Session, scratch: &Path) -> Result<()> {
    let sources = match &session.submission.origin {
        Origin::Student(folder) => Path::new(".").join(folder),
        Origin::Shipped(_) => {
            let folder = scratch.join("sources");
            session
                .submission
                .files
                .iter()
                .try_for_each(|(name, text)| files::write(&folder.join(name), text))?;
            folder
        }
    };
    command.current_dir(sources).env(replay::VARIABLE, scratch);
    command.env("PARLAB", std::env::current_exe().or_machine("find this program")?);
    // A sanitizer's report then has lines, and ends in a signal at which a debugger stops.
    for sanitizer in ["ASAN_OPTIONS", "UBSAN_OPTIONS"] {
        command.env(sanitizer, "symbolize=1:abort_on_error=1:handle_abort=0");
    }
    command.envs([("OMP_STACKSIZE", "8M"), ("OMP_WAIT_POLICY", "passive")]);
    parlab_sandbox::foreground::run_interactive(command).or_machine("start the debugger")
}
