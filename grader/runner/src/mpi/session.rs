//! One launch as the grader sees it: each rank's arrays, and what it has said and printed.

use std::ops::Range;
use std::time::{Duration, Instant};

use parlab_api::wire::ranks::{RankCommand, RankEvent, Wildcard};
use parlab_api::wire::{self, MAX_FRAME_BYTES};
use parlab_base::error::{Error, Result};
use parlab_base::format;
use parlab_lab::manifest::Limits;
use parlab_report::Verdict;
use parlab_sandbox::{Ended, take_frame};

use super::launch::{Excess, Heard, Launch};
use super::launcher::Launcher;
use super::node::{self, Node};
use super::spread::{Hosts, Spread};
use crate::arena::Arena;
use crate::failure::{Failure, Outcome, tampered};
use crate::program::Program;

/// Sets how many seconds MPI may take to start.
const START_VARIABLE: &str = "PARLAB_MPI_START_SECONDS";
const START_SECONDS: f64 = 60.0;

pub struct Rank {
    pub arena: Arena,
    pid: u32,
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
    pub launch: Box<dyn Launch>,
    limits: Limits,
}

impl Session {
    /// Starts `size` ranks, on `hosts` or else here, and waits until MPI is up on each. No solution has run yet, so any
    /// failure is the machine's.
    pub fn start(
        launcher: &'static Launcher,
        hosts: Option<&Hosts>,
        program: &Program,
        size: usize,
    ) -> Outcome<Self> {
        let cannot = |error: std::io::Error| {
            Failure::machine(format!("cannot start {}: {error}", launcher.program.display()))
        };
        let (arenas, launch): (std::io::Result<Vec<_>>, Box<dyn Launch>) = match hosts {
            Some(hosts) => (
                (0..size).map(|_| Arena::new()).collect(),
                Box::new(Spread::start(launcher, hosts, program, size)?),
            ),
            None => {
                let node = Node::alone(launcher, program, size).map_err(cannot)?;
                (
                    (0..size).map(|rank| node.arena(rank)?.try_clone().map(Arena::in_file)).collect(),
                    Box::new(node),
                )
            }
        };
        let rank = |arena| Rank { arena, pid: 0, received: Vec::new(), printed: Vec::new() };
        let ranks = arenas.map_err(cannot)?.into_iter().map(rank).collect();
        let mut session = Self {
            ranks,
            library: String::new(),
            array_bytes: 0,
            wildcards: Vec::new(),
            launch,
            limits: program.limits,
        };
        let Err(why) = session.await_start() else { return Ok(session) };
        let advice = [session.launch.explain_start(), node::gist(&session.printed())].join(" ");
        Err(Failure::machine(format!(
            "MPI did not start, which is no fault of the solution: {why}. {}",
            advice.trim_end()
        )))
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
                    _ => return Err(Error::machine(format!("rank {rank}{} ended", self.on_hosts(&[rank])))),
                }
            }
        }
        // What MPI prints as it starts belongs to no case.
        self.printed();
        self.allow(0);
        self.launch.set_frozen(true);
        Ok(())
    }

    /// Makes room in each rank's memory for arrays of this size.
    pub fn allow(&mut self, array_bytes: u64) {
        self.array_bytes = array_bytes;
        let pids: Vec<_> = self.ranks.iter().map(|rank| rank.pid).collect();
        self.launch.watch(&pids, (u64::from(self.limits.memory_mb) << 20) + 3 * array_bytes);
    }

    /// Such as ` (on a and b)`, or nothing if all ranks are on this machine.
    pub fn on_hosts(&self, ranks: &[usize]) -> String {
        let mut hosts = Vec::new();
        for (host, _) in ranks.iter().filter_map(|&rank| self.launch.host(rank)) {
            hosts.extend((!hosts.contains(&host)).then_some(host));
        }
        if hosts.is_empty() { String::new() } else { format!(" (on {})", format::listed(&hosts)) }
    }

    pub fn command(&mut self, rank: usize, command: &RankCommand) {
        let mut frame = Vec::new();
        let _ = wire::send(&mut frame, command);
        self.launch.command(rank, &frame);
    }

    pub fn send_arrays(&mut self, rank: usize, stretches: &[Range<u64>]) -> Outcome<()> {
        self.launch.send_arrays(rank, self.ranks[rank].arena.file(), stretches)
    }

    pub fn fetch_arrays(&mut self, rank: usize, stretches: &[Range<u64>]) -> Outcome<()> {
        self.launch.fetch_arrays(rank, self.ranks[rank].arena.file(), stretches)
    }

    /// Waits briefly, and returns whatever the ranks have said. Their times are by the grader's clock.
    pub fn listen(&mut self) -> Outcome<Vec<(usize, RankEvent)>> {
        let news = self.launch.listen()?;
        let mut all = Vec::new();
        for Heard { rank: number, events, prints } in news.heard {
            let ahead = self.launch.host(number).map_or(0, |(_, ahead)| ahead);
            let rank = self.ranks.get_mut(number).ok_or_else(tampered)?;
            rank.received.extend(events);
            rank.printed.extend(prints);
            while let Some(frame) = take_frame(&mut rank.received, MAX_FRAME_BYTES).map_err(|_| tampered())? {
                let mut event = wire::receive(frame.as_slice()).map_err(|_| tampered())?;
                if let RankEvent::Fault { at, .. }
                | RankEvent::Panicked { at, .. }
                | RankEvent::Ended { at, .. } = &mut event
                {
                    *at = at.wrapping_add_signed(-ahead);
                }
                all.push((number, event));
            }
            if rank.printed.len() > (self.limits.output_kb as usize) << 10 {
                return Err(Failure::over_limit(&self.name(number), Ended::TooMuchOutput, &self.limits));
            }
        }
        match (news.ended, news.excess) {
            (Some(how), _) => Err(Failure::machine(format!("MPI's launcher ended ({how})"))),
            (_, Some(Excess::Processes)) => {
                Err(Failure::new(Verdict::OverLimit, None, "it started processes of its own"))
            }
            (_, Some(Excess::Memory { rank })) => {
                Err(Failure::over_limit(&self.name(rank), Ended::OutOfMemory, &self.limits))
            }
            (_, Some(Excess::Violation { rank, what })) => {
                Err(Failure::new(Verdict::OverLimit, None, format!("{} {what}", self.name(rank))))
            }
            (None, None) => Ok(all),
        }
    }

    fn name(&self, rank: usize) -> String {
        format!("rank {rank}{}", self.on_hosts(&[rank]))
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
