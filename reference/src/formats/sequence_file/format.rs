//! What reader and writer agree on.

use std::str::FromStr;

/// How every SequenceFile starts.
pub const MAGIC: &[u8; 3] = b"SEQ";
/// The most in one record or one block, once it is unpacked.
pub const MAX_BYTES: usize = (1 << 30) + (16 << 20);

pub(super) const VERSION: u8 = 6;
pub(super) const KEY_CLASS: &str = "org.apache.hadoop.io.Text";
pub(super) const VALUE_CLASS: &str = "org.apache.hadoop.io.BytesWritable";
pub(super) const CODECS: &str = "org.apache.hadoop.io.compress.";
pub(super) const SYNC_ESCAPE: [u8; 4] = [0xff; 4];

/// What is compressed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Compression {
    /// Nothing.
    #[default]
    None,
    /// Each value by itself.
    Record,
    /// The keys and the values of many records together.
    Block,
}

impl Compression {
    /// As `--compression` takes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Record => "record",
            Self::Block => "block",
        }
    }
}

impl FromStr for Compression {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        let mut all = [Self::None, Self::Record, Self::Block].into_iter();
        all.find(|known| known.name().eq_ignore_ascii_case(word)).ok_or("it must be none, record or block")
    }
}
