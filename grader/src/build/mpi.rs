//! What an mpi track is built against: the `mpi` crate for this machine's library, and the ranks' harness.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use parlab_reference::mpi::{Distributed, View};
use parlab_reference::{Kind, Role, Signature};

use super::dependencies::{self, Artifact, Dependencies, Libraries};
use super::glue;
use crate::course::Track;
use crate::error::{Error, OrMachine, Result};
use crate::run::mpi::launcher;
use crate::{files, terminal};

/// The crates that an mpi solution may use beside the usual ones, as lines of a manifest.
pub const CRATES: &str = "mpi = { version = \"0.8\", default-features = false, features = [\"complex\"] }\n\
                          num-complex = { version = \"0.4\", default-features = false, features = [\"std\"] }\n";
const OFFERED: [&str; 2] = ["mpi", "num_complex"];
const LOCK_FILE: &str = include_str!("../../mpi/crates.lock");
const HARNESS: [(&str, &str); 8] = [
    ("lib.rs", include_str!("../../mpi/lib.rs")),
    ("call_log.rs", include_str!("../../mpi/call_log.rs")),
    ("calls.rs", include_str!("../../mpi/calls.rs")),
    ("collectives.rs", include_str!("../../mpi/collectives.rs")),
    ("data.rs", include_str!("../../mpi/data.rs")),
    ("pipes.rs", include_str!("../../mpi/pipes.rs")),
    ("wait.rs", include_str!("../../mpi/wait.rs")),
    ("watcher.rs", include_str!("../../mpi/watcher.rs")),
];
/// In the error for a machine on which the `mpi` crate cannot read MPI's header.
pub const NO_LIBCLANG: &str = "the `mpi` crate needs libclang";

#[derive(Debug)]
pub struct MpiDependencies {
    pub crates: Dependencies,
    /// Where the library itself lies.
    pub folders: Vec<PathBuf>,
}

impl MpiDependencies {
    pub fn prepare(base: &Dependencies, cache: &Path, offline: bool) -> Result<Self> {
        let compiler = launcher::compiler().map_err(Error::machine)?;
        let shown = Command::new(&compiler).arg("-show").output().or_machine("run MPI's compiler wrapper")?;
        let shown = String::from_utf8_lossy(&shown.stdout);
        let folders =
            shown.split_whitespace().filter_map(|word| word.strip_prefix("-L")).map(PathBuf::from).collect();
        // Cargo does not notice another MPI, so each has a folder of its own.
        let library = files::key(&[&base.version, &compiler.to_string_lossy(), &shown, CRATES, LOCK_FILE]);
        let key = files::key(&[&library, &base.key, &HARNESS.map(|(_, text)| text).concat()]);
        let project = cache.join("mpi").join(&library);
        let folder = project.join(&key);
        let libraries = dependencies::built_once(&project, &folder, || {
            let mut libraries = base.libraries.clone();
            libraries.values_mut().for_each(|path| *path = folder.join(path.file_name().unwrap_or_default()));
            libraries.extend(build_crates(base, &compiler, &project, &folder, offline)?);
            libraries.insert("parlab_mpi".to_owned(), build_harness(base, &libraries, &folder)?);
            Ok(libraries)
        })?;
        let (rustc, version) = (base.rustc.clone(), base.version.clone());
        Ok(Self { crates: Dependencies { rustc, version, key, libraries }, folders })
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
    compiler: &Path,
    project: &Path,
    folder: &Path,
    offline: bool,
) -> Result<Libraries> {
    if !project.join("target").exists() {
        terminal::note(
            "Building the `mpi` crate for this machine's MPI. This happens once, and takes about a minute.",
        );
        let manifest = format!(
            "[package]\nname = \"mpi-crates\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\n[lib]\npath = \"lib.rs\"\n\n\
             [dependencies]\n{CRATES}\n[workspace]\n"
        );
        for (name, text) in [("Cargo.toml", manifest.as_str()), ("Cargo.lock", LOCK_FILE), ("lib.rs", "")] {
            files::write(&project.join(name), text)?;
        }
    }
    let output = dependencies::cargo_build(project, &base.rustc, "", offline, &[("MPICC", compiler)])?;
    if !output.status.success() {
        let log = String::from_utf8_lossy(&output.stderr);
        return Err(Error::machine(match log.contains("Unable to find libclang") {
            true => format!(
                "{NO_LIBCLANG}; install it with `sudo apt install libclang-dev`, or set LIBCLANG_PATH"
            ),
            false => {
                format!("cannot build the `mpi` crate; it needs a network once. Cargo said:\n{}", log.trim())
            }
        }));
    }

    // What only the build scripts use is not optimised, and is left behind.
    let needed = dependencies::artifacts(&output).filter(|artifact| {
        artifact.target.kind == ["proc-macro"]
            || artifact.target.kind == ["lib"] && artifact.profile.opt_level != "0"
    });
    let gather = |file: &Path| {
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

fn build_harness(base: &Dependencies, libraries: &Libraries, folder: &Path) -> Result<PathBuf> {
    let source = tempfile::tempdir().or_machine("make a temporary folder")?;
    HARNESS.iter().try_for_each(|(name, text)| files::write(&source.path().join(name), text))?;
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

/// How the function of an mpi track is declared, and the generated files that call it.
pub fn glue(
    signature: &Signature,
    lab: &dyn Distributed,
    own_files: &[&str],
) -> (String, Vec<(String, String)>) {
    let mut parameters = vec![("world", "&SimpleCommunicator".to_owned(), "world".to_owned())];
    for ((name, kind, fetch), parameter) in
        glue::parameters(signature, Track::Mpi).into_iter().zip(&signature.parameters)
    {
        let access = if matches!(parameter.kind, Kind::Array { role: Role::In, .. }) { "&" } else { "&mut " };
        parameters.push(match lab.view(name) {
            None => (name, kind, fetch),
            Some(View::Rank) => (name, "Rank".to_owned(), format!("{fetch} as mpi::Rank")),
            Some(View::Number) => {
                (name, format!("{access}usize"), "&mut call.array::<usize>()[0]".to_owned())
            }
            Some(View::Complex) => {
                (name, format!("{access}[Complex<Real>]"), format!("parlab_mpi::complex({fetch})"))
            }
        });
    }
    let declared: Vec<_> = parameters.iter().map(|(name, kind, _)| format!("{name}: {kind}")).collect();
    let arguments: Vec<_> = parameters.iter().map(|(_, _, fetch)| fetch.as_str()).collect();
    let function = format!(
        "pub fn call(world: &mpi::topology::SimpleCommunicator, call: &mut parlab_api::harness::Call<'_>) {{ \
         let (): () = solution::{}({}); }}",
        signature.function,
        arguments.join(", ")
    );
    let serve = |entry: &str| format!("parlab_mpi::serve({entry}, &{own_files:?})");
    let files = glue::around(signature, Track::Mpi, &function, "world, call", serve);
    (format!("pub fn {}({})", signature.function, declared.join(", ")), files)
}
