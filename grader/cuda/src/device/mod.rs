//! The [`Device`] trait. One implementation checks and traces every request, over two back ends.

mod backend;
mod buffers;
mod checked;

pub(crate) use backend::Backend;
pub(crate) use checked::Checked;

use crate::{
    Arg, BufferId, DeviceInfo, Diagnostic, Kernel, KernelId, Leak, ModuleId, Place, Result, Shape, Source,
    StreamId, Trace,
};

/// A card or the simulator. Use it on the thread that opened it.
///
/// Work on one stream runs in order, and streams wait for each other only when told to. On a card a kernel
/// runs after [`launch`](Self::launch) has returned, so its crash is the error of some later call.
pub trait Device {
    /// The device's name and limits.
    fn info(&self) -> &DeviceInfo;

    /// Compiles a source and loads it. Loading an equal source again does not compile again.
    fn load(&mut self, source: &Source) -> Result<ModuleId>;

    /// What the compiler warned of.
    fn warnings(&self, module: ModuleId) -> Result<&[Diagnostic]>;

    /// Looks a kernel up by its name in the source, with or without `extern "C"`.
    fn find_kernel(&self, module: ModuleId, name: &str) -> Result<KernelId>;

    /// A kernel's signature, registers and shared memory.
    fn kernel(&self, kernel: KernelId) -> Result<&Kernel>;

    /// Allocates a buffer that any stream may use at once. It holds junk. Zero bytes are allowed.
    fn alloc(&mut self, label: &str, bytes: usize) -> Result<BufferId>;

    /// Frees a buffer. Like `cudaFree`, this waits for every stream.
    fn free(&mut self, buffer: BufferId) -> Result<()>;

    /// Copies from the host. `bytes` may be changed as soon as this returns.
    fn upload(&mut self, stream: StreamId, to: Place, bytes: &[u8]) -> Result<()>;

    /// Copies to the host, and waits for the stream.
    fn download(&mut self, stream: StreamId, from: Place, bytes: &mut [u8]) -> Result<()>;

    /// Sets `bytes` bytes to `value`.
    fn fill(&mut self, stream: StreamId, to: Place, bytes: usize, value: u8) -> Result<()>;

    /// Copies within the device. The two ranges must not overlap.
    fn copy(&mut self, stream: StreamId, to: Place, from: Place, bytes: usize) -> Result<()>;

    /// Writes the start of a `__constant__` or `__device__` variable.
    fn write_constant(&mut self, stream: StreamId, module: ModuleId, name: &str, bytes: &[u8]) -> Result<()>;

    /// Creates a stream.
    fn create_stream(&mut self) -> Result<StreamId>;

    /// Makes later work on `waiter` wait for the work queued on `other` so far. The host does not wait.
    fn stream_wait(&mut self, waiter: StreamId, other: StreamId) -> Result<()>;

    /// Waits for one stream.
    fn synchronize(&mut self, stream: StreamId) -> Result<()>;

    /// Waits for every stream.
    fn synchronize_all(&mut self) -> Result<()>;

    /// Checks the arguments and the shape, and queues the kernel.
    ///
    /// The simulator's findings go to the trace. One that stopped the kernel is also returned, as
    /// [`Fault::Finding`](crate::Fault) or [`Fault::Endless`](crate::Fault).
    fn launch(&mut self, stream: StreamId, kernel: KernelId, shape: &Shape, args: &[Arg]) -> Result<()>;

    /// Creates a context, loads the module into it and destroys it: the price of setting up inside a loop.
    fn pay_for_context(&mut self, module: ModuleId) -> Result<()>;

    /// Waits for every stream, and returns what happened since the last call.
    /// On the simulator this succeeds even after an error.
    fn take_trace(&mut self) -> Result<Trace>;

    /// Frees every buffer that is still allocated, and returns them.
    fn release_leaks(&mut self) -> Result<Vec<Leak>>;
}
