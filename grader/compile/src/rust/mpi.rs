//! What an mpi track is built against: the `mpi` crate for this machine's library, and the ranks' harness.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use include_dir::Dir;
use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::{files, hash, os, private, terminal};

use super::dependencies::{self, Artifact, Dependencies, Libraries};
use crate::unit::Embedded;

/// The crates that an mpi solution may use beside the usual ones, as lines of a manifest.
pub const CRATES: &str = "mpi = { version = \"0.8\", default-features = false, features = [\"complex\"] }\n\
                          num-complex = { version = \"0.4\", default-features = false, features = [\"std\"] }\n";
const OFFERED: [&str; 2] = ["mpi", "num_complex"];

/// Among the files of the ranks' harness.
const LOCK_FILE: &str = "crates.lock";

/// Why an mpi track cannot be built.
#[derive(Debug, Clone)]
pub enum MpiError {
    /// Something has yet to be installed, so the track is skipped.
    NotInstalled(Error),
    Failed(Error),
}

impl From<Error> for MpiError {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<MpiError> for Error {
    fn from(error: MpiError) -> Self {
        let (MpiError::NotInstalled(error) | MpiError::Failed(error)) = error;
        error
    }
}

#[derive(Debug)]
pub struct MpiDependencies {
    pub crates: Dependencies,
    /// Where the library itself lies.
    pub folders: Vec<PathBuf>,
    /// What its wrapper adds to a C compiler's command.
    pub c_flags: Vec<String>,
}

impl MpiDependencies {
    pub fn prepare(
        base: &Dependencies,
        cache: &Path,
        embedded: Embedded,
        offline: bool,
    ) -> Result<Self, MpiError> {
        let compiler = os::mpi_compiler().map_err(MpiError::NotInstalled)?;
        let lock_file =
            embedded.mpi.get_file(LOCK_FILE).and_then(|file| file.contents_utf8()).unwrap_or_default();
        let shown = Command::new(&compiler).arg("-show").output().or_machine("run MPI's compiler wrapper")?;
        let shown = String::from_utf8_lossy(&shown.stdout);
        let folders =
            shown.split_whitespace().filter_map(|word| word.strip_prefix("-L")).map(PathBuf::from).collect();
        let c_flags = shown.split_whitespace().skip(1).map(str::to_owned).collect();
        // Cargo does not notice another MPI, so each has a folder of its own.
        let library = hash::key(&[&base.version, &compiler.to_string_lossy(), &shown, CRATES, lock_file]);
        let key = hash::key(&[&library, &base.key, &embedded.harness_key()]);
        let project = cache.join("mpi").join(&library);
        let folder = project.join(&key);
        let mut variables = vec![("MPICC", compiler.as_path())];
        // The wrapper from conda-forge names a compiler that is not installed with it.
        if shown.split_whitespace().next().is_some_and(|named| os::find_program(named).is_none()) {
            variables.extend(["OMPI_CC", "MPICH_CC"].map(|name| (name, Path::new("cc"))));
        }
        let libraries = dependencies::built_once(&project, &folder, || {
            let mut libraries = base.libraries.clone();
            libraries.values_mut().for_each(|path| *path = folder.join(path.file_name().unwrap_or_default()));
            libraries.extend(build_crates(base, &variables, lock_file, &project, &folder, offline)?);
            libraries
                .insert("parlab_mpi".to_owned(), build_harness(base, embedded.mpi, &libraries, &folder)?);
            Ok::<_, MpiError>(libraries)
        })?;
        let rustc = base.rustc.clone();
        let version = base.version.clone();
        Ok(Self { crates: Dependencies { rustc, version, key, libraries }, folders, c_flags })
    }

    /// What rustc is given beside the usual flags.
    pub fn flags(&self) -> Vec<String> {
        // With line tables, a waiting rank can say which line of the solution it is on.
        let mut flags = ["-Cstrip=none", "-Cdebuginfo=line-tables-only"].map(str::to_owned).to_vec();
        flags.extend(
            cfg!(target_os = "linux").then(|| "-Clink-arg=-Wl,--compress-debug-sections=zlib".to_owned()),
        );
        for folder in self.folders.iter().map(|folder| folder.display()) {
            flags.extend([format!("-Lnative={folder}"), format!("-Clink-arg=-Wl,-rpath,{folder}")]);
        }
        flags
    }
}

/// Builds the `mpi` crate in `project`, and gathers every library that a solution needs in `folder`.
fn build_crates(
    base: &Dependencies,
    variables: &[(&str, &Path)],
    lock_file: &str,
    project: &Path,
    folder: &Path,
    offline: bool,
) -> Result<Libraries, MpiError> {
    if !project.join("target").exists() {
        terminal::note(
            "Building the `mpi` crate for this machine's MPI. This happens once, and takes about a minute.",
        );
        let manifest = format!(
            "[package]\nname = \"mpi-crates\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\n[lib]\npath = \"lib.rs\"\n\n\
             [dependencies]\n{CRATES}\n[workspace]\n"
        );
        for (name, text) in [("Cargo.toml", manifest.as_str()), ("Cargo.lock", lock_file), ("lib.rs", "")] {
            files::write(&project.join(name), text)?;
        }
    }
    let output = dependencies::cargo_build(project, &base.rustc, "", offline, variables)?;
    if !output.status.success() {
        let log = String::from_utf8_lossy(&output.stderr);
        return Err(match log.contains("Unable to find libclang") {
            true => MpiError::NotInstalled(Error::machine(
                "the `mpi` crate needs libclang; install it with `sudo apt install libclang-dev`, or set LIBCLANG_PATH",
            )),
            false => MpiError::Failed(Error::machine(format!(
                "cannot build the `mpi` crate; it needs a network once. Cargo said:\n{}",
                log.trim()
            ))),
        });
    }

    // What only the build scripts use is not optimised, and is left behind.
    let needed = dependencies::artifacts(&output).filter(|artifact| {
        artifact.target.kind == ["proc-macro"]
            || artifact.target.kind == ["lib"] && artifact.profile.opt_level != "0"
    });
    let gather = |file: &Path| -> Result<PathBuf> {
        let linked = folder.join(file.file_name().unwrap_or_default());
        if !linked.exists() && fs::hard_link(file, &linked).is_err() {
            files::write(&linked, fs::read(file).or_machine("read the cache")?)?;
        }
        Ok(linked)
    };
    let mut offered = Libraries::new();
    for Artifact { target, filenames, .. } in needed {
        for file in filenames.iter().filter(|file| file.extension().is_none_or(|end| end != "rmeta")) {
            let linked = gather(file)?;
            offered.extend(OFFERED.contains(&target.name.as_str()).then(|| (target.name.clone(), linked)));
        }
    }
    let usual = base.libraries.values().find_map(|library| fs::read_dir(library.parent()?).ok());
    let usual = usual.into_iter().flatten().flatten().map(|entry| entry.path());
    usual
        .filter(|file| {
            file.extension().is_some_and(|end| end == "rlib" || end == std::env::consts::DLL_EXTENSION)
        })
        .try_for_each(|file| gather(&file).map(drop))?;
    Ok(offered)
}

fn build_harness(
    base: &Dependencies,
    harness: &Dir,
    libraries: &Libraries,
    folder: &Path,
) -> Result<PathBuf> {
    let source = private::temporary_folder().or_machine("make a temporary folder")?;
    harness.files().try_for_each(|file| files::write(&source.path().join(file.path()), file.contents()))?;
    let library = folder.join("libparlab_mpi.rlib");
    let output = Command::new(&base.rustc)
        .current_dir(source.path())
        // As one unit, it brings all of its MPI calls into a program, ahead of the library's.
        .args([
            "--edition=2024",
            "--crate-name=parlab_mpi",
            "--crate-type=rlib",
            "-Copt-level=2",
            "-Ccodegen-units=1",
        ])
        .args(libraries.iter().map(|(name, library)| format!("--extern={name}={}", library.display())))
        .arg(format!("-Ldependency={}", folder.display()))
        .args(["lib.rs".as_ref(), "-o".as_ref(), library.as_os_str()])
        .output()
        .or_machine("run rustc")?;
    if !output.status.success() {
        let log = String::from_utf8_lossy(&output.stderr);
        return Err(Error::machine(format!(
            "the ranks' harness does not build with this MPI:\n{}",
            log.trim()
        )));
    }
    Ok(library)
}
