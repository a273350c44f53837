//! From CUDA source to PTX, a CUBIN and the kernels' signatures.

mod clang;
mod compiled;
mod diagnostics;
mod dwarf;
mod headers;
mod invocation;
mod nvrtc;
mod ptx;
mod signatures;
mod source;

use crate::{BuildFailure, Result, Toolchain};
pub use clang::{CLANG_CUDA_FLAGS, clang_device_flags};
pub use compiled::Compiled;
pub use headers::{REAL_HEADER, device_headers_for_clang};
use invocation::{Build, Invocation};
pub use source::{Real, Source, Target};

/// NVRTC recurses deeply, and expects a main thread's stack.
const STACK_BYTES: usize = 8 << 20;

/// A compiler that takes host code too, for a source that [`Compiler`] has refused. It runs outside the device process.
pub trait SecondCompiler: std::fmt::Debug + Send + Sync {
    /// The kernels of `source`. If it is not its host code that was refused, the error is that `first` one.
    fn compile(&self, source: &Source, target: Target, first: BuildFailure) -> Result<Compiled>;
}

/// A loaded compiler.
pub struct Compiler(Engine);

enum Engine {
    Nvrtc(&'static nvrtc::Nvrtc),
    Clang(clang::Clang),
}

impl Compiler {
    /// Loads the toolchain's library. A failure is the machine's fault.
    pub fn load(toolchain: &Toolchain) -> Result<Self> {
        Ok(Self(match toolchain {
            Toolchain::Nvrtc { library, builtins, version } => {
                Engine::Nvrtc(nvrtc::Nvrtc::load(library, builtins, *version)?)
            }
            Toolchain::Clang { program, version } => {
                Engine::Clang(clang::Clang { program: program.clone(), version: *version })
            }
        }))
    }

    /// Compiles a source: [`DeviceError::Build`](crate::DeviceError::Build) if it is wrong,
    /// [`DeviceError::Machine`](crate::DeviceError::Machine) if the compiler is.
    ///
    /// The optimised build is the gate, since only machine code shows whether a kernel fits a card. The debug
    /// build also gives the names and types of the parameters.
    pub fn compile(&self, source: &Source, target: Target) -> Result<Compiled> {
        if let Some(compiled) = &source.compiled {
            return Ok(compiled.as_ref().clone());
        }
        let text = &source.clean_text()?;
        let run = |build| {
            let invocation = Invocation { source, text, target, build };
            match &self.0 {
                Engine::Nvrtc(nvrtc) => nvrtc.run(&invocation),
                Engine::Clang(clang) => clang.run(&invocation),
            }
        };
        let (optimised, debug) = std::thread::scope(|scope| {
            let beside =
                std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || run(Build::Debug));
            let optimised = run(Build::Optimised);
            let debug =
                beside.ok().and_then(|thread| thread.join().ok()).unwrap_or_else(|| run(Build::Debug));
            (optimised, debug)
        });
        let (optimised, debug) = (optimised?, debug?);
        let mut compiled = Compiled::read(optimised.ptx, debug.ptx, &optimised.log, &source.file_names());
        for (name, symbol) in source.instances.iter().zip(&optimised.instance_symbols) {
            compiled
                .kernels
                .iter_mut()
                .filter(|kernel| kernel.symbol == *symbol)
                .for_each(|kernel| kernel.name.clone_from(name));
        }
        Ok(Compiled { cubin: optimised.cubin, ..compiled })
    }
}

impl Compiled {
    /// Reads the kernels, the variables and the warnings about the user's `files` from what a compiler made and said.
    pub fn read(ptx: String, debug_ptx: String, log: &str, files: &[&str]) -> Self {
        let (kernels, variables) = signatures::read(&ptx, log, &debug_ptx);
        Self { ptx, debug_ptx, cubin: None, kernels, variables, warnings: diagnostics::warnings(log, files) }
    }
}

impl BuildFailure {
    /// The errors in a compiler's log. A log that blames nothing in the source is the compiler's own fault.
    pub fn in_log(log: &str, files: &[&str]) -> crate::DeviceError {
        diagnostics::failure(log, files)
    }

    /// Whether a compiler that takes host code, and has all the headers, might accept `source`.
    pub fn may_be_about_host_code(&self, source: &Source) -> bool {
        let signs = [
            "host function",
            "__host__",
            "JIT mode",
            "open source file",
            "file not found",
            "'cuda",
            "namespace 'std'",
        ];
        source.looks_like_a_program()
            || self.errors.iter().any(|error| signs.iter().any(|sign| error.message.contains(sign)))
    }
}
