//! Gives a device to a program that the grader has not started, such as a student's own test.

use std::io::{Read, Write};
use std::os::fd::{OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::time::Instant;

use parlab_api::{harness, wire};
use parlab_cuda::{Source, Trace};
use parlab_lab::manifest::Limits;
use parlab_lab::{KERNEL_FILE, Submission};
use parlab_reference::Precision;
use parlab_sandbox::OutputPipe;

use super::gpus::DeviceHandle;
use super::messages::Kernels;
use super::process::DeviceProcess;
use crate::call::Call;
use crate::failure::{Failure, Outcome};

pub const COMMAND: &str = wire::ALONE_COMMAND;

/// Compiles the kernels of `submission`, says so on the first of `descriptors`, and serves the program until it hangs up
/// there. The other two are its channel to the device, and its pool of pinned memory.
pub fn serve(
    device: &DeviceHandle,
    submission: &Submission,
    real: Option<Precision>,
    descriptors: [RawFd; 3],
) -> Outcome<Trace> {
    let is_open = |descriptor: &RawFd| {
        *descriptor > 2 && std::fs::exists(format!("/dev/fd/{descriptor}")).unwrap_or(true)
    };
    let [control, channel, pool] = descriptors;
    if !descriptors.iter().all(is_open) || control == channel || channel == pool || pool == control {
        return Err(Failure::machine("only `parlab_api::gpu::on_simulator` starts this command"));
    }
    // SAFETY: the program has opened these for this process, and nothing else here knows of them.
    let [control, channel, pool] =
        descriptors.map(|descriptor| unsafe { harness::inherit::<OwnedFd>(descriptor) });
    let (mut control, limits) = (UnixStream::from(control), Limits::default());
    let output = OutputPipe::new((limits.output_kb as usize) << 10).map_err(Failure::machine)?;
    let shared = vec![(wire::ARENA_FD, pool), (wire::DEVICE_FD, channel)];
    let (mut process, _) = DeviceProcess::start(
        None,
        &device.spec,
        Kernels::Source(submission.kernel_sources()),
        output,
        shared,
    )?;
    let again = |real, first| {
        device
            .compile_again(&Source { real, ..Source::among(KERNEL_FILE, submission.kernel_sources()) }, first)
    };
    let time_limit = limits.case(true);
    process.begin(&again, wire::POOL_BYTES, real, &Call::within(time_limit), limits.build())?;
    // If the program has gone, what its kernels did is still worth telling.
    let _ = control.write_all(&[0]).and_then(|()| control.read_to_end(&mut Vec::new()));
    process.finish(Instant::now() + time_limit, Ok(()), submission).map(|(_, trace)| trace)
}
