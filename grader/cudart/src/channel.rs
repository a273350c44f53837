//! The device process's end of the channel to a program. `library/channel.h` is the other end.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;

use memmap2::MmapRaw;
use parlab_base::os;

const OPERATION_BYTES: usize = 24;
const NAME_BYTES: usize = 64;
pub(crate) const WORDS: usize = 32;
const FRAMES: usize = 20;

/// A call of the runtime, or with an empty `operation` the answer to an order.
#[derive(Debug, Default)]
pub(crate) struct Call {
    pub operation: String,
    /// The function that the program called.
    pub name: String,
    pub thread: u64,
    pub words: [u64; WORDS],
    /// Return addresses, innermost first.
    pub stack: Vec<u64>,
}

/// What the program's library is told to do. Addresses are the program's.
pub(crate) enum Order<'a> {
    /// Ends the call.
    Return(u32),
    Exit(u8),
    Copy {
        to: u64,
        from: u64,
        bytes: u64,
    },
    Store {
        to: u64,
        value: u64,
        bytes: u64,
    },
    /// Answered with the address, or 0.
    Map {
        file: &'a File,
        bytes: u64,
    },
    Unmap {
        start: u64,
        bytes: u64,
    },
    Protect {
        start: u64,
        bytes: u64,
        protection: i32,
    },
    /// Answered with 1 if the program has this page.
    Probe(u64),
    Print {
        from: u64,
        bytes: u64,
    },
    CallBack {
        function: u64,
        arguments: [u64; 3],
    },
    /// Maps a part of a file that the program has open, at `wish` if that is free. Answered with the address, or 0.
    MapPart {
        descriptor: i32,
        offset: u64,
        bytes: u64,
        wish: u64,
    },
    /// Unlike [`Order::Unmap`], this gives the addresses back.
    Release {
        start: u64,
        bytes: u64,
    },
}

pub(crate) struct Channel(pub UnixStream);

impl Channel {
    pub fn receive(&mut self) -> io::Result<Call> {
        let mut message = [0u64; (OPERATION_BYTES + NAME_BYTES) / 8 + 1 + WORDS + FRAMES];
        self.0.read_exact(bytemuck::cast_slice_mut(&mut message))?;
        let (texts, numbers) = message.split_at((OPERATION_BYTES + NAME_BYTES) / 8);
        let (operation, name) = bytemuck::cast_slice(texts).split_at(OPERATION_BYTES);
        let text = |bytes: &[u8]| {
            let text = std::ffi::CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy();
            text.trim_end_matches("_v2").to_owned()
        };
        Ok(Call {
            operation: text(operation),
            name: text(name),
            thread: numbers[0],
            words: numbers[1..=WORDS].try_into().unwrap_or_default(),
            stack: numbers[1 + WORDS..].iter().copied().take_while(|&frame| frame != 0).collect(),
        })
    }

    pub fn send(&mut self, order: &Order) -> io::Result<()> {
        let words: [u64; 5] = match *order {
            Order::Return(status) => [0, status.into(), 0, 0, 0],
            Order::Exit(code) => [1, code.into(), 0, 0, 0],
            Order::Copy { to, from, bytes } => [2, to, from, bytes, 0],
            Order::Store { to, value, bytes } => [3, to, value, bytes, 0],
            Order::Map { file, bytes } => {
                return self.send_with(bytemuck::bytes_of(&[4, bytes, 0, 0, 0]), file);
            }
            Order::Unmap { start, bytes } => [5, start, bytes, 0, 0],
            Order::Protect { start, bytes, protection } => [6, start, bytes, protection as u64, 0],
            Order::Probe(page) => [7, page, 0, 0, 0],
            Order::Print { from, bytes } => [8, from, bytes, 0, 0],
            Order::CallBack { function, arguments: [a, b, c] } => [9, function, a, b, c],
            Order::MapPart { descriptor, offset, bytes, wish } => {
                [10, wish, bytes, offset, descriptor as u64]
            }
            Order::Release { start, bytes } => [11, start, bytes, 0, 0],
        };
        self.0.write_all(bytemuck::bytes_of(&words))
    }

    fn send_with(&mut self, bytes: &[u8], file: &File) -> io::Result<()> {
        let mut part = libc::iovec { iov_base: bytes.as_ptr().cast_mut().cast(), iov_len: bytes.len() };
        let mut control = [0u64; 4];
        // SAFETY: the header points at `part` and `control`, which outlive the call. `control` is aligned, and has
        // room for one message that holds one descriptor.
        let sent = unsafe {
            let mut header: libc::msghdr = std::mem::zeroed();
            (header.msg_iov, header.msg_iovlen) = (&raw mut part, 1);
            header.msg_control = control.as_mut_ptr().cast();
            header.msg_controllen = libc::CMSG_SPACE(4) as _;
            let rights = libc::CMSG_FIRSTHDR(&raw const header);
            ((*rights).cmsg_level, (*rights).cmsg_type) = (libc::SOL_SOCKET, libc::SCM_RIGHTS);
            (*rights).cmsg_len = libc::CMSG_LEN(4) as _;
            libc::CMSG_DATA(rights).cast::<i32>().write_unaligned(file.as_raw_fd());
            libc::sendmsg(self.0.as_raw_fd(), &raw const header, 0)
        };
        let sent = usize::try_from(sent).map_err(|_| io::Error::last_os_error())?;
        self.0.write_all(&bytes[sent..])
    }
}

/// Memory that the program has mapped too, from the end of its first margin on.
#[derive(Clone, Debug)]
pub(crate) struct SharedMemory {
    map: Arc<MmapRaw>,
    start: usize,
    bytes: usize,
}

impl SharedMemory {
    /// `bytes` of `map` from `start` on. They must lie within it.
    pub fn within(map: &Arc<MmapRaw>, start: usize, bytes: usize) -> Self {
        Self { map: Arc::clone(map), start, bytes }
    }

    /// `None` unless it has that many bytes from `offset` on.
    pub fn slice(&self, offset: u64, bytes: u64) -> Option<Self> {
        (offset.checked_add(bytes)? <= self.bytes as u64)
            .then(|| Self::within(&self.map, self.start + offset as usize, bytes as usize))
    }

    /// Its addresses in this process.
    pub fn addresses(&self) -> std::ops::Range<usize> {
        let start = self.map.as_mut_ptr().expose_provenance() + self.start;
        start..start + self.bytes
    }

    /// `bytes` zeros with `margin` more on each side, and the file through which the program can map all of that.
    pub fn new(bytes: usize, margin: usize) -> io::Result<(Self, File)> {
        let file = os::shared_memory()?;
        file.set_len((bytes + 2 * margin) as u64)?;
        Ok((Self { map: Arc::new(MmapRaw::map_raw(&file)?), start: margin, bytes: bytes + margin }, file))
    }
}

impl parlab_sim::HostMemory for SharedMemory {
    fn bytes(&self) -> &[u8] {
        // SAFETY: the range lies within the mapping, which `self` keeps. The thread that made the call in hand waits
        // for its end. If another thread of the program writes meanwhile, it changes plain bytes, as it would on a card.
        unsafe { std::slice::from_raw_parts(self.map.as_ptr().add(self.start), self.bytes) }
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: as above; and of the clones of `self`, only one is ever in use.
        unsafe { std::slice::from_raw_parts_mut(self.map.as_mut_ptr().add(self.start), self.bytes) }
    }
}
