//! From CUDA source to PTX, a CUBIN and the kernels' signatures.

mod clang;
mod compiled;
mod diagnostics;
mod dwarf;
mod headers;
mod host_code;
mod invocation;
mod nvrtc;
mod ptx;
mod signatures;
mod source;

use crate::{Result, Toolchain};
pub use compiled::Compiled;
use invocation::{Build, Invocation};
pub use source::{Real, Source, Target};

/// NVRTC recurses deeply, and expects a main thread's stack.
const STACK_BYTES: usize = 8 << 20;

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
        let text = &host_code::remove(&source.clean_text()?);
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
        let (mut kernels, variables) = signatures::read(&optimised, &debug.ptx);
        for (name, symbol) in source.instances.iter().zip(&optimised.instance_symbols) {
            kernels
                .iter_mut()
                .filter(|kernel| kernel.symbol == *symbol)
                .for_each(|kernel| kernel.name.clone_from(name));
        }
        let warnings = diagnostics::warnings(&optimised.log, &source.file_name);
        Ok(Compiled {
            ptx: optimised.ptx,
            debug_ptx: debug.ptx,
            cubin: optimised.cubin,
            kernels,
            variables,
            warnings,
        })
    }
}
