//! Keeps a program's listeners on the loopback interface, where it cannot have a network of its own.
//!
//! `mpirun` binds a socket to every interface, and has no setting against it. So a seccomp filter passes each request
//! for an IPv4 socket to a thread of the grader, which answers with one that is already bound to a free port of
//! 127.0.0.1. The program's own `bind` then does nothing, and it learns its port as it always does. IPv6 is refused.

use std::io::{self, Read};
use std::net::{Ipv4Addr, UdpSocket};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::{LazyLock, mpsc};
use std::thread;

use libc::*;
use rustix::event::{PollFd, PollFlags};

use super::errno::checked;
use super::steps::{CALL, answer, argument, load, skip_unless};
use super::users::no_new_privileges;

/// The requests `SECCOMP_IOCTL_NOTIF_RECV`, `_SEND` and `_ADDFD`. The last needs Linux 5.9.
const RECEIVE: u32 = 0xc050_2100;
const REPLY: u32 = 0xc018_2101;
const ADD_FILE: u32 = 0x4018_2103;

/// Serves the programs that [`on_loopback`] started. They must end before it is dropped.
pub struct Loopback {
    _lifeline: UnixStream,
}

/// Whether [`on_loopback`] works on this machine.
pub fn can_keep_to_loopback() -> bool {
    static WORKS: LazyLock<bool> = LazyLock::new(|| {
        on_loopback(|| UdpSocket::bind((Ipv4Addr::new(127, 0, 0, 2), 0))?.local_addr())
            .is_ok_and(|(address, _)| address.ip() == Ipv4Addr::LOCALHOST)
    });
    *WORKS
}

/// Runs `start` on a thread whose sockets, and those of every process that it starts, are bound to loopback.
pub fn on_loopback<T: Send + 'static>(
    start: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<(T, Loopback)> {
    let (lifeline, mut for_starter) = UnixStream::pair()?;
    let for_server = for_starter.try_clone()?;
    let (send_requests, requests) = mpsc::channel();
    let (send_started, started) = mpsc::channel();
    thread::Builder::new().spawn(move || requests.recv().map(|requests| serve(&requests, &for_server)))?;
    thread::Builder::new().spawn(move || {
        let served = filter().and_then(|requests| send_requests.send(requests).map_err(io::Error::other));
        let _ = send_started.send(served.and_then(|()| start()));
        // A child is killed when the thread that started it ends.
        let _ = for_starter.read_to_end(&mut Vec::new());
    })?;
    Ok((started.recv().map_err(io::Error::other)??, Loopback { _lifeline: lifeline }))
}

/// Puts the calling thread under the filter, and returns the file on which its requests arrive.
fn filter() -> io::Result<OwnedFd> {
    let mut steps = [
        load(CALL),
        skip_unless(SYS_socket as u32, 6),
        load(argument(0)),
        skip_unless(AF_INET as u32, 1),
        answer(SECCOMP_RET_USER_NOTIF),
        skip_unless(AF_INET6 as u32, 1),
        answer(SECCOMP_RET_ERRNO | EAFNOSUPPORT as u32),
        answer(SECCOMP_RET_ALLOW),
        // With an address of another length, the kernel itself refuses to bind such a socket a second time.
        skip_unless(SYS_bind as u32, 3),
        load(argument(2)),
        skip_unless(size_of::<sockaddr_in>() as u32, 1),
        answer(SECCOMP_RET_ERRNO),
        answer(SECCOMP_RET_ALLOW),
    ];
    let program = sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr().cast() };
    no_new_privileges()?;
    // SAFETY: the steps have the kernel's layout, and it copies them. The call returns a new descriptor.
    unsafe {
        let flags = SECCOMP_FILTER_FLAG_NEW_LISTENER;
        owned(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &raw const program) as c_int)
    }
}

fn number(result: c_int) -> io::Result<c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// # Safety
/// `result` is negative, or a descriptor that has no other owner.
unsafe fn owned(result: c_int) -> io::Result<OwnedFd> {
    // SAFETY: the caller's promise.
    number(result).map(|descriptor| unsafe { OwnedFd::from_raw_fd(descriptor) })
}

fn serve(requests: &OwnedFd, lifeline: &UnixStream) {
    loop {
        let mut sources = [PollFd::new(requests, PollFlags::IN), PollFd::new(lifeline, PollFlags::IN)];
        if rustix::event::poll(&mut sources, None).is_err_and(|error| error == rustix::io::Errno::INTR) {
            continue;
        }
        if !sources[0].revents().contains(PollFlags::IN) || !sources[1].revents().is_empty() {
            return;
        }
        // This fails only if the caller has died or was interrupted, and then it asks again if it can.
        let _ = reply(requests);
    }
}

/// Answers one call of `socket`.
fn reply(requests: &OwnedFd) -> io::Result<()> {
    // SAFETY: zeros are valid for this structure, and the kernel demands them.
    let mut request: seccomp_notif = unsafe { std::mem::zeroed() };
    // SAFETY: the pointer is to the structure that this request fills.
    number(unsafe { ioctl(requests.as_raw_fd(), RECEIVE as _, &raw mut request) })?;
    let [_, kind, protocol, ..] = request.data.args.map(|argument| argument as c_int);
    let given = bound_socket(kind, protocol).and_then(|socket| {
        let newfd_flags = (kind & SOCK_CLOEXEC) as u32;
        let file = seccomp_notif_addfd {
            id: request.id,
            flags: 0,
            srcfd: socket.as_raw_fd() as u32,
            newfd: 0,
            newfd_flags,
        };
        // SAFETY: the pointer is to the structure that this request reads.
        number(unsafe { ioctl(requests.as_raw_fd(), ADD_FILE as _, &raw const file) })
    });
    let (val, error) = match given {
        Ok(descriptor) => (descriptor.into(), 0),
        Err(error) => (0, -error.raw_os_error().unwrap_or(EIO)),
    };
    let response = seccomp_notif_resp { id: request.id, val, error, flags: 0 };
    // SAFETY: as above.
    checked(unsafe { ioctl(requests.as_raw_fd(), REPLY as _, &raw const response) }.into())
}

fn bound_socket(kind: c_int, protocol: c_int) -> io::Result<OwnedFd> {
    let sin_addr = in_addr { s_addr: INADDR_LOOPBACK.to_be() };
    let address = sockaddr_in { sin_family: AF_INET as _, sin_port: 0, sin_addr, sin_zero: [0; 8] };
    // SAFETY: the descriptor is new, and the address has the length that the call is told.
    unsafe {
        let socket = owned(socket(AF_INET, kind | SOCK_CLOEXEC, protocol))?;
        number(bind(socket.as_raw_fd(), (&raw const address).cast(), size_of_val(&address) as _))?;
        Ok(socket)
    }
}
