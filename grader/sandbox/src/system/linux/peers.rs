//! Keeps a job that runs on several hosts to its own processes, though they share the hosts' network.
//!
//! The grader makes each `socket`, `listen` and `connect` in the program's place. Every socket is one for TCP, so
//! nothing is sent without a connection. That may lead only to a port on which the job itself listens, and such a port
//! hears only from the job's hosts.

use std::io;
use std::net::{Ipv4Addr, SocketAddrV4};
use std::os::fd::{AsRawFd, OwnedFd};

use libc::*;
use rustix::net::{AddressFamily, SocketFlags, SocketType};

use super::steps::{CALL, answer, argument, load, skip_unless, skip_unless_any};
use super::supervisor::{Request, Supervisor, number, supervise};
use crate::peers::Peers;

/// Where a socket's filter finds the sender's address.
const SENDER: u32 = (SKF_NET_OFF + 12).cast_unsigned();

/// Runs `start` on a thread whose sockets, and those of every process that it starts, reach only `peers`.
pub fn among_peers<T: Send + 'static>(
    peers: std::sync::Arc<Peers>,
    start: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<(T, Supervisor)> {
    let passed_on = [SYS_socket, SYS_listen, SYS_connect]
        .map(|call| [load(CALL), skip_unless(call as u32, 1), answer(SECCOMP_RET_USER_NOTIF)]);
    // With this flag, a send connects by itself.
    let fast_open = [(SYS_sendto, 3), (SYS_sendmsg, 2), (SYS_sendmmsg, 3)].map(|(call, flags)| {
        let refusal = answer(SECCOMP_RET_ERRNO | EOPNOTSUPP as u32);
        [
            load(CALL),
            skip_unless(call as u32, 3),
            load(argument(flags)),
            skip_unless_any(MSG_FASTOPEN as u32, 1),
            refusal,
        ]
    });
    let steps = [passed_on.concat(), fast_open.concat(), vec![answer(SECCOMP_RET_ALLOW)]].concat();
    supervise(steps, move |request| reply(request, &peers), start)
}

fn reply(request: &Request, peers: &Peers) -> io::Result<c_int> {
    let refusal = io::Error::from_raw_os_error;
    if request.call() == SYS_socket {
        if request.argument(0) != AF_INET {
            return Err(refusal(EAFNOSUPPORT));
        }
        // MPI opens one for datagrams only to ask about the interfaces, which any socket answers.
        let flags = SocketFlags::from_bits_truncate((request.argument(1) & SOCK_NONBLOCK) as u32)
            | SocketFlags::CLOEXEC;
        let socket = rustix::net::socket_with(AddressFamily::INET, SocketType::STREAM, flags, None)?;
        hear_only(&socket, peers.hosts())?;
        return request.give(&socket, request.argument(1));
    }
    let socket = request.file()?;
    if request.call() == SYS_listen {
        let before = SocketAddrV4::try_from(rustix::net::getsockname(&socket)?)?;
        rustix::net::listen(&socket, request.argument(1))?;
        peers.note_listener(SocketAddrV4::new(
            *before.ip(),
            SocketAddrV4::try_from(rustix::net::getsockname(&socket)?)?.port(),
        ));
        return Ok(0);
    }
    let [f, g, p, q, a, b, c, d] = request.bytes(1)?;
    let target = SocketAddrV4::new(Ipv4Addr::new(a, b, c, d), u16::from_be_bytes([p, q]));
    if c_int::from(u16::from_ne_bytes([f, g])) != AF_INET || !peers.admits(target) {
        return Err(refusal(EACCES));
    }
    Ok(rustix::net::connect(&socket, &target).map(|()| 0)?)
}

/// Has the kernel drop, for good, whatever comes to `socket` from another address than these or loopback.
fn hear_only(socket: &OwnedFd, hosts: &[Ipv4Addr]) -> io::Result<()> {
    let keep = |host: &Ipv4Addr| [skip_unless(host.to_bits(), 1), answer(u32::MAX)];
    let kept = hosts.iter().chain([&Ipv4Addr::LOCALHOST]).flat_map(keep);
    let mut steps: Vec<_> = [load(SENDER)].into_iter().chain(kept).chain([answer(0)]).collect();
    let (program, on) = (sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr().cast() }, 1);
    let set = |option, value: *const c_void, bytes: usize| {
        // SAFETY: each value has the size that the call is told, and the kernel copies it and the steps.
        number(unsafe { setsockopt(socket.as_raw_fd(), SOL_SOCKET, option, value, bytes as socklen_t) })
    };
    set(SO_ATTACH_FILTER, (&raw const program).cast(), size_of_val(&program))?;
    set(SO_LOCK_FILTER, (&raw const on).cast(), size_of::<c_int>()).map(drop)
}
