//! Landlock: which files each kind of process may touch. All others are refused, the rest of /proc among them.

use std::ffi::OsString;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, AccessNet, BitFlags, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope,
    path_beneath_rules,
};

use super::errno::checked;
use crate::policy::{Policy, ProcessKind};

/// The newest that this was tested with. An older kernel enforces as much of it as it knows.
const KNOWN: ABI = ABI::V6;
const LIBRARIES: [&str; 7] =
    ["/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache", "/nix/store", "/gnu/store"];
const ABOUT_THE_MACHINE: [&str; 4] =
    ["/dev/urandom", "/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu"];
const ABOUT_THE_CARD: [&str; 7] = [
    "/sys",
    "/proc/driver",
    "/proc/sys",
    "/proc/devices",
    "/proc/modules",
    "/proc/filesystems",
    "/usr/lib/wsl",
];

type Grant = (Vec<PathBuf>, BitFlags<AccessFs>);

fn paths(names: &[&str]) -> Vec<PathBuf> {
    names.iter().map(PathBuf::from).collect()
}

/// What every dynamic program needs.
pub fn libraries() -> Vec<PathBuf> {
    paths(&LIBRARIES)
}

/// The system's own C compiler is preferred, since one in the user's folders may be out of a sandbox's reach.
fn program_folders() -> Vec<PathBuf> {
    let own = std::env::var_os("PATH").unwrap_or_default();
    let mut folders = std::env::split_paths(&own).filter(|folder| folder.is_absolute());
    let mut found = paths(&["/usr/bin", "/bin"]);
    if !found.iter().any(|folder| folder.join("cc").is_file()) {
        found.extend(folders.find(|folder| folder.join("cc").is_file()));
    }
    found
}

/// The `PATH` of a compiler.
pub fn search_path() -> OsString {
    std::env::join_paths(program_folders()).unwrap_or_default()
}

/// The programs that rustc links with, and their own libraries.
pub fn linker() -> Vec<PathBuf> {
    let named = |folder: PathBuf| ["cc", "ld", "ld.bfd", "ld.gold", "ld.lld"].map(|name| folder.join(name));
    let programs: Vec<_> =
        program_folders().into_iter().flat_map(named).filter_map(|path| path.canonicalize().ok()).collect();
    let prefixes = programs.iter().filter_map(|program| program.ancestors().nth(2));
    prefixes
        .flat_map(|prefix| ["lib", "lib64", "libexec/gcc"].map(|name| prefix.join(name)))
        .chain(programs.clone())
        .collect()
}

fn entries(folder: &Path, prefixes: &[&str]) -> Vec<PathBuf> {
    let all = std::fs::read_dir(folder).into_iter().flatten().flatten();
    all.filter(|entry| prefixes.iter().any(|prefix| entry.file_name().to_string_lossy().starts_with(prefix)))
        .map(|entry| entry.path())
        .collect()
}

/// `dxg` is the card under WSL.
fn card_files() -> Vec<PathBuf> {
    entries(Path::new("/dev"), &["nvidia", "dxg"])
}

/// The groups, such as `video`, to which some sites keep their cards.
pub fn card_groups() -> Vec<u32> {
    let about = card_files().into_iter().filter_map(|path| path.metadata().ok());
    about
        .filter(|about| !about.is_dir() && about.mode() & 0o006 != 0o006 && about.gid() != 0)
        .map(|about| about.gid())
        .collect()
}

/// A container keeps the driver outside the usual folders, and names the place in a variable or in the loader's cache.
fn driver_libraries() -> Vec<PathBuf> {
    let variable = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let cache = std::fs::read("/etc/ld.so.cache").unwrap_or_default();
    let cached = cache
        .split(|&byte| byte == 0)
        .filter_map(|text| str::from_utf8(text).ok()?.strip_suffix("/libcuda.so.1"));
    let folders = std::env::split_paths(&variable).chain(cached.map(PathBuf::from));
    folders.flat_map(|folder| entries(&folder, &["libcuda", "libnvidia", "libnvcu"])).collect()
}

pub fn grants(policy: &Policy) -> Vec<Grant> {
    let read = AccessFs::ReadFile | AccessFs::ReadDir;
    let write = AccessFs::WriteFile | AccessFs::Truncate;
    let mut scratch = read | write | AccessFs::MakeReg;
    if policy.kind.starts_programs() {
        scratch |= AccessFs::MakeDir | AccessFs::RemoveDir | AccessFs::RemoveFile | AccessFs::Refer;
    }
    let mut grants = vec![
        ([libraries(), policy.tools.clone()].concat(), read | AccessFs::Execute),
        (paths(&ABOUT_THE_MACHINE), read),
        (paths(&["/dev/null"]), read | write),
        ([std::slice::from_ref(&policy.scratch), &policy.shared].concat(), scratch),
    ];
    if policy.kind == ProcessKind::Ranks {
        grants.push((paths(&["/sys/devices/system", "/sys/class/net", "/sys/devices/virtual/net"]), read));
    }
    if policy.kind == ProcessKind::Card {
        // The driver names its threads by writing to /proc, and fails to start if it cannot.
        grants.push((paths(&["/proc/self"]), read | write));
        grants.push((card_files(), read | write | AccessFs::IoctlDev));
        grants.push(([paths(&ABOUT_THE_CARD), driver_libraries()].concat(), read));
    }
    grants
}

/// Fails if the kernel has no Landlock. Paths that do not exist are left out.
///
/// MPI's launcher talks to its ranks over TCP, on a port that cannot be known beforehand.
pub fn ruleset(grants: Vec<Grant>, allows_tcp: bool) -> io::Result<OwnedFd> {
    let create = || {
        let mut handled = Ruleset::default().handle_access(AccessFs::from_all(KNOWN))?;
        if !allows_tcp {
            handled = handled.handle_access(AccessNet::from_all(KNOWN))?;
        }
        let created = handled.scope(Scope::from_all(KNOWN))?.create()?;
        grants.into_iter().try_fold(created, |created, (paths, access)| {
            created.add_rules(path_beneath_rules(paths, access))
        })
    };
    Option::<OwnedFd>::from(create().map_err(io::Error::other)?)
        .ok_or_else(|| io::ErrorKind::Unsupported.into())
}

pub fn restrict(ruleset: &OwnedFd) -> io::Result<()> {
    // SAFETY: this call takes no pointer.
    checked(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) })
}
