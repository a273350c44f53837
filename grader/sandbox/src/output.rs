//! The pipe that children print to.

use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::{Arc, Mutex};

use parlab_base::parallel;

/// A handle on one pipe. A solution and its device share one, so that their prints stay in order.
#[derive(Clone)]
pub struct OutputPipe(Arc<Pipe>);

struct Pipe {
    reader: PipeReader,
    writer: PipeWriter,
    unread: Mutex<Vec<u8>>,
    limit: usize,
}

impl OutputPipe {
    /// More than `limit` bytes between two calls of [`OutputPipe::take`] end the wait for a child.
    pub fn new(limit: usize) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        rustix::io::ioctl_fionbio(&reader, true)?;
        Ok(Self(Arc::new(Pipe { reader, writer, unread: Mutex::default(), limit })))
    }

    /// All that was printed since the last call.
    pub fn take(&self) -> String {
        self.drain();
        String::from_utf8_lossy(&std::mem::take(&mut *parallel::lock(&self.0.unread))).into_owned()
    }

    /// Reads what is waiting. Returns whether the total is still within the limit.
    pub(crate) fn drain(&self) -> bool {
        let mut unread = parallel::lock(&self.0.unread);
        let room = (self.0.limit + 1).saturating_sub(unread.len());
        // This ends with `WouldBlock` once the pipe is empty.
        let _ = (&self.0.reader).take(room as u64).read_to_end(&mut unread);
        unread.len() <= self.0.limit
    }

    pub(crate) fn reader(&self) -> BorrowedFd<'_> {
        self.0.reader.as_fd()
    }

    pub(crate) fn writer(&self) -> io::Result<PipeWriter> {
        self.0.writer.try_clone()
    }
}
