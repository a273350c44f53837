//! Peers: other people's tools doing a lab's work, built on this machine. `peer.h` describes the exchange.
//!
//! A peer gets the same inputs in the same kind of memory as a solution, and is frozen between calls like one. It
//! reads its own clock, so it is spared the harness's cost.

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use parlab_api::wire::{self, Argument};
use parlab_reference::{Precision, Signature, Values};

use super::plan::{FOLDER, PeerPlan};
use crate::course::Assignment;
use crate::run::arena::Arena;
use crate::run::child::{self, Bounds, Child, Ended, Printed};
use crate::{files, os};

const TIME_LIMIT: Duration = Duration::from_secs(120);
const MEMORY_BYTES: u64 = 16 << 30;
const PRINTED_BYTES: usize = 1 << 20;
const ANSWER_BYTES: usize = 12;

pub struct Peer {
    process: Child,
    printed: Printed,
    arena: Arena,
    signature: Signature,
    precision: Precision,
}

/// A peer that is ready to start.
pub struct Program {
    folder: tempfile::TempDir,
    /// The program, and its arguments.
    words: Vec<OsString>,
    precision: Precision,
}

impl Program {
    /// An error says why the peer cannot take part, most often a tool that is not installed.
    pub fn build(assignment: &Assignment, plan: &PeerPlan, precision: Precision) -> Result<Self, String> {
        let folder = tempfile::tempdir().map_err(text)?;
        let source = assignment.folder.data(&format!("{FOLDER}/{}", plan.file)).map_err(text)?;
        files::write(&folder.path().join(&plan.file), source).map_err(text)?;
        files::write(&folder.path().join("peer.h"), include_str!("peer.h")).map_err(text)?;
        Ok(Self { words: compile(folder.path(), plan, precision)?, folder, precision })
    }
}

impl Peer {
    /// One process serves inputs of one size.
    pub fn start(assignment: &Assignment, program: &Program) -> Result<Self, String> {
        let mut command = Command::new(&program.words[0]);
        command.args(&program.words[1..]).current_dir(program.folder.path());
        command.env("OMP_NUM_THREADS", os::cores().to_string());

        let (arena, printed) = (Arena::new().map_err(text)?, Printed::new(PRINTED_BYTES).map_err(text)?);
        let descriptors = vec![(wire::ARENA_FD, arena.descriptor().map_err(text)?)];
        let cannot = format!("cannot start {}", command.get_program().display());
        let process = Child::spawn_in(None, command, &printed, descriptors)
            .map_err(|error| format!("{cannot}: {error}"))?;
        Ok(Self {
            process,
            printed,
            arena,
            signature: assignment.lab.signature(),
            precision: program.precision,
        })
    }

    /// Its outputs, and the seconds that it took over them.
    pub fn call(&mut self, inputs: &Values) -> Result<(Values, f64), String> {
        let arguments = self
            .arena
            .load(&self.signature, self.precision, std::slice::from_ref(inputs))
            .map_err(text)?
            .concat();
        let words = arguments.iter().map(|argument| match argument {
            Argument::Array { offset, bytes } => format!(" {offset} {bytes}"),
            Argument::Count { value } => format!(" {value}"),
            Argument::Real { value } => format!(" {value:e}"),
        });
        let line = format!("{}{}\n", self.arena.bytes(), words.collect::<String>());
        // If the process has died, waiting for its answer says how.
        let _ = self.process.control.write_all(line.as_bytes());

        self.process.thaw();
        let bounds = Bounds {
            deadline: Instant::now() + TIME_LIMIT,
            memory_bytes: MEMORY_BYTES,
            message_bytes: ANSWER_BYTES,
        };
        let answer = self.process.receive(&mut self.printed, bounds);
        self.process.freeze();
        let printed = self.printed.take();
        let answer = answer.map_err(|ended| explain(ended, printed.lines().next_back()))?;
        let seconds = answer.last_chunk().map(|bytes| f64::from_le_bytes(*bytes));
        let seconds = seconds
            .filter(|seconds| (1e-9..=TIME_LIMIT.as_secs_f64()).contains(seconds))
            .ok_or("its answer is not a time")?;
        Ok((self.arena.outputs(&self.signature, self.precision, &arguments).map_err(text)?, seconds))
    }
}

/// Compiles the peer if its language needs that, and returns the command that runs it.
fn compile(folder: &Path, plan: &PeerPlan, precision: Precision) -> Result<Vec<OsString>, String> {
    let tool = |variable, usual: &str| {
        std::env::var_os(variable).filter(|name| !name.is_empty()).unwrap_or_else(|| usual.into())
    };
    let mut command = match Path::new(&plan.file).extension().and_then(|extension| extension.to_str()) {
        Some("c") => Command::new(tool("CC", "cc")),
        Some("cu") => Command::new(tool("NVCC", "nvcc")),
        Some("py") => return Ok(vec![tool("PYTHON", "python3"), folder.join(&plan.file).into()]),
        _ => return Err("a peer is a .c, .cu or .py file".to_owned()),
    };
    let real = if precision == Precision::F32 { "-DReal=float" } else { "-DReal=double" };
    let program = folder.join("peer-program");
    command
        .current_dir(folder)
        .arg(Path::new(".").join(&plan.file))
        .arg(real)
        .arg("-o")
        .arg(&program)
        .args(&plan.flags);
    match child::run_to_end(command, TIME_LIMIT, MEMORY_BYTES).map_err(text)? {
        (Ended::Exited(status), _) if status.success() => Ok(vec![program.into()]),
        (ended, printed) => {
            let first_error = printed.lines().find(|line| line.contains("error"));
            Err(format!("it does not build here: {}", explain(ended, first_error.or(printed.lines().next()))))
        }
    }
}

fn explain(ended: Ended, printed: Option<&str>) -> String {
    match (ended, printed) {
        (Ended::Exited(_), Some(line)) => line.trim().to_owned(),
        (Ended::Exited(status), None) => format!("it ended ({status})"),
        (Ended::OutOfTime, _) => format!("it took more than {} s", TIME_LIMIT.as_secs()),
        (Ended::OutOfMemory | Ended::Overstepped(_), _) => "it went over its limits".to_owned(),
        (Ended::Flooded, _) => "it said too much".to_owned(),
    }
}

fn text(error: impl ToString) -> String {
    error.to_string()
}
