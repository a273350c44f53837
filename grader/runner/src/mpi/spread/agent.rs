//! The process that holds one host's ranks for the grader. They end when its connection does.

use std::fs::Permissions;
use std::io::{self, Read};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::process::Command;
use std::sync::{Arc, OnceLock, mpsc};
use std::time::Duration;

use parlab_api::wire::{self, MAX_FRAME_BYTES};
use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::layer::{self, Layer};
use parlab_base::{files, os, private, terminal};
use parlab_sandbox::{Child, Confinement, Peers, among_peers, take_frame};
use rustix::event::{PollFd, PollFlags, Timespec};

use super::commands;
pub use super::link::COMMAND;
use super::link::{self, GREETING, Link, Order, Report, SECRET_BYTES, SILENCE};
use crate::failure::loader_complaint;
use crate::mpi::launch::Launch;
use crate::mpi::launcher::Launcher;
use crate::mpi::node::{Node, gist};

const CONNECTING_TIME: Duration = Duration::from_secs(60);

pub fn main() -> Result<()> {
    let mut secret = [0; SECRET_BYTES];
    io::stdin().read_exact(&mut secret).or_machine("hear from the grader, which starts this command")?;
    let listener = TcpListener::bind((Ipv4Addr::UNSPECIFIED, 0)).or_machine("listen for the grader")?;
    terminal::say(&format!(
        "{GREETING} {} {}",
        listener.local_addr().or_machine("listen for the grader")?.port(),
        os::cores()
    ));
    let (send, connected) = mpsc::channel();
    // The other agents connect too, and only to see that they can.
    std::thread::spawn(move || {
        let is_the_graders = |stream: &TcpStream| {
            let mut told = [0; SECRET_BYTES];
            let heard =
                stream.set_read_timeout(Some(SILENCE)).and_then(|()| (&*stream).read_exact(&mut told));
            heard.is_ok() && told == secret && stream.set_read_timeout(None).is_ok()
        };
        let _ = send.send(listener.incoming().flatten().find(is_the_graders));
        listener.incoming().for_each(drop);
    });
    let stream = connected
        .recv_timeout(CONNECTING_TIME)
        .ok()
        .flatten()
        .ok_or_else(|| Error::machine("the grader did not connect"))?;
    let link = Link::new(&stream).or_machine("talk to the grader")?;
    // Its connection closes only once its ranks have gone.
    let outcome = Agent::prepare(&stream, &link)
        .and_then(|agent| agent.map_or(Ok(()), |mut agent| agent.serve(&stream)));
    if let Err(error) = &outcome {
        let _ = link.send(&Report::Failed(error.message.clone()), &[]);
    }
    link.close();
    // Leaving orders unread would reset the connection, and lose that report.
    let _ = io::copy(&mut &stream, &mut io::sink());
    Ok(())
}

struct Agent {
    node: Node,
    link: Link,
    launcher: &'static Launcher,
    /// Its own address, and those that the job may connect to.
    network: Option<(Ipv4Addr, Arc<Peers>)>,
    /// What has come so far of each daemon's command.
    daemon_commands: Vec<Vec<u8>>,
    has_ended: bool,
    _program: private::TempDir,
}

/// A confinement with at least these `layers`.
fn confinement(layers: &[Layer]) -> Result<Confinement> {
    let confinement = Confinement::new(&os::cache_folder())?;
    // Each node has its own users, and Landlock alone keeps the files.
    let is_needed = |layer: &&Layer| **layer != Layer::User || !layers.contains(&Layer::Landlock);
    match layers.iter().filter(is_needed).all(|layer| confinement.layers().contains(layer)) {
        true => Ok(confinement),
        false => Err(Error::machine(format!(
            "it cannot confine ranks as the grader's machine does. {}",
            layer::describe(confinement.layers())
        ))),
    }
}

impl Agent {
    /// `None` if the grader has asked for nothing.
    fn prepare(stream: &TcpStream, link: &Link) -> Result<Option<Self>> {
        static LAUNCHER: OnceLock<Launcher> = OnceLock::new();
        let Ok((Order::Prepare { launcher, terms, layers, ranks, other_hosts }, bytes)) =
            link::receive(stream)
        else {
            return Ok(None);
        };
        if !launcher.is_file() {
            return Err(Error::machine(format!(
                "there is no {}; install Open MPI at the same path on every host",
                launcher.display()
            )));
        }
        let launcher = LAUNCHER.get_or_init(|| Launcher::open_mpi(launcher));
        let folder = private::temporary_folder().or_machine("make a temporary folder")?;
        let program = folder.path().join("solution");
        files::write(&program, bytes)?;
        std::fs::set_permissions(&program, Permissions::from_mode(0o755))
            .or_machine("write the ranks' program")?;
        let confinement = layers.as_deref().map(confinement).transpose()?;
        let node =
            Node::new(launcher, (&program, terms), confinement.as_ref(), ranks.into_iter(), other_hosts)
                .or_machine("make the ranks' files")?;
        link.send(&Report::Prepared(node.folders.clone()), &[]).or_machine("talk to the grader")?;
        let daemon_commands = vec![Vec::new(); other_hosts];
        Ok(Some(Self {
            node,
            link: link.clone(),
            launcher,
            network: None,
            daemon_commands,
            has_ended: false,
            _program: folder,
        }))
    }

    fn tell(&self, report: &Report, bytes: &[u8]) -> Result<()> {
        self.link.send(report, bytes).or_machine("talk to the grader")
    }

    fn serve(&mut self, stream: &TcpStream) -> Result<()> {
        loop {
            let mut news = self.node.news(Some(stream.as_fd()));
            news.ended = news.ended.filter(|_| !std::mem::replace(&mut self.has_ended, true));
            if !news.heard.is_empty() || news.ended.is_some() || news.excess.is_some() {
                self.tell(&Report::News(news), &[])?;
            }
            self.pass_on_daemons()?;
            let now = Timespec::default();
            while rustix::event::poll(&mut [PollFd::new(stream, PollFlags::IN)], Some(&now))
                .is_ok_and(|ready| ready > 0)
            {
                let Ok((order, bytes)) = link::receive(stream) else { return Ok(()) };
                self.obey(order, &bytes)?;
            }
        }
    }

    fn pass_on_daemons(&mut self) -> Result<()> {
        for at in 0..self.daemon_commands.len() {
            // The read ends with `WouldBlock` once the pipe is empty.
            let _ = (&self.node.daemon_pipes[at]).take(1 << 16).read_to_end(&mut self.daemon_commands[at]);
            if let Ok(Some(frame)) = take_frame(&mut self.daemon_commands[at], MAX_FRAME_BYTES)
                && let Ok(command) = wire::receive(frame.as_slice())
            {
                self.tell(&Report::Daemon { host: at + 1, command }, &[])?;
            }
        }
        Ok(())
    }

    fn obey(&mut self, order: Order, bytes: &[u8]) -> Result<()> {
        let own = self.network.as_ref().map_or(Ipv4Addr::LOCALHOST, |&(own, _)| own);
        match order {
            Order::Prepare { .. } => {}
            Order::Reach(others) => self.tell(&Report::Reached(reach(&others)?), &[])?,
            Order::Join { addresses, own } => {
                let (own, link) = (addresses[own], self.link.clone());
                let announce = move |listener| _ = link.send(&Report::Listening(listener), &[]);
                self.network = Some((own, Arc::new(Peers::new(own, addresses, Box::new(announce)))));
            }
            Order::StartLauncher { hosts, size } => {
                self.start(commands::launcher(self.launcher, &hosts, size, own))?
            }
            Order::StartDaemon(line) => {
                let command = commands::daemon(self.launcher, &line, &self.node.folders, own);
                self.start(command.ok_or_else(|| {
                    Error::machine("the launcher asked for a daemon that parlab does not know")
                })?)?;
            }
            Order::Admit(listener) => self.network.iter().for_each(|(_, peers)| peers.add(listener)),
            Order::Command { rank } => self.node.command(rank, bytes),
            Order::Watch { pids, memory_bytes } => {
                self.daemon_commands.clear();
                self.node.watch(&pids, memory_bytes);
            }
            Order::Freeze(is_frozen) => self.node.set_frozen(is_frozen),
            Order::Clocks => {
                let cpu_time = self.node.cpu_time();
                self.tell(&Report::Clocks { now: link::now(), cpu_time }, &[])?;
            }
            Order::Explain => self.tell(&Report::Explained(self.explain()), &[])?,
            Order::Write { rank, offset, len, arena_bytes } => {
                let write = |arena: &std::fs::File| {
                    arena.set_len(arena_bytes.max(arena.metadata()?.len()))?;
                    match bytes {
                        &[byte] => arena.write_all_at(&vec![byte; len as usize], offset),
                        _ => arena.write_all_at(bytes, offset),
                    }
                };
                self.node.arena(rank).and_then(write).or_machine("make room for a rank's arrays")?;
            }
            Order::Read { rank, offset, len } => {
                for (start, len) in link::pieces(&(offset..offset + len)) {
                    let mut piece = vec![0; len as usize];
                    let is_whole = self
                        .node
                        .arena(rank)
                        .and_then(|arena| arena.read_exact_at(&mut piece, start))
                        .is_ok();
                    self.tell(&Report::Piece, if is_whole { &piece } else { &[] })?;
                }
            }
        }
        Ok(())
    }

    fn start(&mut self, command: Command) -> Result<()> {
        let attempt = format!("start {}", command.get_program().display());
        let peers = self
            .network
            .as_ref()
            .map(|(_, peers)| Arc::clone(peers))
            .filter(|_| self.node.sandbox().is_some());
        let spawn = |command, sandbox, output| {
            let start = move || Child::spawn(command, sandbox, output, Vec::new());
            match peers {
                Some(peers) => among_peers(peers, start).map(|(child, supervisor)| (child, Some(supervisor))),
                None => start().map(|child| (child, None)),
            }
        };
        self.node.start(command, Box::new(spawn)).or_machine(&attempt)
    }

    /// The library that a program of the launch cannot load, or else what MPI has printed here.
    fn explain(&self) -> String {
        let said = self.node.said();
        let loads = |program: std::path::PathBuf| {
            let mut command = Command::new(program);
            command.arg("--version");
            os::ranks::use_private_network(&mut command);
            parlab_sandbox::run_to_end(command, self.node.sandbox(), SILENCE, u64::MAX)
                .map(|(_, printed)| printed)
                .unwrap_or_default()
        };
        let all = [loads(self.node.folders.program.clone()), said.clone()].concat();
        loader_complaint(&all).unwrap_or_else(|| gist(&said))
    }
}

/// This host's address on the way to the `others`.
fn reach(others: &[(String, u16)]) -> Result<Ipv4Addr> {
    let mut own = Ipv4Addr::LOCALHOST;
    for (name, port) in others {
        let address = link::connect(name, *port).and_then(|stream| stream.local_addr());
        if let SocketAddr::V4(address) =
            address.map_err(|error| Error::machine(format!("it cannot reach {name} ({error})")))?
            && own.is_loopback()
        {
            own = *address.ip();
        }
    }
    Ok(own)
}
