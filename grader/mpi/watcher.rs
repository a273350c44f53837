//! The process that the launcher starts. It runs the rank as its child, and says when and how that ended.
//!
//! The launcher would otherwise end every rank as soon as one died, and only its own text would say which.

use std::ffi::c_int;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

use parlab_api::wire::{self, ranks};

use crate::pipes;

const SIGKILL: c_int = 9;
/// Where Open MPI, PMIx, MPICH and Slurm put a process's rank.
const RANK_VARIABLES: [&str; 4] = ["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"];

unsafe extern "C" {
    safe fn kill(pid: c_int, signal: c_int) -> c_int;
    #[cfg(target_os = "linux")]
    fn prctl(option: c_int, ...) -> c_int;
}

/// Ends this process with its parent, even while it is stopped.
pub fn die_with_parent() {
    // SAFETY: PR_SET_PDEATHSIG, which is 1, takes a signal and no pointer.
    #[cfg(target_os = "linux")]
    unsafe {
        prctl(1, SIGKILL as usize);
    }
    parlab_api::harness::exit_with_parent();
}

pub fn watch(folder: &Path) -> io::Result<()> {
    static HAS_ENDED: AtomicBool = AtomicBool::new(false);
    die_with_parent();
    let rank = RANK_VARIABLES.iter().find_map(|name| std::env::var(name).ok()?.parse::<usize>().ok());
    let rank = rank.ok_or_else(|| io::Error::other("the launcher did not say which rank this is"))?;
    let to_write = |file| File::options().write(true).open(ranks::path(folder, file, rank));
    let events = to_write(ranks::EVENTS)?;
    let prints = to_write(ranks::PRINTS)?;
    let mut lifeline = File::open(ranks::path(folder, ranks::LIFELINE, 0))?;
    let mut child = Command::new(std::env::current_exe()?)
        .args(std::env::args_os().skip(1))
        .arg(rank.to_string())
        // The launcher gives every host the first one's settings, and these are each host's own.
        .env("OMPI_MCA_btl_vader_backing_directory", folder)
        .envs(
            std::env::var_os(ranks::NETWORK_VARIABLE).map(|network| ("OMPI_MCA_btl_tcp_if_include", network)),
        )
        .stdin(Stdio::null())
        .stdout(prints.try_clone()?)
        .stderr(prints)
        .spawn()?;
    let pid = child.id() as c_int;
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let status = child.wait().map_or(0, ExitStatus::into_raw) as u32;
            HAS_ENDED.store(true, Ordering::SeqCst);
            // If the grader has gone, nobody is left to tell.
            let _ = wire::send(&events, &ranks::RankEvent::Ended { at: pipes::now(), status });
        });
        let _ = lifeline.read_to_end(&mut Vec::new());
        if !HAS_ENDED.load(Ordering::SeqCst) && kill(pid, SIGKILL) != 0 {
            // A confined process may signal nobody; its child goes when it does.
            std::process::exit(0);
        }
    });
    Ok(())
}

/// Stands in for `ssh`, whose `arguments` are a host and a command. The grader starts that command there, confined.
pub fn relay(arguments: &[std::ffi::OsString]) -> io::Result<()> {
    die_with_parent();
    let words: Vec<_> = arguments.iter().map(|word| word.to_string_lossy()).collect();
    let host = words.first().and_then(|host| host.strip_prefix(ranks::HOST_PREFIX)?.parse().ok());
    let (host, folder) =
        host.zip(std::env::var_os(ranks::FOLDER_VARIABLE)).ok_or(io::ErrorKind::InvalidInput)?;
    let mut lifeline = File::open(ranks::path(Path::new(&folder), ranks::LIFELINE, 0))?;
    wire::send(
        File::options().write(true).open(ranks::path(Path::new(&folder), ranks::DAEMON, host))?,
        &words[1..].join(" "),
    )?;
    // The launcher takes the end of this process for that of the daemon.
    lifeline.read_to_end(&mut Vec::new()).map(drop)
}
