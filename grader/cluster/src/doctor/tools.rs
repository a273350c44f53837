//! Rust, the cache, MPI, Slurm and Java.

use std::ffi::OsStr;
use std::process::Command;
use std::time::Duration;

use parlab_base::os;
use parlab_sandbox::Ended;

use super::{Check, Status};

const MEMORY_BYTES: u64 = 4 << 30;

/// What a program printed: `None` if there is no such program, and an error if it failed.
pub fn ask(
    program: impl AsRef<OsStr>,
    arguments: &[&str],
    time_limit: Duration,
) -> Option<Result<String, String>> {
    let mut command = Command::new(program);
    command.args(arguments);
    let (ended, printed) = parlab_sandbox::run_to_end(command, None, time_limit, MEMORY_BYTES).ok()?;
    Some(match ended {
        Ended::Exited(status) if status.success() => Ok(printed),
        Ended::Exited(status) if printed.trim().is_empty() => Err(status.to_string()),
        Ended::Exited(_) => Err(printed),
        _ => Err(format!("no answer after {time_limit:?}")),
    })
}

fn first_line(text: &str) -> &str {
    text.trim().lines().next().unwrap_or_default()
}

pub fn checks(time_limit: Duration) -> Vec<Check> {
    let version =
        |name: &str, program: &str, flag: &str, without: &str| match ask(program, &[flag], time_limit) {
            Some(Ok(printed)) => Check::ok(name, first_line(&printed)),
            Some(Err(why)) => {
                let text =
                    format!("`{program} {flag}` failed ({}); repair or reinstall it", first_line(&why));
                Check::problem(name, Status::Warning, "tool-fails", text)
            }
            None => Check::problem(
                name,
                Status::Absent,
                "not-installed",
                format!("no {program} is on the PATH; {without}"),
            ),
        };
    let rustc = std::env::var("RUSTC").unwrap_or_else(|_| "rustc".to_owned());
    let rust =
        version("rust", &rustc, "--version", "install Rust with rustup, or run bundles from `parlab build`");
    vec![
        if rust.status == Status::Ok { usable_rust(rust, time_limit) } else { rust },
        cache(),
        version("mpi", "mpirun", "--version", "only mpi tracks need it"),
        slurm(time_limit),
        version("java", "java", "-version", "only Hadoop jobs need it"),
    ]
}

fn usable_rust(found: Check, time_limit: Duration) -> Check {
    const NEEDED: &str = env!("CARGO_PKG_RUST_VERSION");
    let numbers =
        |version: &str| version.split('.').map_while(|part| part.parse().ok()).collect::<Vec<u32>>();
    if found.text.split(' ').nth(1).is_some_and(|version| numbers(version) < numbers(NEEDED)) {
        let text = format!("{} is older than {NEEDED}; run `rustup update`", found.text);
        return Check::problem("rust", Status::Fault, "old-rust", text);
    }
    if !matches!(ask("cc", &["--version"], time_limit), Some(Ok(_))) {
        let text = "rustc has no linker, `cc`; run `apt install gcc`, or on a Mac `xcode-select --install`";
        return Check::problem("rust", Status::Fault, "no-linker", text);
    }
    found
}

/// Without a configuration, `sinfo` does not even tell its version.
fn slurm(time_limit: Duration) -> Check {
    let sinfo = |arguments: &[&str]| ask("sinfo", arguments, time_limit);
    match sinfo(&["--noheader", "--format=%R"]) {
        None => Check::problem(
            "slurm",
            Status::Absent,
            "not-installed",
            "no sinfo is on the PATH; only `--slurm` needs it",
        ),
        Some(Ok(names)) => {
            let version = sinfo(&["--version"]).and_then(Result::ok);
            let names = names.split_whitespace().collect::<Vec<_>>();
            Check::ok(
                "slurm",
                format!(
                    "{}, with partitions: {}",
                    version.as_deref().map_or("Slurm", first_line),
                    names.join(", ")
                ),
            )
        }
        Some(Err(why)) => {
            let text = format!(
                "it is installed, but does not answer ({}); see `scontrol ping` and SLURM_CONF",
                first_line(&why)
            );
            Check::problem("slurm", Status::Warning, "slurm-unreachable", text)
        }
    }
}

fn cache() -> Check {
    let cache = os::cache_folder();
    let nearest = cache.ancestors().find(|folder| folder.exists()).unwrap_or(&cache);
    match tempfile::tempfile_in(nearest) {
        Ok(_) => Check::ok("cache", cache.display().to_string()),
        Err(error) => {
            let text = format!(
                "{} cannot be written ({}); set PARLAB_CACHE to a folder that can",
                cache.display(),
                error.kind()
            );
            Check::problem("cache", Status::Fault, "cache-unwritable", text)
        }
    }
}
