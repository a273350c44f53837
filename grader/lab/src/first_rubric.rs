//! The rubric that the built-in labs had in release 0.1.0. What was stored with that release is still marked by it.

use crate::lab::Lab;
use crate::manifest;
use crate::points::{Points, SpeedScale};
use crate::track::Track;

/// The labs of that release. Later ones have only ever had their own rubric.
const FIRST_LABS: [&str; 7] =
    ["fdtd", "mpi-broadcast", "mpi-sobel", "nbody", "reduce", "sobel", "sobel-batch"];

impl Lab {
    /// Whether its `lab.toml` is that of the built-in lab of its name, as in a bundle's copy.
    fn is_built_in(&self) -> bool {
        let text = |folder: &crate::Folder| folder.text(manifest::FILE).ok().flatten();
        self.catalog.built_in(&self.name).is_some_and(|own| text(&own) == text(&self.folder))
    }

    /// The points of `track` then. A lab of one's own has the same as ever.
    pub fn first_points(&self, track: Track) -> Points {
        let [correct, speed, counters] = match (self.name.as_str(), track) {
            (name, _) if !FIRST_LABS.contains(&name) || !self.is_built_in() => return self.points(track),
            ("sobel-batch", Track::Cpu) => [25.0, 15.0, 0.0],
            ("sobel-batch", _) => [30.0, 21.0, 9.0],
            (_, Track::Cpu) => [30.0, 20.0, 0.0],
            (_, Track::Gpu) => [30.0, 15.0, 5.0],
            (_, Track::Mpi) => [70.0, 30.0, 0.0],
        };
        Points { correct, speed, counters, ..Points::default() }
    }

    /// The par of `track` then, where it is another now. That holds for a later copy of a built-in lab too.
    pub fn first_par(&self, track: Track) -> Option<&'static str> {
        let par = match (self.name.as_str(), track) {
            ("reduce", Track::Cpu) | ("mpi-sobel", Track::Mpi) => "01-plain",
            ("fdtd", Track::Gpu) => "02-fused-kernel",
            _ => return None,
        };
        (self.plan(track).ok()?.points.speed_scale == SpeedScale::Ladder).then_some(par)
    }

    /// Marks `track` by `points` from now on. Speed in proportion goes with the par that the lab had for that.
    pub fn set_points(&mut self, track: Track, points: Points) {
        let par = self
            .first_par(track)
            .filter(|_| points.speed_scale == SpeedScale::Proportional && self.is_built_in());
        let Some(plan) = self.manifest.tracks.get_mut(&track) else { return };
        plan.points = points;
        if let Some((timing, par)) = plan.timing.as_mut().zip(par) {
            par.clone_into(timing.par.get_mut());
        }
    }

    /// The lab with the rubric that it had then.
    #[must_use]
    pub fn with_first_rubric(mut self) -> Self {
        for track in Vec::from_iter(self.tracks()) {
            self.set_points(track, self.first_points(track));
        }
        self
    }
}
