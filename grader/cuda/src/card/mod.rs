//! A real card, through cudarc's bindings to the driver.

mod gate;
mod timer;

use std::ffi::{CString, c_void};
use std::ops::Range;
use std::ptr::{null_mut, with_exposed_provenance_mut};
use std::rc::Rc;

use cudarc::driver::sys::{self, CUfunction_attribute as Attribute, CUresult};

use crate::device::{Backend, Checked};
use crate::driver::{self, DriverResult, OpenError, call, fetch};
use crate::{
    Compiled, Compiler, Device, DeviceError, DeviceInfo, Kernel, LaunchShape, Result, Source, Span, StreamId,
    Target, Toolchain, Trace,
};
use gate::LaunchGate;
use timer::EventTimer;

/// What fresh memory on a card holds, over and over. It is a NaN both as one `f32` and as half of an `f64`.
pub const JUNK_WORD: u32 = 0x7FF5_A5CD;

struct LoadedKernel {
    handle: sys::CUfunction,
    name: String,
    /// The dynamic shared memory that the function is allowed so far.
    shared_bytes: u32,
    /// Whether it was launched since the card was last seen idle and well.
    suspect: bool,
}

/// An NVIDIA card. Cards are numbered from 0 among those that `CUDA_VISIBLE_DEVICES` allows.
pub struct Card {
    device: sys::CUdevice,
    context: sys::CUcontext,
    /// Whether the card has a stream-ordered allocator; some virtual cards do not.
    pooled: bool,
    /// The stream for allocation and junk, so that neither lands between a kernel's events.
    setup: sys::CUstream,
    streams: Vec<sys::CUstream>,
    /// The event through which one stream waits for another.
    signal: sys::CUevent,
    modules: Vec<sys::CUmodule>,
    functions: Vec<LoadedKernel>,
    timer: EventTimer,
    gate: Option<LaunchGate>,
}

impl Card {
    /// Describes each card, without creating a context. A broken driver can hang, so call this in a child
    /// process with a time limit.
    pub fn probe() -> std::result::Result<Vec<std::result::Result<DeviceInfo, OpenError>>, OpenError> {
        Ok((0..driver::count_cards()?)
            .map(|ordinal| driver::describe_card(ordinal).map(|(_, info)| info))
            .collect())
    }

    /// The cards that are plugged in, whether or not a driver sees them.
    pub fn count_on_bus() -> u32 {
        driver::cards_on_bus()
    }

    /// The free memory of the card that this thread has open.
    pub fn free_bytes() -> Option<u64> {
        driver::load_driver().ok()?;
        let mut total = 0;
        fetch!(cuMemGetInfo_v2(_, &raw mut total)).ok().map(|free: usize| free as u64)
    }

    /// The newest CUDA version that the installed driver supports, as (major, minor). This does not start
    /// the driver, so it is quick and safe in any process. `None` means that there is no usable driver.
    pub fn driver_version() -> Option<(u32, u32)> {
        driver::load_driver().ok()
    }

    /// Creates a context on a card.
    pub fn open(toolchain: &Toolchain, ordinal: u32) -> std::result::Result<Box<dyn Device>, OpenError> {
        let cards = driver::count_cards()?;
        if ordinal >= cards {
            return Err(OpenError::NoSuchCard { ordinal, cards });
        }
        let (device, info) = driver::describe_card(ordinal)?;
        toolchain.check_suits(&info).map_err(|error| OpenError::Compiler(error.0))?;
        let compiler = Compiler::load(toolchain).map_err(|error| OpenError::Compiler(error.to_string()))?;
        let card = Self::create_context(device).map_err(driver::open_error)?;
        let target = Target::for_capability(info.capability);
        Ok(Box::new(Checked::new(card, info, compiler, target)))
    }

    fn create_context(device: sys::CUdevice) -> DriverResult<Self> {
        let context = fetch!(cuDevicePrimaryCtxRetain(_, device))?;
        call!(cuCtxSetCurrent(context))?;
        Ok(Self {
            device,
            context,
            pooled: keep_pool_memory(device).is_ok(),
            setup: new_stream()?,
            streams: vec![new_stream()?],
            signal: fetch!(cuEventCreate(_, sys::CUevent_flags::CU_EVENT_DISABLE_TIMING as u32))?,
            modules: Vec::new(),
            functions: Vec::new(),
            timer: EventTimer::new()?,
            gate: None,
        })
    }

    fn stream(&self, id: impl Into<Option<StreamId>>) -> sys::CUstream {
        id.into().map_or(self.setup, |id| self.streams[id.0 as usize])
    }

    /// Puts a driver's status into words, naming the kernels that may have caused it.
    fn explain<T>(&self, status: DriverResult<T>) -> Result<T> {
        status.map_err(|code| {
            let suspects = self.functions.iter().filter(|function| function.suspect);
            driver::explain(code, &suspects.map(|function| function.name.as_str()).collect::<Vec<_>>())
        })
    }

    /// Looking a function up also loads its code, which the first launch would otherwise pay for.
    fn load_function(module: sys::CUmodule, kernel: &mut Kernel) -> DriverResult<LoadedKernel> {
        let symbol = CString::new(kernel.symbol.as_str()).map_err(|_| CUresult::CUDA_ERROR_NOT_FOUND)?;
        let handle = fetch!(cuModuleGetFunction(_, module, symbol.as_ptr()))?;
        let attribute = |which| fetch!(cuFuncGetAttribute(_, which, handle)).map(|value: i32| value as u32);
        kernel.resources.registers = Some(attribute(Attribute::CU_FUNC_ATTRIBUTE_NUM_REGS)?);
        kernel.resources.static_shared_bytes = attribute(Attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
        let shared_bytes = attribute(Attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)?;
        Ok(LoadedKernel { handle, name: kernel.name.clone(), shared_bytes, suspect: false })
    }

    fn alloc_junk(&self, bytes: usize) -> DriverResult<u64> {
        let words = bytes.div_ceil(4).max(1);
        let address = if self.pooled {
            fetch!(cuMemAllocAsync(_, words * 4, self.setup))?
        } else {
            fetch!(cuMemAlloc_v2(_, words * 4))?
        };
        call!(cuMemsetD32Async(address, JUNK_WORD, words, self.setup))?;
        call!(cuStreamSynchronize(self.setup))?;
        Ok(address)
    }

    fn queue(
        &mut self,
        stream: StreamId,
        kernel: usize,
        shape: &LaunchShape,
        values: impl Iterator<Item = *const u8>,
        is_cooperative: bool,
    ) -> DriverResult<()> {
        let stream = self.stream(stream);
        let function = &mut self.functions[kernel];
        if shape.shared_bytes > function.shared_bytes {
            let most = Attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            call!(cuFuncSetAttribute(function.handle, most, shape.shared_bytes as i32))?;
            function.shared_bytes = shape.shared_bytes;
        }
        let mut pointers: Vec<*mut c_void> = values.map(|value| value.cast_mut().cast()).collect();
        let LaunchShape { grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes } = *shape;
        let handle = function.handle;
        let parameters = pointers.as_mut_ptr();
        match is_cooperative {
            true => call!(cuLaunchCooperativeKernel(
                handle,
                gx,
                gy,
                gz,
                bx,
                by,
                bz,
                shared_bytes,
                stream,
                parameters
            ))?,
            false => call!(cuLaunchKernel(
                handle,
                gx,
                gy,
                gz,
                bx,
                by,
                bz,
                shared_bytes,
                stream,
                parameters,
                null_mut()
            ))?,
        }
        function.suspect = true;
        self.gate.iter_mut().for_each(LaunchGate::after_launch);
        Ok(())
    }

    fn open_gate(&mut self) {
        self.gate.iter_mut().for_each(LaunchGate::release);
    }

    fn load_in_new_context(&self, cubin: &[u8]) -> DriverResult<()> {
        let context = fetch!(cuCtxCreate_v2(_, 0, self.device))?;
        let loaded = load_module(cubin);
        let destroyed = call!(cuCtxDestroy_v2(context));
        call!(cuCtxSetCurrent(self.context))?;
        loaded.and(destroyed)
    }
}

impl Backend for Card {
    fn load(&mut self, _: &[&str], compiled: &Rc<Compiled>) -> Result<Vec<Kernel>> {
        let module = self.explain(load_module(cubin(compiled)?))?;
        let mut kernels = compiled.kernels.clone();
        let functions = kernels.iter_mut().map(|kernel| Self::load_function(module, kernel));
        let functions = self.explain(functions.collect::<DriverResult<Vec<_>>>())?;
        self.functions.extend(functions);
        self.modules.push(module);
        Ok(kernels)
    }

    fn variable(&mut self, module: usize, symbol: &str) -> Result<Option<(u64, usize)>> {
        let Ok(symbol) = CString::new(symbol) else { return Ok(None) };
        let mut bytes = 0;
        match fetch!(cuModuleGetGlobal_v2(_, &raw mut bytes, self.modules[module], symbol.as_ptr())) {
            Err(CUresult::CUDA_ERROR_NOT_FOUND) => Ok(None),
            status => Ok(Some((self.explain(status)?, bytes))),
        }
    }

    fn alloc(&mut self, _: &str, bytes: usize) -> Result<u64> {
        self.explain(self.alloc_junk(bytes))
    }

    fn free(&mut self, address: u64) -> Result<()> {
        self.explain(if self.pooled {
            call!(cuMemFreeAsync(address, self.setup))
        } else {
            call!(cuMemFree_v2(address))
        })
    }

    fn upload(&mut self, stream: StreamId, to: u64, bytes: &[u8]) -> Result<()> {
        self.open_gate();
        // The driver stages pageable memory before it returns, and the caller sees to pinned memory.
        self.explain(call!(cuMemcpyHtoDAsync_v2(to, bytes.as_ptr().cast(), bytes.len(), self.stream(stream))))
    }

    fn download(&mut self, stream: StreamId, from: u64, bytes: &mut [u8]) -> Result<u64> {
        self.open_gate();
        let queue = self.stream(stream);
        self.explain(call!(cuMemcpyDtoHAsync_v2(bytes.as_mut_ptr().cast(), from, bytes.len(), queue)))?;
        Ok(0)
    }

    fn pin(&mut self, host: Range<usize>) -> Result<()> {
        match call!(cuMemHostRegister_v2(with_exposed_provenance_mut(host.start), host.len(), 0)) {
            // Copies of pages that are not locked are as right, and only slower.
            Err(
                code @ (CUresult::CUDA_ERROR_NOT_SUPPORTED
                | CUresult::CUDA_ERROR_OUT_OF_MEMORY
                | CUresult::CUDA_ERROR_OPERATING_SYSTEM
                | CUresult::CUDA_ERROR_INVALID_VALUE),
            ) => {
                eprintln!(
                    "This machine cannot pin memory, so copies will not overlap: {}.",
                    driver::describe(code)
                );
                Ok(())
            }
            status => self.explain(status),
        }
    }

    fn unpin(&mut self, start: usize) -> Result<()> {
        match call!(cuMemHostUnregister(with_exposed_provenance_mut(start))) {
            Err(CUresult::CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED) => Ok(()),
            status => self.explain(status),
        }
    }

    fn fill(&mut self, stream: StreamId, to: u64, bytes: usize, value: u8) -> Result<()> {
        self.explain(call!(cuMemsetD8Async(to, value, bytes, self.stream(stream))))
    }

    fn copy(&mut self, stream: StreamId, to: u64, from: u64, bytes: usize) -> Result<()> {
        self.explain(call!(cuMemcpyDtoDAsync_v2(to, from, bytes, self.stream(stream))))
    }

    fn create_stream(&mut self) -> Result<()> {
        self.streams.push(self.explain(new_stream())?);
        Ok(())
    }

    fn stream_wait(&mut self, waiter: StreamId, other: StreamId) -> Result<()> {
        self.explain(call!(cuEventRecord(self.signal, self.stream(other))))?;
        self.explain(call!(cuStreamWaitEvent(self.stream(waiter), self.signal, 0)))
    }

    fn synchronize(&mut self, stream: StreamId) -> Result<()> {
        self.open_gate();
        self.explain(call!(cuStreamSynchronize(self.stream(stream))))
    }

    fn synchronize_all(&mut self) -> Result<()> {
        self.open_gate();
        self.explain(call!(cuCtxSynchronize()))?;
        self.functions.iter_mut().for_each(|function| function.suspect = false);
        Ok(())
    }

    fn launch(&mut self, stream: StreamId, kernel: usize, shape: &LaunchShape, values: &[u64]) -> Result<()> {
        // The driver reads each parameter's own size, at most 8 bytes, from the little-endian value.
        let values = values.iter().map(|value| std::ptr::from_ref(value).cast());
        let status = self.queue(stream, kernel, shape, values, false);
        self.explain(status)
    }

    fn launch_bytes(
        &mut self,
        stream: StreamId,
        kernel: usize,
        shape: &LaunchShape,
        values: &[Vec<u8>],
        is_cooperative: bool,
    ) -> Result<()> {
        let status = self.queue(stream, kernel, shape, values.iter().map(Vec::as_ptr), is_cooperative);
        self.explain(status)
    }

    fn pay_for_context(&mut self, compiled: &Compiled) -> Result<()> {
        self.explain(self.load_in_new_context(cubin(compiled)?))
    }

    fn time_kernels_closely(&mut self, compile: &dyn Fn(&Source) -> Result<Compiled>) -> Result<()> {
        let module = self.explain(load_module(cubin(&compile(&Source::new("hold.cu", gate::KERNEL))?)?))?;
        // A card that cannot read the host's memory is timed without a gate.
        self.gate = LaunchGate::new(module).ok();
        Ok(())
    }

    fn before_launch(&mut self, stream: StreamId) -> Result<()> {
        let stream = self.stream(stream);
        let status = self.gate.as_mut().map_or(Ok(()), |gate| gate.before_launch(stream));
        self.explain(status)
    }

    fn start_span(&mut self, stream: Option<StreamId>) -> Result<()> {
        let status = self.timer.start(self.stream(stream), self.setup);
        self.explain(status)
    }

    fn end_span(&mut self, stream: Option<StreamId>) -> Result<()> {
        let status = self.timer.end(self.stream(stream));
        self.explain(status)
    }

    fn next_span(&mut self) -> Result<Option<Span>> {
        let status = self.timer.next_span();
        self.explain(status)
    }

    fn finish_trace(&mut self, _: &mut Trace) {
        self.timer.restart();
    }
}

impl Drop for Card {
    /// Releasing the last hold on the context destroys its streams, events and modules.
    fn drop(&mut self) {
        // After a crash this fails, and the process's end cleans up.
        let _ = call!(cuDevicePrimaryCtxRelease_v2(self.device));
    }
}

fn cubin(compiled: &Compiled) -> Result<&[u8]> {
    compiled
        .cubin
        .as_deref()
        .ok_or_else(|| DeviceError::Machine("the compiler made no code for the card".into()))
}

fn load_module(cubin: &[u8]) -> DriverResult<sys::CUmodule> {
    fetch!(cuModuleLoadData(_, cubin.as_ptr().cast()))
}

fn new_stream() -> DriverResult<sys::CUstream> {
    fetch!(cuStreamCreate(_, sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32))
}

/// Stops the card's pool from giving memory back at each synchronisation, which makes allocation cheap.
fn keep_pool_memory(device: sys::CUdevice) -> DriverResult<()> {
    let pool = fetch!(cuDeviceGetDefaultMemPool(_, device))?;
    let mut threshold = u64::MAX;
    let attribute = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
    call!(cuMemPoolSetAttribute(pool, attribute, (&raw mut threshold).cast()))
}
