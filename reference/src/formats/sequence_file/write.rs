//! Writing a SequenceFile, with Hadoop's default codec, which is zlib.

use std::io::{self, Write};

use flate2::write::ZlibEncoder;

use super::format::{CODECS, Compression, KEY_CLASS, MAGIC, MAX_BYTES, SYNC_ESCAPE, VALUE_CLASS, VERSION};

/// Hadoop's own distance between sync markers, and its size of a block.
const SYNC_BYTES: usize = 100 << 10;
const BLOCK_BYTES: usize = 1_000_000;

/// Writes records. The file is whole only after [`Writer::finish`].
#[derive(Debug)]
pub struct Writer<W> {
    file: W,
    compression: Compression,
    sync: [u8; 16],
    bytes_since_sync: usize,
    /// The keys' lengths, the keys, the values' lengths and the values of the block in hand.
    block: [Vec<u8>; 4],
    block_records: usize,
}

/// Hadoop's variable-length integer.
fn vint(number: usize) -> Vec<u8> {
    if number < 128 {
        return vec![number as u8];
    }
    let bytes = (number as u64).to_be_bytes();
    let digits = &bytes[(number as u64).leading_zeros() as usize / 8..];
    [&[(-112 - digits.len() as i8) as u8], digits].concat()
}

fn text(bytes: &[u8]) -> Vec<u8> {
    [&vint(bytes.len()), bytes].concat()
}

fn compress(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = ZlibEncoder::new(Vec::new(), flate2::Compression::new(2));
    encoder.write_all(bytes)?;
    encoder.finish()
}

impl<W: Write> Writer<W> {
    /// Writes the header. `sync` should be random, so that no value holds it.
    pub fn new(mut file: W, compression: Compression, sync: [u8; 16]) -> io::Result<Self> {
        let flags = [compression != Compression::None, compression == Compression::Block].map(u8::from);
        let codec = if flags[0] == 1 { text(format!("{CODECS}DefaultCodec").as_bytes()) } else { Vec::new() };
        let key = text(KEY_CLASS.as_bytes());
        let value = text(VALUE_CLASS.as_bytes());
        let no_metadata = [0; 4];
        file.write_all(&[MAGIC, &[VERSION][..], &key, &value, &flags, &codec, &no_metadata, &sync].concat())?;
        Ok(Self { file, compression, sync, bytes_since_sync: 0, block: Default::default(), block_records: 0 })
    }

    /// Adds one record.
    pub fn append(&mut self, key: &[u8], value: &[u8]) -> io::Result<()> {
        if key.len() + value.len() > MAX_BYTES - 2 * BLOCK_BYTES {
            return Err(io::Error::other("a record is over the limit of 1 GiB"));
        }
        let (key, value) = (text(key), [&(value.len() as u32).to_be_bytes(), value].concat());
        if self.compression == Compression::Block {
            let parts = [&vint(key.len()), &key, &vint(value.len()), &value];
            self.block.iter_mut().zip(parts).for_each(|(buffer, part)| buffer.extend_from_slice(part));
            self.block_records += 1;
            let is_full = self.block[1].len() + self.block[3].len() >= BLOCK_BYTES;
            return if is_full { self.write_block() } else { Ok(()) };
        }
        let value = if self.compression == Compression::Record { compress(&value)? } else { value };
        if self.bytes_since_sync >= SYNC_BYTES {
            self.write_sync()?;
        }
        self.bytes_since_sync += 8 + key.len() + value.len();
        let lengths = [key.len() + value.len(), key.len()].map(|length| (length as u32).to_be_bytes());
        [lengths.as_flattened(), &key, &value].into_iter().try_for_each(|part| self.file.write_all(part))
    }

    fn write_sync(&mut self) -> io::Result<()> {
        self.bytes_since_sync = 0;
        self.file.write_all(&[&SYNC_ESCAPE[..], &self.sync].concat())
    }

    fn write_block(&mut self) -> io::Result<()> {
        self.write_sync()?;
        self.file.write_all(&vint(std::mem::take(&mut self.block_records)))?;
        std::mem::take(&mut self.block)
            .iter()
            .try_for_each(|buffer| self.file.write_all(&text(&compress(buffer)?)))
    }

    /// Writes what is still held, and returns the file.
    pub fn finish(mut self) -> io::Result<W> {
        if self.block_records > 0 {
            self.write_block()?;
        }
        self.file.flush().map(|()| self.file)
    }
}
