//! A parsed PTX module and the signatures of its kernels.

use crate::ParseError;

/// A PTX module, ready to load. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct Module {
    kernels: Vec<Kernel>,
}

/// A kernel's signature.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// Its name in the PTX, mangled unless it is `extern "C"`.
    pub name: String,
    /// Its name in the source, without namespace, template arguments or parameters.
    pub source_name: String,
    /// Its parameters, in order.
    pub params: Vec<Param>,
    /// Bytes of the `__shared__` variables that it can reach.
    pub static_shared_bytes: u32,
    /// The most threads in a block that its `__launch_bounds__` allow.
    pub max_threads: Option<u32>,
}

/// One parameter of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Param {
    /// What the PTX says of its type.
    pub kind: ParamKind,
    /// Its size in bytes.
    pub bytes: u32,
}

/// What PTX keeps of a parameter's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParamKind {
    /// An integer of either sign. Compilers that do not mark pointers declare those so too.
    Integer,
    /// A `float` or `double`.
    Float,
    /// Marked as a pointer.
    Pointer,
    /// A struct or vector passed by value.
    Bytes,
}

impl Module {
    /// Reads PTX. Lines are reported in the file whose `.file` path ends in `source_name`, or failing
    /// that in the file that holds the first kernel. Unknown instructions are no error until they run.
    pub fn parse(_ptx: &str, _source_name: &str) -> Result<Self, ParseError> {
        Err(ParseError { ptx_line: 1, reason: "the parser is not written yet".into() })
    }

    /// The kernels, in the order of the PTX.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// The kernel with this PTX name, or the only one with this source name.
    pub fn kernel(&self, name: &str) -> Result<&Kernel, crate::Error> {
        let known = self.kernels.iter().map(|kernel| kernel.name.clone()).collect();
        Err(crate::Error::NoSuchKernel { name: name.into(), known })
    }
}
