//! The context that a GPU solution is handed.

use super::{CudaFunction, CudaStream, CudaView, DeviceRepr, DeviceSlice, Result, connection};
use crate::wire::DeviceOperation;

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
        connection::tell(DeviceOperation::NewContext).map(Self)
    }

    /// Finds a `__global__` function of `kernel.cu`. It need not be `extern "C"`.
    #[track_caller]
    pub fn load_function(&self, name: &str) -> Result<CudaFunction> {
        let (number, _) = connection::ask(DeviceOperation::LoadFunction { name: name.to_owned() })?;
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
        let stream = connection::next_number();
        connection::tell(DeviceOperation::NewStream { stream }).map(|()| CudaStream::owning(stream))
    }

    /// Waits for the work on every stream.
    #[track_caller]
    pub fn synchronize(&self) -> Result<()> {
        connection::ask(DeviceOperation::Synchronize).map(drop)
    }

    /// How many multiprocessors the device has. A grid needs several blocks for each to keep it busy.
    #[track_caller]
    pub fn multiprocessors(&self) -> u32 {
        // A broken connection is reported by the next call that can fail.
        connection::ask(DeviceOperation::Multiprocessors).map_or(1, |(count, _)| count)
    }

    /// Frees a buffer that [`CudaSlice::leak`] left to you, as `cudaFree` does.
    #[track_caller]
    pub fn free<T: DeviceRepr>(&self, buffer: CudaView<T>) -> Result<()> {
        connection::tell(DeviceOperation::FreeAt { region: buffer.region() })
    }
}
