//! Entering a sandbox on Linux. All is prepared first, because a child between fork and exec may not allocate.

mod calls;
mod errno;
mod files;
mod loopback;
mod peers;
mod steps;
mod supervisor;
mod users;

use std::ffi::CString;
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use calls::Filter;
use errno::checked;
use parlab_base::layer::Layer;
use parlab_base::os;
use rustix::process::{Pid, Resource, Rlimit, Signal};
use users::no_new_privileges;

use crate::policy::{MAX_THREADS, Policy, ProcessKind};

pub use files::{libraries, linker, search_path};
pub use loopback::{can_keep_to_loopback, on_loopback};
pub use peers::among_peers;
pub use supervisor::Supervisor;
pub use users::next_user;

/// Above the descriptors that a child is handed.
const FIRST_SPARE_FD: i32 = 10;
/// More than the grader sets for a solution.
const MAX_VARIABLES: usize = 8;
/// A program is about half a megabyte, and the cache keeps hundreds.
const MAX_FILE_BYTES: u64 = 32 << 20;
/// Room for untouched stacks and for copies of the largest arrays. The watchdog holds the real limit;
/// this one stops what is too quick for it.
const UNTOUCHED_BYTES: u64 = 6 << 30;
/// Ends a linker that outlives a killed grader.
const COMPILER_CPU_SECONDS: u64 = 3600;

/// The layers that this kernel grants this user.
pub fn layers() -> Vec<Layer> {
    // Users and filters belong to a thread, so one that ends straight away can try them.
    let works = |attempt: fn() -> io::Result<()>| {
        std::thread::spawn(attempt).join().is_ok_and(|outcome| outcome.is_ok())
    };
    let tried = [
        (
            Layer::Landlock,
            works(|| no_new_privileges().and_then(|()| files::restrict(&files::ruleset(Vec::new(), false)?))),
        ),
        (Layer::Seccomp, works(|| no_new_privileges().and_then(|()| calls::probe()))),
        (Layer::Limits, true),
        (Layer::User, rustix::process::geteuid().is_root() && works(|| users::switch(next_user(), &[]))),
    ];
    tried.into_iter().filter_map(|(layer, works)| works.then_some(layer)).collect()
}

/// Every layer but seccomp, ready to be entered by system calls alone.
struct Restrictions {
    limits: Vec<(Resource, u64)>,
    ruleset: Option<OwnedFd>,
    user: Option<u32>,
    groups: Vec<u32>,
    grader: Option<Pid>,
}

impl Restrictions {
    fn new(policy: &Policy, grader: Option<Pid>) -> io::Result<Self> {
        let ruleset = || spare(files::ruleset(files::grants(policy), policy.kind == ProcessKind::Ranks)?);
        Ok(Self {
            limits: if policy.layers.contains(&Layer::Limits) { limits(policy) } else { Vec::new() },
            ruleset: policy.layers.contains(&Layer::Landlock).then(ruleset).transpose()?,
            user: policy.user,
            groups: if policy.kind == ProcessKind::Card { files::card_groups() } else { Vec::new() },
            grader,
        })
    }

    fn enter(&self) -> io::Result<()> {
        for &(resource, most) in &self.limits {
            let most = Some(most.min(rustix::process::getrlimit(resource).maximum.unwrap_or(u64::MAX)));
            rustix::process::setrlimit(resource, Rlimit { current: most, maximum: most })?;
        }
        no_new_privileges()?;
        self.ruleset.iter().try_for_each(files::restrict)?;
        self.user.iter().try_for_each(|&user| users::switch(user, &self.groups))?;
        users::drop_capabilities()?;
        // A change of user cancels the order to die with the grader, who may have died meanwhile.
        rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
        if rustix::process::getppid() == self.grader { Ok(()) } else { Err(io::ErrorKind::BrokenPipe.into()) }
    }
}

fn limits(policy: &Policy) -> Vec<(Resource, u64)> {
    let mut limits = vec![(Resource::Fsize, MAX_FILE_BYTES)];
    limits.extend((!policy.is_sanitized).then_some((Resource::Data, policy.memory_bytes + UNTOUCHED_BYTES)));
    if policy.kind == ProcessKind::Solution {
        limits.extend([(Resource::Nofile, 64), (Resource::Sigpending, 256)]);
    }
    if policy.kind == ProcessKind::Compiler {
        limits.push((Resource::Cpu, COMPILER_CPU_SECONDS));
    }
    // This counts all of a user's threads, so it suits only a user who has no others.
    if policy.user.is_some() {
        limits.push((Resource::Nproc, 2 * MAX_THREADS));
    }
    limits
}

/// The same file under a number that the child's own descriptors will not displace.
fn spare(file: impl std::os::fd::AsFd) -> io::Result<OwnedFd> {
    Ok(rustix::io::fcntl_dupfd_cloexec(file, FIRST_SPARE_FD)?)
}

/// Whoever started the grader may have left files open in it.
pub fn close_inherited_files(command: &mut Command) {
    let mark = || {
        // SAFETY: these calls take no pointer, and close nothing until the exec.
        unsafe {
            if libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) != 0 {
                for descriptor in 3..1024 {
                    libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
                }
            }
        }
        Ok(())
    };
    // SAFETY: the closure only makes system calls.
    unsafe { command.pre_exec(mark) };
}

/// Has the child enter the sandbox just before its exec.
pub fn enter_on_start(policy: &Policy, command: &mut Command) -> io::Result<()> {
    let restrictions = Restrictions::new(policy, Some(rustix::process::getpid()))?;
    let ticket = getrandom::u64().map_err(io::Error::other)?;
    let mut filter =
        policy.layers.contains(&Layer::Seccomp).then(|| Filter::new(policy, ticket)).transpose()?;
    // Started through a descriptor, a solution needs no way into the folder that holds its classmates'.
    let program = (policy.kind == ProcessKind::Solution)
        .then(|| spare(File::open(command.get_program())?))
        .transpose()?;
    let variables = command
        .get_envs()
        .filter_map(|(name, value)| CString::new([name.as_bytes(), value?.as_bytes()].join(&b'=')).ok());
    let variables: Vec<_> = variables.take(MAX_VARIABLES).collect();
    let enter = move || {
        restrictions.enter()?;
        filter.iter_mut().try_for_each(Filter::apply)?;
        program.iter().try_for_each(|program| become_solution(program, &variables, ticket))
    };
    // SAFETY: the closure only makes system calls and writes to its own memory; it neither allocates nor locks.
    unsafe { command.pre_exec(enter) };
    Ok(())
}

/// The filter passes an exec only with `ticket` in an argument that the kernel ignores. The exec wipes
/// the ticket from memory, so there can be no second one.
fn become_solution(program: &OwnedFd, variables: &[CString], ticket: u64) -> io::Result<()> {
    let arguments = [c"solution".as_ptr(), std::ptr::null()];
    let no_path = c"".as_ptr();
    let mut environment = [std::ptr::null(); MAX_VARIABLES + 1];
    environment.iter_mut().zip(variables).for_each(|(pointer, variable)| *pointer = variable.as_ptr());
    // SAFETY: the strings end in NUL and the lists in a null pointer, and all outlive the call.
    checked(unsafe {
        libc::syscall(
            libc::SYS_execveat,
            program.as_raw_fd(),
            no_path,
            arguments.as_ptr(),
            environment.as_ptr(),
            libc::AT_EMPTY_PATH,
            ticket,
        )
    })
}

/// Puts this process under every layer but seccomp.
pub fn enter_now(policy: &Policy) -> io::Result<()> {
    if os::threads(std::process::id()).is_some_and(|threads| threads > 1) {
        return Err(io::Error::other("it already has a second thread, which would stay free"));
    }
    // Landlock knows this process's folder in /proc only for as long as something holds it open.
    std::mem::forget(File::open("/proc/self"));
    Restrictions::new(policy, rustix::process::getppid())?.enter()
}

/// Adds seccomp, for the threads that there are and those to come.
pub fn filter_all_threads(policy: &Policy) -> io::Result<()> {
    if policy.layers.contains(&Layer::Seccomp) { Filter::new(policy, 0)?.apply() } else { Ok(()) }
}
