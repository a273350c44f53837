//! Finds the Rust toolchain, and builds the crates that solutions use, once, into the cache.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::{files, hash, terminal};
use parlab_lab::crates::{self, Crates};
use serde::Deserialize;

use super::api;
use super::libraries::TARGET;
pub(super) use super::libraries::{Libraries, built_once};

const OLDEST_RUST: &str = env!("CARGO_PKG_RUST_VERSION");
/// With this, `fearless_simd` never chooses AVX-512, whatever the processor has.
const NO_AVX512: &str = "--cfg=disable_dispatch_avx512";

/// The compiler, and the libraries to hand it.
#[derive(Debug)]
pub struct Dependencies {
    /// The compiler itself, not rustup's stand-in for it.
    pub rustc: PathBuf,
    /// Such as `rustc 1.91.0 (f8297e351 2025-10-28)`.
    pub version: String,
    /// Changes with the compiler and with any of the crates.
    pub key: String,
    pub libraries: Libraries,
}

fn ask(rustc: &Path, arguments: &[&str]) -> Result<String> {
    match Command::new(rustc).args(arguments).output() {
        Ok(output) if output.status.success() => {
            Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
        }
        Ok(output) => Err(Error::machine(format!(
            "rustc does not work here: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        ))),
        Err(_) => Err(Error::machine(
            "rustc was not found; install Rust with rustup, or run `parlab build` where Rust is and bring its file here with --bundle",
        )),
    }
}

impl Dependencies {
    /// With crates `added`, what has been built for the `usual` ones is the starting point.
    pub fn prepare(
        cache: &Path,
        lock_file: &str,
        offline: bool,
        no_avx512: bool,
        (added, usual): (&Crates, Option<&Self>),
    ) -> Result<Self> {
        let flag = if no_avx512 { NO_AVX512 } else { "" };
        let on_path = PathBuf::from(std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
        let in_sysroot = Path::new(&ask(&on_path, &["--print", "sysroot"])?).join("bin/rustc");
        let rustc = if in_sysroot.is_file() { in_sysroot } else { on_path };
        let version = ask(&rustc, &["-vV"])?;
        let numbers =
            |version: &str| Vec::from_iter(version.split('.').map_while(|part| part.parse::<u32>().ok()));
        if let Some(found) = version.split(' ').nth(1).filter(|found| numbers(found) < numbers(OLDEST_RUST)) {
            return Err(Error::machine(format!(
                "rustc {found} is older than {OLDEST_RUST}; run `rustup update`"
            )));
        }
        let manifest = api::solution_manifest("solution-crates", "api", added) + "\n[workspace]\n";
        let sources = parlab_api::SOURCE.iter().map(|&(_, text)| text);
        let parts = [&version, &manifest, api::API_MANIFEST].into_iter().chain(sources);
        let key = hash::key(&parts.chain(no_avx512.then_some(flag)).collect::<Vec<_>>());

        let version = version.lines().next().unwrap_or_default().to_owned();
        let folder = cache.join("crates").join(&key);
        let libraries = built_once(&folder, &folder, || {
            if let Some(usual) = usual.and_then(Self::folder).filter(|_| !folder.join(TARGET).exists()) {
                // Cargo judges by the files' dates, and builds whatever the copy lacks.
                let _ = Command::new("cp").arg("-Rp").args([&usual.join(TARGET), &folder]).output();
            }
            build(&folder, (&manifest, added), lock_file, &rustc, flag, offline)
        })?;
        Ok(Self { rustc, version, key, libraries })
    }

    /// The folder of the cache that holds these crates, which is named by their key.
    pub(crate) fn folder(&self) -> Option<&Path> {
        self.libraries.values().next()?.ancestors().find(|folder| folder.ends_with(&self.key))
    }

    /// The instruction-set extensions that code for `target_cpu` may use.
    pub fn extensions(&self, target_cpu: &str) -> Result<Vec<String>> {
        let known = ask(&self.rustc, &["--print", "target-cpus"])?;
        if !known.lines().any(|line| line.split_whitespace().next() == Some(target_cpu)) {
            return Err(Error::usage(format!(
                "rustc knows no processor `{target_cpu}`; `rustc --print target-cpus` lists them"
            )));
        }
        let settings = ask(&self.rustc, &["--print", "cfg", &format!("-Ctarget-cpu={target_cpu}")])?;
        Ok(settings
            .lines()
            .filter_map(|line| line.strip_prefix("target_feature="))
            .map(|name| name.trim_matches('"').to_owned())
            .collect())
    }
}

/// What Cargo says of a crate that it has built.
#[derive(Deserialize)]
pub(super) struct Artifact {
    /// It ends in `name@version`.
    pub package_id: String,
    pub target: Target,
    pub profile: Profile,
    pub filenames: Vec<PathBuf>,
}

#[derive(Deserialize)]
pub(super) struct Target {
    pub name: String,
    pub kind: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct Profile {
    pub opt_level: String,
}

/// What [`cargo_build`] built.
pub(super) fn artifacts(output: &Output) -> impl Iterator<Item = Artifact> {
    output.stdout.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok())
}

/// Builds the package in `folder`, and fetches crates only if it must.
pub(super) fn cargo_build(
    folder: &Path,
    rustc: &Path,
    rust_flag: &str,
    offline: bool,
    variables: &[(&str, &Path)],
) -> Result<Output> {
    let beside_rustc = rustc.with_file_name("cargo");
    let cargo = |flags: &[&str]| -> Result<Output> {
        let mut command =
            Command::new(if beside_rustc.is_file() { &beside_rustc } else { Path::new("cargo") });
        command
            .args(["build", "--release", "--target-dir=target", "--message-format=json-render-diagnostics"])
            .args(flags);
        // The user's own flags and wrappers could make libraries that a plain rustc cannot link.
        command
            .env("RUSTC", rustc)
            .env("CARGO_ENCODED_RUSTFLAGS", rust_flag)
            .env("RUSTC_WRAPPER", "")
            .env("RUSTC_WORKSPACE_WRAPPER", "");
        command
            .envs(variables.iter().copied())
            .current_dir(folder)
            .output()
            .or_machine("run cargo, which builds the crates that solutions use")
    };
    // Whoever built parlab here has these crates already.
    let mut output = cargo(&["--offline"])?;
    if !output.status.success() && !offline {
        output = cargo(&[])?;
    }
    Ok(output)
}

fn build(
    folder: &Path,
    (manifest, added): (&str, &Crates),
    lock_file: &str,
    rustc: &Path,
    rust_flag: &str,
    offline: bool,
) -> Result<Libraries> {
    terminal::note("Building the crates that solutions use. This happens once, and takes under a minute.");
    api::write_crate(&folder.join("api"))?;
    for (name, text) in [("Cargo.toml", manifest), ("Cargo.lock", lock_file), ("lib.rs", "")] {
        files::write(&folder.join(name), text)?;
    }
    let output = cargo_build(folder, rustc, rust_flag, offline, &[])?;
    if !output.status.success() {
        let log = String::from_utf8_lossy(&output.stderr);
        let flag = if added.is_empty() { "" } else { " --crates LAB/lab.toml" };
        return Err(Error::machine(format!(
            "cannot build the crates that solutions use; run `parlab setup{flag}` once with a network. Cargo said:\n{}",
            log.trim()
        )));
    }
    let is_offered = |artifact: &Artifact| {
        let name = artifact.target.name.as_str();
        let is_added = added
            .versions()
            .any(|(name, version)| artifact.package_id.ends_with(&format!("#{name}@{version}")));
        // A crate that a macro or a build script uses is built a second time, unoptimised.
        (is_added || name == "parlab_api" || crates::USUAL.iter().any(|&(usual, _)| usual == name))
            && (artifact.profile.opt_level != "0" || artifact.target.kind == ["proc-macro"])
    };
    let library = |Artifact { target, filenames, .. }| {
        let with =
            |ending: &str| filenames.iter().find(|file| file.extension().is_some_and(|end| end == ending));
        Some((target.name, with("rlib").or_else(|| with(std::env::consts::DLL_EXTENSION))?.clone()))
    };
    Ok(artifacts(&output).filter(is_offered).filter_map(library).collect())
}
