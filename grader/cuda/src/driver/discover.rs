//! Finding the driver and its cards, and saying what is missing.

use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUresult};

use super::OpenError;
use super::call::{DriverResult, SYMBOLS, call, describe, fetch};
use super::system::{self, device_file_problem};
use crate::{DeviceInfo, Limits};

/// NVRTC 12 makes code for drivers from this version on.
const OLDEST_DRIVER: (u32, u32) = (12, 0);

/// Loads the library, makes sure that no later call can panic, and returns the driver's CUDA version.
pub(crate) fn load_driver() -> Result<(u32, u32), OpenError> {
    // SAFETY: this loads the system's CUDA driver, whose initialisers are safe to run at any time.
    if !unsafe { sys::is_culib_present() } {
        return Err(if system::driver_is_running() {
            system::library_not_found()
        } else {
            OpenError::NoDriver
        });
    }
    // SAFETY: as above; and the library is there, so this does not panic.
    let library = unsafe { sys::culib() };
    // SAFETY: the symbol is only looked up, not called or read.
    let missing = |name: &&&str| unsafe { library.get::<*const ()>(name.as_bytes()) }.is_err();
    if let Some(name) = SYMBOLS.iter().find(missing) {
        return Err(OpenError::OldDriver(format!("it lacks {name}")));
    }
    let number: i32 = fetch!(cuDriverGetVersion(_)).map_err(open_error)?;
    let version = (number as u32 / 1000, number as u32 % 1000 / 10);
    if version < OLDEST_DRIVER {
        return Err(OpenError::OldDriver(format!("it supports CUDA {}.{}", version.0, version.1)));
    }
    Ok(version)
}

/// Starts the driver. There is at least one card if this succeeds.
pub(crate) fn count_cards() -> Result<u32, OpenError> {
    load_driver()?;
    call!(cuInit(0)).map_err(open_error)?;
    match fetch!(cuDeviceGetCount(_)).map_err(open_error)? {
        0i32 => Err(open_error(CUresult::CUDA_ERROR_NO_DEVICE)),
        cards => Ok(cards as u32),
    }
}

pub(crate) fn describe_card(ordinal: u32) -> Result<(sys::CUdevice, DeviceInfo), OpenError> {
    let device = fetch!(cuDeviceGet(_, ordinal as i32)).map_err(open_error)?;
    Ok((device, read_info(device, load_driver()?).map_err(open_error)?))
}

fn read_info(device: sys::CUdevice, driver_version: (u32, u32)) -> DriverResult<DeviceInfo> {
    use Attribute::*;
    let get = |attribute| fetch!(cuDeviceGetAttribute(_, attribute, device)).map(|value: i32| value as u32);
    let mut name = [0u8; 256];
    call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32, device))?;
    let length = name.iter().position(|&byte| byte == 0).unwrap_or(name.len());
    let memory_bytes: usize = fetch!(cuDeviceTotalMem_v2(_, device))?;
    Ok(DeviceInfo {
        name: String::from_utf8_lossy(&name[..length]).into_owned(),
        uuid: Some(read_uuid(device)?),
        simulated: false,
        capability: (
            get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
            get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
        ),
        multiprocessors: get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        memory_bytes: memory_bytes as u64,
        driver_version: Some(driver_version),
        limits: Limits {
            threads_per_block: get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            block: [
                get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
                get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)?,
                get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)?,
            ],
            grid: [
                get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
                get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
                get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
            ],
            registers_per_block: get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK)?,
            shared_bytes_per_block: get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
            threads_per_multiprocessor: get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
            blocks_per_multiprocessor: get(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR)?,
            registers_per_multiprocessor: get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR)?,
            shared_bytes_per_multiprocessor: get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)?,
            reserved_shared_bytes_per_block: get(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK)?,
        },
    })
}

/// Sorts a code from the driver's start-up by its cause.
pub(crate) fn open_error(code: CUresult) -> OpenError {
    use CUresult::*;
    match code {
        CUDA_ERROR_STUB_LIBRARY => OpenError::StubLibrary,
        CUDA_ERROR_SYSTEM_DRIVER_MISMATCH | CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE => {
            OpenError::DriverMismatch
        }
        CUDA_ERROR_DEVICE_UNAVAILABLE | CUDA_ERROR_OUT_OF_MEMORY => OpenError::Busy(describe(code)),
        CUDA_ERROR_NO_DEVICE => device_file_problem().unwrap_or_else(|| {
            std::env::var("CUDA_VISIBLE_DEVICES").map_or(OpenError::NoCard, OpenError::Hidden)
        }),
        _ => device_file_problem().unwrap_or_else(|| OpenError::Failed(describe(code))),
    }
}

fn read_uuid(device: sys::CUdevice) -> DriverResult<String> {
    let mut uuid = sys::CUuuid { bytes: [0; 16] };
    call!(cuDeviceGetUuid_v2(&raw mut uuid, device))?;
    let hex: String = uuid.bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    Ok(format!("GPU-{}-{}-{}-{}-{}", &hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]))
}
