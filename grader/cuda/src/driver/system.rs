//! What Linux says of NVIDIA's cards and driver. Elsewhere these files do not exist, and nothing is found.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::OpenError;

/// A folder to take for `/`, so that a broken machine can be staged.
const ROOT_VARIABLE: &str = "PARLAB_SYSTEM_ROOT";
const LIBRARY: &str = "libcuda.so.1";
/// Where installers put the library without always telling the loader.
const USUAL_FOLDERS: [&str; 8] = [
    "usr/lib/wsl/lib",
    "usr/local/nvidia/lib64",
    "usr/local/nvidia/lib",
    "usr/lib64/nvidia",
    "usr/lib/x86_64-linux-gnu/nvidia/current",
    "run/opengl-driver/lib",
    ".singularity.d/libs",
    "cm/local/apps/cuda/libs/current/lib64",
];

fn path(below_root: &str) -> PathBuf {
    std::env::var_os(ROOT_VARIABLE).map_or_else(|| PathBuf::from("/"), PathBuf::from).join(below_root)
}

fn entries(below_root: &str) -> Vec<PathBuf> {
    let all = fs::read_dir(path(below_root)).into_iter().flatten().flatten();
    let mut paths: Vec<_> = all.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Under WSL the driver runs in Windows, and only its library shows.
pub(super) fn driver_is_running() -> bool {
    path("proc/driver/nvidia/version").exists() || path(USUAL_FOLDERS[0]).join(LIBRARY).exists()
}

/// NVIDIA's display and 3D controllers on the PCI bus, with or without a driver.
pub(crate) fn cards_on_bus() -> u32 {
    let begins = |device: &Path, file, start| {
        fs::read_to_string(device.join(file)).is_ok_and(|text| text.starts_with(start))
    };
    let is_card = |device: &&PathBuf| begins(device, "vendor", "0x10de") && begins(device, "class", "0x03");
    entries("sys/bus/pci/devices").iter().filter(is_card).count() as u32
}

/// Where the loader looked for the library, and a folder that has it if one is known.
pub(super) fn library_not_found() -> OpenError {
    let variable = std::env::var("LD_LIBRARY_PATH").ok().filter(|folders| !folders.is_empty());
    let found = USUAL_FOLDERS.iter().map(|folder| path(folder)).find(|folder| folder.join(LIBRARY).exists());
    OpenError::LibraryNotFound {
        searched: format!(
            "LD_LIBRARY_PATH ({}), /etc/ld.so.cache, /lib and /usr/lib",
            variable.as_deref().unwrap_or("unset")
        ),
        found: found.map(|folder| folder.display().to_string()),
    }
}

/// The first of the driver's device files that is missing or closed to this user.
pub(super) fn device_file_problem() -> Option<OpenError> {
    if !path("proc/driver/nvidia/version").exists() {
        return None;
    }
    let problem = |file: &PathBuf| match fs::File::options().read(true).write(true).open(file).err()?.kind() {
        ErrorKind::NotFound => Some(OpenError::NoDeviceFile(file.display().to_string())),
        ErrorKind::PermissionDenied => Some(OpenError::NoPermission(file.display().to_string())),
        _ => None,
    };
    let is_numbered = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        name.strip_prefix("nvidia").is_some_and(|number| number.parse::<u32>().is_ok())
    };
    let mut cards: Vec<_> = entries("dev").into_iter().filter(is_numbered).collect();
    if cards.is_empty() && cards_on_bus() > 0 {
        cards.push(path("dev/nvidia0"));
    }
    // A job may be given only some of the cards, so one that opens is enough.
    let of_cards = || cards.iter().map(problem).collect::<Option<Vec<_>>>()?.into_iter().next();
    [path("dev/nvidiactl"), path("dev/nvidia-uvm")].iter().find_map(problem).or_else(of_cards)
}
