//! Runs rustc in a sandbox. Sources go in and one program comes out, so a build never touches the cache.

use std::fs;
use std::io;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::files;
use parlab_lab::Folder;
use parlab_sandbox::{Confinement, Ended, Sandbox};

use super::dependencies::Dependencies;
use super::{glue, messages};
use crate::cache::PROGRAM;
use crate::workshop::{COMPILER_MEMORY_BYTES, copy_out, hand_over};

/// Needs the standard library, the kit's crates and the linker, as a solution does.
const SOUND_PROGRAM: &str = "fn main() { parlab_api::harness::exit_with_parent() }\n";
const SOUND_PROGRAM_TIME: Duration = Duration::from_secs(120);

type MakeCommand<'a> = &'a dyn Fn(&Dependencies) -> Command;

#[derive(Debug)]
pub struct ConfinedRustc {
    confinement: Confinement,
    /// The compiler and the crates, where a sandbox's user can reach them.
    reachable: OnceLock<Result<Dependencies>>,
    /// Whether any program has been built in a sandbox.
    proven: AtomicBool,
    /// Folders of libraries that lie outside the system's.
    libraries: Vec<PathBuf>,
}

impl ConfinedRustc {
    /// For crates that link with what lies in `libraries`.
    pub fn new(confinement: Confinement, libraries: &[PathBuf]) -> Self {
        Self {
            confinement,
            reachable: OnceLock::new(),
            proven: AtomicBool::new(false),
            libraries: libraries.to_vec(),
        }
    }

    /// Compiles the files in `folder`, and puts the program beside them if that succeeds.
    pub fn compile(
        &self,
        dependencies: &Dependencies,
        command: MakeCommand,
        folder: &Path,
        time_limit: Duration,
    ) -> Result<(Ended, String)> {
        let reach =
            || self.reach(dependencies).or_machine("put the compiler within a confined build's reach");
        let dependencies = self.reachable.get_or_init(reach).as_ref().map_err(Error::clone)?;
        let sandbox = self.sandbox(dependencies)?;
        for name in Folder::Disk(folder.to_owned()).tree("") {
            files::write(
                &sandbox.scratch().join(&name),
                fs::read(folder.join(&name)).or_machine("read the cache")?,
            )?;
        }
        hand_over(&sandbox, sandbox.scratch()).or_machine("write to the temporary folder")?;
        let (ended, log) = parlab_sandbox::run_to_end(
            command(dependencies),
            Some(Arc::clone(&sandbox)),
            time_limit,
            COMPILER_MEMORY_BYTES,
        )?;
        if ended.is_success() {
            copy_out(&sandbox.scratch().join(PROGRAM), &folder.join(PROGRAM))
                .or_machine("write to the cache")?;
            self.proven.store(true, Ordering::Relaxed);
        } else if !self.proven.load(Ordering::Relaxed) {
            self.prove(dependencies, command)?;
        }
        Ok((ended, log))
    }

    /// A failed build is the student's only if a sound program does build in a sandbox.
    fn prove(&self, dependencies: &Dependencies, command: MakeCommand) -> Result<()> {
        let sandbox = self.sandbox(dependencies)?;
        sandbox.add_file(glue::MAIN, SOUND_PROGRAM).or_machine("write to the temporary folder")?;
        let (ended, log) = parlab_sandbox::run_to_end(
            command(dependencies),
            Some(Arc::clone(&sandbox)),
            SOUND_PROGRAM_TIME,
            COMPILER_MEMORY_BYTES,
        )?;
        if !ended.is_success() {
            return Err(Error::machine(format!(
                "rustc cannot build even a sound program while it is confined; see \"When a layer is in the way\" in docs/confinement.md. It said: {}",
                messages::placeless(&log).trim()
            )));
        }
        self.proven.store(true, Ordering::Relaxed);
        Ok(())
    }

    fn sandbox(&self, dependencies: &Dependencies) -> Result<Arc<Sandbox>> {
        let crates =
            dependencies.libraries.values().filter_map(|library| library.parent().map(Path::to_owned));
        let own = [dependencies.rustc.clone(), sysroot(&dependencies.rustc).join("lib")];
        self.confinement
            .for_compiler(crates.chain(own).chain(self.libraries.clone()).collect(), COMPILER_MEMORY_BYTES)
            .map(Arc::new)
            .or_machine("make a folder for the build")
    }

    fn reach(&self, dependencies: &Dependencies) -> io::Result<Dependencies> {
        let root = sysroot(&dependencies.rustc);
        let rustc = match dependencies.rustc.strip_prefix(&root) {
            Ok(program) if dependencies.rustc.is_absolute() => {
                self.confinement.lend(&root, &toolchain_parts(&root, program))?.join(program)
            }
            _ => dependencies.rustc.clone(),
        };
        let mut libraries = dependencies.libraries.clone();
        // Cargo puts them all in one folder, with the crates that they use in turn.
        if let Some(folder) = dependencies.libraries.values().find_map(|library| library.parent()) {
            let lent = self.confinement.lend(folder, &names_in(folder, Path::new("")))?;
            libraries
                .values_mut()
                .for_each(|library| *library = lent.join(library.file_name().unwrap_or_default()));
        }
        Ok(Dependencies {
            rustc,
            version: dependencies.version.clone(),
            key: dependencies.key.clone(),
            libraries,
        })
    }
}

fn sysroot(rustc: &Path) -> PathBuf {
    rustc.ancestors().nth(2).unwrap_or(Path::new("/usr")).to_owned()
}

/// The entries of `root/folder`, as paths from `root`.
fn names_in(root: &Path, folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(root.join(folder))
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| folder.join(entry.file_name()))
        .collect()
}

/// What a build needs of a toolchain: not its documents, its sources or its other targets.
fn toolchain_parts(root: &Path, program: &Path) -> Vec<PathBuf> {
    let is_named =
        |path: &Path, words: &[&str]| words.iter().any(|word| path.to_string_lossy().contains(word));
    let shared = names_in(root, Path::new("lib"))
        .into_iter()
        .filter(|path| is_named(path, &["librustc", "libLLVM", "libstd"]));
    let targets = names_in(root, Path::new("lib/rustlib")).into_iter().filter(|path| {
        is_named(path, &[std::env::consts::ARCH])
            && is_named(path, &[std::env::consts::OS])
            && root.join(path).is_dir()
    });
    shared.chain(targets).chain([program.to_owned()]).collect()
}
