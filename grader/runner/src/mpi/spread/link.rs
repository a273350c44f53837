//! What the grader and an agent say to each other, and how. Each message is JSON, and bytes may follow it.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4, TcpStream, ToSocketAddrs};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use parlab_base::layer::Layer;
use parlab_base::parallel;
use rustix::net::sockopt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::mpi::launch::News;
use crate::mpi::launcher::Folders;
use crate::mpi::node::Terms;

/// The hidden command that is an agent.
pub const COMMAND: &str = "__ranks";
/// Begins the line in which an agent gives its port and its cores. Other lines may be a login's greeting.
pub const GREETING: &str = concat!("parlab-", env!("CARGO_PKG_VERSION"), "-agent");
/// The length of the secret that the grader gives an agent on its standard input, and then proves itself with.
pub const SECRET_BYTES: usize = 64;
/// A host that has not answered for this long is lost. Its kernel answers, so its load does not matter.
pub const SILENCE: Duration = Duration::from_secs(8);
/// Arrays travel in pieces of this size.
const PIECE_BYTES: u64 = 1 << 20;
const MAX_BYTES: usize = 256 << 20;

#[derive(Debug, Serialize, Deserialize)]
pub enum Order {
    /// The program follows. Answered with [`Report::Prepared`].
    Prepare {
        launcher: PathBuf,
        terms: Terms,
        layers: Option<Vec<Layer>>,
        ranks: Vec<usize>,
        other_hosts: usize,
    },
    /// Connect to these agents. Answered with [`Report::Reached`].
    Reach(Vec<(String, u16)>),
    /// Every host's address, and which is this one's.
    Join {
        addresses: Vec<Ipv4Addr>,
        own: usize,
    },
    StartLauncher {
        hosts: Vec<Folders>,
        size: usize,
    },
    /// The launcher's command for it.
    StartDaemon(String),
    /// A process of the job listens there.
    Admit(SocketAddrV4),
    /// The rank's command follows.
    Command {
        rank: usize,
    },
    Watch {
        pids: Vec<u32>,
        memory_bytes: u64,
    },
    Freeze(bool),
    /// Answered with [`Report::Clocks`].
    Clocks,
    /// Answered with [`Report::Explained`].
    Explain,
    /// The bytes follow: all `len` of them, or one that is repeated. The arena is to be at least `arena_bytes` long.
    Write {
        rank: usize,
        offset: u64,
        len: u64,
        arena_bytes: u64,
    },
    /// Answered with [`Report::Piece`] for each piece.
    Read {
        rank: usize,
        offset: u64,
        len: u64,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Report {
    Prepared(Folders),
    /// Its own address on the way to the others.
    Reached(Ipv4Addr),
    /// The time of day in nanoseconds, and the processor time of its ranks.
    Clocks {
        now: i64,
        cpu_time: Option<Duration>,
    },
    Explained(String),
    /// The bytes follow, unless the rank has cut its arena short.
    Piece,
    News(News),
    /// What the launcher wants run on another host.
    Daemon {
        host: usize,
        command: String,
    },
    Listening(SocketAddrV4),
    /// Why it cannot go on.
    Failed(String),
}

pub fn now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as i64
}

pub fn connect(host: &str, port: u16) -> io::Result<TcpStream> {
    let address = (host, port).to_socket_addrs()?.find(SocketAddr::is_ipv4);
    TcpStream::connect_timeout(&address.ok_or_else(|| io::Error::other("it has no IPv4 address"))?, SILENCE)
}

/// The sending end of a connection, which threads can share.
#[derive(Clone)]
pub struct Link(Arc<Mutex<TcpStream>>);

impl Link {
    /// From now on, reads and writes of `stream` fail once its other end is lost.
    pub fn new(stream: &TcpStream) -> io::Result<Self> {
        let second = Duration::from_secs(1);
        stream.set_nodelay(true)?;
        sockopt::set_socket_keepalive(stream, true)?;
        sockopt::set_tcp_keepidle(stream, second)?;
        sockopt::set_tcp_keepintvl(stream, second)?;
        sockopt::set_tcp_keepcnt(stream, SILENCE.as_secs() as u32)?;
        #[cfg(target_os = "linux")]
        sockopt::set_tcp_user_timeout(stream, SILENCE.as_millis() as u32)?;
        Ok(Self(Arc::new(Mutex::new(stream.try_clone()?))))
    }

    pub fn send(&self, message: &impl Serialize, bytes: &[u8]) -> io::Result<()> {
        let json = serde_json::to_vec(message)?;
        let lengths = [json.len(), bytes.len()].map(|len| (len as u32).to_le_bytes());
        parallel::lock(&self.0).write_all(&[lengths.as_flattened(), &json, bytes].concat())
    }

    /// Tells the other end that nothing more will come.
    pub fn close(&self) {
        let _ = parallel::lock(&self.0).shutdown(std::net::Shutdown::Write);
    }
}

pub fn receive<T: DeserializeOwned>(mut stream: &TcpStream) -> io::Result<(T, Vec<u8>)> {
    let mut lengths = [[0; 4]; 2];
    stream.read_exact(lengths.as_flattened_mut())?;
    let [json, bytes] = lengths.map(|len| {
        let mut bytes = vec![0; (u32::from_le_bytes(len) as usize).min(MAX_BYTES)];
        stream.read_exact(&mut bytes).map(|()| bytes)
    });
    Ok((serde_json::from_slice(&json?)?, bytes?))
}

/// The offset and length of each piece in which `stretch` travels. Both ends must cut it alike.
pub fn pieces(stretch: &Range<u64>) -> impl Iterator<Item = (u64, u64)> {
    stretch
        .clone()
        .step_by(PIECE_BYTES as usize)
        .map(|offset| (offset, PIECE_BYTES.min(stretch.end - offset)))
}
