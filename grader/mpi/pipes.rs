//! A rank's pipes to the grader.

use std::backtrace::Backtrace;
use std::ffi::{c_int, c_short, c_ulong};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::sync::{Mutex, OnceLock};
use std::time::SystemTime;

use parlab_api::wire;
use parlab_api::wire::ranks::{self, RankCommand, RankEvent};

const MAX_PANIC_CHARACTERS: usize = 2000;
const POLLIN: c_short = 1;

struct Pipes {
    commands: File,
    events: Mutex<File>,
    files: &'static [&'static str],
}

static PIPES: OnceLock<Pipes> = OnceLock::new();

#[repr(C)]
struct PollFd(c_int, c_short, c_short);

unsafe extern "C" {
    fn poll(descriptors: *mut PollFd, count: c_ulong, milliseconds: c_int) -> c_int;
    fn getrusage(who: c_int, usage: *mut [i64; 18]) -> c_int;
}

/// The most memory that this process has held.
pub fn peak_bytes() -> u64 {
    let mut usage = [0; 18];
    // SAFETY: the array has the size of `rusage`, in which the peak follows two times of two words each.
    unsafe { getrusage(0, &mut usage) };
    usage[4] as u64 * if cfg!(target_os = "macos") { 1 } else { 1024 }
}

pub fn open(folder: &Path, rank: usize, files: &'static [&str]) -> io::Result<()> {
    let commands = File::open(ranks::path(folder, ranks::COMMANDS, rank))?;
    let events = Mutex::new(File::options().write(true).open(ranks::path(folder, ranks::EVENTS, rank))?);
    PIPES.get_or_init(|| Pipes { commands, events, files });
    Ok(())
}

pub fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64
}

pub fn tell(event: &RankEvent) {
    if let Some(Ok(pipe)) = PIPES.get().map(|pipes| pipes.events.lock()) {
        // If the grader has gone, the watcher is about to end this process.
        let _ = wire::send(&*pipe, event);
    }
}

pub fn next_command() -> io::Result<RankCommand> {
    wire::receive(&PIPES.get().ok_or(io::ErrorKind::NotConnected)?.commands)
}

/// Whether [`next_command`] would return at once.
pub fn has_command() -> bool {
    // SAFETY: the pointer is to one live value with the layout of `pollfd`.
    PIPES
        .get()
        .is_some_and(|pipes| unsafe { poll(&mut PollFd(pipes.commands.as_raw_fd(), POLLIN, 0), 1, 0) } > 0)
}

/// Tells the grader where the solution is, if it has asked.
pub fn answer_if_asked() {
    if has_command() && matches!(next_command(), Ok(RankCommand::Locate)) {
        tell(&RankEvent::Place { place: place() });
    }
}

fn own_file(path: &str) -> Option<&'static str> {
    let is_meant = |file: &&str| std::path::Path::new(path).ends_with(file);
    PIPES.get()?.files.iter().copied().filter(is_meant).max_by_key(|file| file.len())
}

/// The innermost line of the solution's own files on this thread's stack, such as `mpi.rs:17`.
pub fn place() -> Option<String> {
    let own = |frame: &str| {
        let mut parts = frame.trim().strip_prefix("at ")?.split(':');
        let file = own_file(parts.next()?)?;
        Some(format!("{file}:{}", parts.next()?.parse::<u32>().ok()?))
    };
    Backtrace::force_capture().to_string().lines().find_map(own)
}

/// The first panic on any thread ends the rank.
pub fn report_panics() {
    let first = Mutex::new(());
    std::panic::set_hook(Box::new(move |panic| {
        let at = now();
        let _only_one = first.lock();
        let message =
            panic.payload_as_str().unwrap_or("no message").chars().take(MAX_PANIC_CHARACTERS).collect();
        let file = panic.location().map_or("", |at| at.file()).to_owned();
        tell(&RankEvent::Panicked { at, message, file });
        // A panic inside the `mpi` crate is placed at the line that called it.
        let own = panic.location().and_then(|at| Some(format!("{}:{}", own_file(at.file())?, at.line())));
        tell(&RankEvent::Place { place: own.or_else(place) });
        std::process::exit(101);
    }));
}

/// Ends the rank. `message` completes "rank 3 ...".
pub fn fault(diagnosis: &str, message: String) -> ! {
    let at = now();
    let diagnosis = diagnosis.to_owned();
    tell(&RankEvent::Fault { at, diagnosis, message });
    tell(&RankEvent::Place { place: place() });
    std::process::exit(102)
}
