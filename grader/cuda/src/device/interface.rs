//! What the grader may ask of a device.

use std::ops::Range;

use crate::{
    Arg, BufferId, BufferOffset, DeviceInfo, DeviceOperation, Diagnostic, Kernel, KernelId, LaunchShape,
    Leak, ModuleId, Result, Source, StreamId, Trace,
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

    /// As [`free`](Self::free), for a pointer, which must be to a buffer's start.
    fn free_at(&mut self, place: BufferOffset) -> Result<()>;

    /// Copies from the host. `bytes` may be changed as soon as this returns.
    fn upload(&mut self, stream: StreamId, to: BufferOffset, bytes: &[u8]) -> Result<()>;

    /// Copies to the host, and waits for the stream.
    fn download(&mut self, stream: StreamId, from: BufferOffset, bytes: &mut [u8]) -> Result<()>;

    /// Locks the pages at these host addresses, for copies that the host does not wait for. They stay locked, so
    /// pinning them again costs nothing. Ranges that do not overlap must not share a page.
    ///
    /// # Safety
    /// The memory must stay mapped and writable until [`unpin_all`](Self::unpin_all) or the device's end, and its
    /// provenance must be exposed. No reference to a part may be in use while a queued copy of that part is under way.
    unsafe fn pin(&mut self, label: &str, host: Range<usize>) -> Result<()>;

    /// Waits for every stream, and unlocks all pages.
    fn unpin_all(&mut self) -> Result<()>;

    /// Queues a copy from pinned memory.
    fn queue_upload(&mut self, stream: StreamId, to: BufferOffset, host: Range<usize>) -> Result<()>;

    /// Queues a copy to pinned memory.
    fn queue_download(&mut self, stream: StreamId, from: BufferOffset, host: Range<usize>) -> Result<()>;

    /// Refuses the host's use of pinned memory while it conflicts with a copy that the host has not waited for.
    fn check_host_use(&self, host: Range<usize>, writes: bool) -> Result<()>;

    /// Sets `bytes` bytes to `value`.
    fn fill(&mut self, stream: StreamId, to: BufferOffset, bytes: usize, value: u8) -> Result<()>;

    /// Copies within the device. The two ranges must not overlap.
    fn copy(&mut self, stream: StreamId, to: BufferOffset, from: BufferOffset, bytes: usize) -> Result<()>;

    /// Writes the start of a `__constant__` or `__device__` variable.
    fn write_constant(&mut self, stream: StreamId, module: ModuleId, name: &str, bytes: &[u8]) -> Result<()>;

    /// Creates a stream.
    fn create_stream(&mut self) -> Result<StreamId>;

    /// Lets [`create_stream`](Self::create_stream) return this stream again, once every stream has been idle.
    fn release_stream(&mut self, stream: StreamId) -> Result<()>;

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
    fn launch(&mut self, stream: StreamId, kernel: KernelId, shape: &LaunchShape, args: &[Arg])
    -> Result<()>;

    /// As [`launch`](Self::launch), for arguments that a compiler has laid out, with pointers as addresses.
    /// Only a card takes these.
    fn launch_bytes(
        &mut self,
        stream: StreamId,
        kernel: KernelId,
        shape: &LaunchShape,
        args: &[Vec<u8>],
        is_cooperative: bool,
    ) -> Result<()>;

    /// Where kernels find a buffer.
    fn address(&self, buffer: BufferId) -> Result<u64>;

    /// A buffer that stands for a module's variable, and must never be freed.
    fn variable(&mut self, module: ModuleId, symbol: &str) -> Result<Option<BufferId>>;

    /// Enters an operation into the trace that was carried out elsewhere.
    fn note(&mut self, operation: DeviceOperation) -> Result<()>;

    /// Keeps the driver's delay out of the time of a kernel that finds its stream idle. In return such a kernel
    /// starts only when the host next waits or copies, or 0.2 ms late: so not for work that is timed as a whole.
    fn time_kernels_closely(&mut self) -> Result<()>;

    /// Whether the simulator gives every check only to a sample of a large launch's blocks. At first it does not.
    fn sample_large_launches(&mut self, samples: bool);

    /// Creates a context, loads the module into it and destroys it: the price of setting up inside a loop.
    fn pay_for_context(&mut self, module: ModuleId) -> Result<()>;

    /// Waits for every stream, and returns what happened since the last call.
    /// On the simulator this succeeds even after an error.
    fn take_trace(&mut self) -> Result<Trace>;

    /// Frees every buffer that is still allocated, and returns them.
    fn release_leaks(&mut self) -> Result<Vec<Leak>>;
}
