//! What a map task and its Java mapper say to each other.
//!
//! A field is a big-endian 32-bit length and that many bytes. The mapper sends a key and a value for each record.
//! Each frame of the answer is a letter and two fields: `R` a result's name and file, `S` a skipped item's name and
//! the reason, `H` a bin of the histogram and its count, and `C` a counter's name and its increment.

use std::io::{self, BufRead, BufWriter, Read, Stdout, Write};

use parlab_base::error::{OrMachine, Result};
use parlab_base::format;
use parlab_engine::stream::sink::Sink;
use parlab_engine::stream::{Item, SkipReason};

pub struct FrameWriter(BufWriter<Stdout>);

impl FrameWriter {
    pub fn stdout() -> Self {
        Self(BufWriter::new(io::stdout()))
    }

    pub fn histogram_bin(&mut self, bin: usize, count: u64) -> Result<()> {
        self.send(b'H', bin.to_string().as_bytes(), count.to_string().as_bytes())
    }

    pub fn counter(&mut self, name: &str, increment: u64) -> Result<()> {
        self.send(b'C', name.as_bytes(), increment.to_string().as_bytes())
    }

    pub fn flush(&mut self) -> Result<()> {
        self.0.flush().or_machine("answer the mapper")
    }

    fn send(&mut self, kind: u8, key: &[u8], value: &[u8]) -> Result<()> {
        let length = |field: &[u8]| (field.len() as u32).to_be_bytes();
        let parts = [&[kind][..], &length(key), key, &length(value), value];
        parts.into_iter().try_for_each(|part| self.0.write_all(part)).or_machine("answer the mapper")
    }
}

impl Sink for FrameWriter {
    fn put(&mut self, name: &[u8], file: &[u8]) -> Result<Result<(), SkipReason>> {
        self.send(b'R', name, file).map(Ok)
    }

    /// These go to a text file, a line each.
    fn skip(&mut self, name: &[u8], why: &str) -> Result<()> {
        let cell = |text: &str| format::printable(text).replace('\n', "\\n").replace('\t', "\\t");
        self.send(b'S', cell(&String::from_utf8_lossy(name)).as_bytes(), cell(why).as_bytes())
    }
}

fn read_field(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    input.read_exact(&mut length)?;
    // A buffer that grew step by step would leave holes in the heap.
    let mut bytes = vec![0; u32::from_be_bytes(length) as usize];
    input.read_exact(&mut bytes).map(|()| bytes)
}

/// `None` after the last record.
pub fn read_record(input: &mut impl BufRead) -> io::Result<Option<Item>> {
    if input.fill_buf()?.is_empty() {
        return Ok(None);
    }
    Ok(Some(Item { name: read_field(input)?, file: Ok(read_field(input)?) }))
}
