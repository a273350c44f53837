//! A user for each sandbox, when the grader is root. They need no entry in /etc/passwd.

use std::io;
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use super::errno::checked;

/// Numbers that distributions and systemd give to nobody.
const UNASSIGNED: Range<u32> = 0x7000_0000..0x7800_0000;
/// The same, for a container that has only 65,536.
const UNASSIGNED_IN_CONTAINER: Range<u32> = 60_578..61_184;

/// A user whom no other sandbox of this run has. Runs start at random places, to keep out of each other's way.
pub fn next_user() -> u32 {
    static NEXT: LazyLock<AtomicU32> =
        LazyLock::new(|| AtomicU32::new(getrandom::u32().unwrap_or_default() >> 1));
    static RANGE: LazyLock<Range<u32>> = LazyLock::new(|| {
        let map = std::fs::read_to_string("/proc/self/uid_map").unwrap_or_default();
        let count = map.split_whitespace().nth(2).and_then(|count| count.parse::<u32>().ok());
        if count.is_some_and(|count| count < UNASSIGNED.end) { UNASSIGNED_IN_CONTAINER } else { UNASSIGNED }
    });
    RANGE.start + NEXT.fetch_add(1, Ordering::Relaxed) % (RANGE.end - RANGE.start)
}

/// Changes the calling thread alone, where the C library's functions would change every thread.
pub fn switch(user: u32, groups: &[u32]) -> io::Result<()> {
    // SAFETY: the one pointer is to as many numbers as the count says.
    unsafe {
        checked(libc::syscall(libc::SYS_setgroups, groups.len(), groups.as_ptr()))?;
        checked(libc::syscall(libc::SYS_setresgid, user, user, user))?;
        checked(libc::syscall(libc::SYS_setresuid, user, user, user))
    }
}

/// For a root who could not become anyone else.
pub fn drop_capabilities() -> io::Result<()> {
    const VERSION_3: u32 = 0x2008_0522;
    let mut header = [VERSION_3, 0];
    let none = [0_u32; 6];
    // SAFETY: these have the layouts of the kernel's header and of its two sets of three masks.
    checked(unsafe { libc::syscall(libc::SYS_capset, header.as_mut_ptr(), none.as_ptr()) })
}

/// Keeps the calling thread, and all that it starts, from gaining a right by an exec.
pub fn no_new_privileges() -> io::Result<()> {
    // SAFETY: this request takes no pointer.
    checked(unsafe { libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_usize, 0_usize, 0_usize, 0_usize) }.into())
}
