//! One item of a stream.

use parlab_reference::BadInput;

/// One file or record.
pub struct Item {
    /// A path below the folder, or a key.
    pub name: Vec<u8>,
    /// Its bytes, or why there are none.
    pub file: Result<Vec<u8>, SkipReason>,
}

/// Why an item has no result. It completes "Skipped NAME: ...".
#[derive(Debug, Clone)]
pub struct SkipReason(pub String);

impl From<BadInput> for SkipReason {
    fn from(error: BadInput) -> Self {
        Self(error.message)
    }
}
