//! Names and sizes of local arrays, from the DWARF 2 data of a `-G` build.
//!
//! PTX gives a function one nameless block of local memory. Without this, an overrun from one array into
//! the next could not be named. Addresses here are PTX symbols, which general DWARF readers cannot follow.

use std::collections::HashMap;

const TAG_ARRAY: u64 = 0x01;
const TAG_POINTER: u64 = 0x0f;
const TAG_REFERENCE: u64 = 0x10;
const TAG_SUBRANGE: u64 = 0x21;
const AT_LOCATION: u64 = 0x02;
const AT_NAME: u64 = 0x03;
const AT_BYTE_SIZE: u64 = 0x0b;
const AT_UPPER_BOUND: u64 = 0x2f;
const AT_ABSTRACT_ORIGIN: u64 = 0x31;
const AT_COUNT: u64 = 0x37;
const AT_TYPE: u64 = 0x49;
const OP_ADDRESS: u64 = 0x03;
const OP_PLUS_CONSTANT: u64 = 0x23;
const UNIT_HEADER_BYTES: usize = 11;
/// Typedefs and qualifiers are followed this far, which also ends a cycle.
const MAX_TYPE_DEPTH: u32 = 32;

/// A source variable in a function's local memory.
#[derive(Debug)]
pub(crate) struct LocalVariable {
    pub name: String,
    pub offset: u32,
    pub bytes: u32,
}

/// The bytes of a `.section`, and the symbols that stand at some offsets in it.
#[derive(Default)]
pub(super) struct Section<'a> {
    bytes: Vec<u8>,
    symbols: HashMap<usize, &'a str>,
}

impl<'a> Section<'a> {
    pub fn push(&mut self, value: u64, width: usize) {
        self.bytes.extend(&value.to_le_bytes()[..width]);
    }

    pub fn push_symbol(&mut self, symbol: &'a str, width: usize) {
        self.symbols.insert(self.bytes.len(), symbol);
        self.push(0, width);
    }
}

struct SectionReader<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> SectionReader<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        let taken = self.bytes.get(self.at..self.at.checked_add(count)?)?;
        self.at += count;
        Some(taken)
    }

    fn fixed(&mut self, width: usize) -> Option<u64> {
        Some(self.take(width)?.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    fn leb128(&mut self) -> Option<u64> {
        let length = self.bytes.get(self.at..)?.iter().position(|byte| byte & 0x80 == 0)? + 1;
        Some(self.take(length)?.iter().rev().fold(0, |value, &byte| value << 7 | u64::from(byte & 0x7f)))
    }

    fn value(&mut self, form: u64) -> Option<Value<'a>> {
        let block_bytes = match form {
            0x0b | 0x0c | 0x11 => return self.fixed(1).map(Value::Number),
            0x05 | 0x12 => return self.fixed(2).map(Value::Number),
            0x06 | 0x0e | 0x13 | 0x17 => return self.fixed(4).map(Value::Number),
            0x01 | 0x07 | 0x10 | 0x14 => return self.fixed(8).map(Value::Number),
            0x0d | 0x0f | 0x15 => return self.leb128().map(Value::Number),
            0x19 => return Some(Value::Number(1)),
            0x08 => {
                let length = self.bytes.get(self.at..)?.iter().position(|&byte| byte == 0)?;
                return Some(Value::Text(&self.take(length + 1)?[..length]));
            }
            0x0a => self.fixed(1)?,
            0x03 => self.fixed(2)?,
            0x04 => self.fixed(4)?,
            0x09 | 0x18 => self.leb128()?,
            _ => return None,
        };
        let start = self.at;
        self.take(block_bytes as usize)?;
        Some(Value::Block(start, self.at))
    }
}

enum Value<'a> {
    Number(u64),
    Text(&'a [u8]),
    Block(usize, usize),
}

/// The tag of a kind of entry, and its attributes with their forms.
type Abbreviation = (u64, Vec<(u64, u64)>);

#[derive(Default)]
struct DebugEntry<'a> {
    tag: u64,
    name: Option<&'a [u8]>,
    bytes: Option<u64>,
    /// Its type, or the entry that it is an inlined copy of.
    refers_to: Option<usize>,
    /// Elements of an array, or of one of its dimensions.
    elements: Option<u64>,
    location: Option<(usize, usize)>,
}

/// The variables in each block of local memory, or `None` if the data is not understood.
pub(super) fn local_variables(
    info: &Section,
    layouts: &Section,
) -> Option<HashMap<String, Vec<LocalVariable>>> {
    let entries = entries(&info.bytes, &self::layouts(&layouts.bytes)?)?;
    let mut blocks: HashMap<String, Vec<LocalVariable>> = HashMap::new();
    for (block, variable) in entries.values().filter_map(|entry| variable(entry, &entries, info)) {
        blocks.entry(block.to_owned()).or_default().push(variable);
    }
    for variables in blocks.values_mut() {
        variables.sort_by(|a, b| (a.offset, b.bytes, &a.name).cmp(&(b.offset, a.bytes, &b.name)));
    }
    Some(blocks)
}

fn layouts(bytes: &[u8]) -> Option<HashMap<u64, Abbreviation>> {
    let mut reader = SectionReader { bytes, at: 0 };
    let mut layouts = HashMap::new();
    while let Some(code) = reader.leb128().filter(|&code| code != 0) {
        let tag = reader.leb128()?;
        let _has_children = reader.fixed(1)?;
        let pairs = std::iter::from_fn(|| Some((reader.leb128()?, reader.leb128()?)));
        layouts.insert(code, (tag, pairs.take_while(|&pair| pair != (0, 0)).collect()));
    }
    Some(layouts)
}

/// The entries of the first unit, by offset.
fn entries<'a>(
    bytes: &'a [u8],
    layouts: &HashMap<u64, Abbreviation>,
) -> Option<HashMap<usize, DebugEntry<'a>>> {
    let end = (SectionReader { bytes, at: 0 }.fixed(4)? as usize + 4).min(bytes.len());
    let mut reader = SectionReader { bytes, at: UNIT_HEADER_BYTES };
    let mut entries: HashMap<usize, DebugEntry> = HashMap::new();
    let mut array = 0;
    while reader.at < end {
        let offset = reader.at;
        let code = reader.leb128()?;
        if code == 0 {
            continue;
        }
        let entry = entry(&mut reader, layouts.get(&code)?)?;
        if entry.tag == TAG_ARRAY {
            array = offset;
        } else if entry.tag == TAG_SUBRANGE {
            let elements = &mut entries.get_mut(&array)?.elements;
            *elements = Some(elements.unwrap_or(1).saturating_mul(entry.elements.unwrap_or(0)));
        }
        entries.insert(offset, entry);
    }
    Some(entries)
}

fn entry<'a>(reader: &mut SectionReader<'a>, (tag, attributes): &Abbreviation) -> Option<DebugEntry<'a>> {
    let mut entry = DebugEntry { tag: *tag, ..DebugEntry::default() };
    for &(attribute, form) in attributes {
        match (attribute, reader.value(form)?) {
            (AT_NAME, Value::Text(name)) => entry.name = Some(name),
            (AT_BYTE_SIZE, Value::Number(bytes)) => entry.bytes = Some(bytes),
            (AT_TYPE | AT_ABSTRACT_ORIGIN, Value::Number(offset)) => entry.refers_to = Some(offset as usize),
            (AT_COUNT, Value::Number(count)) => entry.elements = Some(count),
            (AT_UPPER_BOUND, Value::Number(last)) => entry.elements = last.checked_add(1),
            (AT_LOCATION, Value::Block(start, end)) => entry.location = Some((start, end)),
            _ => {}
        }
    }
    Some(entry)
}

fn variable<'a>(
    entry: &DebugEntry,
    entries: &HashMap<usize, DebugEntry>,
    info: &Section<'a>,
) -> Option<(&'a str, LocalVariable)> {
    let (start, end) = entry.location?;
    let mut reader = SectionReader { bytes: &info.bytes[..end], at: start };
    let block = info.symbols.get(&(start + 1)).filter(|_| reader.fixed(1) == Some(OP_ADDRESS))?;
    reader.take(8)?;
    let offset = reader.fixed(1).filter(|&op| op == OP_PLUS_CONSTANT).and_then(|_| reader.leb128())?;
    let name = entry.name.or_else(|| entries.get(&entry.refers_to?)?.name)?;
    let variable = LocalVariable {
        name: String::from_utf8_lossy(name).replace(char::is_control, ""),
        offset: offset.try_into().ok()?,
        bytes: size_in_bytes(entry, entries, 0).filter(|&bytes| bytes > 0)?.try_into().ok()?,
    };
    (reader.at == end).then_some((block, variable))
}

fn size_in_bytes(entry: &DebugEntry, entries: &HashMap<usize, DebugEntry>, depth: u32) -> Option<u64> {
    if matches!(entry.tag, TAG_POINTER | TAG_REFERENCE) {
        return Some(8);
    }
    if entry.bytes.is_some() || depth > MAX_TYPE_DEPTH {
        return entry.bytes;
    }
    let inner = size_in_bytes(entries.get(&entry.refers_to?)?, entries, depth + 1)?;
    if entry.tag == TAG_ARRAY { inner.checked_mul(entry.elements?) } else { Some(inner) }
}
