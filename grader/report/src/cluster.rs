//! What is measured of an mpi track whose ranks are spread over several hosts.

use parlab_base::format::{duration, figure};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ClusterTiming {
    pub hosts: Vec<String>,
    pub cores_each: usize,
    /// That within the first host, and then those from it to each other.
    pub links: Vec<NetworkLink>,
    /// The solution on ever more ranks: with the scored input, and with one that grows with them.
    pub strong: Vec<ScalingPoint>,
    pub weak: Vec<ScalingPoint>,
}

/// How long messages take between two ranks.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct NetworkLink {
    pub from: String,
    /// The same as `from` for a link within a host.
    pub to: String,
    /// Bytes, and the seconds that they take one way, smallest first.
    pub times: Vec<(f64, f64)>,
    /// The time of the smallest message.
    pub latency_seconds: f64,
    /// By the two largest.
    pub bytes_per_second: f64,
}

/// One input on so many ranks, of one thread each.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ScalingPoint {
    pub ranks: usize,
    pub input: String,
    pub work: f64,
    /// The slowest rank's, by its own clock.
    pub seconds: f64,
}

impl NetworkLink {
    pub fn new(from: &str, to: &str, times: Vec<(f64, f64)>) -> Self {
        let bytes_per_second = match times[..] {
            [.., (smaller, sooner), (larger, later)] if later > sooner => {
                (larger - smaller) / (later - sooner)
            }
            _ => times.last().map_or(0.0, |(bytes, seconds)| bytes / seconds.max(1e-9)),
        };
        let latency_seconds = times.first().map_or(0.0, |&(_, seconds)| seconds);
        Self { from: from.to_owned(), to: to.to_owned(), times, latency_seconds, bytes_per_second }
    }

    pub fn is_within_a_host(&self) -> bool {
        self.from == self.to
    }

    /// Such as `from a to b: 21 µs, 1.2 GB/s`.
    pub fn describe(&self) -> String {
        let ends = if self.is_within_a_host() {
            format!("within {}", self.from)
        } else {
            format!("from {} to {}", self.from, self.to)
        };
        format!("{ends}: {}, {} GB/s", duration(self.latency_seconds), figure(self.bytes_per_second * 1e-9))
    }
}
