//! What is compiled, and for which card.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::compiled::Compiled;
use crate::{BuildFailure, DeviceError, Result};

/// A CUDA source file and how to compile it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// The name that errors and findings show, such as `kernel.cu`. No file is read.
    pub file_name: String,
    /// The code; at most [`Source::MAX_BYTES`].
    pub text: String,
    /// The user's own files that it may include, by the names that it gives them.
    pub headers: BTreeMap<String, String>,
    /// What the code sees as the type `Real`; the macro `REAL_IS_DOUBLE` is then 0 or 1.
    pub real: Option<Real>,
    /// Whether the compiler may fuse a multiply and an add, as it does by default.
    pub fuse_multiply_add: bool,
    /// The folders in which `#include` finds the user's own headers.
    pub include_folders: Vec<PathBuf>,
    /// Macros, each as `NAME` or `NAME=VALUE`.
    pub definitions: Vec<String>,
    /// What a [`SecondCompiler`](crate::SecondCompiler) has made of it. A device then compiles nothing.
    pub compiled: Option<Box<Compiled>>,
    /// Instances of template kernels to make, such as `tile<32>`.
    pub instances: Vec<String>,
}

impl Source {
    /// The longest source that is compiled.
    pub const MAX_BYTES: usize = 4 << 20;

    /// Within the folder of a compiler that reads files.
    pub const HEADER_FOLDER: &str = "own";

    /// A source with no `Real` and the compiler's defaults.
    pub fn new(file_name: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            file_name: file_name.into(),
            text: text.into(),
            headers: BTreeMap::new(),
            real: None,
            fuse_multiply_add: true,
            include_folders: Vec::new(),
            definitions: Vec::new(),
            compiled: None,
            instances: Vec::new(),
        }
    }

    /// The one of `files` that is called `file_name`, with the others as its headers.
    pub fn among(file_name: &str, mut files: BTreeMap<String, String>) -> Self {
        let main = Self::new(file_name, files.remove(file_name).unwrap_or_default());
        let plain = |(name, text): (String, String)| (name, plain_text(&text));
        Self { headers: files.into_iter().map(plain).collect(), ..main }
    }

    /// The names of the user's files, this one first.
    pub fn file_names(&self) -> Vec<&str> {
        [&self.file_name].into_iter().chain(self.headers.keys()).map(String::as_str).collect()
    }

    /// The headers, as (path, text), for a compiler that reads them from [`Source::HEADER_FOLDER`].
    pub fn header_files(&self) -> impl Iterator<Item = (String, String)> {
        let file =
            |(name, text)| (format!("{}/{name}", Self::HEADER_FOLDER), format!("#line 1 \"{name}\"\n{text}"));
        self.headers.iter().map(file)
    }

    /// The `-D` and `-I` options. The prelude defines `Real` from the first.
    pub fn preprocessor_flags(&self) -> Vec<String> {
        let real = self.real.map(|real| format!("REAL_IS_DOUBLE={}", u8::from(real == Real::F64)));
        let definitions = real.iter().chain(&self.definitions).map(|definition| format!("-D{definition}"));
        definitions
            .chain(self.include_folders.iter().map(|folder| format!("-I{}", folder.display())))
            .collect()
    }

    /// The text for a compiler that reads a file. It bears its name, and asks for the instances.
    pub fn as_one_file(&self) -> Result<String> {
        let name = self.file_name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', " ");
        let mut text = format!("#line 1 \"{name}\"\n{}\n", self.clean_text()?);
        for (index, instance) in self.instances.iter().enumerate() {
            text += &format!("void* __parlab_instance_{index}() {{ return (void*)&{instance}; }}\n");
        }
        Ok(text)
    }

    /// Whether it seems to have a `main` or a launch. This chooses only which compiler has the last word on an error.
    pub fn looks_like_a_program(&self) -> bool {
        ["<<<", " main(", " main ("].iter().any(|sign| self.text.contains(sign))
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
        Ok(plain_text(&self.text))
    }
}

fn plain_text(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
