//! What every demo implements, and the loop that plays one.

use parlab_base::error::Result;
use parlab_base::{format, terminal};

use crate::player::{Control, Playback, Player};
use crate::scene::{Ink, MARGIN, Scene};

/// Controls by name, each with the index of a choice. The others stay as they are.
pub type Preset = Vec<(&'static str, usize)>;

pub trait Demo {
    fn controls(&self) -> Vec<Control>;

    /// Shows frames until the playback is over. If it returns sooner, it is played again.
    fn play(&mut self, playback: &Playback) -> Result<()>;

    /// A recording spends an equal time on each.
    fn presets(&self) -> Vec<Preset> {
        vec![Preset::new()]
    }

    /// Whether the viewer may upload a photograph.
    fn accepts_photo(&self) -> bool {
        false
    }
}

/// What to do when the solution fails.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OnFailure {
    /// Show the error until the viewer restarts the demo.
    Show,
    Return,
}

/// Plays `demo` again and again, until the player is closed.
pub fn play_until_closed(demo: &mut dyn Demo, player: &Player, on_failure: OnFailure) -> Result<()> {
    while let Some(playback) = player.next_playback() {
        match demo.play(&playback) {
            Err(error) if on_failure == OnFailure::Show => {
                terminal::print_error(&error.message);
                playback.show(failure_scene(&error.message));
                playback.wait_until_over();
            }
            outcome => outcome?,
        }
    }
    Ok(())
}

fn failure_scene(message: &str) -> Scene {
    let mut scene = Scene::titled("The solution stopped", "Press R to try again. `parlab check` says more.");
    let message: String = format::printable(message).chars().take(900).collect();
    scene.paragraph([MARGIN, 260.0], 1800.0, 36.0, Ink::ORANGE, &message);
    scene
}
