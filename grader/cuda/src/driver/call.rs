//! Calling the driver, and putting its error codes into words.

use std::ffi::CStr;

use cudarc::driver::sys::CUresult;

use crate::{DeviceError, Fault};

/// The outcome of a driver call.
pub(crate) type DriverResult<T> = Result<T, CUresult>;

/// Every function that this crate calls. cudarc panics on a missing one, so they are looked up first, and
/// [`call`] refuses at compile time a name that is not here.
pub(super) const SYMBOLS: &[&str] = &[
    "cuCtxCreate_v2",
    "cuCtxDestroy_v2",
    "cuCtxSetCurrent",
    "cuCtxSynchronize",
    "cuDeviceGet",
    "cuDeviceGetAttribute",
    "cuDeviceGetCount",
    "cuDeviceGetDefaultMemPool",
    "cuDeviceGetName",
    "cuDeviceGetUuid_v2",
    "cuDevicePrimaryCtxRelease_v2",
    "cuDevicePrimaryCtxRetain",
    "cuDeviceTotalMem_v2",
    "cuDriverGetVersion",
    "cuEventCreate",
    "cuEventElapsedTime",
    "cuEventRecord",
    "cuEventSynchronize",
    "cuFuncGetAttribute",
    "cuFuncSetAttribute",
    "cuGetErrorString",
    "cuInit",
    "cuLaunchCooperativeKernel",
    "cuLaunchKernel",
    "cuMemAllocAsync",
    "cuMemAlloc_v2",
    "cuMemFreeAsync",
    "cuMemFree_v2",
    "cuMemGetInfo_v2",
    "cuMemHostAlloc",
    "cuMemHostGetDevicePointer_v2",
    "cuMemHostRegister_v2",
    "cuMemHostUnregister",
    "cuMemPoolSetAttribute",
    "cuMemcpyDtoDAsync_v2",
    "cuMemcpyDtoHAsync_v2",
    "cuMemcpyHtoDAsync_v2",
    "cuMemsetD32Async",
    "cuMemsetD8Async",
    "cuModuleGetFunction",
    "cuModuleGetGlobal_v2",
    "cuModuleLoadData",
    "cuStreamCreate",
    "cuStreamSynchronize",
    "cuStreamWaitEvent",
];

pub(crate) const fn is_listed(name: &str) -> bool {
    let mut index = 0;
    while index < SYMBOLS.len() {
        if SYMBOLS[index].as_bytes().eq_ignore_ascii_case(name.as_bytes()) {
            return true;
        }
        index += 1;
    }
    false
}

/// Calls a driver function, and returns a [`DriverResult`].
macro_rules! call {
    ($name:ident($($argument:expr),*)) => {{
        const { assert!($crate::driver::is_listed(stringify!($name))) };
        // SAFETY: the symbol was found when the driver was loaded. Handles come from this driver, device
        // ranges are checked before they get here, and host pointers are borrowed for the whole call.
        match unsafe { cudarc::driver::sys::$name($($argument),*) } {
            cudarc::driver::sys::CUresult::CUDA_SUCCESS => Ok(()),
            code => Err(code),
        }
    }};
}

/// Calls a driver function that writes its result through its first parameter, marked `_`.
macro_rules! fetch {
    ($name:ident(_ $(, $argument:expr)*)) => {{
        let mut value = Default::default();
        $crate::driver::call!($name(&raw mut value $(, $argument)*)).map(|()| value)
    }};
}

pub(crate) use {call, fetch};

/// The driver's own words for a code, with its number.
pub(crate) fn describe(code: CUresult) -> String {
    let text: *const std::ffi::c_char = {
        let mut text = std::ptr::null();
        let _ = call!(cuGetErrorString(code, &raw mut text));
        text
    };
    if text.is_null() {
        return format!("CUDA error {}", code as u32);
    }
    // SAFETY: the driver returned a pointer to a static string that ends in NUL.
    format!("{} (CUDA error {})", unsafe { CStr::from_ptr(text) }.to_string_lossy(), code as u32)
}

/// Decides whose fault a code is. `suspects` are the kernels that may have been running.
pub(crate) fn explain(code: CUresult, suspects: &[&str]) -> DeviceError {
    use CUresult::*;
    let kernel = match suspects {
        [] => "a kernel".to_owned(),
        [only] => format!("the kernel `{only}`"),
        several => format!("one of the kernels `{}`", several.join("`, `")),
    };
    let crashed = |what: &str| {
        Fault::KernelCrashed.error(format!(
            "{kernel} {what} (CUDA error {}); `--device sim` finds the line and the thread",
            code as u32
        ))
    };
    match code {
        CUDA_ERROR_ILLEGAL_ADDRESS | CUDA_ERROR_INVALID_ADDRESS_SPACE | CUDA_ERROR_LAUNCH_FAILED => {
            crashed("touched memory that is not its own, or trapped")
        }
        CUDA_ERROR_MISALIGNED_ADDRESS => {
            crashed("used an address that is not a multiple of the access's size")
        }
        CUDA_ERROR_ASSERT => crashed("failed an `assert`"),
        CUDA_ERROR_HARDWARE_STACK_ERROR | CUDA_ERROR_INVALID_PC => crashed("overran or corrupted its stack"),
        CUDA_ERROR_ILLEGAL_INSTRUCTION => crashed("misused a barrier or a warp's mask, or trapped"),
        CUDA_ERROR_LAUNCH_TIMEOUT => {
            Fault::Endless.error(format!("{kernel} ran so long that the display's watchdog stopped it"))
        }
        CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES => Fault::LaunchLimit
            .error("the block needs more registers than a multiprocessor has; use fewer threads a block"),
        CUDA_ERROR_OUT_OF_MEMORY => Fault::OutOfMemory.error(
            "the card is out of memory; look for large arrays inside a kernel, which every thread gets",
        ),
        _ => DeviceError::Machine(format!("the driver reports: {}", describe(code))),
    }
}
