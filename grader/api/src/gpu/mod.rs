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

pub(crate) mod alone;
mod connection;
mod context;
mod error;
mod launch;
mod memory;
mod pinned;
mod stream;

pub use alone::on_simulator;
pub(crate) use connection::{connect, locate_arena};
pub use context::Gpu;
pub use error::{Error, Result};
pub use launch::{CudaFunction, KernelArg, LaunchArgs, LaunchConfig};
pub use memory::{CudaSlice, CudaView, DeviceRepr, DeviceSlice};
pub use pinned::{PinnedSlice, PinnedSliceMut, PinnedView, PinnedViewMut};
pub use stream::CudaStream;
