//! Hadoop's SequenceFile, version 6, from `Text` to `BytesWritable`, a record or a block at a time.
//!
//! After a header that ends in a 16-byte sync marker come the records, each `length, key length, key, value`.
//! A length of -1 stands for the marker again, by which Hadoop finds a record's start in the middle of a file.
//! With block compression, each marker is followed by a count and four compressed buffers: the keys' lengths,
//! the keys, the values' lengths and the values.

mod read;
mod write;

use std::str::FromStr;

pub use read::{Reader, Record};
pub use write::Writer;

/// How every SequenceFile starts.
pub const MAGIC: &[u8; 3] = b"SEQ";
/// The most in one record or one block, once it is unpacked.
pub const MAX_BYTES: usize = (1 << 30) + (16 << 20);

const VERSION: u8 = 6;
const KEY_CLASS: &str = "org.apache.hadoop.io.Text";
const VALUE_CLASS: &str = "org.apache.hadoop.io.BytesWritable";
const CODECS: &str = "org.apache.hadoop.io.compress.";
const SYNC_ESCAPE: [u8; 4] = [0xff; 4];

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
