//! Kernel launches and their arguments.

use super::{CudaSlice, CudaStream, CudaView, DeviceRepr, DeviceSlice, Result, connection};
use crate::wire::{DeviceOperation, KernelArgument};

/// A kernel, from [`Gpu::load_function`](super::Gpu::load_function).
#[derive(Debug, Clone)]
pub struct CudaFunction(pub(super) u32);

/// The shape of a launch: CUDA's `<<<grid, block, shared>>>`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LaunchConfig {
    /// Blocks in x, y and z.
    pub grid_dim: (u32, u32, u32),
    /// Threads of a block in x, y and z.
    pub block_dim: (u32, u32, u32),
    /// The size of each block's `extern __shared__` array.
    pub shared_mem_bytes: u32,
}

impl LaunchConfig {
    /// At least `n` threads, in blocks of 256.
    pub fn for_num_elems(n: u32) -> Self {
        Self { grid_dim: (n.div_ceil(256), 1, 1), block_dim: (256, 1, 1), shared_mem_bytes: 0 }
    }
}

/// What a kernel can be passed: a number, a buffer or a view, or a reference to one.
pub trait KernelArg {
    #[doc(hidden)]
    fn argument(&self) -> KernelArgument;
}

macro_rules! numbers {
    ($($number:ident),*) => {$(
        impl DeviceRepr for $number {
            const ELEMENT: &'static str = stringify!($number);
        }

        impl KernelArg for $number {
            fn argument(&self) -> KernelArgument {
                let mut bits = [0; 8];
                bits[..size_of::<Self>()].copy_from_slice(&self.to_le_bytes());
                KernelArgument::Scalar { bits: u64::from_le_bytes(bits), element: Self::ELEMENT.to_owned() }
            }
        }
    )*};
}
numbers!(u8, i8, u16, i16, u32, i32, u64, i64, usize, f32, f64);

impl<T: DeviceRepr> KernelArg for CudaView<T> {
    fn argument(&self) -> KernelArgument {
        KernelArgument::Pointer { region: self.region(), element: T::ELEMENT.to_owned() }
    }
}

impl<T: DeviceRepr> KernelArg for CudaSlice<T> {
    fn argument(&self) -> KernelArgument {
        self.slice(..).argument()
    }
}

impl<T: KernelArg> KernelArg for &T {
    fn argument(&self) -> KernelArgument {
        T::argument(self)
    }
}

impl<T: KernelArg> KernelArg for &mut T {
    fn argument(&self) -> KernelArgument {
        T::argument(self)
    }
}

/// A launch being put together, from [`CudaStream::launch_builder`].
#[derive(Debug)]
#[must_use = "nothing runs until `launch` is called"]
pub struct LaunchArgs {
    stream: CudaStream,
    kernel: u32,
    arguments: Vec<KernelArgument>,
}

impl CudaStream {
    /// Starts a launch of `kernel` on this stream.
    pub fn launch_builder(&self, kernel: &CudaFunction) -> LaunchArgs {
        LaunchArgs { stream: self.clone(), kernel: kernel.0, arguments: Vec::new() }
    }
}

impl LaunchArgs {
    /// Adds the kernel's next argument.
    pub fn arg(&mut self, argument: impl KernelArg) -> &mut Self {
        self.arguments.push(argument.argument());
        self
    }

    /// Queues the kernel. The arguments are checked against its signature.
    #[track_caller]
    pub fn launch(&mut self, config: LaunchConfig) -> Result<()> {
        connection::tell(DeviceOperation::Launch {
            stream: self.stream.number(),
            kernel: self.kernel,
            grid: config.grid_dim.into(),
            block: config.block_dim.into(),
            shared_bytes: config.shared_mem_bytes,
            arguments: self.arguments.clone(),
        })
    }
}
