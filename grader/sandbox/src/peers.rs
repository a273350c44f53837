//! The addresses that the confined processes of one job on several hosts may connect to.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, SocketAddrV4};
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use parlab_base::parallel;

/// A process may hear of another host's port from its peer a little before the grader does.
const NEWS_TIME: Duration = Duration::from_secs(3);

pub struct Peers {
    own: Ipv4Addr,
    hosts: Vec<Ipv4Addr>,
    listeners: Mutex<BTreeSet<SocketAddrV4>>,
    has_grown: Condvar,
    announce: Box<dyn Fn(SocketAddrV4) + Send + Sync>,
}

impl Peers {
    /// `announce` tells the other hosts of a listener here.
    pub fn new(
        own: Ipv4Addr,
        hosts: Vec<Ipv4Addr>,
        announce: Box<dyn Fn(SocketAddrV4) + Send + Sync>,
    ) -> Self {
        Self { own, hosts, listeners: Mutex::default(), has_grown: Condvar::new(), announce }
    }

    pub fn hosts(&self) -> &[Ipv4Addr] {
        &self.hosts
    }

    /// One of the job's processes listens there.
    pub fn add(&self, listener: SocketAddrV4) {
        parallel::lock(&self.listeners).insert(listener);
        self.has_grown.notify_all();
    }

    /// The same for one on this host, which may have bound every address.
    pub fn note_listener(&self, bound: SocketAddrV4) {
        for address in [Ipv4Addr::LOCALHOST, self.own]
            .into_iter()
            .filter(|own| bound.ip().is_unspecified() || own == bound.ip())
        {
            let listener = SocketAddrV4::new(address, bound.port());
            self.add(listener);
            if !address.is_loopback() {
                (self.announce)(listener);
            }
        }
    }

    pub fn admits(&self, target: SocketAddrV4) -> bool {
        let is_elsewhere = *target.ip() != self.own && self.hosts.contains(target.ip());
        let wait = if is_elsewhere { NEWS_TIME } else { Duration::ZERO };
        let known = self
            .has_grown
            .wait_timeout_while(parallel::lock(&self.listeners), wait, |known| !known.contains(&target));
        known.is_ok_and(|(known, _)| known.contains(&target))
    }
}
