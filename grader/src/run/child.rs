//! Child processes. Every program that touches a submission starts here, and is watched from here.

use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use command_fds::{CommandFdExt, FdMapping};
use parlab_api::wire::CONTROL_FD;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions};

use crate::confine::{Cell, Rules};
use crate::error::{OrMachine, Result};
use crate::os;

/// How often a child's memory and life are looked at.
const TICK: Duration = Duration::from_millis(25);
const DYING_TIME: Duration = Duration::from_secs(20);
const MAX_COMPILER_OUTPUT_BYTES: usize = 8 << 20;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// While this is on, every wait for a child ends at once, as if its time had run out.
pub fn interrupt(on: bool) {
    INTERRUPTED.store(on, Ordering::Relaxed);
}

/// Why a child gave no answer.
#[derive(Debug, Clone, Copy)]
pub enum Ended {
    Exited(ExitStatus),
    OutOfTime,
    OutOfMemory,
    /// It printed too much, or sent an impossibly long message.
    Flooded,
    /// It passed a limit of its confinement; this completes "it ...".
    Overstepped(&'static str),
}

impl Ended {
    pub fn is_success(self) -> bool {
        matches!(self, Self::Exited(status) if status.success())
    }
}

/// What a child may use while it is waited for.
#[derive(Debug, Clone, Copy)]
pub struct Bounds {
    pub deadline: Instant,
    pub memory_bytes: u64,
    pub message_bytes: usize,
}

/// The pipe that children print to.
pub struct Printed {
    reader: PipeReader,
    writer: PipeWriter,
    bytes: Vec<u8>,
    limit: usize,
}

impl Printed {
    pub fn new(limit: usize) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        rustix::io::ioctl_fionbio(&reader, true)?;
        Ok(Self { reader, writer, bytes: Vec::new(), limit })
    }

    /// Reads what is waiting. Returns whether the total is still within the limit.
    fn drain(&mut self) -> bool {
        let room = (self.limit + 1).saturating_sub(self.bytes.len());
        // This ends with `WouldBlock` once the pipe is empty.
        let _ = self.reader.by_ref().take(room as u64).read_to_end(&mut self.bytes);
        self.bytes.len() <= self.limit
    }

    /// All that was printed since the last call.
    pub fn take(&mut self) -> String {
        self.drain();
        String::from_utf8_lossy(&std::mem::take(&mut self.bytes)).into_owned()
    }
}

/// A running child and its process group, which are killed when this is dropped.
pub struct Child {
    process: std::process::Child,
    pub control: UnixStream,
    received: Vec<u8>,
    status: Option<ExitStatus>,
    rules: Option<Rules>,
}

impl Child {
    /// Starts `command` with a control channel and `descriptors`. A `cell` confines it, and must outlive it.
    pub fn spawn_in(
        cell: Option<&Cell>,
        mut command: Command,
        printed: &Printed,
        mut descriptors: Vec<(RawFd, OwnedFd)>,
    ) -> io::Result<Self> {
        let rules = cell.map(|cell| cell.rules.clone());
        rules.iter().for_each(|rules| rules.inherit_nothing(&mut command));
        let (control, far_end) = UnixStream::pair()?;
        // A child that does not listen must not hold the grader up.
        control.set_write_timeout(Some(Duration::from_secs(5)))?;
        descriptors.push((CONTROL_FD, far_end.into()));
        let mappings = descriptors.into_iter().map(|(child_fd, parent_fd)| FdMapping { parent_fd, child_fd });
        command.stdin(Stdio::null()).stdout(printed.writer.try_clone()?).stderr(printed.writer.try_clone()?);
        command.fd_mappings(mappings.collect()).map_err(io::Error::other)?;
        os::tether(&mut command);
        rules.iter().try_for_each(|rules| rules.impose(&mut command))?;
        // A program that was just written is "busy" while another thread's child, between its fork and
        // its exec, still holds it open.
        let mut attempts = (0..100).rev();
        let process = loop {
            match command.spawn() {
                Err(error) if error.kind() == ErrorKind::ExecutableFileBusy && attempts.next() > Some(0) => {
                    std::thread::sleep(TICK)
                }
                outcome => break outcome?,
            }
        };
        if rules.is_some() {
            os::sacrifice_first(process.id());
        }
        Ok(Self { process, control, received: Vec::new(), status: None, rules })
    }

    fn pid(&self) -> Pid {
        Pid::from_child(&self.process)
    }

    fn signal(&self, signal: Signal) {
        // Once the child has been waited for, its number may be another process's.
        if self.status.is_none() {
            let _ = rustix::process::kill_process_group(self.pid(), signal);
            // It may have left its group.
            let _ = rustix::process::kill_process(self.pid(), signal);
        }
    }

    /// Stops every thread, and returns once they have stopped.
    pub fn freeze(&self) {
        self.signal(Signal::STOP);
        let options = WaitIdOptions::STOPPED | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        while self.status.is_none()
            && matches!(
                rustix::process::waitid(WaitId::Pid(self.pid()), options),
                Err(rustix::io::Errno::INTR)
            )
        {}
    }

    pub fn thaw(&self) {
        self.signal(Signal::CONT);
    }

    /// Sends as much of `message` as the channel holds, since a frozen child reads none. Returns the rest, which
    /// is for [`Child::thaw_with`]. A Mac's channel holds 8 KB, which is less than a batch of calls.
    pub fn send_ahead<'a>(&mut self, message: &'a [u8]) -> &'a [u8] {
        let sent = self.control.set_nonblocking(true).and_then(|()| self.control.write(message));
        let _ = self.control.set_nonblocking(false);
        &message[sent.unwrap_or(0)..]
    }

    /// If the child has died, waiting for its answer says how.
    pub fn thaw_with(&mut self, rest: &[u8]) {
        self.thaw();
        let _ = self.control.write_all(rest);
    }

    pub fn cpu_time(&self) -> Option<Duration> {
        os::cpu_time(self.process.id())
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    pub fn has_exited(&self) -> bool {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        self.status.is_some()
            || !matches!(rustix::process::waitid(WaitId::Pid(self.pid()), options), Ok(None))
    }

    /// Waits until `deadline` for the child to end by itself, and asks it to once half of that time has gone.
    pub fn ask_to_end(&self, deadline: Instant) {
        let halfway = Instant::now() + deadline.saturating_duration_since(Instant::now()) / 2;
        for until in [halfway, deadline] {
            while !self.has_exited() && Instant::now() < until {
                std::thread::sleep(TICK);
            }
            self.signal(Signal::TERM);
        }
    }

    /// Kills whatever is left of the group, and returns how the child ended.
    pub fn end(&mut self) -> ExitStatus {
        self.signal(Signal::KILL);
        // A process that is stuck in a hung driver does not die, and is left behind.
        let (deadline, mut pause) = (Instant::now() + DYING_TIME, Duration::from_micros(50));
        while !self.has_exited() && Instant::now() < deadline {
            std::thread::sleep(pause);
            pause = (pause + pause / 4).min(TICK);
        }
        *self.status.get_or_insert_with(|| self.process.try_wait().ok().flatten().unwrap_or_default())
    }

    /// Waits for one length-prefixed message, and returns it with its prefix.
    pub fn receive(&mut self, printed: &mut Printed, bounds: Bounds) -> Result<Vec<u8>, Ended> {
        let (mut open, mut next_tick) = (true, Instant::now() + TICK);
        loop {
            if let Some(frame) = take_frame(&mut self.received, bounds.message_bytes)? {
                return Ok(frame);
            }
            let (has_message, has_printed) = self.poll(printed, open);
            if has_printed && !printed.drain() {
                return Err(Ended::Flooded);
            }
            if has_message {
                let mut piece = [0; 1 << 14];
                let count = self.control.read(&mut piece).unwrap_or(0);
                self.received.extend_from_slice(&piece[..count]);
                open = count > 0;
            } else if self.has_exited() && !self.poll(printed, open).0 {
                return Err(Ended::Exited(self.end()));
            }
            let now = Instant::now();
            if now >= bounds.deadline || INTERRUPTED.load(Ordering::Relaxed) {
                return Err(Ended::OutOfTime);
            }
            if now >= next_tick {
                next_tick = now + TICK;
                if os::private_bytes(self.process.id()).is_some_and(|bytes| bytes > bounds.memory_bytes) {
                    return Err(Ended::OutOfMemory);
                }
                if let Some(excess) = self.rules.as_ref().and_then(|rules| rules.excess(self.process.id())) {
                    return Err(Ended::Overstepped(excess));
                }
            }
        }
    }

    /// Waits briefly, and says whether the control channel and the pipe can be read.
    fn poll(&self, printed: &Printed, control_is_open: bool) -> (bool, bool) {
        let mut sources = [printed.reader.as_fd(), self.control.as_fd()]
            .map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN));
        // A child that has closed its channel is about to exit.
        let (count, wait) = if control_is_open { (2, TICK) } else { (1, Duration::from_millis(1)) };
        let _ = rustix::event::poll(&mut sources[..count], Timespec::try_from(wait).ok().as_ref());
        (!sources[1].revents().is_empty(), !sources[0].revents().is_empty())
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.end();
    }
}

/// Takes one length-prefixed message off the front of `received`, with its prefix, once all of it is there.
pub fn take_frame(received: &mut Vec<u8>, most_bytes: usize) -> Result<Option<Vec<u8>>, Ended> {
    let Some(prefix) = received.first_chunk() else { return Ok(None) };
    match 4 + u32::from_le_bytes(*prefix) as usize {
        length if length > most_bytes => Err(Ended::Flooded),
        length if length > received.len() => Ok(None),
        length => Ok(Some(received.drain(..length).collect())),
    }
}

/// Runs a compiler to its end, and returns what it printed.
pub fn run_to_end(command: Command, time_limit: Duration, memory_bytes: u64) -> Result<(Ended, String)> {
    run_to_end_in(None, command, time_limit, memory_bytes)
}

/// As [`run_to_end`], and confined if there is a `cell`.
pub fn run_to_end_in(
    cell: Option<&Cell>,
    command: Command,
    time_limit: Duration,
    memory_bytes: u64,
) -> Result<(Ended, String)> {
    let mut printed = Printed::new(MAX_COMPILER_OUTPUT_BYTES).or_machine("make a pipe")?;
    let attempt = format!("start {}", command.get_program().display());
    let mut child = Child::spawn_in(cell, command, &printed, Vec::new()).or_machine(&attempt)?;
    let bounds = Bounds { deadline: Instant::now() + time_limit, memory_bytes, message_bytes: 0 };
    let ended = child.receive(&mut printed, bounds).err().unwrap_or(Ended::Flooded);
    Ok((ended, printed.take()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frozen_child_gets_a_message_that_is_longer_than_its_channel_holds() {
        let (message, mut printed) = (vec![0; 4 << 20], Printed::new(100).unwrap());
        let mut command = Command::new("bash");
        command.args(["-c", &format!("head -c {} <&{CONTROL_FD} | wc -c", message.len())]);
        let mut child = Child::spawn_in(None, command, &printed, Vec::new()).unwrap();
        child.freeze();
        let rest = child.send_ahead(&message);
        child.thaw_with(rest);
        let deadline = Instant::now() + Duration::from_secs(60);
        let ended =
            child.receive(&mut printed, Bounds { deadline, memory_bytes: u64::MAX, message_bytes: 0 });
        assert!(matches!(ended, Err(Ended::Exited(_))), "{ended:?}");
        assert_eq!(printed.take().trim(), message.len().to_string());
    }
}
