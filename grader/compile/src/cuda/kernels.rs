//! The kernels of a file that has host code too. NVRTC refuses such a file, so a compiler of whole programs takes it.

use std::fs;

use std::process::Command;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use parlab_base::error::{OrMachine, Result};
use parlab_base::{parallel, terminal};
use parlab_cuda::{
    BuildFailure, Compiled, DeviceError, ProgramCompiler, SecondCompiler, Source, Target, Toolchain,
    ToolchainSearch,
};
use parlab_sandbox::{Confinement, Ended};

use super::{headers, objects, reach};
use crate::workshop::Workshop;

const TIME_LIMIT: Duration = Duration::from_secs(300);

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
        let nvcc = ProgramCompiler::find_nvcc(&self.search, &mut terminal::note).map_err(|error| error.0)?;
        if let Some(reason) = nvcc.mismatch(&self.search) {
            return Err(format!(
                "{reason}; install a CUDA toolkit that suits the driver, or take the host code out"
            ));
        }
        reach::lend(nvcc, self.confinement.as_ref())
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
        let workshop = Workshop::new(self.confinement.as_ref(), reach::files(compiler), TIME_LIMIT)?;
        let folder = workshop.folder();
        headers::write(compiler, &folder.join("include")).or_machine("write to the temporary folder")?;
        workshop.add("source.cu", text)?;
        source.header_files().try_for_each(|(path, text)| workshop.add(&path, text))?;
        let runs = parallel::in_parallel(&[false, true], |&is_debug| {
            workshop.run(command(compiler, source, target, is_debug))
        });
        let runs = runs.into_iter().collect::<Result<Vec<_>>>()?;
        match runs.iter().find(|(ended, _)| !ended.is_success()) {
            Some((Ended::Exited(_), log)) => return Ok(Err(BuildFailure::in_log(log, &source.file_names()))),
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
        Ok(Ok(Compiled { cubin, ..Compiled::read(ptx, debug_ptx, &runs[0].1, &source.file_names()) }))
    }
}

fn command(compiler: &ProgramCompiler, source: &Source, target: Target, is_debug: bool) -> Command {
    let mut command = Command::new(compiler.path());
    command
        .args(["-std=c++17", "-I", "include", "-I", Source::HEADER_FOLDER])
        .args(source.preprocessor_flags());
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
