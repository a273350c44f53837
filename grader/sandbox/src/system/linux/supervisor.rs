//! Lets a thread of the grader make certain system calls in a program's place, by seccomp's notifications.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::sync::mpsc;
use std::thread;

use libc::*;
use rustix::event::{PollFd, PollFlags};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags};

use super::users::no_new_privileges;

/// The requests `SECCOMP_IOCTL_NOTIF_RECV`, `_SEND` and `_ADDFD`. The last needs Linux 5.9.
const RECEIVE: u32 = 0xc050_2100;
const REPLY: u32 = 0xc018_2101;
const ADD_FILE: u32 = 0x4018_2103;

/// Serves the programs that were started under it. They must end before it is dropped.
pub struct Supervisor {
    _lifeline: UnixStream,
}

/// A call that waits for its answer.
pub(super) struct Request<'a> {
    notice: seccomp_notif,
    requests: &'a OwnedFd,
}

/// Runs `start` on a thread that is under the filter `steps`, as is every process that it starts. `answer` gives the
/// result of each call that the filter passes on.
pub(super) fn supervise<T: Send + 'static>(
    mut steps: Vec<seccompiler::sock_filter>,
    answer: impl Fn(&Request) -> io::Result<c_int> + Send + 'static,
    start: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<(T, Supervisor)> {
    let (lifeline, mut for_starter) = UnixStream::pair()?;
    let for_server = for_starter.try_clone()?;
    let (send_requests, requests) = mpsc::channel();
    let (send_started, started) = mpsc::channel();
    thread::Builder::new()
        .spawn(move || requests.recv().map(|requests| serve(&requests, &for_server, &answer)))?;
    thread::Builder::new().spawn(move || {
        let served =
            filter(&mut steps).and_then(|requests| send_requests.send(requests).map_err(io::Error::other));
        let _ = send_started.send(served.and_then(|()| start()));
        // A child is killed when the thread that started it ends.
        let _ = for_starter.read_to_end(&mut Vec::new());
    })?;
    Ok((started.recv().map_err(io::Error::other)??, Supervisor { _lifeline: lifeline }))
}

/// Puts the calling thread under the filter, and returns the file on which its requests arrive.
fn filter(steps: &mut [seccompiler::sock_filter]) -> io::Result<OwnedFd> {
    let program = sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr().cast() };
    no_new_privileges()?;
    // SAFETY: the steps have the kernel's layout, and it copies them. The call returns a new descriptor.
    unsafe {
        let flags = SECCOMP_FILTER_FLAG_NEW_LISTENER;
        owned(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &raw const program) as c_int)
    }
}

pub(super) fn number(result: c_int) -> io::Result<c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// # Safety
/// `result` is negative, or a descriptor that has no other owner.
pub(super) unsafe fn owned(result: c_int) -> io::Result<OwnedFd> {
    // SAFETY: the caller's promise.
    number(result).map(|descriptor| unsafe { OwnedFd::from_raw_fd(descriptor) })
}

fn serve(requests: &OwnedFd, lifeline: &UnixStream, answer: &dyn Fn(&Request) -> io::Result<c_int>) {
    loop {
        let mut sources = [PollFd::new(requests, PollFlags::IN), PollFd::new(lifeline, PollFlags::IN)];
        if rustix::event::poll(&mut sources, None).is_err_and(|error| error == rustix::io::Errno::INTR) {
            continue;
        }
        if !sources[0].revents().contains(PollFlags::IN) || !sources[1].revents().is_empty() {
            return;
        }
        // This fails only if the caller has died or was interrupted, and then it asks again if it can.
        let _ = reply(requests, answer);
    }
}

fn reply(requests: &OwnedFd, answer: &dyn Fn(&Request) -> io::Result<c_int>) -> io::Result<c_int> {
    // SAFETY: zeros are valid for this structure, and the kernel demands them.
    let mut notice: seccomp_notif = unsafe { std::mem::zeroed() };
    // SAFETY: the pointer is to the structure that this request fills.
    number(unsafe { ioctl(requests.as_raw_fd(), RECEIVE as _, &raw mut notice) })?;
    let (val, error) = match answer(&Request { notice, requests }) {
        Ok(result) => (result.into(), 0),
        Err(error) => (0, -error.raw_os_error().unwrap_or(EIO)),
    };
    let response = seccomp_notif_resp { id: notice.id, val, error, flags: 0 };
    // SAFETY: the pointer is to the structure that this request reads.
    number(unsafe { ioctl(requests.as_raw_fd(), REPLY as _, &raw const response) })
}

impl Request<'_> {
    pub fn call(&self) -> c_long {
        self.notice.data.nr.into()
    }

    pub fn argument(&self, position: usize) -> c_int {
        self.notice.data.args[position] as c_int
    }

    /// Hands the caller a socket of this `kind`, and returns the number that it has there.
    pub fn give(&self, socket: &OwnedFd, kind: c_int) -> io::Result<c_int> {
        let (srcfd, newfd_flags) = (socket.as_raw_fd() as u32, (kind & SOCK_CLOEXEC) as u32);
        let file = seccomp_notif_addfd { id: self.notice.id, flags: 0, srcfd, newfd: 0, newfd_flags };
        // SAFETY: the pointer is to the structure that this request reads.
        number(unsafe { ioctl(self.requests.as_raw_fd(), ADD_FILE as _, &raw const file) })
    }

    /// The caller's file that is the call's first argument.
    pub fn file(&self) -> io::Result<OwnedFd> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.notice.pid))?;
        let process =
            status.lines().find_map(|line| Pid::from_raw(line.strip_prefix("Tgid:")?.trim().parse().ok()?));
        let process =
            rustix::process::pidfd_open(process.ok_or(io::ErrorKind::NotFound)?, PidfdFlags::empty())?;
        Ok(rustix::process::pidfd_getfd(process, self.argument(0), PidfdGetfdFlags::empty())?)
    }

    /// A copy of the bytes that an argument points to. The caller cannot change it once it has been looked at.
    pub fn bytes<const N: usize>(&self, position: usize) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        File::open(format!("/proc/{}/mem", self.notice.pid))?
            .read_exact_at(&mut bytes, self.notice.data.args[position])?;
        Ok(bytes)
    }
}
