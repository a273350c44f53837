//! The device process: carries out a solution's requests on a card or the simulator, and trusts none of them.

mod link;
mod omission;
mod pinned;
mod runtime;
mod state;

use std::collections::{BTreeMap, HashMap};
use std::io::{self, BufRead, BufReader};

use std::os::unix::net::UnixStream;
use std::time::Instant;

use parlab_api::harness;
use parlab_api::wire::{self, Bytes, DeviceOperation, DeviceRequest, DeviceResponse, KernelArgument, Region};
use parlab_base::error::{Error, Result};
use parlab_base::lines::LineTable;
use parlab_cuda::{
    Arg, BufferOffset, Card, Device, Fault, KernelId, LaunchShape, Leak, ModuleId, Real, ScalarType,
    Simulated, Source, StreamId,
};
use parlab_cudart::{Lab, SolutionRuntime};
use parlab_lab::KERNEL_FILE;

use state::{KEPT_OPERATIONS, Server, is_first, part, refused};

use super::health;
use super::messages::{self, Begun, Compiled, DeviceTask, Finished, Instruction, Kernels, Opened};
use super::spec::{DeviceSpec, open_confined};

/// Of the name that a solution gives its file.
const MAX_PATH_BYTES: usize = 200;

/// Runs until the grader hangs up.
pub fn main() -> io::Result<()> {
    let is_open = |descriptor| std::fs::exists(format!("/dev/fd/{descriptor}")).unwrap_or(true);
    if std::fs::exists("/dev/fd/1").unwrap_or(false) && !is_open(wire::CONTROL_FD) {
        return Err(io::Error::other("only parlab itself starts this command"));
    }
    harness::exit_with_parent();
    // SAFETY: the grader passes this descriptor to every device process, and this runs once.
    let control: UnixStream = unsafe { harness::inherit(wire::CONTROL_FD) };
    let (spec, kernels, policy) = match messages::receive(&control)? {
        DeviceTask::Probe => return messages::send(&control, &Card::probe()),
        DeviceTask::TestCard { toolchain, ordinal, policy } => {
            return messages::send(&control, &health::run_test(&toolchain, ordinal, policy.as_deref()));
        }
        DeviceTask::MeasureCard { toolchain, ordinal, name } => {
            return messages::send(&control, &super::measure::run(&toolchain, ordinal, &name));
        }
        DeviceTask::Launch(launch) => return messages::send(&control, &launch.run()),
        DeviceTask::Serve { spec, kernels, policy } => (spec, kernels, policy),
    };
    // SAFETY: as above; with `DeviceTask::Serve` it passes these too.
    let (arena, solution) = unsafe { (harness::inherit(wire::ARENA_FD), harness::inherit(wire::DEVICE_FD)) };
    // Once it is confined, this process can open no program.
    let table = if let Kernels::InProgram { path, .. } = &kernels { LineTable::open(path) } else { None };
    let started = Instant::now();
    let opened = match &policy {
        Some(policy) => open_confined(policy, &spec.toolchain, || open(&spec)).flatten(),
        None => open(&spec),
    };
    let device = match opened {
        Ok(device) => device,
        Err(reason) => return messages::send(&control, &Opened::Err(reason)),
    };
    messages::send(&control, &Opened::Ok(started.elapsed()))?;
    let kernel = match kernels {
        Kernels::Source(kernel) => kernel,
        Kernels::InProgram { sources, .. } => {
            let lab = Lab::new(device, spec.target.simulator, arena, wire::ARENA_FD, spec.pool_bytes);
            let mut runtime = SolutionRuntime::new(solution, lab, table, sources);
            spec.target.estimated_card.inspect(|card| runtime.estimate_for(card));
            return runtime::serve(&control, runtime);
        }
    };
    let source =
        Source { fuse_multiply_add: spec.target.fuse_multiply_add, ..Source::among(KERNEL_FILE, kernel) };
    let modules = Vec::new();
    let buffers = HashMap::new();
    let streams = HashMap::from([(0, StreamId::DEFAULT)]);
    let server = Server {
        device,
        source,
        modules,
        module: ModuleId(0),
        buffers,
        streams,
        arena,
        mapped: None,
        pool_bytes: spec.pool_bytes,
        pins: BTreeMap::new(),
        contexts: 0,
        max_contexts: spec.max_contexts,
        error: None,
        omission: None,
    };
    server.serve(&control, BufReader::with_capacity(1 << 16, solution))
}

fn open(spec: &DeviceSpec) -> Result<Box<dyn Device>, Error> {
    let mut device = match spec.target.simulator {
        Some(mode) => match &spec.target.estimated_card {
            Some(card) => Simulated::open_estimating(&spec.toolchain, mode, card),
            None => Simulated::open(&spec.toolchain, mode),
        }
        .map_err(|error| Error::machine(error.to_string()))?,
        None => {
            Card::open(&spec.toolchain, spec.ordinal).map_err(|error| Error::machine(error.to_string()))?
        }
    };
    if !spec.is_host_to_host {
        device.time_kernels_closely().map_err(|error| Error::machine(error.to_string()))?;
    }
    Ok(device)
}

impl Server {
    fn serve(mut self, control: &UnixStream, mut solution: BufReader<UnixStream>) -> io::Result<()> {
        let mut connected = true;
        loop {
            // The solution's requests come first: by the time that an order is read, none is left in the queue.
            if connected && (!solution.buffer().is_empty() || is_first(solution.get_ref(), control)?) {
                connected = solution.fill_buf().is_ok_and(|bytes| !bytes.is_empty())
                    && self.answer(&mut solution).is_ok();
                if !connected {
                    let _ = solution.get_ref().shutdown(std::net::Shutdown::Both);
                }
                continue;
            }
            match messages::receive(control) {
                Ok(Instruction::Begin { arena_bytes, real, sampled, left_out, compiled }) => {
                    // An arena that has grown is mapped elsewhere.
                    if self.mapped.as_ref().is_some_and(|arena| (arena.len() as u64) < arena_bytes) {
                        self.device.unpin_all().map_err(io::Error::other)?;
                    }
                    self.contexts = 0;
                    self.omission = left_out.map(state::Omission::of);
                    self.device.sample_large_launches(sampled);
                    harness::map_arena(&self.arena, &mut self.mapped, arena_bytes)?;
                    messages::send(control, &self.begin(real, compiled))?;
                }
                Ok(Instruction::Finish) => {
                    let idle = self.device.synchronize_all();
                    messages::send(control, &())?;
                    messages::send(control, &self.finish(idle))?;
                }
                Ok(Instruction::MeasureLink) => messages::send(control, &self.measure_link())?,
                Err(_) => return Ok(()),
            }
        }
    }

    fn begin(&mut self, real: Option<Real>, compiled: Option<Box<parlab_cuda::Compiled>>) -> Begun {
        if let Some(&(_, module)) = self.modules.iter().find(|(known, _)| *known == real) {
            self.module = module;
            return Ok(None);
        }
        let started = Instant::now();
        self.module = self.device.load(&Source { real, compiled, ..self.source.clone() })?;
        let took = started.elapsed();
        self.modules.push((real, self.module));
        self.device.take_trace()?;
        Ok(Some(Compiled { took, warnings: self.device.warnings(self.module)?.to_vec() }))
    }

    fn finish(&mut self, idle: parlab_cuda::Result<()>) -> Finished {
        let trace = self.device.take_trace();
        let leaks = self.device.release_leaks();
        let late_error = idle.err().or(trace.as_ref().err().cloned());
        let error = self.error.take().or(late_error.map(|error| (error, None)));
        let mut trace = trace.unwrap_or_default();
        trace.operations.truncate(KEPT_OPERATIONS);
        trace.upload_hashes = self.omission.take().map(|omission| omission.upload_hashes).unwrap_or_default();
        let still_pinned = self.release_pins();
        if error.is_none() {
            trace.findings.extend(leaks.iter().flatten().take(3).map(Leak::finding).chain(still_pinned));
        }
        Finished { trace, error }
    }

    fn answer(&mut self, solution: &mut BufReader<UnixStream>) -> io::Result<()> {
        let DeviceRequest { file, line, operation } = wire::receive(&mut *solution)?;
        let place = format!("{}:{line}", &file[..file.floor_char_boundary(MAX_PATH_BYTES)]);
        let is_answered = operation.is_answered();
        let outcome = match &self.error {
            Some((error, _)) => Err(error.to_string()),
            None => self
                .carry_out(operation, &place)
                .map_err(|error| self.error.insert((error, Some(place))).0.to_string()),
        };
        let answer = match outcome {
            Ok((number, data)) => DeviceResponse::Done { number, data: Bytes(data) },
            Err(message) => DeviceResponse::Failed { message },
        };
        if is_answered { wire::send(solution.get_ref(), &answer) } else { Ok(()) }
    }

    fn stream(&self, number: u32) -> parlab_cuda::Result<StreamId> {
        self.streams.get(&number).copied().ok_or_else(|| refused("a stream"))
    }

    fn place(&self, region: &Region) -> parlab_cuda::Result<BufferOffset> {
        Ok(self.buffers.get(&region.buffer).ok_or_else(|| refused("a buffer"))?.at(region.offset as usize))
    }

    fn argument(&self, argument: &KernelArgument) -> parlab_cuda::Result<Arg> {
        let scalar_type = |name: &str| {
            let name = if name == "usize" { "u64" } else { name };
            ScalarType::ALL
                .into_iter()
                .find(|known| known.to_string() == name)
                .ok_or_else(|| refused("a type"))
        };
        Ok(match argument {
            KernelArgument::Pointer { region, element } => {
                Arg::Buffer { place: self.place(region)?, element: scalar_type(element)? }
            }
            KernelArgument::Scalar { bits, element } => {
                Arg::Scalar { ty: scalar_type(element)?, bits: *bits }
            }
        })
    }

    /// Returns the number and the data of the answer.
    fn carry_out(&mut self, operation: DeviceOperation, caller: &str) -> parlab_cuda::Result<(u32, Vec<u8>)> {
        if self.leaves_out(&operation)? {
            return Ok((0, Vec::new()));
        }
        match operation {
            DeviceOperation::Multiprocessors => return Ok((self.device.info().multiprocessors, Vec::new())),
            DeviceOperation::LoadFunction { name } => {
                return Ok((self.device.find_kernel(self.module, &name)?.0, Vec::new()));
            }
            DeviceOperation::Download { stream, from } => {
                let mut data = vec![0; (from.bytes as usize).min(wire::PIECE_BYTES)];
                self.device.download(self.stream(stream)?, self.place(&from)?, &mut data)?;
                return Ok((0, data));
            }
            DeviceOperation::NewContext => {
                self.contexts += 1;
                if let Some(most) = self.max_contexts.filter(|&most| self.contexts > most) {
                    let message = format!(
                        "it sets up context number {} in one call, and this lab allows {most}",
                        self.contexts
                    );
                    return Err(Fault::TooManyContexts.error(message));
                }
                self.device.pay_for_context(self.module)?
            }
            DeviceOperation::NewStream { stream } => {
                self.streams.insert(stream, self.device.create_stream()?);
            }
            DeviceOperation::Alloc { buffer, bytes } => {
                self.buffers.insert(buffer, self.device.alloc(caller, bytes as usize)?);
            }
            DeviceOperation::Free { buffer } => {
                self.device.free(*self.buffers.get(&buffer).ok_or_else(|| refused("a buffer"))?)?
            }
            DeviceOperation::Zero { stream, region } => {
                self.device.fill(self.stream(stream)?, self.place(&region)?, region.bytes as usize, 0)?
            }
            DeviceOperation::Upload { stream, to, data } => {
                self.device.upload(self.stream(stream)?, self.place(&to)?, &data.0)?
            }
            DeviceOperation::UploadFromArena { stream, to, offset } => {
                let stream = self.stream(stream)?;
                let place = self.place(&to)?;
                self.device.upload(stream, place, part(&mut self.mapped, offset, to.bytes)?)?;
            }
            DeviceOperation::DownloadToArena { stream, from, offset } => {
                let stream = self.stream(stream)?;
                let place = self.place(&from)?;
                self.device.download(stream, place, part(&mut self.mapped, offset, from.bytes)?)?;
            }
            DeviceOperation::Copy { stream, from, to } => self.device.copy(
                self.stream(stream)?,
                self.place(&to)?,
                self.place(&from)?,
                from.bytes as usize,
            )?,
            DeviceOperation::WriteSymbol { stream, name, data } => {
                self.device.write_constant(self.stream(stream)?, self.module, &name, &data.0)?
            }
            DeviceOperation::Launch { stream, kernel, grid, block, shared_bytes, arguments } => {
                let arguments = arguments
                    .iter()
                    .map(|argument| self.argument(argument))
                    .collect::<Result<Vec<_>, _>>()?;
                self.device.launch(
                    self.stream(stream)?,
                    KernelId(kernel),
                    &LaunchShape { grid, block, shared_bytes },
                    &arguments,
                )?;
            }
            DeviceOperation::Join { stream, other } => {
                self.device.stream_wait(self.stream(stream)?, self.stream(other)?)?
            }
            DeviceOperation::SynchronizeStream { stream } => self.device.synchronize(self.stream(stream)?)?,
            DeviceOperation::Synchronize => self.device.synchronize_all()?,
            DeviceOperation::Pin { host } => self.pin(&host, caller)?,
            DeviceOperation::AllocPinned { buffer, bytes } => {
                return Ok((self.alloc_pinned(buffer, bytes, caller)?, Vec::new()));
            }
            DeviceOperation::Unpin { buffer } => self.unpin(buffer)?,
            DeviceOperation::TouchPinned { host, writes } => {
                let host = self.pinned(&host)?;
                self.device.check_host_use(host, writes)?
            }
            DeviceOperation::UploadPinned { stream, to, host } => {
                let host = self.pinned(&host)?;
                self.device.queue_upload(self.stream(stream)?, self.place(&to)?, host)?
            }
            DeviceOperation::DownloadPinned { stream, from, host } => {
                let host = self.pinned(&host)?;
                self.device.queue_download(self.stream(stream)?, self.place(&from)?, host)?
            }
            DeviceOperation::ReleaseStream { stream } => self
                .device
                .release_stream(self.streams.remove(&stream).ok_or_else(|| refused("a stream"))?)?,
            DeviceOperation::FreeAt { region } => self.device.free_at(self.place(&region)?)?,
        }
        Ok((0, Vec::new()))
    }
}
