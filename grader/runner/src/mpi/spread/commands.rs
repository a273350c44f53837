//! The commands of Open MPI's launcher and daemons, for ranks on several hosts.

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::process::Command;

use parlab_api::wire::ranks::{FOLDER_VARIABLE, HOST_PREFIX, NETWORK_VARIABLE, RELAY};

use crate::mpi::launcher::{Folders, Launcher, OPEN_MPI_FLAGS};

const DAEMONS: [&str; 2] = ["orted", "prted"];
/// The setting for the network on which the daemons talk.
const DAEMONS_NETWORK: &str = "oob_tcp_if_include";

const SETTINGS: [(&str, &str); 6] = [
    ("OMPI_MCA_btl", "self,vader,tcp"),
    ("OMPI_MCA_plm", "rsh"),
    // The launcher itself asks for every daemon, and each stays the child of its agent.
    ("OMPI_MCA_plm_rsh_no_tree_spawn", "1"),
    ("OMPI_MCA_orte_leave_session_attached", "1"),
    ("OMPI_MCA_routed", "direct"),
    ("OMPI_MCA_mpi_yield_when_idle", "1"),
];

/// The host of `rank`. The ranks are dealt out in turn, so that every case of two or more crosses a link.
pub fn host_of(rank: usize, hosts: usize) -> usize {
    rank % hosts
}

/// Keeps `command` to the interface that has the address `own`. Left to itself, it would also try those that lead nowhere.
fn on_network(mut command: Command, own: Ipv4Addr) -> Command {
    // Open MPI 4 misreads a prefix of 32 bits.
    let network = format!("{own}/31");
    command
        .envs(SETTINGS)
        .env(format!("OMPI_MCA_{DAEMONS_NETWORK}"), &network)
        .env(NETWORK_VARIABLE, network);
    command
}

/// The daemon's program, which lies beside the launcher.
pub fn daemon_program(launcher: &Launcher) -> PathBuf {
    let real = launcher.program.canonicalize().unwrap_or_else(|_| launcher.program.clone());
    DAEMONS
        .into_iter()
        .map(|name| real.with_file_name(name))
        .find(|path| path.exists())
        .unwrap_or_else(|| real.with_file_name(DAEMONS[0]))
}

/// Starts `size` ranks from the first of `hosts`.
pub fn launcher(launcher: &Launcher, hosts: &[Folders], size: usize, own: Ipv4Addr) -> Command {
    let mut command = on_network(Launcher::outside_any_job(&launcher.program, &hosts[0]), own);
    // The setting is split at spaces, so the program is named from the folder that the launcher runs in.
    let relay = hosts[0].program.file_name().unwrap_or_default().to_string_lossy();
    command.current_dir(hosts[0].program.parent().unwrap_or(&hosts[0].scratch));
    command
        .env("OMPI_MCA_plm_rsh_agent", format!("./{relay} {RELAY}"))
        .env(FOLDER_VARIABLE, &hosts[0].shared);
    command.args(OPEN_MPI_FLAGS);
    for rank in 0..size {
        let host = host_of(rank, hosts.len());
        let name = if host == 0 { "localhost".to_owned() } else { format!("{HOST_PREFIX}{host}") };
        command.args((rank > 0).then_some(":")).args(["-n", "1", "--host", &name, "--wdir"]);
        command.args([&hosts[host].scratch, &hosts[host].program, &hosts[host].shared]).arg(size.to_string());
    }
    command
}

/// The daemon that the launcher has asked a shell for with `line`. Only its arguments are taken from that.
pub fn daemon(launcher: &Launcher, line: &str, folders: &Folders, own: Ipv4Addr) -> Option<Command> {
    let words = shlex::split(line)?;
    let start =
        words.iter().position(|word| DAEMONS.iter().any(|name| word.rsplit('/').next() == Some(name)))?;
    let mut arguments = words[start + 1..].to_vec();
    // It passes on its own settings, and these are of the first host.
    while let Some(at) = arguments
        .windows(3)
        .position(|setting| setting[1].ends_with("_if_include") || setting[1] == "plm_rsh_agent")
    {
        arguments.drain(at..at + 3);
    }
    let mut command = on_network(Launcher::outside_any_job(&daemon_program(launcher), folders), own);
    command
        .env("OMPI_MCA_plm_rsh_agent", format!("./{} {RELAY}", folders.program.file_name()?.to_str()?))
        .current_dir(folders.program.parent()?);
    command.args(arguments);
    Some(command)
}
