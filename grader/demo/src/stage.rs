//! What a demo and its audience share: the newest frame, and the controls.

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
}

pub const ACROSS: [&str; 2] = ["ArrowLeft", "ArrowRight"];
pub const UPWARDS: [&str; 2] = ["ArrowDown", "ArrowUp"];

impl Control {
    pub fn new(
        name: &'static str,
        keys: [&'static str; 2],
        choices: impl IntoIterator<Item = impl ToString>,
        chosen: usize,
    ) -> Self {
        Self { name, keys, choices: choices.into_iter().map(|choice| choice.to_string()).collect(), chosen }
    }
}

#[derive(Debug, Clone, Default)]
pub struct State {
    pub scene: Arc<Scene>,
    /// Counts the frames shown.
    pub frames: u64,
    /// Counts everything that a page should redraw for.
    pub version: u64,
    pub controls: Vec<Control>,
    pub paused: bool,
    pub photo: Option<Arc<Gray>>,
    pub closed: bool,
    /// Changes whenever the demo is to start again.
    take: u64,
}

pub struct Stage {
    state: Mutex<State>,
    changed: Condvar,
    /// Which machine and which solution; it stands under every frame.
    label: String,
}

impl Stage {
    pub fn new(controls: Vec<Control>, label: String) -> Self {
        Self { state: Mutex::new(State { controls, ..State::default() }), changed: Condvar::new(), label }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.lock();
        change(&mut state);
        state.version += 1;
        self.changed.notify_all();
    }

    /// Changes the state, and has the demo start again from it.
    pub fn restart(&self, change: impl FnOnce(&mut State)) {
        self.change(|state| {
            change(state);
            state.take = state.take + 1;
            state.paused = false;
        });
    }

    /// The state once it is `ready`, or after `patience`.
    pub fn wait(&self, patience: Duration, ready: impl Fn(&State) -> bool) -> State {
        let waited = self.changed.wait_timeout_while(self.lock(), patience, |state| !ready(state));
        waited.unwrap_or_else(PoisonError::into_inner).0.clone()
    }

    /// `None` once the stage is closed.
    pub fn next_take(&self) -> Option<Take<'_>> {
        let start = self.lock().clone();
        (!start.closed).then(|| Take { stage: self, start, shown: Mutex::new(None) })
    }
}

/// One run of a demo, with the controls as they stood at its start.
pub struct Take<'a> {
    stage: &'a Stage,
    start: State,
    shown: Mutex<Option<Instant>>,
}

impl Take<'_> {
    /// The place of a control's choice among its choices.
    pub fn chosen(&self, name: &str) -> usize {
        self.start.controls.iter().find(|control| control.name == name).map_or(0, |control| control.chosen)
    }

    /// The viewer's own photograph.
    pub fn photo(&self) -> Option<&Gray> {
        self.start.photo.as_deref()
    }

    fn is_over(&self, state: &State) -> bool {
        state.take != self.start.take || state.closed
    }

    /// Waits out a pause, and says whether the take goes on.
    pub fn goes_on(&self) -> bool {
        let paused =
            self.stage.changed.wait_while(self.stage.lock(), |state| state.paused && !self.is_over(state));
        !self.is_over(&paused.unwrap_or_else(PoisonError::into_inner))
    }

    /// Waits this long, or until the take is over. Says whether it goes on.
    pub fn hold(&self, time: Duration) -> bool {
        self.stage.wait(time, |state| self.is_over(state));
        self.goes_on()
    }

    /// Leaves the last frame up until the take is over.
    pub fn rest(&self) {
        while self.hold(Duration::from_secs(3600)) {}
    }

    /// Shows a frame, and says whether the take goes on.
    pub fn show(&self, mut scene: Scene) -> bool {
        let mut shown = self.shown.lock().unwrap_or_else(PoisonError::into_inner);
        if !self.hold(shown.map_or(Duration::ZERO, |then| FRAME_TIME.saturating_sub(then.elapsed()))) {
            return false;
        }
        *shown = Some(Instant::now());
        scene.text([MARGIN, HEIGHT - 16.0], 24.0, Ink::GRAY, &self.stage.label);
        self.stage.change(|state| (state.scene, state.frames) = (Arc::new(scene), state.frames + 1));
        true
    }
}
