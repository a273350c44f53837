//! Serves a solution that holds its own kernels, and calls CUDA's runtime API.

use std::io;
use std::os::unix::net::UnixStream;

use memmap2::MmapMut;
use parlab_api::wire::POOL_BYTES;
use parlab_cuda::DeviceError;
use parlab_cudart::SolutionRuntime;
use parlab_report::Link;

use super::link;
use super::state::{KEPT_OPERATIONS, is_first};
use crate::device::messages::{self, Begun, Finished, Instruction};

/// Runs until the grader hangs up.
pub(super) fn serve(control: &UnixStream, mut runtime: SolutionRuntime) -> io::Result<()> {
    loop {
        if runtime.channel().map_or(Ok(false), |solution| is_first(solution, control))? {
            runtime.answer();
            continue;
        }
        match messages::receive(control) {
            Ok(Instruction::Begin { arena_bytes, sampled, left_out, .. }) => {
                runtime.begin(arena_bytes, sampled, left_out)?;
                messages::send(control, &Begun::Ok(None))?;
            }
            Ok(Instruction::Finish) => {
                // An error shows again in the trace.
                let _ = runtime.device().map(|device| device.synchronize_all());
                messages::send(control, &())?;
                let (mut trace, error) = runtime.finish();
                trace.operations.truncate(KEPT_OPERATIONS);
                messages::send(control, &Finished { trace, error: error.map(|error| (error, None)) })?;
            }
            Ok(Instruction::MeasureLink) => messages::send(control, &measure_link(&mut runtime))?,
            Err(_) => return Ok(()),
        }
    }
}

fn measure_link(runtime: &mut SolutionRuntime) -> parlab_cuda::Result<Link> {
    let lacking = || DeviceError::Machine("there is no memory to measure copies with".to_owned());
    let device = runtime.device().ok_or_else(lacking)?;
    let memory = Box::leak(Box::new(MmapMut::map_anon(POOL_BYTES as usize).map_err(|_| lacking())?));
    let start = memory.as_mut_ptr().expose_provenance();
    // SAFETY: the memory is never unmapped, and nothing but the copies uses it.
    unsafe { device.pin("the link", start..start + memory.len())? };
    link::measure(device, start..start + memory.len())
}
