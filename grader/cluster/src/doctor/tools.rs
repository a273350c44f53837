//! Rust, C, the cache, MPI, Slurm and Java.

use std::time::Duration;

use parlab_base::os;
use parlab_report::Build;

use super::check::{Check, Status};
use super::diagnosis::Diagnosis;
use super::process::{ProcessError, output_of};

pub const CACHE: &str = "cache";

fn first_line(text: &str) -> &str {
    text.trim().lines().next().unwrap_or_default()
}

pub fn checks(time_limit: Duration) -> Vec<Check> {
    let version =
        |name: &str, program: &str, flag: &str, advice: &str| match output_of(program, &[flag], time_limit) {
            Ok(printed) => Check::ok(name, first_line(&printed)),
            Err(ProcessError::NotFound { .. }) => {
                let text = format!("no {program} is on the PATH; {advice}");
                Check::problem(name, Status::Absent, Diagnosis::NotInstalled, text)
            }
            Err(error) => {
                let text = format!(
                    "`{program} {flag}` failed ({}); repair or reinstall it",
                    first_line(&error.to_string())
                );
                Check::problem(name, Status::Warning, Diagnosis::ToolFails, text)
            }
        };
    let rustc = std::env::var("RUSTC").unwrap_or_else(|_| "rustc".to_owned());
    let rust =
        version("rust", &rustc, "--version", "install Rust with rustup, or run bundles from `parlab build`");
    vec![
        if rust.status == Status::Ok { usable_rust(rust, time_limit) } else { rust },
        for_c("c", Build::Usual),
        for_c("race-detector", Build::Races),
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
        return Check::problem("rust", Status::Fault, Diagnosis::OldRust, text);
    }
    if output_of("cc", &["--version"], time_limit).is_err() {
        let text = "rustc has no linker, `cc`; run `apt install gcc`, or on a Mac `xcode-select --install`";
        return Check::problem("rust", Status::Fault, Diagnosis::NoLinker, text);
    }
    found
}

fn for_c(name: &str, build: Build) -> Check {
    match parlab_compile::c_compiler(build) {
        Ok(version) => Check::ok(name, version),
        Err(why) => Check::problem(name, Status::Absent, Diagnosis::NotInstalled, why.message),
    }
}

/// Without a configuration, `sinfo` does not even tell its version.
fn slurm(time_limit: Duration) -> Check {
    let sinfo = |arguments: &[&str]| output_of("sinfo", arguments, time_limit);
    match sinfo(&["--noheader", "--format=%R"]) {
        Err(ProcessError::NotFound { .. }) => Check::problem(
            "slurm",
            Status::Absent,
            Diagnosis::NotInstalled,
            "no sinfo is on the PATH; only `--slurm` needs it",
        ),
        Ok(names) => {
            let version = sinfo(&["--version"]).ok();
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
        Err(error) => {
            let text = format!(
                "it is installed, but does not answer ({}); see `scontrol ping` and SLURM_CONF",
                first_line(&error.to_string())
            );
            Check::problem("slurm", Status::Warning, Diagnosis::SlurmUnreachable, text)
        }
    }
}

fn cache() -> Check {
    let cache = os::cache_folder();
    let nearest = cache.ancestors().find(|folder| folder.exists()).unwrap_or(&cache);
    match tempfile::tempfile_in(nearest) {
        Ok(_) => Check::ok(CACHE, cache.display().to_string()),
        Err(error) => {
            let text = format!(
                "{} cannot be written ({}); set PARLAB_CACHE to a folder that can",
                cache.display(),
                error.kind()
            );
            Check::problem(CACHE, Status::Fault, Diagnosis::CacheUnwritable, text)
        }
    }
}
