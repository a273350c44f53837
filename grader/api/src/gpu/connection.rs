//! The one connection to the device process.

use std::io::BufReader;
use std::ops::Range;
use std::os::unix::net::UnixStream;
use std::panic::Location;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Error, Result};
use crate::wire::{self, DeviceOperation, DeviceRequest, DeviceResponse};

struct Connection {
    channel: Option<BufReader<UnixStream>>,
    /// The addresses of the memory that the device process has mapped too.
    arena: Range<usize>,
    /// Whether the program has started the simulator itself. Its arrays then lie outside the arena.
    is_alone: bool,
}

static CONNECTION: Mutex<Connection> = Mutex::new(Connection { channel: None, arena: 0..0, is_alone: false });

fn connection() -> MutexGuard<'static, Connection> {
    CONNECTION.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn connect(channel: UnixStream) {
    connection().channel = Some(BufReader::new(channel));
}

pub(super) fn connect_alone(channel: UnixStream, arena: &mut [u8]) {
    connect(channel);
    locate_arena(arena);
    connection().is_alone = true;
}

pub(super) fn is_alone() -> bool {
    connection().is_alone
}

pub(crate) fn locate_arena(arena: &mut [u8]) {
    let start = arena.as_mut_ptr().expose_provenance();
    connection().arena = start..start + arena.len();
}

pub(super) fn arena_pointer(offset: u64) -> *mut u8 {
    std::ptr::with_exposed_provenance_mut(connection().arena.start + offset as usize)
}

/// Where `bytes` lie in the arena, if they do. The device process can then copy them in place.
pub(super) fn arena_offset(bytes: &[u8]) -> Option<u64> {
    let arena = connection().arena.clone();
    let start = bytes.as_ptr().addr();
    (arena.contains(&start) && start + bytes.len() <= arena.end).then(|| (start - arena.start) as u64)
}

/// A name for a new buffer or stream.
pub(super) fn next_number() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

fn lost(_: std::io::Error) -> Error {
    Error::new("the device process has ended")
}

impl Connection {
    #[track_caller]
    fn send(&mut self, operation: DeviceOperation) -> Result<&mut BufReader<UnixStream>> {
        let missing = || {
            Error::new(
                "GPU code runs under `parlab check`, or in a test inside `parlab_api::gpu::on_simulator`",
            )
        };
        let channel = self.channel.as_mut().ok_or_else(missing)?;
        let (file, line) = (Location::caller().file().to_owned(), Location::caller().line());
        wire::send(channel.get_ref(), &DeviceRequest { file, line, operation }).map_err(lost)?;
        Ok(channel)
    }
}

/// Queues an operation.
#[track_caller]
pub(super) fn tell(operation: DeviceOperation) -> Result<()> {
    connection().send(operation).map(drop)
}

/// Queues an operation and waits for its answer.
#[track_caller]
pub(super) fn ask(operation: DeviceOperation) -> Result<(u32, Vec<u8>)> {
    match wire::receive(connection().send(operation)?).map_err(lost)? {
        DeviceResponse::Done { number, data } => Ok((number, data.0)),
        DeviceResponse::Failed { message } => Err(Error(message)),
    }
}
