//! One program's use of the runtime. Work is done at once, in the order of the calls. Streams decide only what is a
//! race, and when the host may look at the results.

mod arrays;
mod calls;
mod card;
mod copies;
mod device;
mod estimates;
mod faults;
mod graphs;
mod host;
mod lab;
mod launches;
mod memory;
mod mistakes;
mod modules;
mod solution;
mod state;
mod streams;
mod tracing;
mod watch;
mod work;

use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex};

use crate::Log;
use crate::channel::{Channel, Order};
use crate::status::Failure;
pub use lab::Lab;
pub use solution::SolutionRuntime;
use state::Session;
pub use state::Settings;

/// A program that waits to end, if it has not gone already.
pub struct Parting(Channel);

impl Parting {
    /// Makes the program exit with `code`, or with `None` lets it end as it meant to.
    pub fn let_go(mut self, code: Option<u8>) {
        // A program that has gone needs no answer.
        let _ = self.0.send(&code.map_or(Order::Return(1), Order::Exit));
    }
}

/// Carries out a program's calls until it exits, crashes or hangs up, or until `log` says that it must be stopped.
pub fn serve(socket: UnixStream, settings: Settings, log: Arc<Mutex<Log>>) -> Parting {
    let mut session = Session::new(Channel(socket), settings, log);
    let end = loop {
        if let Err(end) =
            session.channel.receive().map_err(Failure::from).and_then(|call| session.answer(call))
        {
            break end;
        }
    };
    session.log().stopped = matches!(end, Failure::Stop);
    session.report_unchecked_errors();
    session.log_estimate();
    Parting(session.channel)
}
