//! Child processes. Every program that touches a submission starts here, and is watched from here.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use command_fds::{CommandFdExt, FdMapping};
use parlab_api::wire::CONTROL_FD;
use parlab_base::error::{OrMachine, Result};
use parlab_base::leftovers::{self, Listing};
use parlab_base::os;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions};

use crate::output::OutputPipe;
use crate::sandbox::Sandbox;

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
    TooMuchOutput,
    /// It passed a limit of its confinement; this completes "it ...".
    Violation(&'static str),
}

impl Ended {
    pub fn is_success(self) -> bool {
        matches!(self, Self::Exited(status) if status.success())
    }
}

/// What a child may use while it is waited for.
#[derive(Debug, Clone, Copy)]
pub struct Budget {
    pub time: Duration,
    pub memory_bytes: u64,
    pub message_bytes: usize,
}

/// One request and its answer, between which the child was free to run.
pub struct Exchange {
    /// A length-prefixed message, with its prefix.
    pub answer: Result<Vec<u8>, Ended>,
    pub started: Instant,
    pub stopped: Instant,
    /// The processor time of all of its threads.
    pub cpu_time: Option<Duration>,
}

/// A running child and its process group, which are killed when this is dropped.
pub struct Child {
    process: std::process::Child,
    listing: Option<Listing>,
    control: UnixStream,
    received: Vec<u8>,
    status: Option<ExitStatus>,
    output: OutputPipe,
    sandbox: Option<Arc<Sandbox>>,
}

impl Child {
    /// Starts `command` with a control channel and `descriptors`. A `sandbox` confines it.
    pub fn spawn(
        mut command: Command,
        sandbox: Option<Arc<Sandbox>>,
        output: OutputPipe,
        mut descriptors: Vec<(RawFd, OwnedFd)>,
    ) -> io::Result<Self> {
        let policy = sandbox.as_ref().map(|sandbox| &sandbox.policy);
        policy.iter().for_each(|policy| policy.inherit_nothing(&mut command));
        let (control, far_end) = UnixStream::pair()?;
        // A child that does not listen must not hold the grader up.
        control.set_write_timeout(Some(Duration::from_secs(5)))?;
        descriptors.push((CONTROL_FD, far_end.into()));
        let mappings = descriptors.into_iter().map(|(child_fd, parent_fd)| FdMapping { parent_fd, child_fd });
        command.stdin(Stdio::null()).stdout(output.writer()?).stderr(output.writer()?);
        command.fd_mappings(mappings.collect()).map_err(io::Error::other)?;
        os::tether(&mut command);
        policy.iter().try_for_each(|policy| policy.impose(&mut command))?;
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
        if policy.is_some() {
            os::sacrifice_first(process.id());
        }
        let listing = Some(leftovers::list_group(&process));
        Ok(Self { process, listing, control, received: Vec::new(), status: None, output, sandbox })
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

    /// Sends `message` to a child that is not frozen.
    pub fn send(&mut self, message: &[u8]) -> io::Result<()> {
        self.control.write_all(message)
    }

    /// Lets the child run from `message` until its answer, and leaves it frozen. So it can neither start early nor
    /// finish after it has answered, and it never disturbs the timing of another.
    pub fn request(&mut self, message: &[u8], budget: Budget) -> Exchange {
        // What the channel holds is sent before the clock starts. A Mac's holds 8 KB, less than a batch of calls.
        let sent = self.control.set_nonblocking(true).and_then(|()| self.control.write(message));
        let _ = self.control.set_nonblocking(false);
        let cpu_before = os::cpu_time(self.id());
        let started = Instant::now();
        self.thaw();
        // If the child has died, waiting for its answer says how.
        let _ = self.send(&message[sent.unwrap_or(0)..]);
        let answer = self.receive(budget);
        self.freeze();
        let stopped = Instant::now();
        let cpu_time =
            os::cpu_time(self.id()).zip(cpu_before).map(|(after, before)| after.saturating_sub(before));
        Exchange { answer, started, stopped, cpu_time }
    }

    pub fn output(&self) -> &OutputPipe {
        &self.output
    }

    pub fn sandbox(&self) -> Option<&Sandbox> {
        self.sandbox.as_deref()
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
        let deadline = Instant::now() + DYING_TIME;
        let mut pause = Duration::from_micros(50);
        while !self.has_exited() && Instant::now() < deadline {
            std::thread::sleep(pause);
            pause = (pause + pause / 4).min(TICK);
        }
        self.listing = None;
        *self.status.get_or_insert_with(|| self.process.try_wait().ok().flatten().unwrap_or_default())
    }

    /// Waits for one length-prefixed message, and returns it with its prefix.
    pub fn receive(&mut self, budget: Budget) -> Result<Vec<u8>, Ended> {
        let deadline = Instant::now() + budget.time;
        let mut open = true;
        let mut next_tick = Instant::now() + TICK;
        loop {
            if let Some(frame) = take_frame(&mut self.received, budget.message_bytes)? {
                return Ok(frame);
            }
            let (has_message, has_printed) = self.poll(open);
            if has_printed && !self.output.drain() {
                return Err(Ended::TooMuchOutput);
            }
            if has_message {
                let mut piece = [0; 1 << 14];
                let count = self.control.read(&mut piece).unwrap_or(0);
                self.received.extend_from_slice(&piece[..count]);
                open = count > 0;
            } else if self.has_exited() && !self.poll(open).0 {
                return Err(Ended::Exited(self.end()));
            }
            let now = Instant::now();
            if now >= deadline || INTERRUPTED.load(Ordering::Relaxed) {
                return Err(Ended::OutOfTime);
            }
            if now >= next_tick {
                next_tick = now + TICK;
                if os::private_bytes(self.process.id()).is_some_and(|bytes| bytes > budget.memory_bytes) {
                    return Err(Ended::OutOfMemory);
                }
                if let Some(excess) =
                    self.sandbox().and_then(|sandbox| sandbox.policy.excess(self.process.id()))
                {
                    return Err(Ended::Violation(excess));
                }
            }
        }
    }

    /// Waits briefly, and says whether the control channel and the pipe can be read.
    fn poll(&self, control_is_open: bool) -> (bool, bool) {
        let mut sources = [self.output.reader(), self.control.as_fd()]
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
        length if length > most_bytes => Err(Ended::TooMuchOutput),
        length if length > received.len() => Ok(None),
        length => Ok(Some(received.drain(..length).collect())),
    }
}

/// Runs a tool such as a compiler to its end, confined if there is a `sandbox`. Returns what it printed.
pub fn run_to_end(
    command: Command,
    sandbox: Option<Arc<Sandbox>>,
    time: Duration,
    memory_bytes: u64,
) -> Result<(Ended, String)> {
    let output = OutputPipe::new(MAX_COMPILER_OUTPUT_BYTES).or_machine("make a pipe")?;
    let attempt = format!("start {}", command.get_program().display());
    let mut child = Child::spawn(command, sandbox, output, Vec::new()).or_machine(&attempt)?;
    let ended =
        child.receive(Budget { time, memory_bytes, message_bytes: 0 }).err().unwrap_or(Ended::TooMuchOutput);
    Ok((ended, child.output.take()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frozen_child_gets_a_message_that_is_longer_than_its_channel_holds() {
        let message = vec![0; 4 << 20];
        let mut command = Command::new("bash");
        command.args(["-c", &format!("head -c {} <&{CONTROL_FD} | wc -c", message.len())]);
        let mut child = Child::spawn(command, None, OutputPipe::new(100).unwrap(), Vec::new()).unwrap();
        child.freeze();
        let budget = Budget { time: Duration::from_secs(60), memory_bytes: u64::MAX, message_bytes: 0 };
        let ended = child.request(&message, budget).answer;
        assert!(matches!(ended, Err(Ended::Exited(_))), "{ended:?}");
        assert_eq!(child.output().take().trim(), message.len().to_string());
    }
}
