//! Builds a solution in C, C++ or CUDA C++, and keeps the programs in the cache.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::{files, hash, parallel, private};
use parlab_lab::manifest::Limits;
use parlab_lab::{Language, Track};
use parlab_reference::Signature;
use parlab_report::Build;
use parlab_sandbox::{Confinement, Ended};

use super::glue::{self, Glue};
use super::toolchain::{self, Toolchain};
use super::{harness, messages};
use crate::cache::{self, PROGRAM};
use crate::cuda::SolutionCompiler;
use crate::rust::rustc::Rustc;
use crate::unit::{Built, Unit};
use crate::workshop::{Workshop, copy_out};

/// It needs all that a solution does: OpenMP, the maths library and the harness.
const SOUND_SOLUTION: &str = "#include <math.h>\n#include <omp.h>\nvoid sound(void) {\n#pragma omp parallel\n(void)sqrt(omp_get_thread_num());\n}\n";
const SOUND_KERNELS: &str = "__global__ void kernel() {}\nvoid sound() { kernel<<<1, 1>>>(); }\n";

/// A compiler, with all that it is told beside a solution's own files.
#[derive(Debug)]
enum Tool {
    Host { toolchain: Toolchain, flags: Vec<String> },
    Cuda(SolutionCompiler),
}

type Slot<T> = Arc<OnceLock<Result<Arc<T>>>>;

/// Values that are worked out once each, while others may be worked out beside them.
#[derive(Debug)]
struct Once<T>(Mutex<HashMap<String, Slot<T>>>);

impl<T> Default for Once<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Once<T> {
    fn get(&self, key: String, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let cell = Arc::clone(parallel::lock(&self.0).entry(key).or_default());
        cell.get_or_init(|| make().map(Arc::new)).clone()
    }
}

#[derive(Debug, Default)]
pub struct Compilers {
    confinement: Option<Confinement>,
    tools: Once<Tool>,
    harnesses: Once<PathBuf>,
}

impl Compilers {
    pub fn confined(confinement: Confinement) -> Self {
        Self { confinement: Some(confinement), ..Self::default() }
    }

    pub fn build(&self, rustc: &Rustc, unit: &Unit) -> Result<Built> {
        let wanted = format!("{:?}", (unit.language, unit.build, &rustc.target_cpu));
        let tool = self.tools.get(wanted, || self.find_tool(rustc, unit))?;
        let programs = cache::programs(&rustc.cache)?;
        let folder = programs.join(self.key(rustc, &tool, unit)?);
        let built = |log: &str| Built::Program {
            path: folder.join(PROGRAM),
            warnings: messages::warnings(log, unit),
        };
        if let Some(log) = cache::reuse(&folder) {
            return Ok(built(&log));
        }
        let (workshop, ended, log) = self.compile(rustc, &tool, unit, true)?;
        if !ended.is_success() {
            return self.explain(rustc, &tool, unit, ended, &log).map(Built::Errors);
        }
        let unwritable = "write to the cache; set PARLAB_CACHE to a folder that you can write";
        let draft = private::temporary_folder_in(&programs, ".tmp").or_machine(unwritable)?;
        copy_out(&workshop.folder().join(PROGRAM), &draft.path().join(PROGRAM)).or_machine(unwritable)?;
        cache::publish(draft.path(), &log, &folder)?;
        cache::forget_oldest(&programs);
        Ok(built(&log))
    }

    fn key(&self, rustc: &Rustc, tool: &Tool, unit: &Unit) -> Result<String> {
        // A program that was built with fewer layers may hold what this build could not read.
        let layers = self.confinement.as_ref().map(Confinement::layers);
        let tool = match tool {
            Tool::Host { .. } => format!("{tool:?}"),
            Tool::Cuda(compiler) => compiler.identity(),
        };
        let setting = format!("{:?}", (layers, tool, unit.build, self.harness(rustc, unit)?));
        Ok(hash::key(&[&setting, &cache::target_key(&rustc.target_cpu), &glue::source_key(unit)]))
    }

    fn harness(&self, rustc: &Rustc, unit: &Unit) -> Result<Arc<PathBuf>> {
        if let Some(wheel) = rustc.wheel().filter(|_| unit.distributed.is_none()) {
            let unpack = || {
                wheel
                    .harness(&rustc.cache)?
                    .map_or_else(|| harness::object(&rustc.cache, rustc.dependencies()?), Ok)
            };
            return self.harnesses.get(String::new(), unpack);
        }
        let crates = if unit.distributed.is_some() { &rustc.mpi()?.crates } else { rustc.dependencies()? };
        self.harnesses.get(crates.key.clone(), || harness::object(&rustc.cache, crates))
    }

    /// The first compiler that can make such a build of a sound solution.
    fn find_tool(&self, rustc: &Rustc, unit: &Unit) -> Result<Tool> {
        if unit.language.holds_kernels() {
            return SolutionCompiler::find(&rustc.cache, rustc.offline, self.confinement.as_ref())
                .map(Tool::Cuda);
        }
        let mut complaint = None;
        for toolchain in Toolchain::candidates(unit.build)? {
            let Some(flags) = toolchain.flags(unit.language, unit.build, &rustc.target_cpu) else { continue };
            let tool = Tool::Host { toolchain, flags };
            let proof = rustc.cache.join("compilers").join(self.key(rustc, &tool, &sound(unit))?);
            match proof.exists().then_some(None).map_or_else(|| self.complaint(rustc, &tool, unit), Ok)? {
                None => {
                    // Without the file, it is only tried again the next time.
                    let _ = files::write_new(&proof, "");
                    return Ok(tool);
                }
                said => complaint = complaint.or(said),
            }
        }
        let said = complaint.map(|said| format!(". The compiler said: {said}")).unwrap_or_default();
        let what = match unit.build {
            Build::Checked | Build::Races => "no compiler here can build it".to_owned(),
            _ => format!("no compiler here builds {} with OpenMP", unit.language.words()),
        };
        Err(Error::machine(format!("{what}; {}{said}", toolchain::advice(unit.build))))
    }

    /// What `tool` says if it cannot build a sound solution in the language of `unit`.
    fn complaint(&self, rustc: &Rustc, tool: &Tool, unit: &Unit) -> Result<Option<String>> {
        let (_, ended, log) = self.compile(rustc, tool, &sound(unit), true)?;
        Ok((!ended.is_success()).then(|| {
            log.lines()
                .find(|line| line.contains("error") || line.contains("cannot"))
                .unwrap_or(&log)
                .trim()
                .to_owned()
        }))
    }

    /// Without `calls`, no program can come of it.
    fn compile(
        &self,
        rustc: &Rustc,
        tool: &Tool,
        unit: &Unit,
        calls: bool,
    ) -> Result<(Workshop, Ended, String)> {
        let mpi_flags = if unit.distributed.is_some() { &rustc.mpi()?.c_flags[..] } else { &[] };
        let mut readable = match tool {
            Tool::Host { toolchain, .. } => toolchain.files(),
            Tool::Cuda(compiler) => compiler.files(),
        };
        readable.extend(
            mpi_flags
                .iter()
                .filter_map(|flag| flag.strip_prefix("-I").or(flag.strip_prefix("-L")))
                .map(PathBuf::from),
        );
        let workshop = Workshop::new(self.confinement.as_ref(), readable, unit.time_limit)?;
        let glue = Glue::new(unit, calls);
        unit.files.iter().try_for_each(|(name, text)| workshop.add(name, text))?;
        glue.files.iter().try_for_each(|(name, text)| workshop.add(name, text))?;
        let harness = workshop.bring(&self.harness(rustc, unit)?, "_harness.o")?;
        let (ended, log) = match tool {
            Tool::Host { toolchain, flags } => {
                let mut command = Command::new(&toolchain.program);
                command.args(flags).args(unit.flags);
                if matches!(unit.build, Build::Checked | Build::Debug) {
                    // A debugger finds the sources in the folder that it is started in.
                    command
                        .arg(format!("-fdebug-prefix-map={}=.", files::resolve(workshop.folder()).display()));
                }
                add_files(&mut command, unit, &glue, &harness, mpi_flags);
                command.args(toolchain.libraries(unit.language)).args(harness::LIBRARIES);
                workshop.run(command)?
            }
            Tool::Cuda(compiler) => {
                let mut flags = vec!["-O3".to_owned(), "-std=c++17".to_owned(), "-DKERNELS".to_owned()];
                if unit.build == Build::Debug {
                    let here = format!(
                        "-Xcompiler=-fdebug-prefix-map={}=.",
                        files::resolve(workshop.folder()).display()
                    );
                    flags.splice(..1, ["-O0".to_owned(), "-g".to_owned(), here]);
                }
                if unit.files.iter().any(|(name, _)| name.contains('/')) {
                    flags.push("-I.".to_owned());
                }
                let host = ["-ffp-contract=off".to_owned()]
                    .into_iter()
                    .chain(toolchain::target_flag(&rustc.target_cpu));
                flags.extend(host.map(|flag| format!("-Xcompiler={flag}")).chain(unit.flags.iter().cloned()));
                flags.extend((unit.build == Build::Unfused).then(|| "--fmad=false".to_owned()));
                compiler.build(
                    &workshop,
                    flags,
                    &[vec![glue.caller], glue.parts].concat(),
                    &["-DKERNELS".into(), glue.main.into(), harness],
                )?
            }
        };
        Ok((workshop, ended, log))
    }

    /// The errors of a build that has failed. It is the machine's fault if a sound solution fails too.
    fn explain(
        &self,
        rustc: &Rustc,
        tool: &Tool,
        unit: &Unit,
        ended: Ended,
        log: &str,
    ) -> Result<Vec<parlab_report::CompilerMessage>> {
        let whole_file =
            |message: &str, detail: &str| Ok(vec![messages::of_whole_file(unit, message, detail)]);
        match ended {
            Ended::OutOfTime => {
                return whole_file(
                    "the build did not finish in time; look for a template or a macro that takes very long to work out",
                    "",
                );
            }
            Ended::Exited(_) | Ended::TooMuchOutput => {}
            _ => {
                return whole_file(
                    "the build outgrew its limits; look for a huge array, template or macro",
                    "",
                );
            }
        }
        // A brace that is left open makes errors in whatever follows the solution.
        let blames_caller = messages::blames_caller(log);
        let alone = blames_caller.then(|| self.compile(rustc, tool, unit, false)).transpose()?;
        let errors = messages::errors(alone.as_ref().map_or(log, |(.., log)| log), unit);
        if !errors.is_empty() {
            return Ok(errors);
        }
        if let Some(said) = self.complaint(rustc, tool, unit)? {
            return Err(Error::machine(format!(
                "the compiler cannot build even a sound solution; it said: {said}"
            )));
        }
        if blames_caller || log.contains(&format!("undefined reference to `{}", unit.signature.function)) {
            return Ok(vec![messages::of_declaration(unit)]);
        }
        whole_file("the program could not be built", &messages::placeless(log))
    }
}

fn sound<'a>(like: &Unit<'a>) -> Unit<'a> {
    let (track, file) = match like.language {
        Language::Cuda => (Track::Gpu, ("gpu.cu", SOUND_KERNELS)),
        Language::C => (Track::Cpu, ("cpu.c", SOUND_SOLUTION)),
        _ => (Track::Cpu, ("cpu.cpp", SOUND_SOLUTION)),
    };
    let (signature, time_limit) = (Signature::new("sound", &[]), Limits::default().build());
    Unit {
        signature,
        track,
        distributed: None,
        files: vec![file],
        time_limit,
        flags: &[],
        prebuilt: None,
        ..*like
    }
}

fn add_files(command: &mut Command, unit: &Unit, glue: &Glue, harness: &Path, mpi_flags: &[String]) {
    if unit.distributed.is_some() {
        // With lines, a waiting rank can say where it is. MPI's old classes for C++ would need a library more.
        command.args(["-g", "-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX"]);
        command.arg(format!("-DRANKS={:?}", unit.language.main_file(unit.track)));
    }
    command
        .args(["-iquote", ".", &glue.caller, &glue.main])
        .args(&glue.parts)
        .arg(harness)
        .args(mpi_flags)
        .args(["-o", PROGRAM]);
    command
        .args(mpi_flags.iter().filter_map(|flag| Some(format!("-Wl,-rpath,{}", flag.strip_prefix("-L")?))));
    // A library that the lab names must follow the code that uses it.
    command.args(unit.flags.iter().filter(|flag| flag.starts_with("-l")));
    if cfg!(target_os = "linux") {
        command.arg("-Wl,--gc-sections");
        command.args((unit.build == Build::Usual && unit.distributed.is_none()).then_some("-s"));
    }
}
