//! What the grader and a device process say to each other, as length-prefixed JSON.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::time::Duration;

use parlab_base::error::{Error, Result};
use parlab_cuda::{DeviceError, DeviceInfo, Diagnostic, OpenError, Real, Toolchain, Trace};
use parlab_sandbox::Policy;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::launch::Launch;
use super::spec::DeviceSpec;

pub const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// The first message to a device process.
#[derive(Debug, Serialize, Deserialize)]
pub enum DeviceTask {
    /// Describe the cards, and exit. Answered with a [`Probed`].
    Probe,
    /// Run the known-answer kernel, and exit. Answered with a `Result<HealthyCard, CardFault>`.
    TestCard { toolchain: Toolchain, ordinal: Option<u32>, policy: Option<Box<Policy>> },
    /// Launch one kernel, and exit. Answered with a `LaunchResult`.
    Launch(Box<Launch>),
    /// Run the microbenchmarks for estimates, and exit. Answered with a `parlab_cuda::Result<MeasuredCard>`.
    MeasureCard { toolchain: Toolchain, ordinal: u32, name: String },
    /// Open a device for a solution. Answered with an [`Opened`].
    Serve { spec: DeviceSpec, kernels: Kernels, policy: Option<Box<Policy>> },
}

/// Where a solution's kernels are.
#[derive(Debug, Serialize, Deserialize)]
pub enum Kernels {
    /// In these files, which the device compiles.
    Source(BTreeMap<String, String>),
    /// In the program, which hands them to CUDA's runtime. Its lines are those of these files.
    InProgram { path: std::path::PathBuf, sources: BTreeMap<String, String> },
}

pub type Probed = Result<Vec<Result<DeviceInfo, OpenError>>, OpenError>;
/// How long opening took, or why it failed.
pub type Opened = Result<Duration, Error>;

#[derive(Debug, Serialize, Deserialize)]
pub enum Instruction {
    /// The solution is about to be called. Answered with a [`Begun`].
    Begin {
        arena_bytes: u64,
        real: Option<Real>,
        sampled: bool,
        left_out: Option<parlab_cuda::OperationKind>,
        /// The kernels, if the device's own compiler has refused their file for its host code.
        compiled: Option<Box<parlab_cuda::Compiled>>,
    },
    /// It has returned. Answered with `()` once every stream is idle, and then with a [`Finished`].
    Finish,
    /// Between calls. Answered with a `Result<Link, DeviceError>`.
    MeasureLink,
}

/// `None` if the kernels were already compiled for this precision.
pub type Begun = Result<Option<Compiled>, DeviceError>;

#[derive(Debug, Serialize, Deserialize)]
pub struct Compiled {
    pub took: Duration,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Finished {
    pub trace: Trace,
    /// The first error, with the line of host code that met it, such as `gpu.rs:12`.
    pub error: Option<(DeviceError, Option<String>)>,
}

pub fn encode(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let body = serde_json::to_vec(message)?;
    Ok([&(body.len() as u32).to_le_bytes(), body.as_slice()].concat())
}

pub fn send(mut channel: impl Write, message: &impl Serialize) -> io::Result<()> {
    channel.write_all(&encode(message)?)
}

pub fn receive<T: DeserializeOwned>(mut channel: impl Read) -> io::Result<T> {
    let mut length = [0; 4];
    let mut body = Vec::new();
    channel.read_exact(&mut length)?;
    channel.take(u32::from_le_bytes(length).into()).read_to_end(&mut body)?;
    Ok(serde_json::from_slice(&body)?)
}
