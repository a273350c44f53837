//! The ranks of one launch that run on this machine: their shared memory and pipes, and the process that starts them.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::BorrowedFd;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parlab_api::wire::{MAX_FRAME_BYTES, ranks};
use parlab_base::{format, os, private};
use parlab_sandbox::{Child, Confinement, OutputPipe, Sandbox, Supervisor};
use rustix::event::{PollFd, PollFlags, Timespec};
use serde::{Deserialize, Serialize};

use super::launch::{Excess, Heard, Launch, News};
use super::launcher::{Folders, Launcher};
use super::network;
use crate::failure::{Failure, Outcome};
use crate::program::Program;

pub const TICK: Duration = Duration::from_millis(25);
const LOOK_INTERVAL: Duration = Duration::from_millis(100);
pub const ENDING_TIME: Duration = Duration::from_secs(10);
const LAUNCHER_OUTPUT_BYTES: usize = 1 << 16;
/// The launcher's own processes, beside two for each rank and one for each other host.
const SPARE_PROCESSES: usize = 3;

/// How a program's ranks are run, on any host.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Terms {
    memory_bytes: u64,
    output_bytes: usize,
    is_sanitized: bool,
    variables: Vec<(String, String)>,
}

impl Terms {
    pub fn of(program: &Program) -> Self {
        // Ranks share their cores with each other, so their threads never spin.
        let mut command = Command::new(&program.path);
        program.prepare(&mut command, false);
        let text = |text: &std::ffi::OsStr| text.to_string_lossy().into_owned();
        Self {
            memory_bytes: program.memory_bytes(),
            output_bytes: (program.limits.output_kb as usize) << 10,
            is_sanitized: program.is_sanitized,
            variables: command
                .get_envs()
                .filter_map(|(name, value)| Some((text(name), text(value?))))
                .collect(),
        }
    }
}

struct Rank {
    number: usize,
    arena: File,
    pid: Option<u32>,
    commands: File,
    events: File,
    /// A second reader of the events, which sees their end once the rank has gone and `events` is closed.
    last_events: File,
    prints: File,
}

pub struct Node {
    launcher: Option<Child>,
    ranks: Vec<Rank>,
    /// One for each other host, if the launcher runs here.
    pub daemon_pipes: Vec<File>,
    pub folders: Folders,
    starter: &'static Launcher,
    sandbox: Option<Arc<Sandbox>>,
    terms: Terms,
    board: File,
    lifeline: Option<File>,
    next_look: Instant,
    _supervisor: Option<Supervisor>,
    /// It goes as soon as every rank holds its files, so that even a killed grader leaves no arrays behind.
    shared: Option<private::TempDir>,
    _scratch: Option<private::TempDir>,
}

/// Makes a pipe and opens both of its ends, so that neither side waits for the other to open it.
fn pipe(path: &Path) -> io::Result<File> {
    os::ranks::make_pipe(path)?;
    File::options().read(true).write(true).custom_flags(libc::O_NONBLOCK).open(path)
}

impl Rank {
    fn new(folder: &Path, number: usize) -> io::Result<Self> {
        let path = |file| ranks::path(folder, file, number);
        Ok(Self {
            number,
            arena: File::create_new(path(ranks::ARENA))?,
            pid: None,
            commands: pipe(&path(ranks::COMMANDS))?,
            events: pipe(&path(ranks::EVENTS))?,
            last_events: File::options()
                .read(true)
                .custom_flags(libc::O_NONBLOCK)
                .open(path(ranks::EVENTS))?,
            prints: pipe(&path(ranks::PRINTS))?,
        })
    }
}

/// Starts a process in some network, and returns it with what serves its sockets.
pub type Spawn<'a> =
    dyn FnOnce(Command, Option<Arc<Sandbox>>, OutputPipe) -> io::Result<(Child, Option<Supervisor>)> + 'a;

impl Node {
    /// Makes all that the ranks with these `numbers` need. The launcher will start daemons on `other_hosts`.
    pub fn new(
        starter: &'static Launcher,
        (program, terms): (&Path, Terms),
        confinement: Option<&Confinement>,
        numbers: impl Iterator<Item = usize>,
        other_hosts: usize,
    ) -> io::Result<Self> {
        let shared = private::temporary_folder_in(&os::ranks::memory_folder(), "parlab-ranks-")?;
        let path = |file, number| ranks::path(shared.path(), file, number);
        let ranks = numbers.map(|number| Rank::new(shared.path(), number)).collect::<io::Result<_>>()?;
        let daemon_pipes =
            (1..=other_hosts).map(|host| pipe(&path(ranks::DAEMON, host))).collect::<io::Result<_>>()?;
        let lifeline = Some(pipe(&path(ranks::LIFELINE, 0))?);
        let board = File::create_new(path(ranks::BOARD, 0))?;
        board.set_len(ranks::BOARD_BYTES)?;

        let confine = |all: &Confinement| {
            let mut sandbox = all.for_ranks(
                program,
                starter.installation(),
                vec![shared.path().to_owned()],
                terms.memory_bytes,
            )?;
            sandbox.policy.is_sanitized = terms.is_sanitized;
            sandbox.hand_over(shared.path()).map(|()| Arc::new(sandbox))
        };
        let sandbox = confinement.map(confine).transpose()?;
        let scratch = sandbox.is_none().then(private::temporary_folder).transpose()?;
        let (program, own): (PathBuf, _) = match &sandbox {
            Some(sandbox) => (sandbox.program(), sandbox.scratch()),
            None => (program.to_owned(), scratch.as_ref().map_or(shared.path(), |own| own.path())),
        };
        Ok(Self {
            launcher: None,
            folders: Folders { program, shared: shared.path().to_owned(), scratch: own.to_owned() },
            next_look: Instant::now() + LOOK_INTERVAL,
            _supervisor: None,
            shared: Some(shared),
            _scratch: scratch,
            ranks,
            daemon_pipes,
            starter,
            sandbox,
            terms,
            board,
            lifeline,
        })
    }

    /// Starts all `size` ranks on this machine.
    pub fn alone(starter: &'static Launcher, program: &Program, size: usize) -> io::Result<Self> {
        let mut node = Self::new(
            starter,
            (&program.path, Terms::of(program)),
            program.confinement.as_ref(),
            0..size,
            0,
        )?;
        let spawn = |command, sandbox, output| match starter.holds_an_allocation() {
            true => Ok((Child::spawn(command, None, output, Vec::new())?, None)),
            false => network::spawn(command, sandbox, output),
        };
        node.start(starter.command(size, &node.folders), Box::new(spawn))?;
        Ok(node)
    }

    /// Starts the launcher, or its daemon.
    pub fn start(&mut self, mut command: Command, spawn: Box<Spawn>) -> io::Result<()> {
        command.envs(self.terms.variables.iter().cloned());
        if self.terms.is_sanitized {
            os::fix_addresses(&mut command);
        }
        let (child, supervisor) =
            spawn(command, self.sandbox.clone(), OutputPipe::new(LAUNCHER_OUTPUT_BYTES)?)?;
        (self.launcher, self._supervisor) = (Some(child), supervisor);
        Ok(())
    }

    pub fn sandbox(&self) -> Option<Arc<Sandbox>> {
        self.sandbox.clone()
    }

    pub fn arena(&self, rank: usize) -> io::Result<&File> {
        Ok(&self.ranks.iter().find(|own| own.number == rank).ok_or(ErrorKind::NotFound)?.arena)
    }

    /// What the launcher has printed.
    pub fn said(&self) -> String {
        self.launcher.as_ref().map(|launcher| launcher.output().take()).unwrap_or_default()
    }

    /// Waits briefly, but not while `other` can be read.
    pub fn news(&mut self, other: Option<BorrowedFd>) -> News {
        let had_exited = self.launcher.as_ref().is_some_and(Child::has_exited);
        let pipes = self.ranks.iter().flat_map(|rank| [&rank.events, &rank.prints]);
        let mut sources: Vec<_> = pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
        sources.extend(other.map(|other| PollFd::from_borrowed_fd(other, PollFlags::IN)));
        let _ = rustix::event::poll(&mut sources, Timespec::try_from(TICK).ok().as_ref());
        let is_ready = sources.chunks(2).map(|pair| pair.iter().any(|source| !source.revents().is_empty()));
        // Each read ends with `WouldBlock` once its pipe is empty.
        let drain = |pipe: &File, most: usize| {
            let mut bytes = Vec::new();
            let _ = pipe.take(most as u64).read_to_end(&mut bytes);
            bytes
        };
        let hear = |rank: &Rank| Heard {
            rank: rank.number,
            events: drain(&rank.events, MAX_FRAME_BYTES),
            prints: drain(&rank.prints, self.terms.output_bytes + 1),
        };
        let heard: Vec<_> = self
            .ranks
            .iter()
            .zip(is_ready)
            .filter(|&(_, is_ready)| is_ready)
            .map(|(rank, _)| hear(rank))
            .collect();
        let ended = self
            .launcher
            .as_mut()
            .filter(|_| had_exited && heard.is_empty())
            .map(|launcher| launcher.end().to_string());
        let is_due = Instant::now() >= self.next_look;
        if is_due {
            self.next_look = Instant::now() + LOOK_INTERVAL;
        }
        News { heard, ended, excess: is_due.then(|| self.excess()).flatten() }
    }

    fn excess(&self) -> Option<Excess> {
        // A confined rank's word for its own number is not trusted.
        let processes = match self.sandbox {
            Some(_) => os::ranks::group_members(self.launcher.as_ref()?.id()),
            None => self.ranks.iter().filter_map(|rank| rank.pid).collect(),
        };
        if processes.len() > 2 * self.ranks.len() + self.daemon_pipes.len() + SPARE_PROCESSES {
            return Some(Excess::Processes);
        }
        processes.into_iter().find_map(|pid| {
            let rank = self.ranks.iter().find(|rank| rank.pid == Some(pid)).or(self.ranks.first())?.number;
            match os::private_bytes(pid) {
                Some(bytes) if bytes > self.terms.memory_bytes => Some(Excess::Memory { rank }),
                _ => Some(Excess::Violation {
                    rank,
                    what: self.sandbox.as_ref()?.policy.excess(pid)?.to_owned(),
                }),
            }
        })
    }
}

/// The first few lines of what a tool has printed, as one.
pub fn gist(printed: &str) -> String {
    Vec::from_iter(printed.lines().map(str::trim).filter(|line| line.contains(char::is_alphabetic)).take(6))
        .join(" ")
}

impl Launch for Node {
    fn command(&mut self, rank: usize, mut frame: &[u8]) {
        let Some(rank) = self.ranks.iter_mut().find(|own| own.number == rank) else { return };
        let deadline = Instant::now() + ENDING_TIME;
        while !frame.is_empty() && Instant::now() < deadline {
            match rank.commands.write(frame) {
                Ok(count) => frame = &frame[count..],
                Err(_) => std::thread::sleep(Duration::from_micros(100)),
            }
        }
    }

    fn listen(&mut self) -> Outcome<News> {
        Ok(self.news(None))
    }

    fn watch(&mut self, pids: &[u32], memory_bytes: u64) {
        self.ranks.iter_mut().for_each(|rank| rank.pid = pids.get(rank.number).copied());
        self.terms.memory_bytes = memory_bytes;
        self.shared = None;
    }

    fn set_frozen(&mut self, is_frozen: bool) {
        match self.launcher.as_ref().filter(|_| self.sandbox.is_some()) {
            Some(launcher) if is_frozen => launcher.freeze(),
            Some(launcher) => launcher.thaw(),
            None => {}
        }
    }

    fn cpu_time(&mut self) -> Option<Duration> {
        self.ranks.iter().map(|rank| os::cpu_time(rank.pid?)).sum()
    }

    fn explain_start(&mut self) -> String {
        let said =
            Some(gist(&self.said())).filter(|said| !said.is_empty()).map(|said| format!(" It said: {said}"));
        format!(
            "See whether `{} -n 2 hostname` works.{}",
            format::shell_word(&self.starter.program),
            said.unwrap_or_default()
        )
    }

    fn clear_board(&mut self) -> Outcome<()> {
        self.board.write_all_at(&[0; ranks::BOARD_BYTES as usize], 0).map_err(Failure::no_room)
    }
}

impl Drop for Node {
    /// Returns once every rank has gone, wherever the launcher put it.
    fn drop(&mut self) {
        self.lifeline = None;
        // A confined job ends with its process group. Other ranks end at the lifeline's hang-up, and may need a
        // launcher that is still there to wait for them.
        if let Some(launcher) = self.launcher.as_mut().filter(|_| self.sandbox.is_some()) {
            launcher.end();
        }
        let deadline = Instant::now() + ENDING_TIME;
        let pipes: Vec<File> = self.ranks.drain(..).map(|rank| rank.last_events).collect();
        for mut pipe in pipes {
            while io::copy(&mut pipe, &mut io::sink())
                .is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
                && Instant::now() < deadline
            {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
        if let Some(launcher) = self.launcher.as_ref().filter(|_| self.starter.holds_an_allocation()) {
            launcher.ask_to_end(deadline);
        }
    }
}
