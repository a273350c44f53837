//! Builds a solution with one call of rustc, and keeps the programs in the cache.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::{hash, os, parallel, private};
use parlab_lab::crates::Crates;
use parlab_report::{Build, CompilerMessage};
use parlab_sandbox::{Confinement, Ended};

use super::crate_set::{CrateSet, Setting};
use super::dependencies::Dependencies;
use super::messages::{self, Subject};
use super::mpi::{MpiDependencies, MpiError};
use super::{glue, hazards};
use crate::cache::{self, PROGRAM, forget_oldest, publish};
use crate::unit::{Built, Embedded, Unit};
use crate::wheel::{self, Entries, Wheel};
use crate::workshop::COMPILER_MEMORY_BYTES;

/// Every build gets these. One codegen unit makes it repeatable.
const FLAGS: [&str; 4] =
    ["--edition=2024", "--crate-name=solution", "-Ccodegen-units=1", "--error-format=json"];

#[derive(Debug)]
pub struct Rustc {
    pub(crate) cache: PathBuf,
    pub(crate) embedded: Embedded,
    pub(crate) offline: bool,
    pub target_cpu: String,
    /// Keeps solutions that choose their SIMD at run time to AVX2. Set it before the first build.
    pub no_avx512: bool,
    /// In place of `cc`, for programs that must run on an older system.
    pub linker: Option<PathBuf>,
    /// If present, it collects every usual program that is built, for a wheel.
    pub(crate) kept: Option<Mutex<Entries>>,
    wheel: OnceLock<Option<Wheel>>,
    confinement: Option<Confinement>,
    usual: CrateSet,
    /// For the labs that allow more crates.
    wider: Mutex<BTreeMap<Crates, Arc<CrateSet>>>,
}

impl Rustc {
    pub fn new(cache: &Path, embedded: Embedded, offline: bool, target_cpu: &str) -> Self {
        Self {
            cache: cache.to_owned(),
            embedded,
            offline,
            target_cpu: target_cpu.to_owned(),
            no_avx512: false,
            linker: None,
            kept: None,
            wheel: OnceLock::new(),
            confinement: None,
            usual: CrateSet::default(),
            wider: Mutex::default(),
        }
    }

    /// Confines every build from now on.
    pub fn confine(&mut self, confinement: Confinement) {
        self.confinement = Some(confinement);
    }

    fn setting<'a>(&'a self, usual: Option<&'a Dependencies>) -> Setting<'a> {
        Setting {
            cache: &self.cache,
            embedded: self.embedded,
            offline: self.offline,
            no_avx512: self.no_avx512,
            usual,
        }
    }

    /// What the wheel that this parlab came in has brought along.
    pub(crate) fn wheel(&self) -> Option<&Wheel> {
        self.wheel.get_or_init(|| Wheel::find(self.embedded)).as_ref()
    }

    /// That, where no Rust can be used.
    fn stand_in(&self) -> Option<&Wheel> {
        self.wheel().filter(|_| self.dependencies().is_err())
    }

    /// Whether the labs' own programs come from the wheel, for want of Rust.
    pub fn is_stood_in_for(&self) -> bool {
        self.stand_in().is_some()
    }

    /// Such as `rustc 1.95.0 (59807616e 2026-04-14)`.
    pub fn version(&self) -> Result<String> {
        match self.stand_in() {
            Some(wheel) => Ok(format!("{}, in the wheel,", wheel.index.compiler)),
            None => Ok(self.dependencies()?.version.clone()),
        }
    }

    /// The instruction-set extensions that its programs may use.
    pub fn extensions(&self) -> Result<Vec<String>> {
        let Some(wheel) = self.stand_in() else {
            return self.dependencies()?.extensions(&self.target_cpu);
        };
        let processors = &wheel.index.processors;
        let found = processors.iter().find(|(name, _)| *name == self.target_cpu);
        found.map(|(_, extensions)| extensions.clone()).ok_or_else(|| {
            let names: Vec<_> = processors.iter().map(|(name, _)| name.as_str()).collect();
            Error::machine(format!(
                "building for {} needs Rust; install it with rustup, or take one of {}",
                self.target_cpu,
                names.join(", ")
            ))
        })
    }

    /// The usual crates.
    pub fn dependencies(&self) -> Result<&Dependencies> {
        self.usual.base(&self.setting(None))
    }

    pub fn mpi(&self) -> Result<&MpiDependencies, MpiError> {
        self.usual.mpi(&self.setting(None))
    }

    /// Runs `work` with the usual crates and those `added`.
    fn with_crates<T>(
        &self,
        added: &Crates,
        work: impl FnOnce(&CrateSet, &Setting) -> Result<T>,
    ) -> Result<T> {
        if added.is_empty() {
            return work(&self.usual, &self.setting(None));
        }
        let make = || Arc::new(CrateSet::with(added));
        let crates = Arc::clone(parallel::lock(&self.wider).entry(added.clone()).or_insert_with(make));
        work(&crates, &self.setting(Some(self.dependencies()?)))
    }

    /// Builds all the crates that a lab allows, so that no later build needs a network.
    pub fn prepare(&self, added: &Crates) -> Result<()> {
        self.with_crates(added, |crates, setting| crates.base(setting).map(drop))
    }

    /// What is yet to be installed before an mpi track can be built, if anything is.
    pub fn lacks_mpi(&self) -> Option<Error> {
        let lacks_rust = || {
            let why = "an mpi track needs Rust, in C too, since each rank's harness is built for this machine's MPI; install it with rustup";
            self.is_stood_in_for().then(|| Error::machine(why))
        };
        os::mpi_compiler().err().or_else(lacks_rust).or_else(|| match self.mpi() {
            Err(MpiError::NotInstalled(what)) => Some(what),
            _ => None,
        })
    }

    pub fn build(&self, unit: &Unit) -> Result<Built> {
        if let Some(wheel) = self.stand_in()
            && let Some(path) = wheel.program(&self.cache, unit, &self.target_cpu)?
        {
            return Ok(Built::Program { path, warnings: Vec::new() });
        }
        let built = self.compile(unit)?;
        if let (Some(kept), Build::Usual, Built::Program { path, .. }) = (&self.kept, unit.build, &built) {
            let program = fs::read(path).or_machine("read a built program")?;
            parallel::lock(kept).insert(wheel::entry_name(&self.target_cpu, unit), program);
        }
        Ok(built)
    }

    /// A build that fails is the solution's fault only if the crates in the cache are whole.
    fn compile(&self, unit: &Unit) -> Result<Built> {
        self.with_crates(unit.crates, |crates, setting| {
            let built = self.build_once(crates, setting, unit);
            if matches!(built, Ok(Built::Program { .. })) || !crates.mend(setting)? {
                return built;
            }
            self.build_once(crates, setting, unit)
        })
    }

    fn build_once(&self, crates: &CrateSet, setting: &Setting, unit: &Unit) -> Result<Built> {
        let mpi = unit.distributed.map(|_| crates.mpi(setting)).transpose()?;
        let dependencies = mpi.map_or_else(|| crates.base(setting), |mpi| Ok(&mpi.crates))?;
        let (declaration, glue) = glue::generate(unit);
        let programs = cache::programs(&self.cache)?;
        let folder = programs.join(self.cache_key(dependencies, unit));
        let program = folder.join(PROGRAM);
        let subject = Subject {
            files: &unit.files,
            function: &unit.signature.function,
            declaration: &declaration,
            crates: unit.crates.allowed(mpi.is_some()),
        };
        let built = |log: &str| Built::Program {
            path: program.clone(),
            warnings: messages::read(log, "warning", &subject),
        };
        if let Some(log) = cache::reuse(&folder) {
            return Ok(built(&log));
        }

        let scratch = private::temporary_folder_in(&programs, ".tmp")
            .or_machine("write to the cache; set PARLAB_CACHE to a folder that you can write")?;
        let generated = glue.iter().map(|(name, text)| (name.as_str(), text.as_str()));
        for (name, text) in generated.chain(unit.files.iter().copied()) {
            let path = scratch.path().join(name);
            let folder = path.parent().unwrap_or(scratch.path());
            fs::create_dir_all(folder)
                .and_then(|()| fs::write(&path, text))
                .or_machine("write to the cache")?;
        }
        let command = |dependencies: &Dependencies| {
            let mut command = self.command(dependencies, unit, scratch.path());
            command.args(mpi.map(MpiDependencies::flags).unwrap_or_default());
            command
        };
        let confined = self.confinement.as_ref().map(|confinement| crates.confined(confinement, mpi));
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
            if let Some(cap) = os::memory_cap()
                && is_for_lack_of_memory(ended, &log)
            {
                return Err(Error::machine(format!("rustc could not finish. {cap}")));
            }
            return failure(ended, &log, &subject);
        }
        publish(scratch.path(), &log, &folder)?;
        forget_oldest(&programs);
        Ok(built(&log))
    }

    fn cache_key(&self, dependencies: &Dependencies, unit: &Unit) -> String {
        let machine = cache::target_key(&self.target_cpu);
        // A program that was built with fewer layers may hold what this build could not read.
        let layers = format!("{:?}", self.confinement.as_ref().map(Confinement::layers));
        let flags = self.flags(unit).concat();
        hash::key(&[&layers, &dependencies.key, &glue::source_key(unit), &machine, &flags])
    }

    /// Every solution gets the same, so that comparisons are fair.
    fn flags(&self, unit: &Unit) -> Vec<String> {
        let target = format!("-Ctarget-cpu={}", self.target_cpu);
        // Debug assertions name the line of a wild `get_unchecked`. Safe code needs none, and must not depend on them.
        let assertions = format!("-Cdebug-assertions={}", hazards::find(&unit.files).has_unsafe);
        let own: &[&str] = match unit.build {
            Build::Usual | Build::Unfused => &["-Copt-level=3", "-Cstrip=symbols", &target],
            Build::NoAvx512 => &["-Copt-level=3", "-Cstrip=symbols", "-Ctarget-cpu=x86-64-v3"],
            Build::NotVectorised => {
                &["-Copt-level=3", "-Cstrip=symbols", "-Cno-vectorize-loops", "-Cno-vectorize-slp"]
            }
            Build::Unoptimised => &["-Copt-level=0", "-Cstrip=symbols", "-Cdebug-assertions=false"],
            Build::Debug => &["-Copt-level=0", "-Cdebuginfo=2", "-Cdebug-assertions=true"],
            Build::Checked | Build::Races => {
                &["-Copt-level=0", "-Cdebuginfo=line-tables-only", "-Coverflow-checks=true", &assertions]
            }
        };
        let linker = self.linker.iter().map(|linker| format!("-Clinker={}", linker.display()));
        FLAGS.iter().chain(own).map(|&flag| flag.to_owned()).chain(linker).collect()
    }

    fn command(&self, dependencies: &Dependencies, unit: &Unit, folder: &Path) -> Command {
        let mut command = Command::new(&dependencies.rustc);
        command.current_dir(folder).env("TMPDIR", folder).args(self.flags(unit));
        for (name, library) in &dependencies.libraries {
            command.arg(format!("--extern={name}={}", library.display()));
            command.args(library.parent().map(|folder| format!("-Ldependency={}", folder.display())));
        }
        if unit.build == Build::Debug {
            // A debugger finds the sources in the folder that it is started in.
            let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
            command.arg(format!("--remap-path-prefix={}=.", folder.display()));
        }
        command.args([glue::MAIN, "-o", PROGRAM]);
        command
    }
}

/// Whether rustc or its linker ended as they do when the system refuses them memory.
fn is_for_lack_of_memory(ended: Ended, log: &str) -> bool {
    // A crate that cannot be mapped is reported at the line that uses it.
    let of_a_crate = ["E0463", "E0786", "failed to mmap", "Cannot allocate memory"];
    let has_place = log.lines().any(|line| line.contains(r#""level":"error","spans":[{"#));
    let is_unlinked = log.contains("undefined symbol") || log.contains("undefined reference");
    matches!(ended, Ended::Exited(_))
        && (of_a_crate.iter().any(|words| log.contains(words)) || !has_place && !is_unlinked)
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
