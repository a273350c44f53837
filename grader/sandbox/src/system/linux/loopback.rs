//! Keeps a program's listeners on the loopback interface, where it cannot have a network of its own.
//!
//! `mpirun` binds a socket to every interface, and has no setting against it. So a seccomp filter passes each request
//! for an IPv4 socket to a thread of the grader, which answers with one that is already bound to a free port of
//! 127.0.0.1. The program's own `bind` then does nothing, and it learns its port as it always does. IPv6 is refused.

use std::io;
use std::net::{Ipv4Addr, UdpSocket};
use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::LazyLock;

use libc::*;

use super::steps::{CALL, answer, argument, load, skip_unless};
use super::supervisor::{Request, Supervisor, number, owned, supervise};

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
) -> io::Result<(T, Supervisor)> {
    let steps = vec![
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
    let reply = |request: &Request| {
        request.give(&bound_socket(request.argument(1), request.argument(2))?, request.argument(1))
    };
    supervise(steps, reply, start)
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
