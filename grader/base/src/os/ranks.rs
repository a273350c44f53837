//! What the ranks of an MPI job need of the operating system.

use std::ffi::CString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub use this::{group_members, has_private_networks, use_private_network};

/// A container's `/dev/shm` often holds 64 MB, and a process that touches a page beyond that dies.
const ROOMY_BYTES: u64 = 2 << 30;

pub fn make_pipe(path: &Path) -> io::Result<()> {
    let path = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: the path ends in NUL, and outlives the call.
    if unsafe { libc::mkfifo(path.as_ptr(), 0o600) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Where files that processes map should lie: in memory if there is room, and otherwise among temporary files.
pub fn memory_folder() -> PathBuf {
    let is_roomy =
        rustix::fs::statvfs("/dev/shm").is_ok_and(|about| about.f_bavail * about.f_frsize >= ROOMY_BYTES);
    if is_roomy && tempfile::tempfile_in("/dev/shm").is_ok() {
        "/dev/shm".into()
    } else {
        std::env::temp_dir()
    }
}

#[cfg(target_os = "linux")]
mod this {
    use std::ffi::CStr;
    use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
    use std::os::unix::process::CommandExt;
    use std::process::Command;
    use std::sync::LazyLock;

    use rustix::fs::{Mode, OFlags};

    use super::*;

    /// The processes of a group.
    pub fn group_members(group: u32) -> Vec<u32> {
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        let all = entries.filter_map(|entry| entry.file_name().to_str()?.parse::<u32>().ok());
        // SAFETY: this call takes no pointer.
        all.filter(|&pid| unsafe { libc::getpgid(pid as i32) } == group as i32).collect()
    }

    /// Whether this user may give a process a network of its own.
    pub fn has_private_networks() -> bool {
        static WORKS: LazyLock<bool> = LazyLock::new(|| {
            let mut command = Command::new("/bin/sh");
            isolate(command.args(["-c", ":"]));
            command.output().is_ok_and(|output| output.status.success())
        });
        *WORKS
    }

    /// Gives `command` a network that is only a loopback of its own, where that is allowed.
    pub fn use_private_network(command: &mut Command) {
        if has_private_networks() {
            isolate(command);
        }
    }

    fn checked(result: libc::c_int) -> io::Result<libc::c_int> {
        if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
    }

    fn isolate(command: &mut Command) {
        let user = rustix::process::geteuid().as_raw();
        let group = rustix::process::getegid().as_raw();
        let users = format!("{user} {user} 1");
        let groups = format!("{group} {group} 1");
        let set = |file: &CStr, text: &str| {
            rustix::io::write(rustix::fs::open(file, OFlags::WRONLY, Mode::empty())?, text.as_bytes())
        };
        let enter = move || {
            // SAFETY: `unshare` and `socket` take no pointer, the new descriptor has no other owner, and the
            // request is a whole `ifreq`, for which zeros are valid.
            unsafe {
                // Root needs no user namespace, and inside one could not become a sandbox's user.
                checked(libc::unshare(libc::CLONE_NEWNET | if user == 0 { 0 } else { libc::CLONE_NEWUSER }))?;
                if user != 0 {
                    set(c"/proc/self/setgroups", "deny")?;
                    set(c"/proc/self/uid_map", &users)?;
                    set(c"/proc/self/gid_map", &groups)?;
                }
                let socket = OwnedFd::from_raw_fd(checked(libc::socket(libc::AF_INET, libc::SOCK_DGRAM, 0))?);
                let mut request: libc::ifreq = std::mem::zeroed();
                request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
                request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
                checked(libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &raw const request))
                    .map(drop)
            }
        };
        // SAFETY: between fork and exec, the closure only makes system calls; it neither allocates nor locks.
        unsafe { command.pre_exec(enter) };
    }
}

#[cfg(not(target_os = "linux"))]
mod this {
    pub fn group_members(_: u32) -> Vec<u32> {
        Vec::new()
    }

    pub fn has_private_networks() -> bool {
        false
    }

    pub fn use_private_network(_: &mut std::process::Command) {}
}
