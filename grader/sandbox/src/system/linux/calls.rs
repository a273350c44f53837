//! seccomp: which system calls each kind of process may make.
//!
//! Any other is answered "not implemented", so that a C library falls back from a newer call to one that is
//! listed. That is also what `clone3` gets, whose flags a filter cannot see.

use std::collections::BTreeMap;
use std::io;

use libc::*;
use parlab_base::error::Result;
use parlab_base::layer::Layer;
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use super::errno::checked;
use super::steps::{CALL, answer, load, skip_unless};
use crate::policy::{Policy, ProcessKind};

/// Stands for the process's own number, which is not known until it has forked.
const OWN_PID: u32 = 0x5e1f_5e1f;

/// Computing, threads, clocks, and the files that are open or that Landlock lets it open.
#[rustfmt::skip]
const EVERYONE: &[c_long] = &[
    SYS_brk, SYS_mprotect, SYS_mremap, SYS_munmap, SYS_madvise, SYS_membarrier,
    SYS_futex, SYS_rseq, SYS_set_robust_list, SYS_set_tid_address, SYS_sched_yield, SYS_sched_getaffinity, SYS_getcpu,
    SYS_exit, SYS_exit_group, SYS_restart_syscall,
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_sigaltstack,
    SYS_clock_gettime, SYS_clock_getres, SYS_clock_nanosleep, SYS_nanosleep, SYS_gettimeofday, SYS_getrusage, SYS_times,
    SYS_timer_create, SYS_timer_settime, SYS_timer_delete,
    SYS_getpid, SYS_getppid, SYS_gettid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid,
    SYS_getrandom, SYS_uname, SYS_sysinfo,
    SYS_read, SYS_readv, SYS_pread64, SYS_write, SYS_writev, SYS_pwrite64, SYS_lseek, SYS_close, SYS_ppoll,
    SYS_sendto, SYS_recvfrom, SYS_shutdown,
    SYS_fstat, SYS_newfstatat, SYS_statx, SYS_faccessat, SYS_faccessat2, SYS_readlinkat, SYS_getcwd, SYS_getdents64,
];

/// What rustc, a linker and clang need besides.
#[rustfmt::skip]
const COMPILERS: &[c_long] = &[
    SYS_clone, SYS_execve, SYS_wait4, SYS_waitid, SYS_pipe2, SYS_socketpair, SYS_dup, SYS_dup3, SYS_fcntl,
    SYS_chdir, SYS_fchdir, SYS_umask, SYS_mkdirat, SYS_unlinkat, SYS_renameat2, SYS_ftruncate, SYS_fchmod,
    SYS_statfs, SYS_fstatfs, SYS_msync,
];

/// What NVIDIA's driver needs besides, once it has started. It can connect to nothing.
#[rustfmt::skip]
const DRIVER: &[c_long] = &[
    SYS_ioctl, SYS_fcntl, SYS_dup, SYS_dup3, SYS_pipe2, SYS_eventfd2, SYS_memfd_create, SYS_ftruncate,
    SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_pselect6,
    SYS_get_mempolicy, SYS_set_mempolicy, SYS_mbind, SYS_mlock, SYS_munlock, SYS_statfs, SYS_fstatfs,
    SYS_sched_get_priority_min, SYS_sched_get_priority_max, SYS_sched_getparam, SYS_sched_getscheduler,
];

/// What MPI's launcher and library need beside a compiler's. None leaves the process group or sends a signal.
#[rustfmt::skip]
const MPI: &[c_long] = &[
    SYS_bind, SYS_listen, SYS_accept, SYS_accept4, SYS_connect, SYS_getsockname, SYS_getpeername,
    SYS_getsockopt, SYS_setsockopt, SYS_sendmsg, SYS_recvmsg,
    SYS_eventfd2, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_pselect6, SYS_getpgid, SYS_close_range,
    #[cfg(target_arch = "x86_64")] SYS_select,
    #[cfg(target_arch = "x86_64")] SYS_epoll_create,
    #[cfg(target_arch = "x86_64")] SYS_epoll_wait,
];

/// PMIx stops if it cannot set the modes of its own files, which their folder already guards. Landlock does not cover
/// these calls, so they report success and do nothing. So does the one by which a daemon's starter would leave its group.
const FEIGNED_FOR_MPI: &[c_long] = &[
    SYS_fchmodat,
    SYS_setpgid,
    #[cfg(target_arch = "x86_64")]
    SYS_chmod,
];

/// The older forms of those calls, which only x86-64 has: for everyone, and for the compilers.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const OLDER: [&[c_long]; 2] = [
    &[SYS_arch_prctl, SYS_poll, SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_time, SYS_getrlimit],
    &[SYS_open, SYS_fork, SYS_vfork, SYS_pipe, SYS_dup2, SYS_mkdir, SYS_rmdir, SYS_unlink, SYS_rename, SYS_renameat],
];
/// Elsewhere the C library renames with `renameat`, which `libc` does not name on every architecture.
#[cfg(not(target_arch = "x86_64"))]
const OLDER: [&[c_long]; 2] = [&[], &[38]];

/// A test of a call's argument: its position, the bits that count, and their value.
type Test = (u8, u64, u64);

fn is(position: u8, value: impl Into<i64>) -> Test {
    (position, u32::MAX.into(), value.into() as u64)
}

fn flags(position: u8, set: c_int, clear: c_int) -> Test {
    (position, (set | clear) as u32 as u64, set as u32 as u64)
}

/// Calls that pass only with certain arguments. A call passes if every test of any of its lines does.
fn guarded(policy: &Policy, ticket: u64) -> Vec<(c_long, Vec<Test>)> {
    // A thread that waits for a `vfork` cannot be frozen, and the grader would wait for it for ever.
    let thread =
        flags(0, CLONE_THREAD | CLONE_FILES, CLONE_VFORK | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWUSER);
    let mut lines = vec![
        (SYS_clone, vec![thread]),
        (SYS_tgkill, vec![is(0, OWN_PID)]),
        (SYS_prlimit64, vec![is(0, 0)]),
        (SYS_sched_setaffinity, vec![is(0, 0)]),
    ];
    lines.extend([PR_SET_NAME, PR_GET_NAME].map(|request| (SYS_prctl, vec![is(0, request)])));
    lines.extend([F_GETFD, F_SETFD, F_GETFL].map(|request| (SYS_fcntl, vec![is(1, request)])));
    if policy.kind.starts_programs() {
        lines.extend([FIONBIO, FIOCLEX].map(|request| (SYS_ioctl, vec![is(1, request as u32)])));
    }
    if policy.kind == ProcessKind::Ranks {
        // A socket file could lead to a service of the grader's own user, and Landlock does not guard those.
        lines.extend([AF_INET, AF_INET6].map(|family| (SYS_socket, vec![is(0, family)])));
        let questions =
            [SIOCGIFCONF, SIOCGIFFLAGS, SIOCGIFINDEX, SIOCGIFADDR, SIOCGIFNETMASK, SIOCGIFHWADDR, SIOCGIFMTU];
        lines.extend(questions.map(|request| (SYS_ioctl, vec![is(1, request as u32)])));
        lines.push((SYS_prctl, vec![is(0, PR_SET_PDEATHSIG), is(1, SIGKILL)]));
    }
    if policy.kind == ProcessKind::Solution {
        // The watchdog sees neither shared memory nor a file that has no name.
        let unnamed = O_TMPFILE & !O_DIRECTORY;
        // Without Landlock, nothing else would keep it from writing to /tmp.
        let writing =
            if policy.layers.contains(&Layer::Landlock) { 0 } else { O_WRONLY | O_RDWR | O_CREAT | O_TRUNC };
        lines.extend([
            (SYS_openat, vec![flags(2, 0, unnamed | writing)]),
            (SYS_mmap, vec![flags(3, 0, MAP_SHARED | MAP_GROWSDOWN | MAP_HUGETLB)]),
            (SYS_mmap, vec![flags(3, 0, MAP_ANONYMOUS | MAP_GROWSDOWN), is(4, parlab_api::wire::ARENA_FD)]),
            (SYS_execveat, vec![(5, u64::MAX, ticket)]),
        ]);
    }
    lines
}

fn unguarded(kind: ProcessKind) -> Vec<c_long> {
    let more: &[&[c_long]] = match kind {
        // The CUDA runtime's library receives its orders with the one, and probes a page with the other.
        ProcessKind::Solution => return [EVERYONE, OLDER[0], &[SYS_recvmsg, SYS_msync]].concat(),
        ProcessKind::Simulator => &[],
        ProcessKind::Compiler | ProcessKind::SimulatorWithClang => &[COMPILERS, OLDER[1]],
        ProcessKind::Ranks => &[COMPILERS, OLDER[1], MPI],
        ProcessKind::Card => &[DRIVER],
    };
    [EVERYONE, OLDER[0], &[SYS_openat, SYS_mmap], &more.concat()].concat()
}

pub struct Filter(BpfProgram);

impl Filter {
    /// A solution may exec only with `ticket`.
    pub fn new(policy: &Policy, ticket: u64) -> io::Result<Self> {
        let compile = || -> Result<BpfProgram, BackendError> {
            let mut allowed = BTreeMap::<c_long, Vec<SeccompRule>>::new();
            for (call, tests) in guarded(policy, ticket) {
                let conditions = tests.into_iter().map(|(position, mask, value)| {
                    SeccompCondition::new(
                        position,
                        SeccompCmpArgLen::Qword,
                        SeccompCmpOp::MaskedEq(mask),
                        value,
                    )
                });
                allowed
                    .entry(call)
                    .or_default()
                    .push(SeccompRule::new(conditions.collect::<Result<_, _>>()?)?);
            }
            allowed.extend(unguarded(policy.kind).into_iter().map(|call| (call, Vec::new())));
            let refusal = SeccompAction::Errno(ENOSYS as u32);
            SeccompFilter::new(allowed, refusal, SeccompAction::Allow, std::env::consts::ARCH.try_into()?)?
                .try_into()
        };
        let feigned = if policy.kind == ProcessKind::Ranks { FEIGNED_FOR_MPI } else { &[] };
        let feign = |&call: &c_long| [load(CALL), skip_unless(call as u32, 1), answer(SECCOMP_RET_ERRNO)];
        Ok(Self(feigned.iter().flat_map(feign).chain(compile().map_err(io::Error::other)?).collect()))
    }

    /// Binds every thread of the calling process. It allocates nothing.
    pub fn apply(&mut self) -> io::Result<()> {
        self.0.iter_mut().filter(|step| step.k == OWN_PID).for_each(|step| step.k = std::process::id());
        self.install(SECCOMP_FILTER_FLAG_TSYNC)
    }

    fn install(&mut self, flags: c_ulong) -> io::Result<()> {
        let program = sock_fprog { len: self.0.len() as u16, filter: self.0.as_mut_ptr().cast() };
        // SAFETY: seccompiler's steps have the kernel's layout, and the kernel copies them during the call.
        checked(unsafe { syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &raw const program) })
    }
}

/// Puts the calling thread under a filter that refuses one harmless call, and sees that it does.
pub fn probe() -> io::Result<()> {
    let compile = || -> Result<BpfProgram, BackendError> {
        let refused = [(SYS_getppid, Vec::new())].into();
        let refusal = SeccompAction::Errno(ENOSYS as u32);
        SeccompFilter::new(refused, SeccompAction::Allow, refusal, std::env::consts::ARCH.try_into()?)?
            .try_into()
    };
    Filter(compile().map_err(io::Error::other)?).install(0)?;
    // SAFETY: this call takes no argument.
    if unsafe { syscall(SYS_getppid) } == -1 { Ok(()) } else { Err(io::ErrorKind::Unsupported.into()) }
}
