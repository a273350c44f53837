//! What the card and the simulator each provide.

use std::ops::Range;
use std::rc::Rc;

use crate::{Compiled, Kernel, LaunchShape, Result, Source, Span, StreamId, Trace};

/// Raw operations on device addresses.
///
/// [`Checked`](super::Checked) has validated every handle, range and argument. Modules, kernels and streams
/// are numbered in the order in which they were made.
pub(crate) trait Backend {
    /// Loads a module, and returns its kernels with their resources as this device sees them.
    fn load(&mut self, files: &[&str], compiled: &Rc<Compiled>) -> Result<Vec<Kernel>>;
    /// The address and size of a variable, if the module has it.
    fn variable(&mut self, module: usize, symbol: &str) -> Result<Option<(u64, usize)>>;
    fn alloc(&mut self, label: &str, bytes: usize) -> Result<u64>;
    /// Frees a buffer that no stream uses any more.
    fn free(&mut self, address: u64) -> Result<()>;
    fn upload(&mut self, stream: StreamId, to: u64, bytes: &[u8]) -> Result<()>;
    /// Queues the copy, and returns how many bytes are known never to have been written.
    fn download(&mut self, stream: StreamId, from: u64, bytes: &mut [u8]) -> Result<u64>;
    fn fill(&mut self, stream: StreamId, to: u64, bytes: usize, value: u8) -> Result<()>;
    fn copy(&mut self, stream: StreamId, to: u64, from: u64, bytes: usize) -> Result<()>;
    fn create_stream(&mut self) -> Result<()>;
    fn stream_wait(&mut self, waiter: StreamId, other: StreamId) -> Result<()>;
    fn synchronize(&mut self, stream: StreamId) -> Result<()>;
    fn synchronize_all(&mut self) -> Result<()>;
    /// Each of `values` holds an argument in its low bytes.
    fn launch(&mut self, stream: StreamId, kernel: usize, shape: &LaunchShape, values: &[u64]) -> Result<()>;
    /// See [`Device::launch_bytes`](super::Device::launch_bytes).
    fn launch_bytes(
        &mut self,
        _: StreamId,
        _kernel: usize,
        _: &LaunchShape,
        _: &[Vec<u8>],
        _is_cooperative: bool,
    ) -> Result<()> {
        Err(crate::DeviceError::Unsupported("only a card takes a launch's arguments as bytes".to_owned()))
    }

    fn pay_for_context(&mut self, compiled: &Compiled) -> Result<()>;

    /// Locks the pages at these host addresses, none of which is locked yet.
    fn pin(&mut self, _host: Range<usize>) -> Result<()> {
        Ok(())
    }
    /// Unlocks the range that starts there.
    fn unpin(&mut self, _start: usize) -> Result<()> {
        Ok(())
    }

    /// See [`Device::time_kernels_closely`](super::Device::time_kernels_closely).
    fn time_kernels_closely(&mut self, _compile: &dyn Fn(&Source) -> Result<Compiled>) -> Result<()> {
        Ok(())
    }
    /// See [`Device::sample_large_launches`](super::Device::sample_large_launches).
    fn sample_large_launches(&mut self, _samples: bool) {}
    /// Comes before the mark that starts a launch.
    fn before_launch(&mut self, _stream: StreamId) -> Result<()> {
        Ok(())
    }
    /// Marks the start of an operation on a stream, or of set-up.
    fn start_span(&mut self, _stream: Option<StreamId>) -> Result<()> {
        Ok(())
    }
    /// Marks its end.
    fn end_span(&mut self, _stream: Option<StreamId>) -> Result<()> {
        Ok(())
    }
    /// Waits for the oldest span that has not been asked for yet, and returns it.
    fn next_span(&mut self) -> Result<Option<Span>> {
        Ok(None)
    }
    /// Adds what only this back end knows to a trace, and starts afresh.
    fn finish_trace(&mut self, trace: &mut Trace);
}
