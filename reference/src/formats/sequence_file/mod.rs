//! Hadoop's SequenceFile, version 6, from `Text` to `BytesWritable`, a record or a block at a time.
//!
//! After a header that ends in a 16-byte sync marker come the records, each `length, key length, key, value`.
//! A length of -1 stands for the marker again, by which Hadoop finds a record's start in the middle of a file.
//! With block compression, each marker is followed by a count and four compressed buffers: the keys' lengths,
//! the keys, the values' lengths and the values.

mod format;
mod read;
mod write;

pub use format::{Compression, MAGIC, MAX_BYTES};
pub use read::{Reader, Record};
pub use write::Writer;
