//! What is compiled, and for which card.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{BuildFailure, DeviceError, Result};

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
    pub(super) fn clean_text(&self) -> Result<String> {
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
