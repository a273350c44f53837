//! Slurm, through its own commands. It relies on no accounting database: only on `squeue` and on files.
//!
//! `docs/cluster.md` is its manual. Nothing here knows of labs or classes.

pub mod nodes;
mod settings;

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::format;

pub use nodes::node_cpu;
pub use settings::{Request, Settings, SlurmOptions};

/// The hidden command that prints [`node_cpu`].
pub const CPU_COMMAND: &str = "__cpu";

fn not_started(program: &str, error: &std::io::Error) -> Error {
    Error::machine(format!(
        "cannot run Slurm's `{program}`: {error}; run this on the cluster's login node, or leave --slurm out"
    ))
}

/// Runs one of Slurm's commands with `input`, and returns what it printed.
fn ask(command: &mut Command, input: &str) -> Result<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    // A user's own defaults for listings would hide jobs or nodes, or make `scancel` ask questions.
    let is_filter =
        |name: &str| ["SQUEUE_", "SINFO_", "SCANCEL_"].iter().any(|prefix| name.starts_with(prefix));
    for (name, _) in std::env::vars_os().filter(|(name, _)| is_filter(&name.to_string_lossy())) {
        command.env_remove(name);
    }
    let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.map_err(|error| not_started(&program, &error))?;
    // One that refuses its flags reads nothing, and says why below.
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
    let output = child.wait_with_output().or_machine(&format!("wait for {program}"))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => {
            Err(Error::machine(format!("Slurm refused: {}", String::from_utf8_lossy(&output.stderr).trim())))
        }
    }
}

/// Runs a shell script on a node, with this terminal, and waits. Returns what it printed to a piped `stdout`,
/// or `None` if it failed.
pub fn run(request: &Request, script: &str, stdout: Stdio) -> Result<Option<String>> {
    let mut command = Command::new("srun");
    command
        .args(["--job-name=parlab", "--quit-on-interrupt"])
        .args(request.flags())
        .args(["/bin/sh", "-c", script]);
    let output = command.stdin(Stdio::null()).stdout(stdout).stderr(Stdio::inherit()).output();
    let output = output.map_err(|error| not_started("srun", &error))?;
    Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned()))
}

/// The user's jobs of one name. No other job is ever listed or cancelled.
pub struct Queue {
    pub name: String,
}

/// A job, or one task of an array, that has not ended.
pub struct Queued {
    pub id: String,
    pub is_running: bool,
    /// Why it waits.
    pub reason: String,
}

impl Queue {
    /// Submits `count` tasks. Each runs `script` in `folder`, and leaves its log there.
    pub fn submit_array(
        &self,
        request: &Request,
        count: usize,
        most_running: Option<usize>,
        folder: &Path,
        script: &str,
    ) -> Result<()> {
        let mut command = Command::new("sbatch");
        let throttle = most_running.map(|most| format!("%{most}")).unwrap_or_default();
        // Slurm reads `%` and `\` in a log's path as its own. In such a folder, only its own remarks are lost.
        let is_plain = !folder.to_string_lossy().contains(['%', '\\']);
        let output = if is_plain { "--output=%A_%a.log" } else { "--output=/dev/null" };
        let log =
            format!("{}/\"${{SLURM_ARRAY_JOB_ID}}_$SLURM_ARRAY_TASK_ID.log\"", format::shell_word(folder));
        command.current_dir(folder).args(request.flags()).args([output, "--open-mode=append"]);
        command.arg(format!("--job-name={}", self.name)).arg(format!("--array=0-{}{throttle}", count - 1));
        ask(&mut command, &format!("#!/bin/sh\nexec >>{log} 2>&1\n{script}\n")).map(drop)
    }

    pub fn list(&self) -> Result<Vec<Queued>> {
        let mut command = Command::new("squeue");
        command
            .args(["--me", "--all", "--array", "--noheader", "--format=%i|%T|%r"])
            .arg(format!("--name={}", self.name));
        let read = |line: &str| match line.splitn(3, '|').collect::<Vec<_>>()[..] {
            [id, state, reason] => {
                Some(Queued { id: id.to_owned(), is_running: state != "PENDING", reason: reason.to_owned() })
            }
            _ => None,
        };
        Ok(ask(&mut command, "")?.lines().filter_map(read).collect())
    }

    /// Cancels those for which `chosen` holds, and returns how many.
    pub fn cancel(&self, chosen: impl Fn(&Queued) -> bool) -> Result<usize> {
        let ids: Vec<_> = self.list()?.into_iter().filter(chosen).map(|job| job.id).collect();
        if !ids.is_empty() {
            ask(Command::new("scancel").arg("--quiet").args(&ids), "")?;
        }
        Ok(ids.len())
    }
}
