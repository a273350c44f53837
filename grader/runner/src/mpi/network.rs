//! Keeps MPI off the machine's network, or refuses to start it.

use std::io;
use std::process::Command;
use std::sync::Arc;

use parlab_base::error::{Error, Result};
use parlab_base::{os, terminal};
use parlab_sandbox::{
    Child, Confinement, OutputPipe, Sandbox, Supervisor, can_keep_to_loopback, on_loopback,
};

/// Lets MPI start where it cannot be kept off the network.
const OPEN_VARIABLE: &str = "PARLAB_MPI_OPEN_NETWORK";

/// Refuses if the launcher would listen on every interface, or if a confined submission would share the network.
pub fn check(confinement: Option<&Confinement>) -> Result<()> {
    let is_allowed = || {
        os::variable(OPEN_VARIABLE).is_some_and(|value| value == "1")
            || confinement.is_some_and(Confinement::is_waived)
    };
    if os::ranks::has_private_networks() || confinement.is_none() && can_keep_to_loopback() || is_allowed() {
        return Ok(());
    }
    let danger = match confinement {
        Some(_) => "a submission's ranks could use yours; that takes root or user namespaces on Linux",
        None => "its launcher would listen on every interface while it runs",
    };
    Err(Error::machine(format!(
        "this machine gives MPI no network of its own, so {danger}. To accept that, set {OPEN_VARIABLE}=1"
    )))
}

/// Starts a launcher in a network of its own, or else with its listeners on loopback, or else as it is.
pub fn spawn(
    mut command: Command,
    sandbox: Option<Arc<Sandbox>>,
    output: OutputPipe,
) -> io::Result<(Child, Option<Supervisor>)> {
    static WARNING: std::sync::Once = std::sync::Once::new();
    let is_private = os::ranks::has_private_networks();
    if sandbox.is_some() && !is_private {
        WARNING.call_once(|| {
            terminal::note(
                "This machine gives MPI no network of its own, so a submission's ranks can use yours.",
            );
        });
    }
    os::ranks::use_private_network(&mut command);
    let start = move || Child::spawn(command, sandbox, output, Vec::new());
    if is_private || !can_keep_to_loopback() {
        return Ok((start()?, None));
    }
    on_loopback(start).map(|(child, loopback)| (child, Some(loopback)))
}
