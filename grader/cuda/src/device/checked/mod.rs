//! Validation and tracing, so that the card and the simulator refuse the same things in the same words.

mod pinned;
mod state;

use std::ops::Range;
use std::rc::Rc;

use super::buffers::Buffer;
use super::{Backend, Device};
use crate::{
    Arg, BufferId, BufferOffset, DeviceError, DeviceInfo, DeviceOperation, Diagnostic, Fault, Kernel,
    KernelId, LaunchShape, Leak, ModuleId, OperationKind, Result, Source, StreamId, Trace, check_launch,
};
pub(crate) use state::Checked;
use state::unknown;

const MAX_STREAMS: u32 = 1024;

impl<B: Backend> Device for Checked<B> {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn load(&mut self, source: &Source) -> Result<ModuleId> {
        let load = DeviceOperation::new(OperationKind::Load, &source.file_name, None, 0);
        self.traced(load, |this| this.compile_and_load(source))
    }

    fn warnings(&self, module: ModuleId) -> Result<&[Diagnostic]> {
        Ok(&self.module(module)?.compiled.warnings)
    }

    fn find_kernel(&self, module: ModuleId, name: &str) -> Result<KernelId> {
        let module = self.module(module)?;
        let index = module.compiled.find_kernel(&module.source.file_name, name)?;
        Ok(KernelId((module.kernels.start + index) as u32))
    }

    fn kernel(&self, kernel: KernelId) -> Result<&Kernel> {
        self.kernels.get(kernel.0 as usize).ok_or_else(|| unknown("kernel", kernel.0))
    }

    fn alloc(&mut self, label: &str, bytes: usize) -> Result<BufferId> {
        let alloc = DeviceOperation::new(OperationKind::Alloc, label, None, bytes);
        if bytes as u64 > self.info.memory_bytes {
            return Err(out_of_memory(label, bytes as u64, self.buffers.live_bytes(), &self.info));
        }
        match self.traced(alloc, |this| this.backend.alloc(label, bytes)) {
            Ok(address) => {
                self.trace.peak_bytes = self.trace.peak_bytes.max(self.buffers.live_bytes() + bytes as u64);
                Ok(self.buffers.insert(Buffer { label: label.to_owned(), address, bytes }))
            }
            Err(DeviceError::Solution { fault: Fault::OutOfMemory, .. }) => {
                Err(out_of_memory(label, bytes as u64, self.buffers.live_bytes(), &self.info))
            }
            Err(error) => Err(error),
        }
    }

    fn free(&mut self, buffer: BufferId) -> Result<()> {
        let buffer = self.release(buffer)?;
        let free = DeviceOperation::new(OperationKind::Free, &buffer.label, None, buffer.bytes);
        self.traced(free, |this| this.backend.free(buffer.address))
    }

    fn free_at(&mut self, place: BufferOffset) -> Result<()> {
        if place.offset == 0 {
            return self.free(place.buffer);
        }
        let within = self
            .buffers
            .get(place.buffer)
            .map_or("a buffer that is gone".to_owned(), |buffer| format!("`{}`", buffer.label));
        Err(Fault::NeverAllocated.error(format!(
            "a pointer is freed that was never allocated: it points at byte {} of {within}",
            place.offset
        )))
    }

    fn upload(&mut self, stream: StreamId, to: BufferOffset, bytes: &[u8]) -> Result<()> {
        let (to, upload) = self.access(OperationKind::Upload, stream, to, bytes.len())?;
        self.traced(upload, |this| this.backend.upload(stream, to, bytes))?;
        // The driver stages ordinary memory before it returns, but reads pinned memory later.
        if self.is_pinned(&pinned::addresses(bytes)) { self.backend.synchronize(stream) } else { Ok(()) }
    }

    fn download(&mut self, stream: StreamId, from: BufferOffset, bytes: &mut [u8]) -> Result<()> {
        let (from, download) = self.access(OperationKind::Download, stream, from, bytes.len())?;
        let unset_bytes = self.traced(download, |this| {
            let unset_bytes = this.backend.download(stream, from, bytes)?;
            this.wait_for(stream).map(|()| unset_bytes)
        })?;
        if let Some(download) = self.unsettled.back_mut() {
            download.unset_bytes = unset_bytes;
        }
        Ok(())
    }

    unsafe fn pin(&mut self, label: &str, host: Range<usize>) -> Result<()> {
        self.lock_pages(label, host)
    }

    fn unpin_all(&mut self) -> Result<()> {
        self.unlock_pages()
    }

    fn queue_upload(&mut self, stream: StreamId, to: BufferOffset, host: Range<usize>) -> Result<()> {
        self.queue_copy(OperationKind::Upload, stream, to, host)
    }

    fn queue_download(&mut self, stream: StreamId, from: BufferOffset, host: Range<usize>) -> Result<()> {
        self.queue_copy(OperationKind::Download, stream, from, host)
    }

    fn check_host_use(&self, host: Range<usize>, writes: bool) -> Result<()> {
        self.check_race(None, &host, writes)
    }

    fn fill(&mut self, stream: StreamId, to: BufferOffset, bytes: usize, value: u8) -> Result<()> {
        let (to, fill) = self.access(OperationKind::Fill, stream, to, bytes)?;
        self.traced(fill, |this| this.backend.fill(stream, to, bytes, value))
    }

    fn copy(&mut self, stream: StreamId, to: BufferOffset, from: BufferOffset, bytes: usize) -> Result<()> {
        let (source, _) = self.access(OperationKind::Copy, stream, from, bytes)?;
        let (destination, copy) = self.access(OperationKind::Copy, stream, to, bytes)?;
        if to.buffer == from.buffer && to.offset.abs_diff(from.offset) < bytes {
            let message = format!("a copy within `{}` overlaps itself; copy to a second buffer", copy.name);
            return Err(Fault::BadArguments.error(message));
        }
        self.traced(copy, |this| this.backend.copy(stream, destination, source, bytes))
    }

    fn write_constant(&mut self, stream: StreamId, module: ModuleId, name: &str, bytes: &[u8]) -> Result<()> {
        let loaded = self.module(module)?;
        let symbol = loaded.compiled.find_variable(&loaded.source.file_name, name)?.to_owned();
        let (address, room) = self.backend.variable(module.0 as usize, &symbol)?.ok_or_else(|| {
            Fault::UnknownName.error(format!("the host cannot reach `{name}`; declare it without `static`"))
        })?;
        if bytes.len() > room {
            let message = format!("{} bytes are written to `{name}`, which has only {room}", bytes.len());
            return Err(Fault::BadArguments.error(message));
        }
        let upload = DeviceOperation::new(OperationKind::Upload, name, Some(stream), bytes.len());
        self.traced(upload, |this| this.backend.upload(stream, address, bytes))
    }

    fn create_stream(&mut self) -> Result<StreamId> {
        if let Some(stream) = self.spare.pop() {
            return Ok(stream);
        }
        if self.streams == MAX_STREAMS {
            let message = format!("{MAX_STREAMS} streams are the limit; create a few once, and reuse them");
            return Err(Fault::BadArguments.error(message));
        }
        self.backend.create_stream()?;
        self.schedule.add_stream();
        self.streams += 1;
        Ok(StreamId(self.streams - 1))
    }

    fn release_stream(&mut self, stream: StreamId) -> Result<()> {
        self.check_stream(stream)?;
        if stream != StreamId::DEFAULT && !self.retired.iter().chain(&self.spare).any(|&old| old == stream) {
            self.retired.push(stream);
        }
        Ok(())
    }

    fn stream_wait(&mut self, waiter: StreamId, other: StreamId) -> Result<()> {
        self.check_stream(waiter)?;
        self.check_stream(other)?;
        self.schedule.join(waiter, other);
        self.backend.stream_wait(waiter, other)
    }

    fn synchronize(&mut self, stream: StreamId) -> Result<()> {
        self.check_stream(stream)?;
        self.wait_for(stream)
    }

    fn synchronize_all(&mut self) -> Result<()> {
        self.wait_for_all()
    }

    fn launch(&mut self, stream: StreamId, id: KernelId, shape: &LaunchShape, args: &[Arg]) -> Result<()> {
        let kernel = self.kernel(id)?;
        kernel.check_arguments(args)?;
        check_launch(kernel, shape, &self.info.limits)?;
        let value = |arg: &Arg| match *arg {
            Arg::Buffer { place, .. } => self.buffers.address(place, 0, "a kernel's argument"),
            Arg::Scalar { bits, .. } => Ok(bits),
        };
        let values = args.iter().map(value).collect::<Result<Vec<_>>>()?;
        let mut launch = DeviceOperation::new(OperationKind::Launch, &kernel.name, Some(stream), 0);
        launch.shape = Some(*shape);
        self.check_stream(stream)?;
        self.backend.before_launch(stream)?;
        self.traced(launch, |this| this.backend.launch(stream, id.0 as usize, shape, &values))
    }

    fn launch_bytes(
        &mut self,
        stream: StreamId,
        id: KernelId,
        shape: &LaunchShape,
        args: &[Vec<u8>],
        is_cooperative: bool,
    ) -> Result<()> {
        let kernel = self.kernel(id)?;
        if !args.iter().map(Vec::len).eq(kernel.parameters.iter().map(|parameter| parameter.bytes)) {
            return Err(
                Fault::BadArguments.error(format!("the launch does not suit `{}`", kernel.declaration()))
            );
        }
        check_launch(kernel, shape, &self.info.limits)?;
        let mut launch = DeviceOperation::new(OperationKind::Launch, &kernel.name, Some(stream), 0);
        launch.shape = Some(*shape);
        self.check_stream(stream)?;
        self.backend.before_launch(stream)?;
        self.traced(launch, |this| {
            this.backend.launch_bytes(stream, id.0 as usize, shape, args, is_cooperative)
        })
    }

    fn address(&self, buffer: BufferId) -> Result<u64> {
        Ok(self.buffers.get(buffer)?.address)
    }

    fn variable(&mut self, module: ModuleId, symbol: &str) -> Result<Option<BufferId>> {
        self.module(module)?;
        let found = self.backend.variable(module.0 as usize, symbol)?;
        Ok(found
            .map(|(address, bytes)| self.buffers.insert(Buffer { label: symbol.to_owned(), address, bytes })))
    }

    fn note(&mut self, operation: DeviceOperation) -> Result<()> {
        self.traced(operation, |_| Ok(()))
    }

    fn time_kernels_closely(&mut self) -> Result<()> {
        self.backend.time_kernels_closely(&|source| self.compiler.compile(source, self.target))
    }

    fn sample_large_launches(&mut self, samples: bool) {
        self.backend.sample_large_launches(samples);
    }

    fn pay_for_context(&mut self, module: ModuleId) -> Result<()> {
        let module = self.module(module)?;
        let compiled = Rc::clone(&module.compiled);
        let context = DeviceOperation::new(OperationKind::Context, &module.source.file_name, None, 0);
        self.traced(context, |this| this.backend.pay_for_context(&compiled))
    }

    fn take_trace(&mut self) -> Result<Trace> {
        self.wait_for_all()?;
        self.schedule.restart();
        while !self.unsettled.is_empty() {
            self.settle_oldest()?;
        }
        let mut trace = std::mem::take(&mut self.trace);
        self.backend.finish_trace(&mut trace);
        Ok(trace)
    }

    fn release_leaks(&mut self) -> Result<Vec<Leak>> {
        let mut leaks = Vec::new();
        while let Some(id) = self.buffers.oldest() {
            let buffer = self.release(id)?;
            self.backend.free(buffer.address)?;
            leaks.push(Leak { label: buffer.label, bytes: buffer.bytes as u64 });
        }
        Ok(leaks)
    }
}

/// Blames the solution, unless a card refused although the solution wants under half of it.
fn out_of_memory(label: &str, asked: u64, held: u64, info: &DeviceInfo) -> DeviceError {
    let facts = format!(
        "there is no room for `{label}`: it needs {asked} bytes, and other buffers hold {held} of the {} that \
         the {} has",
        info.memory_bytes,
        if info.simulated { "simulator" } else { "card" }
    );
    if !info.simulated && asked.saturating_add(held) < info.memory_bytes / 2 {
        return DeviceError::Machine(format!("{facts}; other programs hold the rest, see `nvidia-smi`"));
    }
    Fault::OutOfMemory.error(format!("{facts}; check the size, and reuse or free buffers"))
}
