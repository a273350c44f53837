//! Why an input is refused.

/// Input that cannot be used, with the cause and the next step.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct BadInput {
    /// A sentence for the user.
    pub message: String,
    /// The setting at fault, so that the caller can point at its line or flag.
    pub setting: Option<String>,
}

impl BadInput {
    /// A fault in a file's contents.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), setting: None }
    }

    /// A fault in the setting called `name`.
    pub fn in_setting(name: &str, message: impl Into<String>) -> Self {
        Self { message: message.into(), setting: Some(name.to_owned()) }
    }
}
