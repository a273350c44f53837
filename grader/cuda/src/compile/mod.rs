//! From CUDA source to PTX, a CUBIN and the kernels' signatures.

mod clang;
mod diagnostics;
mod dwarf;
mod headers;
mod host_code;
mod nvrtc;
mod ptx;
mod signatures;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{DeviceError, Fault, Kernel, Result, Toolchain};
pub use diagnostics::{BuildFailure, Diagnostic, Severity};

/// NVRTC recurses deeply, and expects a main thread's stack.
const STACK_BYTES: usize = 8 << 20;

/// A CUDA source file and how to compile it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// The name that errors and findings show, such as `kernel.cu`. No file is read.
    pub file_name: String,
    /// The code; at most [`Source::MAX_BYTES`].
    pub text: String,
    /// What the code sees as the type `Real`; the macro `REAL_IS_DOUBLE` is then 0 or 1.
    pub real: Option<Real>,
    /// Whether the compiler may fuse a multiply and an add, as it does by default.
    pub fuse_multiply_add: bool,
    /// A folder in which `#include` finds the user's own headers.
    pub include_folder: Option<PathBuf>,
    /// Instances of template kernels to make, such as `tile<32>`.
    pub instances: Vec<String>,
}

impl Source {
    /// The longest source that is compiled.
    pub const MAX_BYTES: usize = 4 << 20;

    /// A source with no `Real` and the compiler's defaults.
    pub fn new(file_name: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            file_name: file_name.into(),
            text: text.into(),
            real: None,
            fuse_multiply_add: true,
            include_folder: None,
            instances: Vec::new(),
        }
    }

    /// The text with no byte-order mark and with plain line ends.
    fn clean_text(&self) -> Result<String> {
        let refuse = |reason: String| {
            Err(DeviceError::Build(BuildFailure::plain(format!("{} {reason}", self.file_name))))
        };
        if self.text.len() > Self::MAX_BYTES {
            return refuse(format!("has {} bytes, and the limit is {}", self.text.len(), Self::MAX_BYTES));
        }
        if self.text.contains('\0') {
            return refuse("holds a NUL byte; save it as plain UTF-8 text".to_owned());
        }
        Ok(self.text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
    }
}

/// The floating-point type that a kernel is built for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Real {
    /// `float`.
    F32,
    /// `double`.
    F64,
}

/// The card to compile for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// The compute capability without its dot: 90 for an H100.
    pub architecture: u32,
}

impl Target {
    /// The target for a capability given as (major, minor).
    pub fn for_capability((major, minor): (u32, u32)) -> Self {
        Self { architecture: major * 10 + minor }
    }
}

/// A source, compiled both ways.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// Optimised PTX with line numbers.
    pub ptx: String,
    /// Unoptimised PTX with debug information.
    pub debug_ptx: String,
    /// Machine code for the target. clang makes none.
    pub cubin: Option<Vec<u8>>,
    /// The kernels, in the order of their names.
    pub kernels: Vec<Kernel>,
    /// The `__constant__` and `__device__` variables, as (name in the source, symbol).
    pub variables: Vec<(String, String)>,
    /// What the compiler warned of in the user's file.
    pub warnings: Vec<Diagnostic>,
}

impl Compiled {
    /// The position of the kernel with this symbol or name. `tile` finds `tile<32>` if it is the only one.
    pub(crate) fn find_kernel(&self, file_name: &str, name: &str) -> Result<usize> {
        let compact = |name: &str| name.replace(' ', "");
        let wanted = compact(name);
        let tests: [&dyn Fn(&Kernel) -> bool; 2] =
            [&|kernel| kernel.symbol == name || compact(&kernel.name) == wanted, &|kernel| {
                unqualified(&kernel.name) == wanted
            }];
        for test in tests {
            let found: Vec<_> = (0..self.kernels.len()).filter(|&index| test(&self.kernels[index])).collect();
            match found[..] {
                [] => {}
                [only] => return Ok(only),
                _ => {
                    let rivals = quoted(found.iter().map(|&index| self.kernels[index].declaration()));
                    let message = format!("`{name}` could be any of {rivals}; give each a name of its own");
                    return Err(Fault::UnknownName.error(message));
                }
            }
        }
        let present = match self.kernels.is_empty() {
            true => "it has no `__global__` function (a template counts once it is instantiated)".to_owned(),
            false => format!("it has {}", quoted(self.kernels.iter().map(|kernel| kernel.name.clone()))),
        };
        Err(Fault::UnknownName.error(format!("{file_name} has no kernel named `{name}`; {present}")))
    }

    /// The symbol of the variable with this name.
    pub(crate) fn find_variable(&self, file_name: &str, name: &str) -> Result<&str> {
        let found = self.variables.iter().find(|(plain, _)| plain == name);
        let found = found.or_else(|| self.variables.iter().find(|(plain, _)| unqualified(plain) == name));
        found.map(|(_, symbol)| symbol.as_str()).ok_or_else(|| {
            let present = match self.variables.is_empty() {
                true => "none".to_owned(),
                false => quoted(self.variables.iter().map(|(name, _)| name.clone())),
            };
            let message =
                format!("{file_name} has no `__constant__` variable named `{name}`; it has {present}");
            Fault::UnknownName.error(message)
        })
    }
}

/// `tile` for `lab::tile<32>`.
fn unqualified(name: &str) -> &str {
    let name = name.split('<').next().unwrap_or(name);
    name.rsplit("::").next().unwrap_or(name)
}

fn quoted(names: impl Iterator<Item = String>) -> String {
    names.map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

/// The two builds of every source.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Build {
    Optimised,
    Debug,
}

/// One run of a compiler.
struct Job<'a> {
    source: &'a Source,
    text: &'a str,
    target: Target,
    build: Build,
}

/// What a run that succeeded made.
struct Output {
    ptx: String,
    cubin: Option<Vec<u8>>,
    log: String,
    /// The symbols of [`Source::instances`], where the compiler tells them.
    instance_symbols: Vec<String>,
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

    /// Compiles a source: [`DeviceError::Build`] if it is wrong, [`DeviceError::Machine`] if the compiler is.
    ///
    /// The optimised build is the gate, since only machine code shows whether a kernel fits a card. The debug
    /// build also gives the names and types of the parameters.
    pub fn compile(&self, source: &Source, target: Target) -> Result<Compiled> {
        let text = &host_code::remove(&source.clean_text()?);
        let run = |build| {
            let job = Job { source, text, target, build };
            match &self.0 {
                Engine::Nvrtc(nvrtc) => nvrtc.run(&job),
                Engine::Clang(clang) => clang.run(&job),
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
