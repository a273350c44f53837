//! Times the links of a launch on several hosts: between two ranks on the first, and from there to each other host.

use std::time::{Duration, Instant};

use parlab_api::wire::ranks::{RankCommand, RankEvent};
use parlab_report::NetworkLink;

use super::launcher::Launcher;
use super::session::Session;
use super::spread::Hosts;
use crate::failure::{Failure, Outcome};
use crate::program::Program;

const SIZES: [u32; 5] = [1, 1 << 10, 32 << 10, 1 << 20, 8 << 20];
const ECHO_TIME: Duration = Duration::from_secs(120);

pub fn measure(launcher: &'static Launcher, hosts: &Hosts, program: &Program) -> Outcome<Vec<NetworkLink>> {
    // The last rank is on the first host again.
    let count = hosts.names.len();
    let mut session = Session::start(launcher, Some(hosts), program, count + 1)?;
    session.launch.set_frozen(false);
    let link = |peer: usize| {
        let seconds = echo(&mut session, peer)?.into_iter().map(|nanoseconds| nanoseconds as f64 * 1e-9);
        Ok(NetworkLink::new(
            &hosts.names[0],
            &hosts.names[peer % count],
            SIZES.map(f64::from).into_iter().zip(seconds).collect(),
        ))
    };
    [count].into_iter().chain(1..count).map(link).collect()
}

fn echo(session: &mut Session, peer: usize) -> Outcome<Vec<u64>> {
    for (rank, peer) in [(0, peer), (peer, 0)] {
        session.command(rank, &RankCommand::Echo { peer: peer as u32, sizes: SIZES.into() });
    }
    let unreached = format!(
        "rank 0{} and rank {peer}{} do not reach each other",
        session.on_hosts(&[0]),
        session.on_hosts(&[peer])
    );
    let deadline = Instant::now() + ECHO_TIME;
    while Instant::now() < deadline {
        for heard in session.listen()? {
            match heard {
                (0, RankEvent::Done { nanoseconds, .. }) => return Ok(nanoseconds),
                (_, RankEvent::Done { .. }) => {}
                _ => return Err(Failure::machine(unreached)),
            }
        }
    }
    Err(Failure::machine(unreached))
}
