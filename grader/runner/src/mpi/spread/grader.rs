//! The grader's side of a launch on several hosts.

use std::collections::VecDeque;
use std::fs::File;
use std::net::TcpStream;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::process::Child;
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};

use parlab_base::parallel;

use super::commands::host_of;
use super::hosts::{Hosts, Started};
use super::link::{self, Link, Order, Report, pieces};
use crate::failure::{Failure, Outcome, tampered};
use crate::mpi::launch::{Launch, News};
use crate::mpi::launcher::Launcher;
use crate::mpi::node::{ENDING_TIME, TICK, Terms};
use crate::program::Program;

/// An agent that takes longer than this over one order hangs. The slowest order tries every other host.
const ANSWER_TIME: Duration = Duration::from_secs(120);
/// A message may be under way for this long, and for some round trips more, while its ranks seem to be stuck.
const TRANSIT_TIME: Duration = Duration::from_millis(600);
const TRANSIT_TRIPS: u32 = 20;

struct Agent {
    name: String,
    port: u16,
    link: Link,
    process: Child,
    /// The nanoseconds by which its clock is ahead.
    ahead: i64,
    /// Its answers that have not been taken yet.
    answers: VecDeque<(Report, Vec<u8>)>,
    has_gone: bool,
}

/// A report with its host, or the error that has ended that host's connection.
type Delivery = (usize, std::io::Result<(Report, Vec<u8>)>);

pub struct Spread {
    agents: Vec<Agent>,
    deliveries: Mutex<mpsc::Receiver<Delivery>>,
    news: VecDeque<News>,
    round_trip: Duration,
    /// The first thing that went wrong with a host. Nothing is to be had after it.
    loss: Option<Box<Failure>>,
}

/// Hears one agent, and passes what is meant for the others straight on, since their processes wait for it.
fn hear(host: usize, stream: &TcpStream, links: &[Link], deliver: &mpsc::Sender<Delivery>) {
    loop {
        match link::receive(stream) {
            Ok((Report::Listening(listener), _)) => {
                links.iter().for_each(|link| _ = link.send(&Order::Admit(listener), &[]))
            }
            Ok((Report::Daemon { host, command }, _)) => {
                _ = links.get(host).map(|link| link.send(&Order::StartDaemon(command), &[]))
            }
            heard => {
                let is_last = heard.is_err();
                if deliver.send((host, heard)).is_err() || is_last {
                    return;
                }
            }
        }
    }
}

impl Spread {
    /// Has MPI start `size` ranks, on as many of `hosts` as they need.
    pub fn start(launcher: &Launcher, hosts: &Hosts, program: &Program, size: usize) -> Outcome<Self> {
        if !launcher.is_open_mpi() {
            return Err(Failure::machine(
                "only Open MPI's `mpirun` can spread ranks over hosts; install it, or name it with PARLAB_MPI_LAUNCHER",
            ));
        }
        let mut spread = Self::connect(hosts, &hosts.names[..hosts.names.len().min(size)])?;
        let count = spread.agents.len();
        let bytes = std::fs::read(&program.path).map_err(Failure::machine)?;
        for host in 0..count {
            let order = Order::Prepare {
                launcher: launcher.program.clone(),
                terms: Terms::of(program),
                layers: program.confinement.as_ref().map(|all| all.layers().to_vec()),
                ranks: (0..size).filter(|&rank| host_of(rank, count) == host).collect(),
                other_hosts: if host == 0 { count - 1 } else { 0 },
            };
            spread.send(host, &order, &bytes);
        }
        let folders = spread
            .answers(|report| if let Report::Prepared(folders) = report { Some(folders) } else { None })?;
        let addresses = spread.reach()?;
        for host in 0..count {
            let (asked, before) = (Instant::now(), link::now());
            spread.send(host, &Order::Clocks, &[]);
            if let (Report::Clocks { now, .. }, _) = spread.answer(host)? {
                spread.agents[host].ahead = now - before.midpoint(link::now());
            }
            spread.round_trip = spread.round_trip.max(asked.elapsed());
            spread.send(host, &Order::Join { addresses: addresses.clone(), own: host }, &[]);
        }
        spread.send(0, &Order::StartLauncher { hosts: folders, size }, &[]);
        Ok(spread)
    }

    fn connect(hosts: &Hosts, names: &[String]) -> Outcome<Self> {
        let started: Vec<_> = std::thread::scope(|scope| {
            let threads: Vec<_> = names.iter().map(|name| scope.spawn(|| hosts.start(name))).collect();
            threads.into_iter().filter_map(|thread| thread.join().ok()).collect()
        });
        let (deliver, deliveries) = mpsc::channel();
        let mut spread = Self {
            agents: Vec::new(),
            deliveries: Mutex::new(deliveries),
            news: VecDeque::new(),
            round_trip: Duration::ZERO,
            loss: None,
        };
        let (mut streams, mut first_error) = (Vec::new(), None);
        for (name, started) in names.iter().zip(started) {
            match started
                .map_err(Failure::machine)
                .and_then(|started| Ok((Link::new(&started.stream).map_err(Failure::machine)?, started)))
            {
                Ok((link, Started { process, stream, port, .. })) => {
                    spread.agents.push(Agent {
                        name: name.clone(),
                        port,
                        link,
                        process,
                        ahead: 0,
                        answers: VecDeque::new(),
                        has_gone: false,
                    });
                    streams.push(stream);
                }
                Err(failure) => first_error = first_error.or(Some(failure)),
            }
        }
        let links: Vec<_> = spread.agents.iter().map(|agent| agent.link.clone()).collect();
        for (host, stream) in streams.into_iter().enumerate() {
            let (links, deliver) = (links.clone(), deliver.clone());
            std::thread::spawn(move || hear(host, &stream, &links, &deliver));
        }
        first_error.map_or(Ok(spread), Err)
    }

    /// If this fails, so does the hearing of that host.
    fn send(&self, host: usize, order: &Order, bytes: &[u8]) {
        let _ = self.agents[host].link.send(order, bytes);
    }

    fn send_to_all(&self, order: &Order) {
        (0..self.agents.len()).for_each(|host| self.send(host, order, &[]));
    }

    /// Waits up to `time` for one report, and files it.
    fn receive(&mut self, time: Duration) -> Outcome<()> {
        let delivery = parallel::lock(&self.deliveries).recv_timeout(time);
        if let Ok((host, heard)) = delivery {
            let agent = &mut self.agents[host];
            agent.has_gone |= heard.is_err();
            let name = &agent.name;
            match heard {
                Ok((Report::News(news), _)) => self
                    .news
                    .push_back(News { ended: news.ended.map(|how| format!("on {name}, {how}")), ..news }),
                Ok((Report::Failed(why), _)) => {
                    _ = self.loss.get_or_insert(Failure::machine(format!("on {name}, {why}")))
                }
                Ok(answer) => agent.answers.push_back(answer),
                Err(_) => {
                    _ = self.loss.get_or_insert(Failure::machine(format!(
                        "the host {name}, or the link to it, was lost"
                    )))
                }
            }
        }
        self.loss.clone().map_or(Ok(()), Err)
    }

    fn answer(&mut self, host: usize) -> Outcome<(Report, Vec<u8>)> {
        let deadline = Instant::now() + ANSWER_TIME;
        while Instant::now() < deadline {
            match self.agents[host].answers.pop_front() {
                Some(answer) => return Ok(answer),
                None => self.receive(TICK)?,
            }
        }
        Err(self
            .loss
            .insert(Failure::machine(format!("the host {} does not answer", self.agents[host].name)))
            .clone())
    }

    /// The next answer of each host.
    fn answers<T>(&mut self, take: impl Fn(Report) -> Option<T>) -> Outcome<Vec<T>> {
        let out_of_turn = || Failure::machine("a host has another release of parlab");
        (0..self.agents.len()).map(|host| take(self.answer(host)?.0).ok_or_else(out_of_turn)).collect()
    }

    /// Has each host connect to every other, and returns their addresses.
    fn reach(&mut self) -> Outcome<Vec<std::net::Ipv4Addr>> {
        for host in 0..self.agents.len() {
            let others = self.agents.iter().enumerate().filter(|&(other, _)| other != host);
            self.send(
                host,
                &Order::Reach(others.map(|(_, other)| (other.name.clone(), other.port)).collect()),
                &[],
            );
        }
        self.answers(|report| if let Report::Reached(address) = report { Some(address) } else { None })
    }

    fn host_of(&self, rank: usize) -> usize {
        host_of(rank, self.agents.len())
    }
}

impl Launch for Spread {
    fn command(&mut self, rank: usize, frame: &[u8]) {
        self.send(self.host_of(rank), &Order::Command { rank }, frame);
    }

    fn listen(&mut self) -> Outcome<News> {
        if self.news.is_empty() {
            self.receive(TICK)?;
        }
        Ok(self.news.pop_front().unwrap_or_default())
    }

    fn watch(&mut self, pids: &[u32], memory_bytes: u64) {
        self.send_to_all(&Order::Watch { pids: pids.to_vec(), memory_bytes });
    }

    fn set_frozen(&mut self, is_frozen: bool) {
        self.send_to_all(&Order::Freeze(is_frozen));
    }

    /// The answers also show that every earlier order has been carried out.
    fn cpu_time(&mut self) -> Option<Duration> {
        self.send_to_all(&Order::Clocks);
        let times =
            self.answers(
                |report| if let Report::Clocks { cpu_time, .. } = report { Some(cpu_time) } else { None },
            );
        times.ok()?.into_iter().sum()
    }

    fn explain_start(&mut self) -> String {
        self.send_to_all(&Order::Explain);
        let said = self
            .answers(|report| if let Report::Explained(said) = report { Some(said) } else { None })
            .unwrap_or_default();
        let mut said: Vec<_> = self.agents.iter().zip(said).filter(|(_, said)| !said.is_empty()).collect();
        // The launcher only complains of a host that has its own words.
        if said.len() > 1 && said[0].0.name == self.agents[0].name && !said[0].1.contains(".so") {
            said.remove(0);
        }
        Vec::from_iter(
            said.into_iter()
                .map(|(agent, said)| format!("On {}: {}.", agent.name, said.trim_end_matches('.'))),
        )
        .join(" ")
    }

    fn clear_board(&mut self) -> Outcome<()> {
        Err(Failure::machine("ranks on several hosts share no memory by which to keep to a schedule"))
    }

    fn send_arrays(&mut self, rank: usize, arena: &File, stretches: &[Range<u64>]) -> Outcome<()> {
        let arena_bytes = arena.metadata().map_err(Failure::machine)?.len();
        for (offset, len) in stretches.iter().flat_map(pieces).chain([(0, 0)]) {
            let mut piece = vec![0; len as usize];
            arena.read_exact_at(&mut piece, offset).map_err(Failure::machine)?;
            // Junk is all one byte.
            let is_even = len > 1 && piece[1..] == piece[..piece.len() - 1];
            self.send(
                self.host_of(rank),
                &Order::Write { rank, offset, len, arena_bytes },
                if is_even { &piece[..1] } else { &piece },
            );
        }
        Ok(())
    }

    fn fetch_arrays(&mut self, rank: usize, arena: &File, stretches: &[Range<u64>]) -> Outcome<()> {
        let host = self.host_of(rank);
        // Many small arrays are asked for at once, since each answer takes a round trip.
        stretches.iter().for_each(|stretch| {
            self.send(
                host,
                &Order::Read { rank, offset: stretch.start, len: stretch.end - stretch.start },
                &[],
            )
        });
        for (offset, len) in stretches.iter().flat_map(pieces) {
            match self.answer(host)? {
                (Report::Piece, piece) if piece.len() as u64 == len => {
                    arena.write_all_at(&piece, offset).map_err(Failure::no_room)?
                }
                _ => return Err(tampered()),
            }
        }
        Ok(())
    }

    fn host(&self, rank: usize) -> Option<(&str, i64)> {
        let agent = &self.agents[self.host_of(rank)];
        Some((&agent.name, agent.ahead))
    }

    fn transit_time(&self) -> Duration {
        TRANSIT_TIME + TRANSIT_TRIPS * self.round_trip
    }

    fn check_links(&mut self) -> Outcome<()> {
        // Pieces that were asked for may still be on their way.
        self.send_to_all(&Order::Clocks);
        for host in 0..self.agents.len() {
            while !matches!(self.answer(host)?, (Report::Clocks { .. }, _)) {}
        }
        self.reach().map(drop)
    }
}

impl Drop for Spread {
    /// Returns once every agent has ended its ranks. One that cannot be reached ends them when it notices that.
    fn drop(&mut self) {
        self.agents.iter().for_each(|agent| agent.link.close());
        let deadline = Instant::now() + 2 * ENDING_TIME;
        while self.agents.iter().any(|agent| !agent.has_gone) && Instant::now() < deadline {
            let _ = self.receive(TICK);
        }
        let deadline = Instant::now() + Duration::from_secs(2);
        for Agent { process, .. } in &mut self.agents {
            while matches!(process.try_wait(), Ok(None)) && Instant::now() < deadline {
                std::thread::sleep(Duration::from_millis(2));
            }
            let _ = process.kill().and_then(|()| process.wait());
        }
    }
}
