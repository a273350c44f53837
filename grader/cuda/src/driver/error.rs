//! Why a card cannot be opened.

use serde::{Deserialize, Serialize};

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

fn library_fix(found: Option<&str>) -> String {
    match found {
        Some(folder) => format!("add {folder}, which has it, to LD_LIBRARY_PATH, in jobs too"),
        None => "add its folder to LD_LIBRARY_PATH, in jobs too, or in a container pass the card in (`--gpus all`)".to_owned(),
    }
}
