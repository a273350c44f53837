//! All that differs between operating systems. Where one lacks a measurement, it is `None`.

pub mod ranks;

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use rustix::process::{Resource, Rlimit};

use crate::error::{Error, Result};

/// A variable of the environment, unless it is empty.
pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// The user's cache folder for this kit.
pub fn cache_folder() -> PathBuf {
    use etcetera::BaseStrategy;

    let folder = variable("PARLAB_CACHE").map(PathBuf::from).unwrap_or_else(|| {
        let user = etcetera::base_strategy::choose_native_strategy();
        user.map_or_else(|_| std::env::temp_dir(), |user| user.cache_dir()).join("parlab")
    });
    std::path::absolute(&folder).unwrap_or(folder)
}

/// Asks the desktop to show `address`. Where there is none, nothing happens.
pub fn open_in_browser(address: &str) {
    let opener = match std::env::var_os("WSL_DISTRO_NAME") {
        _ if cfg!(target_os = "macos") => "open",
        Some(_) => "explorer.exe",
        None if ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| std::env::var_os(name).is_some()) => {
            "xdg-open"
        }
        None => return,
    };
    let mut command = Command::new(opener);
    // In a group of its own, the browser outlives a Ctrl-C.
    command.arg(address).process_group(0);
    std::thread::spawn(move || command.output());
}

/// A program, as a shell would find it: by its path if it has one, and otherwise along `PATH`.
pub fn find_program(program: impl AsRef<Path>) -> Option<PathBuf> {
    let program = program.as_ref();
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let found = if program.components().count() > 1 {
        Some(program.to_owned()).filter(|place| place.is_file())
    } else {
        std::env::split_paths(&folders).map(|folder| folder.join(program)).find(|place| place.is_file())
    };
    std::path::absolute(found?).ok()
}

/// The cores that this process may use, quotas and affinity counted.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The cores that the machine has.
pub fn cores_online() -> usize {
    // SAFETY: this only reads a number.
    unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }.max(1) as usize
}

/// The machine's memory, or the allowance of this container or job if that is less.
pub fn memory_bytes() -> Option<u64> {
    // SAFETY: these only read numbers.
    let (pages, size) = unsafe { (libc::sysconf(libc::_SC_PHYS_PAGES), libc::sysconf(libc::_SC_PAGESIZE)) };
    let allowances = group_settings("memory.max").into_iter().filter_map(|bytes| bytes.trim().parse().ok());
    allowances.chain(u64::try_from(pages * size).ok()).min()
}

/// A limit that `ulimit -v` or `ulimit -d` puts on this process, and on every process that it starts.
#[derive(Debug, Clone, Copy)]
pub struct MemoryCap {
    bytes: u64,
    flag: char,
}

impl std::fmt::Display for MemoryCap {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (megabytes, flag) = (self.bytes >> 20, self.flag);
        write!(
            formatter,
            "This machine caps each process at {megabytes} MB; raise that with `ulimit -{flag}`"
        )
    }
}

/// The lowest such limit, if there is one.
pub fn memory_cap() -> Option<MemoryCap> {
    let cap =
        |(resource, flag)| Some(MemoryCap { bytes: rustix::process::getrlimit(resource).current?, flag });
    [(Resource::As, 'v'), (Resource::Data, 'd')].into_iter().filter_map(cap).min_by_key(|cap| cap.bytes)
}

/// The size to which `ulimit -f` keeps every file of this process, and so also its shared memory.
pub fn file_size_cap() -> Option<u64> {
    rustix::process::getrlimit(Resource::Fsize).current
}

/// Makes a write beyond [`file_size_cap`] an error, where it would have ended this process without a word.
pub fn survive_file_size_cap() {
    // Unlike an order to ignore the signal, a handler is not passed on to other programs.
    extern "C" fn carry_on(_: libc::c_int) {}
    // SAFETY: the handler does nothing.
    unsafe { libc::signal(libc::SIGXFSZ, carry_on as extern "C" fn(libc::c_int) as libc::sighandler_t) };
}

/// The processor time that this container or job may use, in cores.
pub fn cpu_quota() -> Option<f64> {
    let cores = |setting: String| {
        let (quota, period) = setting.trim().split_once(' ')?;
        Some(quota.parse::<f64>().ok()? / period.parse::<f64>().ok()?)
    };
    let read =
        |name| std::fs::read_to_string(format!("/sys/fs/cgroup/cpu/cpu.cfs_{name}_us")).unwrap_or_default();
    let of_version_1 = format!("{} {}", read("quota").trim(), read("period"));
    let quotas = group_settings("cpu.max").into_iter().chain([of_version_1]).filter_map(cores);
    quotas.filter(|&cores| cores > 0.0).min_by(f64::total_cmp)
}

/// A setting of this process's control group and of those above it. Only Linux has any.
fn group_settings(name: &str) -> Vec<String> {
    let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let own = PathBuf::from(groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default());
    let read = |group| std::fs::read_to_string(PathBuf::from("/sys/fs/cgroup").join(group).join(name)).ok();
    own.ancestors().filter_map(read).collect()
}

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

/// Keeps resident memory close to what is in use. Left alone, glibc gives each thread a heap that grows to its own
/// peak, and moves large arrays into those heaps, where they leave holes.
pub fn keep_heap_compact() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: this only sets parameters of the allocator, under the allocator's own lock.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 128 << 20);
    }
}

/// Starts `command` in a process group of its own, with no core dumps, to die with the thread that starts it.
pub fn tether(command: &mut Command) {
    let prepare = || {
        rustix::process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
        Ok(())
    };
    // SAFETY: between fork and exec, the closure only makes system calls; it neither allocates nor locks.
    unsafe { command.process_group(0).pre_exec(prepare) };
    die_with_parent(command);
}

/// On Linux, makes `command` die with the thread that starts it.
pub fn die_with_parent(command: &mut Command) {
    let prepare = || {
        #[cfg(target_os = "linux")]
        rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
        Ok(())
    };
    // SAFETY: as in `tether`.
    unsafe { command.pre_exec(prepare) };
}

#[cfg(target_os = "linux")]
mod this {
    use super::*;

    fn value<'a>(text: &'a str, name: &str) -> Option<&'a str> {
        Some(text.lines().find(|line| line.starts_with(name))?.split_once(':')?.1.trim())
    }

    /// A process chooses its own name, which need not be UTF-8.
    fn read(path: impl AsRef<Path>) -> Option<String> {
        Some(String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned())
    }

    fn field(path: &str, name: &str) -> Option<String> {
        value(&read(path)?, name).map(str::to_owned)
    }

    /// A file with no name, in memory, that processes can share.
    pub fn shared_memory() -> io::Result<File> {
        use rustix::fs::{MemfdFlags, SealFlags};
        let file =
            rustix::fs::memfd_create("parlab-arrays", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?;
        rustix::fs::fcntl_add_seals(&file, SealFlags::SHRINK | SealFlags::SEAL)?;
        Ok(file.into())
    }

    /// Whether no process can shrink a file of [`shared_memory`], so that it is safe to map.
    pub const SHARED_MEMORY_IS_SEALED: bool = true;

    /// The memory that a process has touched, without the arrays that it shares with the grader.
    pub fn private_bytes(pid: u32) -> Option<u64> {
        let of_thread = |folder: PathBuf| {
            let status = read(folder.join("status"))?;
            let kilobytes = |name| value(&status, name)?.trim_end_matches(" kB").parse::<u64>().ok();
            Some(
                (kilobytes("RssAnon")? + kilobytes("VmSwap").unwrap_or(0) + kilobytes("VmPTE").unwrap_or(0))
                    << 10,
            )
        };
        // A process whose first thread has ended shows its memory only under the other threads.
        of_thread(format!("/proc/{pid}").into()).or_else(|| {
            std::fs::read_dir(format!("/proc/{pid}/task"))
                .ok()?
                .flatten()
                .find_map(|task| of_thread(task.path()))
        })
    }

    /// How many threads a process has.
    pub fn threads(pid: u32) -> Option<u64> {
        field(&format!("/proc/{pid}/status"), "Threads")?.parse().ok()
    }

    /// Keeps this thread, and all that it starts, to `most` cores. Runs begin at random places, to share them out.
    pub fn keep_to_cores(most: usize) {
        // SAFETY: a set of zeros is an empty one, each call is told its size, and every index is within it.
        unsafe {
            let mut set: libc::cpu_set_t = std::mem::zeroed();
            libc::sched_getaffinity(0, size_of_val(&set), &mut set);
            let mut cores: Vec<_> =
                (0..libc::CPU_SETSIZE as usize).filter(|&core| libc::CPU_ISSET(core, &set)).collect();
            if cores.len() > most {
                let first = getrandom::u32().unwrap_or_default() as usize % cores.len();
                cores.rotate_left(first);
                cores[most..].iter().for_each(|&core| libc::CPU_CLR(core, &mut set));
                libc::sched_setaffinity(0, size_of_val(&set), &set);
            }
        }
    }

    /// Asks that this process be the first to go if the machine runs out of memory.
    pub fn sacrifice_first(pid: u32) {
        let _ = std::fs::write(format!("/proc/{pid}/oom_score_adj"), "1000");
    }

    /// The processor time of all of a process's threads.
    pub fn cpu_time(pid: u32) -> Option<Duration> {
        let mut clock = 0;
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: each call writes only through its pointer, to a live local of the right type.
        let read = unsafe {
            libc::clock_getcpuclockid(pid as i32, &mut clock) == 0
                && libc::clock_gettime(clock, &mut time) == 0
        };
        read.then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
    }

    pub fn processor_name() -> Option<String> {
        field("/proc/cpuinfo", "model name")
    }
}

#[cfg(not(target_os = "linux"))]
mod this {
    use super::*;

    pub fn shared_memory() -> io::Result<File> {
        tempfile::tempfile()
    }

    pub const SHARED_MEMORY_IS_SEALED: bool = false;

    pub fn private_bytes(_: u32) -> Option<u64> {
        None
    }

    pub fn threads(_: u32) -> Option<u64> {
        None
    }

    pub fn keep_to_cores(_: usize) {}

    pub fn sacrifice_first(_: u32) {}

    pub fn cpu_time(_: u32) -> Option<Duration> {
        None
    }

    pub fn processor_name() -> Option<String> {
        let output = Command::new("sysctl").args(["-n", "machdep.cpu.brand_string"]).output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }
}

pub use this::{
    SHARED_MEMORY_IS_SEALED, cpu_time, keep_to_cores, private_bytes, processor_name, sacrifice_first,
    shared_memory, threads,
};

/// Such as `x86_64-linux`.
pub fn platform() -> String {
    format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS)
}

/// The first of the `needed` [`extensions`] that this processor lacks.
pub fn lacking_extension(needed: &[String]) -> Option<&'static str> {
    let lacking = extensions().into_iter().filter(|&(_, is_present)| !is_present);
    lacking.map(|(name, _)| name).find(|&name| needed.iter().any(|needed| needed == name))
}

/// The instruction-set extensions that matter to a solution, by rustc's names, and whether this processor has each.
pub fn extensions() -> Vec<(&'static str, bool)> {
    #[cfg(target_arch = "x86_64")]
    return vec![
        ("sse4.2", is_x86_feature_detected!("sse4.2")),
        ("avx", is_x86_feature_detected!("avx")),
        ("fma", is_x86_feature_detected!("fma")),
        ("avx2", is_x86_feature_detected!("avx2")),
        ("avx512f", is_x86_feature_detected!("avx512f")),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    vec![("neon", cfg!(target_arch = "aarch64"))]
}

/// The widest SIMD that this processor has.
pub fn simd() -> &'static str {
    match extensions().into_iter().rfind(|&(_, present)| present).map(|(name, _)| name) {
        Some("avx512f") => "AVX-512",
        Some("avx2") => "AVX2",
        Some("avx" | "fma") => "AVX",
        Some("sse4.2") => "SSE4",
        Some("neon") => "NEON",
        _ => "basic SIMD",
    }
}

/// Ends a sentence that says that MPI is missing.
pub const HOW_TO_INSTALL_MPI: &str = if cfg!(target_os = "macos") {
    "install it with `brew install open-mpi`"
} else {
    "install it with `sudo apt install libopenmpi-dev openmpi-bin libclang-dev`, or on a cluster try `module load openmpi`"
};

/// Has `command` start at fixed addresses, where the system lets it. Older sanitizers fail at some random ones.
pub fn fix_addresses(command: &mut std::process::Command) {
    #[cfg(target_os = "linux")]
    // SAFETY: the closure only makes a system call, which takes no pointer.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            libc::personality(libc::ADDR_NO_RANDOMIZE as libc::c_ulong);
            Ok(())
        });
    }
    let _ = command;
}

/// MPI's compiler wrapper, which says which MPI to build against.
pub fn mpi_compiler() -> Result<PathBuf> {
    match variable("MPICC") {
        Some(name) => find_program(&name)
            .ok_or_else(|| Error::machine(format!("MPICC names {}, which is not here", name.display()))),
        None => find_program("mpicc")
            .ok_or_else(|| Error::machine(format!("MPI's `mpicc` is not here; {HOW_TO_INSTALL_MPI}"))),
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    #[test]
    fn a_thread_can_be_kept_to_one_core() {
        let kept = std::thread::spawn(|| (super::keep_to_cores(1), super::cores()).1);
        assert_eq!(kept.join().unwrap(), 1);
    }
}
