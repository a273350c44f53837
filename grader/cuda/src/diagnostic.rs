//! What a compiler says of a source.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How serious a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// The source compiles.
    Warning,
    /// It does not.
    Error,
}

/// One message of the compiler.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    /// Warning or error.
    pub severity: Severity,
    /// The one of the user's own headers that `line` is in, if it is not in the main file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub header: Option<String>,
    /// The line in the user's file, from 1. For a fault inside a library's header, the line that led there.
    pub line: Option<u32>,
    /// The column, from 1.
    pub column: Option<u32>,
    /// The message alone.
    pub message: String,
    /// The message with its place, the source line, a caret and any hint.
    pub rendered: String,
}

/// Why a source does not compile. `Display` gives the rendered errors.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BuildFailure {
    /// The errors, in order. There is at least one.
    pub errors: Vec<Diagnostic>,
}

impl fmt::Display for BuildFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rendered: Vec<_> = self.errors.iter().map(|error| error.rendered.as_str()).collect();
        f.write_str(&rendered.join("\n\n"))
    }
}

impl BuildFailure {
    /// A failure with no place in the source.
    pub fn plain(message: String) -> Self {
        let rendered = format!("error: {message}");
        Self {
            errors: vec![Diagnostic {
                severity: Severity::Error,
                header: None,
                line: None,
                column: None,
                message,
                rendered,
            }],
        }
    }

    pub(crate) fn too_much_shared(kernel: &str, bytes: u64, most: u64) -> Self {
        Self::plain(format!(
            "the `__shared__` arrays of `{kernel}` take {bytes} bytes, and the limit is {most}; use a smaller \
             tile, or `extern __shared__` with the size given at the launch"
        ))
    }
}
