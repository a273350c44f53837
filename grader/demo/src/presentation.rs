//! A demo that is built and has its player, to be served live or recorded.

use std::sync::Arc;
use std::time::Duration;

use parlab_base::error::Result;
use parlab_report::Machine;

use crate::demo::{self, Demo, OnFailure};
use crate::demos::DemoKind;
use crate::player::Player;
use crate::recording::{self, Recording};
use crate::server;
use crate::solution::SolutionSource;

pub struct Presentation<'a> {
    kind: DemoKind,
    demo: Box<dyn Demo + 'a>,
    player: Arc<Player>,
    machine: Machine,
}

impl<'a> Presentation<'a> {
    pub fn build(kind: DemoKind, source: &SolutionSource<'a>) -> Result<Self> {
        let demo = kind.build(source)?;
        let machine = source.context.machine();
        let mut caption = format!("Computed on {machine}.");
        // Unless a solution is named, the warp demo steps through a kernel of its own.
        if kind != DemoKind::Warp || source.is_named {
            caption += &format!(" Solution: {}.", source.submission.label());
        }
        let player = Arc::new(Player::new(demo.controls(), caption));
        Ok(Self { kind, demo, player, machine })
    }

    /// The machine that every frame's caption names.
    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// Starts to serve on `port`, or on a free one, and returns the page's address. [`Self::play`] makes the frames.
    pub fn start_server(&self, port: Option<u16>) -> Result<String> {
        server::start(Arc::clone(&self.player), &self.kind.name(), self.demo.accepts_photo(), port)
    }

    /// Plays until the process is ended. A solution's failure is shown on the page.
    pub fn play(&mut self) -> Result<()> {
        demo::play_until_closed(&mut *self.demo, &self.player, OnFailure::Show)
    }

    /// A solution's failure ends the recording.
    pub fn record(&mut self, length: Duration) -> Result<Recording> {
        recording::record(&mut *self.demo, &self.player, length)
    }
}
