//! One launch: the launcher's process, and each rank's shared memory and pipes.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

use std::time::{Duration, Instant};

use parlab_api::wire::ranks::{self, RankCommand, RankEvent, Wildcard};
use parlab_api::wire::{self, MAX_FRAME_BYTES};
use parlab_base::error::{Error, Result};
use parlab_base::{format, os, private};
use parlab_lab::manifest::Limits;
use parlab_report::Verdict;
use parlab_sandbox::{Child, Ended, Loopback, OutputPipe, take_frame};
use rustix::event::{PollFd, PollFlags, Timespec};

use super::launcher::Launcher;
use super::network;
use crate::arena::Arena;
use crate::failure::{Failure, Outcome, tampered};
use crate::program::Program;

/// Sets how many seconds MPI may take to start.
const START_VARIABLE: &str = "PARLAB_MPI_START_SECONDS";
const START_SECONDS: f64 = 60.0;
const TICK: Duration = Duration::from_millis(25);
const LOOK_INTERVAL: Duration = Duration::from_millis(100);
const ENDING_TIME: Duration = Duration::from_secs(10);
const LAUNCHER_OUTPUT_BYTES: usize = 1 << 16;
/// The launcher's own processes, beside two for each rank.
const SPARE_PROCESSES: usize = 3;

pub struct Rank {
    pub arena: Arena,
    pid: u32,
    commands: File,
    events: File,
    /// A second reader of the events, which sees their end once the rank has gone and `events` is closed.
    last_events: File,
    prints: File,
    received: Vec<u8>,
    printed: Vec<u8>,
}

pub struct Session {
    pub ranks: Vec<Rank>,
    /// The MPI library's own name for itself.
    pub library: String,
    /// What a rank may use, beside the lab's allowance.
    pub array_bytes: u64,
    /// The calls of the latest job that take whichever message comes first, each with its rank.
    pub wildcards: Vec<(usize, Wildcard)>,
    launcher: Child,
    board: File,

    holds_an_allocation: bool,
    lifeline: Option<File>,
    limits: Limits,
    next_look: Instant,

    _loopback: Option<Loopback>,
    _scratch: Option<private::TempDir>,
}

/// Makes a pipe and opens both of its ends, so that neither side waits for the other to open it.
fn pipe(path: &Path) -> io::Result<File> {
    os::ranks::make_pipe(path)?;
    File::options().read(true).write(true).custom_flags(libc::O_NONBLOCK).open(path)
}

impl Rank {
    fn new(folder: &Path, rank: usize) -> io::Result<Self> {
        let path = |file| ranks::path(folder, file, rank);
        Ok(Self {
            arena: Arena::in_file(File::create_new(path(ranks::ARENA))?),
            pid: 0,
            commands: pipe(&path(ranks::COMMANDS))?,
            events: pipe(&path(ranks::EVENTS))?,
            last_events: File::options()
                .read(true)
                .custom_flags(libc::O_NONBLOCK)
                .open(path(ranks::EVENTS))?,
            prints: pipe(&path(ranks::PRINTS))?,
            received: Vec::new(),
            printed: Vec::new(),
        })
    }

    fn next_event(&mut self) -> Outcome<Option<RankEvent>> {
        let frame = take_frame(&mut self.received, MAX_FRAME_BYTES).map_err(|_| tampered())?;
        frame.map(|frame| wire::receive(frame.as_slice())).transpose().map_err(|_| tampered())
    }
}

impl Session {
    /// Starts `size` ranks, and waits until MPI is up on each. No solution has run yet, so any failure is the machine's.
    pub fn start(launcher: &Launcher, program: &Program, size: usize) -> Outcome<Self> {
        let cannot = |error: io::Error| {
            Failure::machine(format!("cannot start {}: {error}", launcher.program.display()))
        };
        // The folder goes as soon as every rank holds its files, so that even a killed grader leaves no arrays behind.
        let shared =
            private::temporary_folder_in(&os::ranks::memory_folder(), "parlab-ranks-").map_err(cannot)?;
        let mut session = Self::launch(launcher, program, size, shared.path()).map_err(cannot)?;
        let Err(why) = session.await_start() else { return Ok(session) };
        let printed = session.launcher.output().take() + &session.printed();
        let said = printed.lines().map(str::trim).filter(|line| line.contains(char::is_alphabetic)).take(6);
        let said = Some(said.collect::<Vec<_>>().join(" ")).filter(|said| !said.is_empty());
        Err(Failure::machine(format!(
            "MPI did not start, which is no fault of the solution: {why}. See whether `{} -n 2 hostname` works.{}",
            format::shell_word(&launcher.program),
            said.map(|said| format!(" It said: {said}")).unwrap_or_default()
        )))
    }

    fn launch(launcher: &Launcher, program: &Program, size: usize, shared: &Path) -> io::Result<Self> {
        let ranks = (0..size).map(|rank| Rank::new(shared, rank)).collect::<io::Result<_>>()?;
        let lifeline = Some(pipe(&ranks::path(shared, ranks::LIFELINE, 0))?);
        let board = File::create_new(ranks::path(shared, ranks::BOARD, 0))?;
        board.set_len(ranks::BOARD_BYTES)?;
        let sandbox = program
            .confinement
            .as_ref()
            .map(|all| {
                all.for_ranks(
                    &program.path,
                    launcher.installation(),
                    vec![shared.to_owned()],
                    program.memory_bytes(),
                )
            })
            .transpose()?;
        let scratch = sandbox.is_none().then(private::temporary_folder).transpose()?;
        let sandbox = sandbox.map(|sandbox| program.fit(sandbox));
        let mut command = match (&sandbox, &scratch) {
            (Some(sandbox), _) => {
                sandbox.hand_over(shared)?;
                launcher.command(size, &sandbox.program(), shared, sandbox.scratch())
            }
            (_, scratch) => launcher.command(
                size,
                &program.path,
                shared,
                scratch.as_ref().map_or(shared, |own| own.path()),
            ),
        };
        // Ranks share their cores with each other, so their threads never spin.
        program.prepare(&mut command, false);
        let output = OutputPipe::new(LAUNCHER_OUTPUT_BYTES)?;
        let (child, loopback) = match launcher.holds_an_allocation() {
            true => (Child::spawn(command, None, output, Vec::new())?, None),
            false => network::spawn(command, sandbox, output)?,
        };
        Ok(Self {
            launcher: child,
            _loopback: loopback,
            holds_an_allocation: launcher.holds_an_allocation(),
            library: String::new(),
            array_bytes: 0,
            wildcards: Vec::new(),
            board,
            next_look: Instant::now() + LOOK_INTERVAL,
            _scratch: scratch,
            ranks,
            lifeline,
            limits: program.limits,
        })
    }

    fn await_start(&mut self) -> Result<()> {
        let seconds = std::env::var(START_VARIABLE).ok().and_then(|seconds| seconds.parse().ok());
        let seconds = seconds.filter(|seconds| (0.0..1e6).contains(seconds)).unwrap_or(START_SECONDS);
        let deadline = Instant::now() + Duration::from_secs_f64(seconds);
        while self.ranks.iter().any(|rank| rank.pid == 0) {
            if Instant::now() > deadline {
                let ready = self.ranks.iter().filter(|rank| rank.pid != 0).count();
                let seconds = format::trimmed(seconds);
                return Err(Error::machine(format!(
                    "after {seconds} s, {ready} of {} ranks were ready",
                    self.ranks.len()
                )));
            }
            for (rank, event) in self.listen().map_err(|failure| Error::machine(failure.message))? {
                match event {
                    RankEvent::Ready { pid, library } => {
                        (self.ranks[rank].pid, self.library) = (pid, library)
                    }
                    _ => return Err(Error::machine(format!("rank {rank} ended"))),
                }
            }
        }
        // What MPI prints as it starts belongs to no case.
        self.printed();
        self.freeze();
        Ok(())
    }

    /// A confined job stays in one process group, which is stopped except while the grader waits for it.
    pub fn freeze(&self) {
        if self.launcher.sandbox().is_some() {
            self.launcher.freeze();
        }
    }

    pub fn thaw(&self) {
        if self.launcher.sandbox().is_some() {
            self.launcher.thaw();
        }
    }

    /// Readies the ranks' board for a job that has a schedule.
    pub fn clear_board(&self) -> io::Result<()> {
        self.board.write_all_at(&[0; ranks::BOARD_BYTES as usize], 0)
    }

    /// The processor time of all ranks.
    pub fn cpu_time(&self) -> Option<Duration> {
        self.ranks.iter().map(|rank| os::cpu_time(rank.pid)).sum()
    }

    /// If the rank does not take the order, waiting for its answer says why.
    pub fn command(&mut self, rank: usize, command: &RankCommand) {
        let mut frame = Vec::new();
        let deadline = Instant::now() + ENDING_TIME;
        let _ = wire::send(&mut frame, command);
        let mut rest = frame.as_slice();
        while !rest.is_empty() && Instant::now() < deadline {
            match self.ranks[rank].commands.write(rest) {
                Ok(count) => rest = &rest[count..],
                Err(_) => std::thread::sleep(Duration::from_micros(100)),
            }
        }
    }

    /// Waits briefly, and returns whatever the ranks have said.
    pub fn listen(&mut self) -> Outcome<Vec<(usize, RankEvent)>> {
        let had_exited = self.launcher.has_exited();
        let pipes = self.ranks.iter().flat_map(|rank| [&rank.events, &rank.prints]);
        let mut sources: Vec<_> = pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
        let _ = rustix::event::poll(&mut sources, Timespec::try_from(TICK).ok().as_ref());
        let is_ready: Vec<bool> = sources.iter().map(|source| !source.revents().is_empty()).collect();
        let mut heard = Vec::new();
        let output_bytes = (self.limits.output_kb as usize) << 10;
        for ((number, rank), is_ready) in self.ranks.iter_mut().enumerate().zip(is_ready.chunks(2)) {
            // Each read ends with `WouldBlock` once its pipe is empty.
            if is_ready[0] {
                let _ = (&rank.events).take(MAX_FRAME_BYTES as u64).read_to_end(&mut rank.received);
            }
            if is_ready.contains(&true) {
                let _ = (&rank.prints).take(output_bytes as u64 + 1).read_to_end(&mut rank.printed);
            }
            if rank.printed.len() > output_bytes {
                return Err(Failure::over_limit(
                    &format!("rank {number}"),
                    Ended::TooMuchOutput,
                    &self.limits,
                ));
            }
            while let Some(event) = rank.next_event()? {
                heard.push((number, event));
            }
        }
        if had_exited && heard.is_empty() {
            return Err(Failure::machine(format!("MPI's launcher ended ({})", self.launcher.end())));
        }
        if Instant::now() >= self.next_look {
            self.next_look = Instant::now() + LOOK_INTERVAL;
            self.look_for_excess()?;
        }
        Ok(heard)
    }

    fn look_for_excess(&self) -> Outcome<()> {
        let memory_bytes = (u64::from(self.limits.memory_mb) << 20) + 3 * self.array_bytes;
        // A confined rank's word for its own number is not trusted.
        let processes = match self.launcher.sandbox() {
            Some(_) => os::ranks::group_members(self.launcher.id()),
            None => self.ranks.iter().map(|rank| rank.pid).collect(),
        };
        if processes.len() > 2 * self.ranks.len() + SPARE_PROCESSES {
            return Err(Failure::new(Verdict::OverLimit, None, "it started processes of its own"));
        }
        for pid in processes {
            let excess = match os::private_bytes(pid) {
                Some(bytes) if bytes > memory_bytes => Some(Ended::OutOfMemory),
                _ => self
                    .launcher
                    .sandbox()
                    .and_then(|sandbox| sandbox.policy.excess(pid))
                    .map(Ended::Violation),
            };
            if let Some(excess) = excess {
                let rank = self.ranks.iter().position(|rank| rank.pid == pid).unwrap_or(0);
                return Err(Failure::over_limit(&format!("rank {rank}"), excess, &self.limits));
            }
        }
        Ok(())
    }

    /// What one rank has printed since [`Session::printed`] was last called.
    pub fn printed_by(&self, rank: usize) -> String {
        String::from_utf8_lossy(&self.ranks[rank].printed).into_owned()
    }

    /// All that was printed since the last call, rank by rank.
    pub fn printed(&mut self) -> String {
        let mut all = String::new();
        for rank in 0..self.ranks.len() {
            all.extend(self.printed_by(rank).lines().map(|line| format!("rank {rank}: {line}\n")));
            self.ranks[rank].printed.clear();
        }
        all
    }
}

impl Drop for Session {
    /// Returns once every rank has gone, wherever the launcher put it.
    fn drop(&mut self) {
        self.lifeline = None;
        // A confined job ends with its process group. Other ranks end at the lifeline's hang-up, and may need a
        // launcher that is still there to wait for them.
        if self.launcher.sandbox().is_some() {
            self.launcher.end();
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
        if self.holds_an_allocation {
            self.launcher.ask_to_end(deadline);
        }
    }
}
