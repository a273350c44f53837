//! What a checked device keeps, and the steps that its requests share.

use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use crate::device::Backend;
use crate::device::buffers::{Buffer, Buffers};
use crate::device::schedule::Schedule;
use crate::{
    BufferId, BufferOffset, Compiled, Compiler, DeviceError, DeviceInfo, DeviceOperation, Fault, Kernel,
    ModuleId, OperationKind, Result, Source, StreamId, Target, Trace,
};

/// Operations whose times are not read yet. Reading one costs as much as a launch, so it is put off until the
/// trace is taken; this only bounds the number of events.
const MAX_UNSETTLED: usize = Trace::MAX_OPERATIONS;
pub(super) struct Module {
    pub source: Source,
    pub compiled: Rc<Compiled>,
    pub kernels: Range<usize>,
}

pub(crate) struct Checked<B> {
    pub(super) backend: B,
    pub(super) info: DeviceInfo,
    pub(super) compiler: Compiler,
    pub(super) target: Target,
    pub(super) modules: Vec<Module>,
    pub(super) kernels: Vec<Kernel>,
    pub(super) buffers: Buffers,
    pub(super) streams: u32,
    /// Released streams: those that may still be at work, and those that are idle.
    pub(super) retired: Vec<StreamId>,
    pub(super) spare: Vec<StreamId>,
    /// The host addresses whose pages are locked, apart from each other.
    pub(super) pinned: Vec<Range<usize>>,
    pub(super) schedule: Schedule,
    pub(super) unsettled: VecDeque<DeviceOperation>,
    pub(super) trace: Trace,
}

impl<B: Backend> Checked<B> {
    pub fn new(backend: B, info: DeviceInfo, compiler: Compiler, target: Target) -> Self {
        Self {
            backend,
            info,
            compiler,
            target,
            modules: Vec::new(),
            kernels: Vec::new(),
            buffers: Buffers::default(),
            streams: 1,
            retired: Vec::new(),
            spare: Vec::new(),
            pinned: Vec::new(),
            schedule: Schedule::new(),
            unsettled: VecDeque::new(),
            trace: Trace::default(),
        }
    }

    pub(super) fn module(&self, id: ModuleId) -> Result<&Module> {
        self.modules.get(id.0 as usize).ok_or_else(|| unknown("module", id.0))
    }

    pub(super) fn check_stream(&self, stream: StreamId) -> Result<()> {
        if stream.0 < self.streams { Ok(()) } else { Err(unknown("stream", stream.0)) }
    }

    /// Runs `work` between two marks on the operation's stream, and records it.
    pub(super) fn traced<T>(
        &mut self,
        operation: DeviceOperation,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        operation.stream.map_or(Ok(()), |stream| self.check_stream(stream))?;
        if self.unsettled.len() >= MAX_UNSETTLED {
            self.settle_oldest()?;
        }
        self.backend.start_span(operation.stream)?;
        let value = work(self)?;
        self.backend.end_span(operation.stream)?;
        let is_copy = matches!(operation.kind, OperationKind::Upload | OperationKind::Download);
        let host_waits = operation.stream.is_none() || is_copy && !operation.queued;
        let step = self.schedule.place(operation.kind, operation.stream, host_waits);
        self.unsettled.push_back(DeviceOperation { step, ..operation });
        Ok(value)
    }

    pub(super) fn wait_for(&mut self, stream: StreamId) -> Result<()> {
        self.schedule.host_waits_for(stream);
        self.backend.synchronize(stream)
    }

    pub(super) fn wait_for_all(&mut self) -> Result<()> {
        self.schedule.host_waits_for_all();
        self.spare.append(&mut self.retired);
        self.backend.synchronize_all()
    }

    pub(super) fn settle_oldest(&mut self) -> Result<()> {
        if let Some(operation) = self.unsettled.pop_front() {
            let span = self.backend.next_span()?;
            self.trace.record(DeviceOperation { span, ..operation });
        }
        Ok(())
    }

    /// The address of a range of a buffer, and the operation that touches it.
    pub(super) fn access(
        &self,
        kind: OperationKind,
        stream: StreamId,
        place: BufferOffset,
        bytes: usize,
    ) -> Result<(u64, DeviceOperation)> {
        let action = match kind {
            OperationKind::Upload => "an upload",
            OperationKind::Download => "a download",
            OperationKind::Fill => "a fill",
            _ => "a copy",
        };
        let address = self.buffers.address(place, bytes, action)?;
        Ok((address, DeviceOperation::new(kind, &self.buffers.get(place.buffer)?.label, Some(stream), bytes)))
    }

    pub(super) fn compile_and_load(&mut self, source: &Source) -> Result<ModuleId> {
        let compiled = match self.modules.iter().find(|module| module.source == *source) {
            Some(module) => Rc::clone(&module.compiled),
            None => Rc::new(self.compiler.compile(source, self.target)?),
        };
        let first = self.kernels.len();
        self.kernels.extend(self.backend.load(&source.file_names(), &compiled)?);
        self.modules.push(Module { source: source.clone(), compiled, kernels: first..self.kernels.len() });
        Ok(ModuleId(self.modules.len() as u32 - 1))
    }

    pub(super) fn release(&mut self, id: BufferId) -> Result<Buffer> {
        let buffer = self.buffers.remove(id)?;
        self.wait_for_all()?;
        Ok(buffer)
    }
}

pub(super) fn unknown(what: &str, number: u32) -> DeviceError {
    Fault::BadArguments.error(format!("this device has no {what} number {number}"))
}
