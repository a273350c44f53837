//! The state that a demo shares with the server or the recorder: the newest frame, and the controls.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use parlab_reference::formats::image::Gray;
use serde::Serialize;

use crate::scene::{HEIGHT, Ink, MARGIN, Scene};

/// Frames come no faster than a screen shows them.
const FRAME_TIME: Duration = Duration::from_millis(16);

/// A setting that steps through a few choices.
#[derive(Debug, Clone, Serialize)]
pub struct Control {
    pub name: &'static str,
    pub choices: Vec<String>,
    pub chosen: usize,
    /// The keys for down and up, as browsers name them.
    pub keys: [&'static str; 2],
    #[serde(skip)]
    pub role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The demo starts again when it changes.
    Setting,
    /// As a setting, but R takes it back to its first choice.
    Position,
    /// The demo carries on, and follows it.
    Live,
}

pub const LEFT_RIGHT: [&str; 2] = ["ArrowLeft", "ArrowRight"];
pub const DOWN_UP: [&str; 2] = ["ArrowDown", "ArrowUp"];

impl Control {
    pub fn new(
        name: &'static str,
        keys: [&'static str; 2],
        choices: impl IntoIterator<Item = impl ToString>,
        chosen: usize,
    ) -> Self {
        let choices = choices.into_iter().map(|choice| choice.to_string()).collect();
        Self { name, keys, choices, chosen, role: Role::Setting }
    }

    pub fn of_role(self, role: Role) -> Self {
        Self { role, ..self }
    }
}

#[derive(Debug, Clone, Default)]
pub struct PlayerState {
    pub scene: Arc<Scene>,
    /// Counts the frames shown.
    pub frames: u64,
    /// Counts everything that a page should redraw for.
    pub version: u64,
    pub controls: Vec<Control>,
    pub paused: bool,
    pub photo: Option<Arc<Gray>>,
    pub closed: bool,
    /// A playback is over when this changes.
    restarts: u64,
    /// Whether the viewer has pressed R since the last playback began.
    is_reset: bool,
}

impl PlayerState {
    fn chosen(&self, name: &str) -> usize {
        self.controls.iter().find(|control| control.name == name).map_or(0, |control| control.chosen)
    }

    fn restart(&mut self) {
        self.restarts += 1;
        self.paused = false;
    }
}

pub struct Player {
    state: Mutex<PlayerState>,
    changed: Condvar,
    /// Which machine and which solution; it is written under every frame.
    caption: String,
}

impl Player {
    pub fn new(controls: Vec<Control>, caption: String) -> Self {
        Self {
            state: Mutex::new(PlayerState { controls, ..PlayerState::default() }),
            changed: Condvar::new(),
            caption,
        }
    }

    fn lock(&self) -> MutexGuard<'_, PlayerState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn change(&self, change: impl FnOnce(&mut PlayerState)) {
        let mut state = self.lock();
        change(&mut state);
        state.version += 1;
        self.changed.notify_all();
    }

    /// Changes the state, and has the demo start again from it.
    pub fn restart(&self, change: impl FnOnce(&mut PlayerState)) {
        self.change(|state| {
            change(state);
            state.restart();
        });
    }

    /// Has the demo start from its beginning, with the settings that it has.
    pub fn reset(&self) {
        self.restart(|state| {
            state.is_reset = true;
            let positions = state.controls.iter_mut().filter(|control| control.role == Role::Position);
            positions.for_each(|control| control.chosen = 0);
        });
    }

    /// Moves a control by `steps`, if it can go there.
    pub fn turn(&self, name: &str, steps: isize) {
        self.change(|state| {
            let Some(control) = state.controls.iter_mut().find(|control| control.name == name) else {
                return;
            };
            let moved =
                control.chosen.checked_add_signed(steps).filter(|&moved| moved < control.choices.len());
            control.chosen = moved.unwrap_or(control.chosen);
            if moved.is_some() && control.role != Role::Live {
                state.restart();
            }
        });
    }

    /// Starts again with the controls of a demo that was built anew. Each keeps its choice, if it still has it.
    pub fn replace_controls(&self, mut controls: Vec<Control>) {
        self.restart(|state| {
            for (new, old) in
                controls.iter_mut().zip(&state.controls).filter(|(new, old)| new.choices == old.choices)
            {
                new.chosen = old.chosen;
            }
            state.controls = controls;
        });
    }

    /// The state once it is `ready`, or after `timeout`.
    pub fn wait(&self, timeout: Duration, ready: impl Fn(&PlayerState) -> bool) -> PlayerState {
        let waited = self.changed.wait_timeout_while(self.lock(), timeout, |state| !ready(state));
        waited.unwrap_or_else(PoisonError::into_inner).0.clone()
    }

    /// `None` once the player is closed.
    pub fn next_playback(&self) -> Option<Playback<'_>> {
        let mut state = self.lock();
        let start = state.clone();
        state.is_reset = false;
        (!start.closed).then(|| Playback { player: self, start, last_frame_at: Mutex::new(None) })
    }
}

/// One run of a demo, with the controls as they stood at its start.
pub struct Playback<'a> {
    player: &'a Player,
    start: PlayerState,
    last_frame_at: Mutex<Option<Instant>>,
}

impl Playback<'_> {
    /// The index of a control's choice.
    pub fn chosen(&self, name: &str) -> usize {
        self.start.chosen(name)
    }

    /// As [`Self::chosen`], for a control that is [`Role::Live`].
    pub fn chosen_now(&self, name: &str) -> usize {
        self.player.lock().chosen(name)
    }

    /// Whether the viewer asked for this playback with R, so that nothing of earlier ones should stay.
    pub fn is_reset(&self) -> bool {
        self.start.is_reset
    }

    /// The viewer's own photograph.
    pub fn photo(&self) -> Option<&Gray> {
        self.start.photo.as_deref()
    }

    fn is_over(&self, state: &PlayerState) -> bool {
        state.restarts != self.start.restarts || state.closed
    }

    /// Waits out a pause, and says whether the playback is still active.
    pub fn is_active(&self) -> bool {
        let paused =
            self.player.changed.wait_while(self.player.lock(), |state| state.paused && !self.is_over(state));
        !self.is_over(&paused.unwrap_or_else(PoisonError::into_inner))
    }

    /// Waits this long, or until the playback is over. Says whether it is still active.
    pub fn sleep(&self, time: Duration) -> bool {
        self.player.wait(time, |state| self.is_over(state));
        self.is_active()
    }

    /// Leaves the last frame up until the playback is over.
    pub fn wait_until_over(&self) {
        while self.sleep(Duration::from_secs(3600)) {}
    }

    /// Shows a frame, and says whether the playback is still active.
    pub fn show(&self, mut scene: Scene) -> bool {
        let mut last_frame_at = self.last_frame_at.lock().unwrap_or_else(PoisonError::into_inner);
        if !self.sleep(last_frame_at.map_or(Duration::ZERO, |then| FRAME_TIME.saturating_sub(then.elapsed())))
        {
            return false;
        }
        *last_frame_at = Some(Instant::now());
        scene.text([MARGIN, HEIGHT - 16.0], 24.0, Ink::GRAY, &self.player.caption);
        self.player.change(|state| {
            state.scene = Arc::new(scene);
            state.frames += 1;
        });
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_restart_ends_the_playback_and_the_next_has_the_new_controls() {
        let player = Player::new(vec![Control::new("threads", DOWN_UP, [1, 2], 0)], "A caption.".to_owned());
        let first = player.next_playback().unwrap();
        assert!(first.show(Scene::default()));

        player.restart(|state| state.controls[0].chosen = 1);
        assert!(!first.show(Scene::default()));
        assert_eq!(player.lock().frames, 1);
        assert_eq!(first.chosen("threads"), 0);
        assert_eq!(player.next_playback().unwrap().chosen("threads"), 1);

        player.change(|state| state.closed = true);
        assert!(player.next_playback().is_none());
    }
}
