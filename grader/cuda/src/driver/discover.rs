//! Finding the driver and its cards, and saying what is missing.

use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUresult};
use serde::{Deserialize, Serialize};

use super::driver::{self, SYMBOLS, Status, call, fetch};
use super::system::{self, device_file_problem};
use crate::{DeviceInfo, Limits};

/// NVRTC 12 makes code for drivers from this version on.
const OLDEST_DRIVER: (u32, u32) = (12, 0);

/// Why no card could be opened. `Display` gives the cause and the fix.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum OpenError {
    /// Neither the driver's library nor its kernel module is here: the usual laptop.
    #[error(
        "no NVIDIA driver is installed; with an NVIDIA card, install its driver, else use `--device sim`"
    )]
    NoDriver,
    /// The kernel module is loaded, but its library was not found.
    #[error("the NVIDIA driver is running, but libcuda.so.1 is not in {searched}; {}", library_fix(found.as_deref()))]
    LibraryNotFound {
        /// Where the loader looked.
        searched: String,
        /// A folder that has it.
        found: Option<String>,
    },
    /// The library is older than CUDA 12, or lacks a function.
    #[error("the NVIDIA driver is too old ({0}); install version 525 or newer")]
    OldDriver(String),
    /// The library is the toolkit's link-time stub.
    #[error("the libcuda found is the toolkit's stub; take the `stubs` folder out of LD_LIBRARY_PATH")]
    StubLibrary,
    /// The library and the kernel module are of different versions.
    #[error("the driver's library and kernel module do not match, as after an update; reboot the machine")]
    DriverMismatch,
    /// The driver works and sees no card.
    #[error("the NVIDIA driver sees no card; check `nvidia-smi`, and in a cluster job ask for a GPU")]
    NoCard,
    /// `CUDA_VISIBLE_DEVICES`, with this value, leaves no card.
    #[error("CUDA_VISIBLE_DEVICES={0:?} hides every card; unset it, or in a cluster job ask for a GPU")]
    Hidden(String),
    /// The kernel module is loaded, but its device file is missing.
    #[error(
        "{0} is missing, as can happen after a reboot; an administrator can run `nvidia-modprobe -u -c 0`"
    )]
    NoDeviceFile(String),
    /// The device file cannot be opened by this user.
    #[error("this user may not open {0}; ask to be added to its group, or run inside a job with a GPU")]
    NoPermission(String),
    /// The card asked for is not among those visible.
    #[error("there is no card {ordinal}: the driver sees {cards}, numbered from 0")]
    NoSuchCard {
        /// The number asked for.
        ordinal: u32,
        /// How many there are.
        cards: u32,
    },
    /// Another program has the card to itself, or has filled it.
    #[error("the card is taken by another program: {0}; see `nvidia-smi`, and try again later")]
    Busy(String),
    /// The compiler cannot be loaded, or does not suit the driver or the card.
    #[error("{0}")]
    Compiler(String),
    /// Any other failure of the driver.
    #[error("the NVIDIA driver failed: {0}; see whether `nvidia-smi` works")]
    Failed(String),
    /// The driver did not answer in time. Only whoever watches the process can tell.
    #[error(
        "the NVIDIA driver hangs; an administrator should look for `Xid` in `dmesg`, and may have to reboot"
    )]
    Hangs,
}

impl OpenError {
    /// A name for the cause that scripts can rely on.
    pub fn diagnosis(&self) -> &'static str {
        match self {
            Self::NoDriver => "no-driver",
            Self::LibraryNotFound { .. } => "library-not-found",
            Self::OldDriver(_) => "old-driver",
            Self::StubLibrary => "stub-library",
            Self::DriverMismatch => "driver-mismatch",
            Self::NoCard => "no-card",
            Self::Hidden(_) => "cards-hidden",
            Self::NoDeviceFile(_) => "no-device-file",
            Self::NoPermission(_) => "no-permission",
            Self::NoSuchCard { .. } => "card-missing",
            Self::Busy(_) => "card-busy",
            Self::Compiler(_) => "compiler-does-not-suit-card",
            Self::Failed(_) => "driver-fails",
            Self::Hangs => "driver-hangs",
        }
    }
}

fn library_fix(found: Option<&str>) -> String {
    match found {
        Some(folder) => format!("add {folder}, which has it, to LD_LIBRARY_PATH, in jobs too"),
        None => "add its folder to LD_LIBRARY_PATH, in jobs too, or in a container pass the card in (`--gpus all`)".to_owned(),
    }
}

/// Loads the library, makes sure that no later call can panic, and returns the driver's CUDA version.
pub(super) fn load_driver() -> Result<(u32, u32), OpenError> {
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
    let number: i32 = fetch!(cuDriverGetVersion(_)).map_err(failure)?;
    let version = (number as u32 / 1000, number as u32 % 1000 / 10);
    if version < OLDEST_DRIVER {
        return Err(OpenError::OldDriver(format!("it supports CUDA {}.{}", version.0, version.1)));
    }
    Ok(version)
}

/// Starts the driver. There is at least one card if this succeeds.
pub(super) fn count_cards() -> Result<u32, OpenError> {
    load_driver()?;
    call!(cuInit(0)).map_err(failure)?;
    match fetch!(cuDeviceGetCount(_)).map_err(failure)? {
        0i32 => Err(failure(CUresult::CUDA_ERROR_NO_DEVICE)),
        cards => Ok(cards as u32),
    }
}

pub(super) fn describe(ordinal: u32) -> Result<(sys::CUdevice, DeviceInfo), OpenError> {
    let device = fetch!(cuDeviceGet(_, ordinal as i32)).map_err(failure)?;
    Ok((device, read_info(device, load_driver()?).map_err(failure)?))
}

fn read_info(device: sys::CUdevice, driver_version: (u32, u32)) -> Status<DeviceInfo> {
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
pub(super) fn failure(code: CUresult) -> OpenError {
    use CUresult::*;
    match code {
        CUDA_ERROR_STUB_LIBRARY => OpenError::StubLibrary,
        CUDA_ERROR_SYSTEM_DRIVER_MISMATCH | CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE => {
            OpenError::DriverMismatch
        }
        CUDA_ERROR_DEVICE_UNAVAILABLE | CUDA_ERROR_OUT_OF_MEMORY => OpenError::Busy(driver::describe(code)),
        CUDA_ERROR_NO_DEVICE => device_file_problem().unwrap_or_else(|| {
            std::env::var("CUDA_VISIBLE_DEVICES").map_or(OpenError::NoCard, OpenError::Hidden)
        }),
        _ => device_file_problem().unwrap_or_else(|| OpenError::Failed(driver::describe(code))),
    }
}

fn read_uuid(device: sys::CUdevice) -> Status<String> {
    let mut uuid = sys::CUuuid { bytes: [0; 16] };
    call!(cuDeviceGetUuid_v2(&raw mut uuid, device))?;
    let hex: String = uuid.bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    Ok(format!("GPU-{}-{}-{}-{}-{}", &hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]))
}
