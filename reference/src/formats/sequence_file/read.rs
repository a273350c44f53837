//! Reading a SequenceFile. No length is trusted: memory is taken only as bytes arrive.

use std::io::{self, BufRead, Cursor, ErrorKind, Read};

use flate2::bufread::{MultiGzDecoder, ZlibDecoder};

use super::format::{CODECS, Compression, KEY_CLASS, MAGIC, MAX_BYTES, SYNC_ESCAPE, VALUE_CLASS, VERSION};
use crate::BadInput;
use crate::formats::text::{counted, grouped};

/// Of a class's name, or an entry of the metadata.
const MAX_HEADER_TEXT_BYTES: usize = 1 << 20;

/// One key with its value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Record {
    /// Usually UTF-8.
    pub key: Vec<u8>,
    /// An error if the value is damaged, though the records round it can be read.
    pub value: Result<Vec<u8>, BadInput>,
}

/// The records of a file, in order. It ends after its first error.
#[derive(Debug)]
pub struct Reader<R> {
    file: R,
    compression: Compression,
    is_gzip: bool,
    sync: [u8; 16],
    /// The keys' lengths, the keys, the values' lengths and the values of the block in hand.
    block: [Cursor<Vec<u8>>; 4],
    block_records: usize,
    records: usize,
    has_failed: bool,
}

fn damaged(what: impl Into<String>) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, what.into())
}

/// The end of a part that was read whole is damage, and not the end of the file.
fn inside<T>(what: &str, read: io::Result<T>) -> io::Result<T> {
    read.map_err(|error| damaged(format!("{what} does not hold what it should: {error}")))
}

fn array<const N: usize>(file: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes).map(|()| bytes)
}

fn bytes(file: &mut impl Read, length: usize) -> io::Result<Vec<u8>> {
    if length > MAX_BYTES {
        return Err(damaged(format!(
            "a length of {} bytes is over the limit of 1 GiB",
            grouped(length as u64)
        )));
    }
    let mut bytes = Vec::with_capacity(length.min(1 << 20));
    file.take(length as u64).read_to_end(&mut bytes)?;
    if bytes.len() == length { Ok(bytes) } else { Err(ErrorKind::UnexpectedEof.into()) }
}

fn int(file: &mut impl Read) -> io::Result<usize> {
    usize::try_from(i32::from_be_bytes(array(file)?)).map_err(|_| damaged("a length is negative"))
}

/// Hadoop's variable-length integer: a small number, or the count of the bytes that follow.
fn vint(file: &mut impl Read) -> io::Result<usize> {
    match i8::from_be_bytes(array(file)?) {
        small @ 0.. => Ok(small as usize),
        first @ -116..=-113 => Ok(bytes(file, (-112 - first) as usize)?
            .iter()
            .fold(0, |number, &byte| number << 8 | usize::from(byte))),
        _ => Err(damaged("a length is negative or too large")),
    }
}

fn header_text(file: &mut impl Read) -> io::Result<String> {
    match vint(file)? {
        length @ ..=MAX_HEADER_TEXT_BYTES => Ok(String::from_utf8_lossy(&bytes(file, length)?).into_owned()),
        _ => Err(damaged("a name is over 1 MiB long")),
    }
}

/// The contents of a `Text` or a `BytesWritable`, which follow their length.
fn contents(
    mut field: Vec<u8>,
    length: fn(&mut Cursor<Vec<u8>>) -> io::Result<usize>,
) -> io::Result<Vec<u8>> {
    let mut start = Cursor::new(field[..field.len().min(5)].to_vec());
    let length = length(&mut start)?;
    field.drain(..start.position() as usize);
    if field.len() == length { Ok(field) } else { Err(damaged("its two lengths differ")) }
}

impl<R: BufRead> Reader<R> {
    /// Reads the header.
    pub fn new(file: R) -> Result<Self, BadInput> {
        let mut reader = Self {
            file,
            compression: Compression::None,
            is_gzip: false,
            sync: [0; 16],
            block: Default::default(),
            block_records: 0,
            records: 0,
            has_failed: false,
        };
        match reader.read_header() {
            Ok(()) => Ok(reader),
            Err(error) if error.kind() == ErrorKind::Unsupported => Err(BadInput::new(error.to_string())),
            Err(error) => Err(explain(&error, "in its header")),
        }
    }

    /// What the header says is compressed.
    pub fn compression(&self) -> Compression {
        self.compression
    }

    fn read_header(&mut self) -> io::Result<()> {
        let refuse = |why: String| Err(io::Error::new(ErrorKind::Unsupported, why));
        let short =
            |name: String| name.rsplit('.').next().unwrap_or_default().chars().take(60).collect::<String>();
        let file = &mut self.file;
        if array(file).ok().as_ref() != Some(MAGIC) {
            return refuse("this is not a SequenceFile, which starts with `SEQ`; check the name".to_owned());
        }
        let [version] = array(file)?;
        if version != VERSION {
            return refuse(format!(
                "this is a SequenceFile of version {version}; write it again as version {VERSION}"
            ));
        }
        let (key, value) = (header_text(file)?, header_text(file)?);
        if key != KEY_CLASS || value != VALUE_CLASS {
            let (key, value) = (short(key), short(value));
            return refuse(format!(
                "this SequenceFile maps {key} to {value}; write one of Text to BytesWritable"
            ));
        }
        self.compression = match array(file)? {
            [0, 0] => Compression::None,
            [1, 0] => Compression::Record,
            [1, 1] => Compression::Block,
            _ => return Err(damaged("its kind of compression is unknown")),
        };
        if self.compression != Compression::None {
            let codec = header_text(file)?;
            self.is_gzip = match codec.strip_prefix(CODECS) {
                Some("DefaultCodec" | "DeflateCodec") => false,
                Some("GzipCodec") => true,
                _ => {
                    let codec = short(codec);
                    return refuse(format!(
                        "this SequenceFile is compressed with {codec}; write it with DefaultCodec or GzipCodec"
                    ));
                }
            };
        }
        (0..2 * int(file)?).try_for_each(|_| header_text(file).map(drop))?;
        array(file).map(|sync| self.sync = sync)
    }

    /// `room` is what the result may take.
    fn unpack(&self, packed: &[u8], room: usize) -> io::Result<Vec<u8>> {
        let mut unpacked = Vec::new();
        let most = room as u64 + 1;
        match self.is_gzip {
            true => MultiGzDecoder::new(packed).take(most).read_to_end(&mut unpacked)?,
            false => ZlibDecoder::new(packed).take(most).read_to_end(&mut unpacked)?,
        };
        if unpacked.len() > room { Err(damaged("it unpacks to over 1 GiB")) } else { Ok(unpacked) }
    }

    fn read_sync(&mut self) -> io::Result<()> {
        if array(&mut self.file)? == self.sync { Ok(()) } else { Err(damaged("a sync marker is wrong")) }
    }

    fn is_at_end(&mut self) -> io::Result<bool> {
        self.file.fill_buf().map(<[u8]>::is_empty)
    }

    /// The key and the value as they are stored, or `None` at the end.
    fn read_alone(&mut self) -> io::Result<Option<[Vec<u8>; 2]>> {
        let length = loop {
            if self.is_at_end()? {
                return Ok(None);
            }
            match array(&mut self.file)? {
                SYNC_ESCAPE => self.read_sync()?,
                length => break int(&mut length.as_slice())?,
            }
        };
        let key_length = int(&mut self.file)?;
        let value_length =
            length.checked_sub(key_length).ok_or_else(|| damaged("a key is longer than its record"))?;
        Ok(Some([bytes(&mut self.file, key_length)?, bytes(&mut self.file, value_length)?]))
    }

    fn read_from_block(&mut self) -> io::Result<Option<[Vec<u8>; 2]>> {
        while self.block_records == 0 {
            if self.block.iter().any(|buffer| buffer.position() < buffer.get_ref().len() as u64) {
                return Err(damaged("a block holds more than its count of records"));
            }
            if self.is_at_end()? {
                return Ok(None);
            }
            if array(&mut self.file)? != SYNC_ESCAPE {
                return Err(damaged("a block does not start with a sync marker"));
            }
            self.read_sync()?;
            self.block = Default::default();
            let records = vint(&mut self.file)?;
            let mut room = MAX_BYTES;
            for index in 0..self.block.len() {
                let length = vint(&mut self.file)?;
                let packed = bytes(&mut self.file, length)?;
                let buffer = inside("a compressed block", self.unpack(&packed, room))?;
                room -= buffer.len();
                self.block[index] = Cursor::new(buffer);
            }
            self.block_records = records;
        }
        self.block_records -= 1;
        let [key_lengths, keys, value_lengths, values] = &mut self.block;
        let field =
            |lengths, fields| inside("a block", vint(lengths).and_then(|length| bytes(fields, length)));
        Ok(Some([field(key_lengths, keys)?, field(value_lengths, values)?]))
    }

    fn read_record(&mut self) -> io::Result<Option<Record>> {
        let stored =
            if self.compression == Compression::Block { self.read_from_block() } else { self.read_alone() };
        let Some([key, value]) = stored? else { return Ok(None) };
        let key = inside("a key", contents(key, vint))?;
        let value =
            if self.compression == Compression::Record { self.unpack(&value, MAX_BYTES) } else { Ok(value) };
        let value = value
            .and_then(|value| contents(value, int))
            .map_err(|error| BadInput::new(format!("its record is damaged ({error})")));
        self.records += 1;
        Ok(Some(Record { key, value }))
    }
}

fn explain(error: &io::Error, place: &str) -> BadInput {
    BadInput::new(match error.kind() {
        ErrorKind::UnexpectedEof => format!("the file is cut short {place}; copy it again"),
        ErrorKind::InvalidData => format!("the file is damaged {place} ({error}); copy or write it again"),
        _ => format!("the file cannot be read {place}: {error}"),
    })
}

impl<R: BufRead> Iterator for Reader<R> {
    type Item = Result<Record, BadInput>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.has_failed {
            return None;
        }
        let record = self.read_record();
        self.has_failed = record.is_err();
        record
            .map_err(|error| {
                explain(&error, &format!("after {}", counted(self.records, "record", "records")))
            })
            .transpose()
    }
}
