//! Temporary files and child processes, which go when Ctrl-C or another signal ends this process.

use std::io::{self, Read};
use std::ops::{Deref, DerefMut};
use std::os::fd::IntoRawFd;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustix::process::{Pid, Signal};

#[derive(Debug, Clone, PartialEq)]
enum Leftover {
    Path(PathBuf),
    Group(Pid),
}

static LEFTOVERS: Mutex<Vec<Leftover>> = Mutex::new(Vec::new());
static IS_ENDING: AtomicBool = AtomicBool::new(false);
/// The process that tidies up, and the pipe that tells it to.
static OWNER: AtomicI32 = AtomicI32::new(0);
static ALARM: AtomicI32 = AtomicI32::new(-1);

/// Never returns once a signal has come. Whatever goes wrong after that is the signal's doing, and must be neither
/// stored nor shown.
pub(crate) fn stop_if_ending() {
    while IS_ENDING.load(Ordering::SeqCst) {
        std::thread::park();
    }
}

fn list() -> MutexGuard<'static, Vec<Leftover>> {
    stop_if_ending();
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps something on the list, until this is dropped.
#[derive(Debug)]
pub struct Listing(Leftover);

impl Drop for Listing {
    fn drop(&mut self) {
        let mut list = list();
        if let Some(place) = list.iter().position(|leftover| *leftover == self.0) {
            list.swap_remove(place);
        }
    }
}

/// Lists a child that leads a process group. Drop the listing before the child is waited for.
pub fn list_group(child: &std::process::Child) -> Listing {
    let group = Leftover::Group(Pid::from_child(child));
    list().push(group.clone());
    Listing(group)
}

/// A temporary file or folder that removes itself when it is dropped, and is listed until then.
#[derive(Debug)]
pub struct Temporary<T> {
    inner: T,
    _listing: Listing,
}

impl<T: AsRef<Path>> Temporary<T> {
    pub fn new(make: impl FnOnce() -> io::Result<T>) -> io::Result<Self> {
        let mut list = list();
        let inner = make()?;
        let path = Leftover::Path(inner.as_ref().to_owned());
        list.push(path.clone());
        Ok(Self { inner, _listing: Listing(path) })
    }

    /// Ends its life through `finish`, which may give it a name for good.
    pub fn finish<R>(self, finish: impl FnOnce(T) -> R) -> R {
        stop_if_ending();
        finish(self.inner)
    }
}

impl<T> Deref for Temporary<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.inner
    }
}

impl<T> DerefMut for Temporary<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.inner
    }
}

/// From now on, a signal that asks this process to end first has every leftover removed.
pub fn remove_on_interrupt() -> io::Result<()> {
    let (mut signals, alarm) = io::pipe()?;
    OWNER.store(std::process::id() as i32, Ordering::SeqCst);
    ALARM.store(alarm.into_raw_fd(), Ordering::SeqCst);
    std::thread::Builder::new().stack_size(256 << 10).spawn(move || {
        let mut signal = [0];
        if signals.read_exact(&mut signal).is_ok() {
            let list = LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner);
            remove(&list);
            die_of(signal[0].into());
        }
    })?;
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        // SAFETY: the handler only touches atomics and makes system calls. A signal that was ignored, as under
        // `nohup`, is ignored again.
        unsafe {
            if libc::signal(signal, on_signal as extern "C" fn(libc::c_int) as libc::sighandler_t)
                == libc::SIG_IGN
            {
                libc::signal(signal, libc::SIG_IGN);
            }
        }
    }
    Ok(())
}

extern "C" fn on_signal(signal: libc::c_int) {
    // A child has this handler from its fork until its exec.
    if std::process::id() as i32 != OWNER.load(Ordering::SeqCst) {
        die_of(signal);
    } else if !IS_ENDING.swap(true, Ordering::SeqCst) {
        // SAFETY: the pipe is never closed, and the byte outlives the call.
        unsafe { libc::write(ALARM.load(Ordering::SeqCst), [signal as u8].as_ptr().cast(), 1) };
    }
}

/// A shell stops its script only if the command died of the signal, and did not merely exit.
fn die_of(signal: libc::c_int) {
    // SAFETY: neither call takes a pointer, and both may be made in a signal handler.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
        // The first process of a container is not ended by its own signal.
        if std::process::id() == 1 {
            libc::_exit(128 + signal);
        }
    }
}

fn remove(leftovers: &[Leftover]) {
    for leftover in leftovers {
        if let Leftover::Group(leader) = leftover {
            let _ = rustix::process::kill_process_group(*leader, Signal::KILL);
        }
    }
    for leftover in leftovers {
        let Leftover::Path(path) = leftover else { continue };
        // Under another name, no thread can add to a draft, or publish what is left of it.
        let doomed = path.with_added_extension("gone");
        if std::fs::rename(path, &doomed).is_ok() && std::fs::remove_file(&doomed).is_err() {
            // A process that is dying may still make a file there.
            for _ in (0..20).take_while(|_| std::fs::remove_dir_all(&doomed).is_err()) {
                std::thread::sleep(Duration::from_millis(10));
            }
        }
    }
}
