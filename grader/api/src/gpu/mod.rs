//! Drives a GPU, or the simulator, with calls that read like cudarc's.
//!
//! ```no_run
//! use parlab_api::gpu::{Gpu, LaunchConfig, Result};
//!
//! fn double(gpu: &Gpu, numbers: &mut [f32]) -> Result<()> {
//!     let kernel = gpu.load_function("twice")?;
//!     let stream = gpu.default_stream();
//!     let mut on_gpu = stream.clone_htod(numbers)?;
//!     let n = numbers.len() as u32;
//!     stream.launch_builder(&kernel).arg(&mut on_gpu).arg(&n).launch(LaunchConfig::for_num_elems(n))?;
//!     stream.memcpy_dtoh(&on_gpu, numbers)
//! }
//! ```
//!
//! Calls are queued, as in CUDA: a launch returns at once, and its failure shows at the next call that
//! waits. No call is `unsafe`, because the kernels run in another process, which checks every argument.
//!
//! A copy of ordinary host memory makes the host wait. One of pinned memory does not, and so can overlap kernels
//! and copies on other streams: see [`Gpu::pin`] and [`CudaStream::memcpy_htod_async`].

mod launch;
mod link;
mod memory;
mod pinned;
mod stream;

pub use launch::{CudaFunction, KernelArg, LaunchArgs, LaunchConfig};
pub(crate) use link::{connect, locate_arena};
pub use memory::{CudaSlice, CudaView, DeviceRepr, DeviceSlice};
pub use pinned::{PinnedSlice, PinnedSliceMut, PinnedView, PinnedViewMut};
pub use stream::CudaStream;

use crate::wire::Operation;

/// Why a GPU call failed, as a sentence.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    /// An error of your own, to return from a solution.
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// The result of a GPU call.
pub type Result<T> = std::result::Result<T, Error>;

/// A CUDA context with your `kernel.cu` compiled and loaded.
#[derive(Debug, Clone)]
pub struct Gpu(());

impl Gpu {
    pub(crate) fn existing() -> Self {
        Self(())
    }

    /// Sets up a context and loads the kernels again, which takes a card a large part of a second.
    /// A solution is handed a `Gpu` that is ready, and has no need of this.
    #[track_caller]
    pub fn new() -> Result<Self> {
        link::tell(Operation::NewContext).map(Self)
    }

    /// Finds a `__global__` function of `kernel.cu`. It need not be `extern "C"`.
    #[track_caller]
    pub fn load_function(&self, name: &str) -> Result<CudaFunction> {
        let (number, _) = link::ask(Operation::LoadFunction { name: name.to_owned() })?;
        Ok(CudaFunction(number))
    }

    /// The stream that every context starts with.
    pub fn default_stream(&self) -> CudaStream {
        CudaStream::default_stream()
    }

    /// A stream whose work may overlap that of every other, the default stream included.
    /// Order work across streams with [`CudaStream::join`].
    #[track_caller]
    pub fn new_stream(&self) -> Result<CudaStream> {
        let stream = link::next_number();
        link::tell(Operation::NewStream { stream }).map(|()| CudaStream::owning(stream))
    }

    /// Waits for the work on every stream.
    #[track_caller]
    pub fn synchronize(&self) -> Result<()> {
        link::ask(Operation::Synchronize).map(drop)
    }

    /// How many multiprocessors the device has. A grid needs several blocks for each to keep it busy.
    #[track_caller]
    pub fn multiprocessors(&self) -> u32 {
        // A broken link is reported by the next call that can fail.
        link::ask(Operation::Multiprocessors).map_or(1, |(count, _)| count)
    }

    /// Frees a buffer that [`CudaSlice::leak`] left to you, as `cudaFree` does.
    #[track_caller]
    pub fn free<T: DeviceRepr>(&self, buffer: CudaView<T>) -> Result<()> {
        link::tell(Operation::FreeAt { region: buffer.region() })
    }
}
