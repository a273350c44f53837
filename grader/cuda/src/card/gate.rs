//! Keeps the driver's delay out of a kernel's time.
//!
//! On an idle stream the event before a kernel is stamped at once, while the host needs another 10 to 20 us to
//! queue the kernel. So after a pause, a kernel that only waits goes first, and the launches queue up behind it.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use cudarc::driver::sys::{self, CUfunction, CUmodule, CUstream};

use crate::driver::{DriverResult, call, fetch};

/// It gives up after about 0.2 ms. A wait with no end would deadlock, as the driver may drain the card to launch.
pub(super) const KERNEL: &str = r#"
extern "C" __global__ void hold(const volatile unsigned long long* released, unsigned long long ticket) {
    for (long long start = clock64(); *released < ticket && clock64() - start < 400000;) {}
}"#;

/// Launches that follow each other more closely are one burst, and wait behind one gate.
const PAUSE: Duration = Duration::from_micros(100);

pub(super) struct LaunchGate {
    kernel: CUfunction,
    /// The last ticket that may go on, in host memory that the card reads. It is freed with the context.
    released: *mut u64,
    address_on_card: u64,
    ticket: u64,
    last_launch: Option<Instant>,
}

impl LaunchGate {
    /// `module` is [`KERNEL`], compiled.
    pub fn new(module: CUmodule) -> DriverResult<Self> {
        let released: *mut c_void =
            fetch!(cuMemHostAlloc(_, size_of::<u64>(), sys::CU_MEMHOSTALLOC_DEVICEMAP))?;
        let mut gate = Self {
            kernel: fetch!(cuModuleGetFunction(_, module, c"hold".as_ptr()))?,
            released: released.cast(),
            address_on_card: fetch!(cuMemHostGetDevicePointer_v2(_, released, 0))?,
            ticket: 0,
            last_launch: None,
        };
        gate.release();
        Ok(gate)
    }

    /// Holds `stream`, unless the coming launch continues a burst.
    pub fn before_launch(&mut self, stream: CUstream) -> DriverResult<()> {
        if self.last_launch.is_some_and(|launch| launch.elapsed() < PAUSE) {
            return Ok(());
        }
        self.release();
        self.ticket += 1;
        let mut parameters = [&raw mut self.address_on_card, &raw mut self.ticket].map(<*mut u64>::cast);
        call!(cuLaunchKernel(self.kernel, 1, 1, 1, 1, 1, 1, 0, stream, parameters.as_mut_ptr(), null_mut()))
    }

    pub fn after_launch(&mut self) {
        self.last_launch = Some(Instant::now());
    }

    /// Lets the card go on, because the host is about to wait for it.
    pub fn release(&mut self) {
        // SAFETY: the driver's allocations are aligned, this one lasts as long as the card, and only this writes it.
        unsafe { AtomicU64::from_ptr(self.released) }.store(self.ticket, Ordering::Release);
        self.last_launch = None;
    }
}
