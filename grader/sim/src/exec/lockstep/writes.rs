//! What a group has done to global memory and not yet committed: lines that it has stored to, and then its atomics.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::exec::report::Object;
use crate::memory::{Global, Update, Word};

const LINE_BYTES: usize = 128;
/// A group that writes to more buffers than this is declined.
const MAX_BUFFERS: usize = 64;

#[derive(Default)]
pub(super) struct Writes {
    lines: Vec<Line>,
    /// By buffer and offset, the places in that list of the first lines. The rest are entered when there is need.
    places: FxHashMap<(u32, u32), usize>,
    /// The place of the line that was used last.
    latest: usize,
    updates: Vec<PendingUpdate>,
    targets: Vec<Target>,
    /// The bytes that all this may take up.
    room: usize,
}

/// A buffer that has been written to.
struct Target {
    buffer: u32,
    /// The offsets of its first line and its last; the wrong way round if it has none.
    lines: (u32, u32),
    /// True if it has had an atomic. What it holds is not known until the commit, so any other use of it is declined.
    is_updated: bool,
}

struct Line {
    buffer: u32,
    offset: u32,
    /// A bit for each byte that has been stored. The others are as in the buffer.
    stored: u128,
    data: [u8; LINE_BYTES],
}

struct PendingUpdate {
    buffer: u32,
    offset: u32,
    update: Update,
    operands: [u64; 2],
}

/// The first `count` bits, from 1 to 128.
#[inline(always)]
fn first_bits(count: usize) -> u128 {
    u128::MAX >> (LINE_BYTES - count)
}

/// Cuts `bytes` bytes at `offset` where lines end: each line's offset, the part of it, and the part of the bytes.
#[inline(always)]
fn parts(offset: u32, bytes: usize) -> impl Iterator<Item = (u32, Range<usize>, Range<usize>)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let (from, at) = (done, offset as usize + done);
        let start = at % LINE_BYTES;
        done = bytes.min(done + LINE_BYTES - start);
        (from < bytes).then(|| ((at - start) as u32, start..start + done - from, from..done))
    })
}

impl Writes {
    pub fn clear(&mut self, room: usize) {
        self.lines.clear();
        self.places.clear();
        self.updates.clear();
        self.targets.clear();
        self.room = room;
    }

    #[inline(always)]
    fn has_room(&self) -> bool {
        self.lines.len() * size_of::<Line>() + self.updates.len() * size_of::<PendingUpdate>() <= self.room
            && self.targets.len() <= MAX_BUFFERS
    }

    /// The buffer's place among the targets.
    #[inline(always)]
    fn target(&mut self, buffer: u32) -> usize {
        self.targets.iter().position(|target| target.buffer == buffer).unwrap_or_else(|| {
            self.targets.push(Target { buffer, lines: (u32::MAX, 0), is_updated: false });
            self.targets.len() - 1
        })
    }

    /// True if `span` must be read through [`Self::read`].
    #[inline(always)]
    pub fn may_hide(&self, object: Object, span: &Range<u32>) -> bool {
        let hides = |&Target { lines: (first, last), is_updated, .. }: &Target| {
            is_updated || first < span.end && span.start <= last | (LINE_BYTES as u32 - 1)
        };
        self.targets.iter().any(|target| object == Object::Buffer(target.buffer) && hides(target))
    }

    /// The place of a line. Most that are asked for are new, or are the latest or the one after it.
    #[inline(always)]
    fn find(&mut self, target: usize, offset: u32) -> Option<usize> {
        let Target { buffer, lines: (first, last), .. } = self.targets[target];
        if !(first..=last).contains(&offset) {
            return None;
        }
        let is_at = |place: usize| {
            self.lines.get(place).is_some_and(|line| (line.buffer, line.offset) == (buffer, offset))
        };
        if is_at(self.latest + 1) {
            self.latest += 1;
        } else if !is_at(self.latest) {
            self.latest = self.look_up(buffer, offset)?;
        }
        Some(self.latest)
    }

    fn look_up(&mut self, buffer: u32, offset: u32) -> Option<usize> {
        for (place, line) in self.lines.iter().enumerate().skip(self.places.len()) {
            self.places.insert((line.buffer, line.offset), place);
        }
        self.places.get(&(buffer, offset)).copied()
    }

    pub fn read(&mut self, global: &Global, buffer: u32, offset: u32, data: &mut [u8]) -> Option<()> {
        let (target, bytes) = (self.target(buffer), &global.buffers[buffer as usize].bytes);
        for (line, within, part) in parts(offset, data.len()) {
            data[part].copy_from_slice(match self.find(target, line) {
                Some(place) => &self.lines[place].data[within],
                None => bytes.data(line as usize + within.start..line as usize + within.end),
            });
        }
        (!self.targets[target].is_updated).then_some(())
    }

    /// Stores each piece of `data`, which has `size` bytes, at its offset.
    #[inline(always)]
    pub fn scatter(
        &mut self,
        global: &Global,
        buffer: u32,
        offsets: &[u32],
        size: usize,
        data: &[u8],
    ) -> Option<()> {
        let target = self.target(buffer);
        for (index, &offset) in offsets.iter().enumerate() {
            let piece = &data[index * size..];
            for (line, within, part) in parts(offset, size) {
                let place = match self.find(target, line) {
                    Some(place) => place,
                    None => self.add_line(global, target, line, within.len() < LINE_BYTES),
                };
                let line = &mut self.lines[place];
                // With its size as a constant, a copy is a few moves and not a call.
                if within.len() == LINE_BYTES {
                    line.stored = u128::MAX;
                    line.data.copy_from_slice(&piece[part.start..][..LINE_BYTES]);
                } else {
                    line.stored |= first_bits(within.len()) << within.start;
                    line.data[within].copy_from_slice(&piece[part]);
                }
            }
        }
        (self.has_room() && !self.targets[target].is_updated).then_some(())
    }

    #[inline(always)]
    fn add_line(&mut self, global: &Global, target: usize, offset: u32, needs_contents: bool) -> usize {
        let &mut Target { buffer, ref mut lines, .. } = &mut self.targets[target];
        *lines = (lines.0.min(offset), lines.1.max(offset));
        self.latest = self.lines.len();
        self.lines.push(Line { buffer, offset, stored: 0, data: [0; LINE_BYTES] });
        if needs_contents {
            let (bytes, start) = (&global.buffers[buffer as usize].bytes, offset as usize);
            let contents = bytes.data(start..bytes.len().min(start + LINE_BYTES));
            self.lines[self.latest].data[..contents.len()].copy_from_slice(contents);
        }
        self.latest
    }

    /// Puts off an atomic at each offset, with its operands.
    #[inline]
    pub fn update(
        &mut self,
        buffer: u32,
        update: Update,
        parts: impl Iterator<Item = (u32, [u64; 2])>,
    ) -> Option<()> {
        let target = self.target(buffer);
        self.targets[target].is_updated = true;
        self.updates.extend(parts.map(|(offset, operands)| PendingUpdate {
            buffer,
            offset,
            update,
            operands,
        }));
        self.has_room().then_some(())
    }

    pub fn commit(&self, global: &mut Global) {
        for line in &self.lines {
            let (bytes, offset) = (&mut global.buffers[line.buffer as usize].bytes, line.offset as usize);
            let mut rest = line.stored;
            while rest != 0 {
                let start = rest.trailing_zeros() as usize;
                let end = start + (rest >> start).trailing_ones() as usize;
                bytes.overwrite(offset + start..offset + end).copy_from_slice(&line.data[start..end]);
                rest &= !first_bits(end);
            }
        }
        for &PendingUpdate { buffer, offset, update, operands } in &self.updates {
            let (bytes, size) = (&mut global.buffers[buffer as usize].bytes, update.ty.bytes());
            let value = update.apply(bytes.read(offset as usize, size).value, operands, true);
            bytes.write(offset as usize, size, Word { value, unset: 0 });
        }
    }
}
