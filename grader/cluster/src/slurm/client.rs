//! Runs Slurm's commands.

use std::io::Write;
use std::process::{Command, Stdio};

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::os;

use super::request::Request;

fn not_started(program: &str, error: &std::io::Error) -> Error {
    Error::machine(format!(
        "cannot run Slurm's `{program}`: {error}; run this on the cluster's login node, or leave --slurm out"
    ))
}

/// Runs one of Slurm's commands with `input`, and returns what it printed.
pub fn output_of(command: &mut Command, input: &str) -> Result<String> {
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

/// Puts a question to a command that a site need not have. One that does not lie beside `sinfo` may be of another
/// installation and tell of another cluster, so it counts as absent.
pub fn ask(program: &str, arguments: &[&str]) -> Option<Result<String>> {
    let program = os::find_program(os::find_program("sinfo")?.with_file_name(program))?;
    Some(output_of(Command::new(program).args(arguments), ""))
}

/// Runs a shell script on a node, with this terminal, and waits. Returns what it printed to a piped `stdout`,
/// or `None` if it failed.
pub fn srun(request: &Request, script: &str, stdout: Stdio) -> Result<Option<String>> {
    let mut command = Command::new("srun");
    command
        .args(["--job-name=parlab", "--quit-on-interrupt", "--wait=0"])
        .args(request.flags())
        .args(["/bin/sh", "-c", script]);
    let output = command.stdin(Stdio::null()).stdout(stdout).stderr(Stdio::inherit()).output();
    let output = output.map_err(|error| not_started("srun", &error))?;
    Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned()))
}
