//! What every demo implements.

use parlab_base::error::Result;

use crate::player::{Control, Playback};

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
