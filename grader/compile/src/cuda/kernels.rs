//! The kernels of a file that has host code too. NVRTC refuses such a file, so a compiler of whole programs takes it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use parlab_base::error::{OrMachine, Result};
use parlab_base::{os, parallel, terminal};
use parlab_cuda::{
    BuildFailure, Compiled, DeviceError, ProgramCompiler, SecondCompiler, Source, Target, Toolchain,
    ToolchainSearch,
};
use parlab_sandbox::{Confinement, Ended, Sandbox};

use super::{headers, objects};

const TIME_LIMIT: Duration = Duration::from_secs(300);
const MEMORY_BYTES: u64 = 4 << 30;
/// The files that are remembered, since each of a solution's processes asks again.
const KEPT: usize = 16;

#[derive(Debug)]
pub struct KernelsOfProgram {
    toolchain: Toolchain,
    search: ToolchainSearch,
    confinement: Option<Confinement>,
    /// Within a sandbox's reach.
    compiler: OnceLock<Result<ProgramCompiler, String>>,
    done: Mutex<Vec<(Source, Target, parlab_cuda::Result<Compiled>)>>,
}

impl SecondCompiler for KernelsOfProgram {
    fn compile(&self, source: &Source, target: Target, first: BuildFailure) -> parlab_cuda::Result<Compiled> {
        if !first.may_be_about_host_code(source) {
            return Err(DeviceError::Build(first));
        }
        let compiler = match self.compiler.get_or_init(|| self.find()) {
            Ok(compiler) => compiler,
            Err(_) if !source.looks_like_a_program() => return Err(DeviceError::Build(first)),
            Err(reason) => {
                return Err(DeviceError::Machine(format!(
                    "{} has host code, and {reason}",
                    source.file_name
                )));
            }
        };
        if let Some((.., known)) =
            parallel::lock(&self.done).iter().find(|(old, of, _)| (old, *of) == (source, target))
        {
            return known.clone();
        }
        let compiled = self
            .build(compiler, source, target)
            .unwrap_or_else(|error| Err(DeviceError::Machine(error.message)));
        let mut done = parallel::lock(&self.done);
        done.insert(0, (source.clone(), target, compiled.clone()));
        done.truncate(KEPT);
        compiled
    }
}

impl KernelsOfProgram {
    /// `toolchain` is the first compiler. Beside NVRTC only nvcc will do, whose code gives the same counts.
    pub fn new(toolchain: Toolchain, search: ToolchainSearch, confinement: Option<Confinement>) -> Self {
        Self { toolchain, search, confinement, compiler: OnceLock::new(), done: Mutex::default() }
    }

    fn find(&self) -> Result<ProgramCompiler, String> {
        if let Some(clang) = ProgramCompiler::of_clang(&self.toolchain) {
            return Ok(clang);
        }
        let mut nvcc =
            ProgramCompiler::find_nvcc(&self.search, &mut terminal::note).map_err(|error| error.0)?;
        if let Some(reason) = nvcc.mismatch(&self.search) {
            return Err(format!(
                "{reason}; install a CUDA toolkit that suits the driver, or take the host code out"
            ));
        }
        let root = nvcc.root().to_owned();
        if let (Some(confinement), ProgramCompiler::Nvcc { program, .. }) = (&self.confinement, &mut nvcc) {
            let lent = confinement.lend(&root, &parts_of(&root));
            *program = lent
                .map_err(|error| format!("nvcc is out of a confined build's reach: {error}"))?
                .join("bin/nvcc");
        }
        Ok(nvcc)
    }

    fn sandbox(&self, compiler: &ProgramCompiler) -> io::Result<Option<Arc<Sandbox>>> {
        let Some(confinement) = &self.confinement else { return Ok(None) };
        let root = compiler.root();
        let own = match compiler {
            ProgramCompiler::Nvcc { .. } => parts_of(root).iter().map(|part| root.join(part)).collect(),
            ProgramCompiler::Clang { program, .. } => {
                vec![root.join("lib"), root.join("include/c++"), program.clone()]
            }
        };
        let programs =
            ["sh", "gcc", "g++"].into_iter().filter_map(|name| os::find_program(name)?.canonicalize().ok());
        let tools = own.into_iter().chain(programs).chain(["/usr/include".into()]).collect();
        Ok(Some(Arc::new(confinement.for_compiler(tools, MEMORY_BYTES)?)))
    }

    fn build(
        &self,
        compiler: &ProgramCompiler,
        source: &Source,
        target: Target,
    ) -> Result<parlab_cuda::Result<Compiled>> {
        let text = match source.as_one_file() {
            Ok(text) => text,
            Err(error) => return Ok(Err(error)),
        };
        let unwritable = "write to the temporary folder";
        let (sandbox, own) =
            (self.sandbox(compiler).or_machine(unwritable)?, tempfile::tempdir().or_machine(unwritable)?);
        let folder = sandbox.as_ref().map_or(own.path(), |sandbox| sandbox.scratch());
        headers::write(compiler, &folder.join("include"))
            .and_then(|()| fs::write(folder.join("source.cu"), text))
            .or_machine(unwritable)?;
        sandbox.iter().try_for_each(|sandbox| sandbox.hand_over(folder)).or_machine(unwritable)?;
        let runs = parallel::in_parallel(&[false, true], |&is_debug| {
            let mut command = command(compiler, source, target, is_debug);
            command.current_dir(folder).env("TMPDIR", folder);
            parlab_sandbox::run_to_end(command, sandbox.clone(), TIME_LIMIT, MEMORY_BYTES)
        });
        let runs = runs.into_iter().collect::<Result<Vec<_>>>()?;
        match runs.iter().find(|(ended, _)| !ended.is_success()) {
            Some((Ended::Exited(_), log)) => return Ok(Err(BuildFailure::in_log(log, &source.file_name))),
            Some(_) => {
                return Ok(Err(DeviceError::Build(BuildFailure::plain(
                    "the kernels took too much time or memory to compile".into(),
                ))));
            }
            None => {}
        }
        let (ptx, debug_ptx) =
            (objects::read(&folder.join("source.ptx"))?, objects::read(&folder.join("debug.ptx"))?);
        let cubin = fs::read(folder.join("source.cubin")).ok();
        Ok(Ok(Compiled { cubin, ..Compiled::read(ptx, debug_ptx, &runs[0].1, &source.file_name) }))
    }
}

/// The parts of a toolkit that compiling needs.
fn parts_of(root: &Path) -> Vec<PathBuf> {
    ["bin", "nvvm", "include", "targets"]
        .into_iter()
        .map(PathBuf::from)
        .filter(|part| root.join(part).exists())
        .collect()
}

fn command(compiler: &ProgramCompiler, source: &Source, target: Target, is_debug: bool) -> Command {
    let mut command = Command::new(compiler.path());
    command.args(["-std=c++17", "-I", "include"]).args(source.preprocessor_flags());
    let output = match *compiler {
        ProgramCompiler::Nvcc { .. } => {
            command.args(["-allow-unsupported-compiler", "--extended-lambda", "--expt-relaxed-constexpr"]);
            command.args([
                format!("--fmad={}", source.fuse_multiply_add),
                format!("-arch=sm_{}", target.architecture),
            ]);
            command.args(if is_debug {
                &["-ptx", "-G"][..]
            } else {
                &["-cubin", "-lineinfo", "-Xptxas=-v", "--keep"]
            });
            "source.cubin"
        }
        ProgramCompiler::Clang { version, .. } => {
            command.args(parlab_cuda::CLANG_CUDA_FLAGS).args([
                "-fno-color-diagnostics",
                "-include",
                "cuda_runtime.h",
            ]);
            command.args(parlab_cuda::clang_device_flags(version, is_debug, source.fuse_multiply_add));
            "source.ptx"
        }
    };
    command.args([
        "-include",
        "parlab_kernel_file.h",
        "source.cu",
        "-o",
        if is_debug { "debug.ptx" } else { output },
    ]);
    command
}
