//! Builds a solution with one call of rustc, and keeps the programs in the cache.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::SystemTime;

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::{hash, os};
use parlab_report::CompilerMessage;
use parlab_sandbox::{Confinement, Ended};

use super::confined::ConfinedRustc;
use super::dependencies::{COMPILER_MEMORY_BYTES, Dependencies};
use super::glue;
use super::messages::{self, Subject};
use super::mpi::{MpiDependencies, MpiError};
use crate::cache::{LOG, PROGRAM, forget_oldest, publish};
use crate::unit::{Built, Embedded, Unit};

/// Every solution gets these, so that comparisons are fair. One codegen unit makes them repeatable.
const FLAGS: [&str; 6] = [
    "--edition=2024",
    "--crate-name=solution",
    "-Copt-level=3",
    "-Ccodegen-units=1",
    "-Cstrip=symbols",
    "--error-format=json",
];

#[derive(Debug)]
pub struct Rustc {
    cache: PathBuf,
    pub(crate) embedded: Embedded,
    offline: bool,
    pub target_cpu: String,
    /// Keeps solutions that choose their SIMD at run time to AVX2. Set it before the first build.
    pub no_avx512: bool,
    dependencies: OnceLock<Result<Dependencies>>,
    confined: Option<ConfinedRustc>,
    mpi: OnceLock<Result<Box<MpiDependencies>, MpiError>>,
    confined_mpi: OnceLock<Box<ConfinedRustc>>,
}

impl Rustc {
    pub fn new(cache: &Path, embedded: Embedded, offline: bool, target_cpu: &str) -> Self {
        Self {
            cache: cache.to_owned(),
            embedded,
            offline,
            target_cpu: target_cpu.to_owned(),
            no_avx512: false,
            dependencies: OnceLock::new(),
            confined: None,
            mpi: OnceLock::new(),
            confined_mpi: OnceLock::new(),
        }
    }

    /// Confines every build from now on.
    pub fn confine(&mut self, confinement: Confinement) {
        self.confined = Some(ConfinedRustc::new(confinement));
    }

    pub fn dependencies(&self) -> Result<&Dependencies> {
        self.dependencies
            .get_or_init(|| {
                Dependencies::prepare(&self.cache, self.embedded.lock_file, self.offline, self.no_avx512)
            })
            .as_ref()
            .map_err(Error::clone)
    }

    pub fn mpi(&self) -> Result<&MpiDependencies, MpiError> {
        let prepare =
            || MpiDependencies::prepare(self.dependencies()?, &self.cache, self.embedded, self.offline);
        self.mpi.get_or_init(|| prepare().map(Box::new)).as_deref().map_err(MpiError::clone)
    }

    /// What is yet to be installed before an mpi track can be built, if anything is.
    pub fn lacks_mpi(&self) -> Option<Error> {
        os::mpi_compiler().err().or_else(|| match self.mpi() {
            Err(MpiError::NotInstalled(what)) => Some(what),
            _ => None,
        })
    }

    pub fn build(&self, unit: &Unit) -> Result<Built> {
        let mpi = unit.distributed.map(|_| self.mpi()).transpose()?;
        let dependencies = mpi.map_or_else(|| self.dependencies(), |mpi| Ok(&mpi.crates))?;
        let (declaration, glue) = glue::generate(unit);
        let programs = self.cache.join("programs");
        let folder = programs.join(self.cache_key(dependencies, unit));
        let program = folder.join(PROGRAM);
        let subject =
            Subject { files: &unit.files, function: &unit.signature.function, declaration: &declaration };
        let built = |log: &str| Built::Program {
            path: program.clone(),
            warnings: messages::read(log, "warning", &subject),
        };
        if program.is_file() {
            let _ = fs::File::open(&folder).and_then(|folder| folder.set_modified(SystemTime::now()));
            return Ok(built(&fs::read_to_string(folder.join(LOG)).unwrap_or_default()));
        }

        fs::create_dir_all(&programs)
            .or_machine("write to the cache; set PARLAB_CACHE to a folder that you can write")?;
        let scratch = tempfile::tempdir_in(&programs).or_machine("write to the cache")?;
        let generated = glue.iter().map(|(name, text)| (name.as_str(), text.as_str()));
        for (name, text) in generated.chain(unit.files.iter().copied()) {
            fs::write(scratch.path().join(name), text).or_machine("write to the cache")?;
        }
        let command = |dependencies: &Dependencies| {
            let mut command = self.command(dependencies, scratch.path());
            command.args(mpi.map(MpiDependencies::flags).unwrap_or_default());
            command
        };
        let confined = self.confined.as_ref().map(|plain| match mpi {
            Some(mpi) => self.confined_mpi.get_or_init(|| Box::new(plain.also_reading(&mpi.folders))),
            None => plain,
        });
        let (ended, log) = match confined {
            Some(confined) => confined.compile(dependencies, &command, scratch.path(), unit.time_limit)?,
            None => parlab_sandbox::run_to_end(
                command(dependencies),
                None,
                unit.time_limit,
                COMPILER_MEMORY_BYTES,
            )?,
        };
        if !ended.is_success() {
            return failure(ended, &log, &subject);
        }
        fs::write(scratch.path().join(LOG), &log).or_machine("write to the cache")?;
        publish(scratch.path(), &folder).or_machine("write to the cache")?;
        forget_oldest(&programs);
        Ok(built(&log))
    }

    fn cache_key(&self, dependencies: &Dependencies, unit: &Unit) -> String {
        // A cluster's nodes share a home folder but not a processor, so `native` does not name the target.
        let machine = format!("{} {:?} {:?}", self.target_cpu, os::processor_name(), os::extensions());
        // A program that was built with fewer layers may hold what this build could not read.
        let layers = format!("{:?}", self.confined.as_ref().map(ConfinedRustc::layers));
        hash::key(&[&layers, &dependencies.key, &glue::source_key(unit), &machine, &FLAGS.concat()])
    }

    fn command(&self, dependencies: &Dependencies, folder: &Path) -> Command {
        let mut command = Command::new(&dependencies.rustc);
        command.current_dir(folder).args(FLAGS).arg(format!("-Ctarget-cpu={}", self.target_cpu));
        for (name, library) in &dependencies.libraries {
            command.arg(format!("--extern={name}={}", library.display()));
            command.args(library.parent().map(|folder| format!("-Ldependency={}", folder.display())));
        }
        command.args([glue::MAIN, "-o", PROGRAM]);
        command
    }
}

fn failure(ended: Ended, log: &str, subject: &Subject) -> Result<Built> {
    let whole_file = |message: String, detail: &str| {
        let file = subject.files.first().map_or("", |(name, _)| name).to_owned();
        Ok(Built::Errors(vec![CompilerMessage {
            file,
            line: None,
            rendered: format!("error: {message}\n{detail}"),
            message,
        }]))
    };
    let errors = messages::read(log, "error", subject);
    let other = messages::placeless(log);
    match ended {
        _ if !errors.is_empty() => Ok(Built::Errors(errors)),
        Ended::OutOfTime => whole_file("the build did not finish in time; look for a constant or a macro that takes very long to work out".to_owned(), ""),
        Ended::OutOfMemory | Ended::TooMuchOutput | Ended::Violation(_) => whole_file("the build outgrew its limits; look for a huge constant or macro".to_owned(), ""),
        Ended::Exited(_) if other.contains("linker `") && other.contains("not found") => {
            Err(Error::machine("rustc has no linker; install a C compiler (`apt install build-essential`, or `xcode-select --install` on a Mac)"))
        }
        Ended::Exited(_) if other.contains("No space left") || other.contains("quota exceeded") => {
            Err(Error::machine("the disk that holds the cache is full; free some space, or set PARLAB_CACHE"))
        }
        Ended::Exited(_) => whole_file("the program could not be built".to_owned(), &other),
    }
}
