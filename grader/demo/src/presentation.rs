//! A demo that is built and has its player, to be served live or recorded.

use std::sync::Arc;
use std::time::Duration;

use parlab_base::error::{Error, Result};
use parlab_base::{format, terminal};
use parlab_lab::Submission;
use parlab_report::Machine;

use crate::demo::Demo;
use crate::demos::DemoKind;
use crate::player::{Playback, Player};
use crate::recording::{self, Recording};
use crate::scene::{Ink, MARGIN, Scene};
use crate::server;
use crate::solution::SolutionSource;

pub struct Presentation<'a> {
    kind: DemoKind,
    source: SolutionSource<'a>,
    demo: Box<dyn Demo + 'a>,
    player: Arc<Player>,
    machine: Machine,
}

impl<'a> Presentation<'a> {
    pub fn build(kind: DemoKind, source: SolutionSource<'a>) -> Result<Self> {
        let demo = kind.build(&source)?;
        let machine = source.context.machine();
        let mut caption = format!("Computed on {machine}.");
        // Unless a solution is named, the warp demo steps through a kernel of its own.
        if kind != DemoKind::Warp || source.is_named {
            caption += &format!(" Solution: {}.", source.submission.label());
        }
        let player = Arc::new(Player::new(demo.controls(), caption));
        Ok(Self { kind, source, demo, player, machine })
    }

    /// The machine that every frame's caption names.
    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// Starts to serve on `port`, or on a free one, and returns the page's address. [`Self::play`] makes the frames.
    pub fn start_server(&self, port: Option<u16>) -> Result<String> {
        server::start(Arc::clone(&self.player), &self.kind.name(), self.demo.accepts_photo(), port)
    }

    /// Plays until the process is ended. A solution's failure is shown on the page. At each R, `read` gives the
    /// solution as it is then.
    pub fn play(&mut self, read: impl Fn() -> Result<Submission>) {
        let player = Arc::clone(&self.player);
        let mut built = Ok(());
        while let Some(playback) = player.next_playback() {
            if playback.is_reset() {
                match read() {
                    Ok(submission) if built.is_ok() && submission.files == self.source.submission.files => {}
                    changed => {
                        built = changed.and_then(|submission| self.rebuild(submission, &playback));
                        player.replace_controls(self.demo.controls());
                        continue;
                    }
                }
            }
            if let Err(error) = built.clone().and_then(|()| self.demo.play(&playback)) {
                terminal::print_error(&error.message);
                playback.show(failure_scene(if built.is_ok() { "stopped" } else { "cannot start" }, &error));
                playback.wait_until_over();
            }
        }
    }

    fn rebuild(&mut self, submission: Submission, playback: &Playback) -> Result<()> {
        playback.show(Scene::titled("Building the solution", "The demo starts again in a moment."));
        self.source.submission = submission;
        self.demo = self.kind.build(&self.source)?;
        terminal::clear_progress();
        Ok(())
    }

    /// A solution's failure ends the recording.
    pub fn record(&mut self, length: Duration) -> Result<Recording> {
        recording::record(&mut *self.demo, &self.player, length)
    }
}

fn failure_scene(what: &str, error: &Error) -> Scene {
    let advice = "Mend the file and press R to try again. The command parlab check says more.";
    let mut scene = Scene::titled(&format!("The solution {what}"), advice);
    // A compiler's message points at its columns, so the type has one width.
    let message = format::printable(&error.message);
    for (row, line) in textwrap::wrap(&message, 98).iter().take(18).enumerate() {
        scene.code([MARGIN, 210.0 + 40.0 * row as f32], 30.0, Ink::ORANGE, line);
    }
    scene
}
