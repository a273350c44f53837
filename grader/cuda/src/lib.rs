//! Compiles CUDA kernels and runs them on a card or on the simulator, behind one [`Device`] trait.
//!
//! The grader finds a [`Toolchain`], which may fetch NVRTC, and hands it to the process that opens a device:
//!
//! ```no_run
//! use parlab_cuda::*;
//! # fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
//! let toolchain = Toolchain::find(&ToolchainSearch::new("cache"), &mut |note| eprintln!("{note}"))?;
//! let mut device = Simulated::open(&toolchain, SimulatorMode::Check)?;
//! let text = "__global__ void ones(int* x) { x[threadIdx.x] = 1; }";
//! let module = device.load(&Source::new("kernel.cu", text))?;
//! let ones = device.find_kernel(module, "ones")?;
//! let x = device.alloc("x", 32 * 4)?;
//! device.launch(StreamId::DEFAULT, ones, &LaunchShape::linear(1, 32), &[Arg::buffer(x, ScalarType::I32)])?;
//! device.download(StreamId::DEFAULT, x.at(0), &mut [0; 32 * 4])?;
//! assert!(device.take_trace()?.findings.is_empty());
//! # Ok(()) }
//! ```

#![warn(missing_docs)]

mod card;
mod compile;
mod device;
mod diagnostic;
mod driver;
mod error;
mod estimates;
mod info;
mod known_answer;
mod limits;
mod measure;
mod occupancy;
mod signature;
mod simulated;
mod toolchain;
mod trace;
mod value;

pub use card::{Card, JUNK_WORD};
pub use compile::{
    CLANG_CUDA_FLAGS, Compiled, Compiler, REAL_HEADER, Real, SecondCompiler, Source, Target,
    clang_device_flags, device_headers_for_clang,
};
pub use device::Device;
pub use diagnostic::{BuildFailure, Diagnostic, Severity};
pub use driver::OpenError;
pub use error::{DeviceError, Fault, Result};
pub use estimates::{Estimate, KernelEstimate, Timekeeper};
pub use info::{DeviceInfo, Limits, WARP_SIZE};
pub use known_answer::count_wrong_answers;
pub use limits::check_launch;
pub use measure::{MeasuredCard, measure_card};
pub use occupancy::{Limiter, Occupancy};
pub use parlab_estimate::{CardModel, LaunchEstimate, Limit, LineTime, Remedy, Saving, Task};
pub use parlab_sim::{
    Counters, Finding, FindingKind, Follow, LineProfile, LineStep, MemorySpace, ThreadAction, ThreadEvent,
    ThreadPath, WarpSample,
};
pub use signature::{Kernel, Parameter, ParameterKind, Resources};
pub use simulated::{Simulated, SimulatorMode};
pub use toolchain::{ProgramCompiler, Toolchain, ToolchainError, ToolchainSearch};
pub use trace::{Coverage, DeviceOperation, KernelProfile, Leak, OperationKind, Span, Total, Trace};
pub use value::{Arg, BufferId, BufferOffset, KernelId, LaunchShape, ModuleId, ScalarType, StreamId};
