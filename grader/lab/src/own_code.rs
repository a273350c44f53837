//! The code of a lab of one's own that the grader runs for its own ends: the baseline, and the mistakes that teach.

use parlab_base::error::Result;

use crate::custom::prebuilt::Prebuilt;
use crate::lab::Lab;
use crate::layout::BASELINE;
use crate::submission::{Origin, Submission};
use crate::track::Track;

/// A mistake that is run to explain a wrong answer.
pub struct TeachingMistake {
    pub mistake: Submission,
    pub track: Track,
    pub diagnosis: String,
}

impl Lab {
    /// Whether its baseline can be run here. A handout has only a program in place of its source, or not even that.
    pub fn has_baseline(&self) -> bool {
        self.problem.custom().is_none_or(|custom| custom.has_baseline || custom.prebuilt.is_some())
    }

    /// The handout's programs, if `solution` is the baseline and they stand in for its source.
    pub fn prebuilt_for(&self, solution: &Submission) -> Option<&Prebuilt> {
        let custom = self.problem.custom().filter(|custom| !custom.has_baseline)?;
        custom.prebuilt.as_ref().filter(|_| solution.origin == Origin::Shipped(BASELINE.to_owned()))
    }

    /// The baseline of such a handout. Its file holds only the key of the sources that were built.
    pub(crate) fn baseline_stand_in(&self) -> Option<Submission> {
        let mut stand_in =
            Submission { origin: Origin::Shipped(BASELINE.to_owned()), files: Default::default() };
        let index = &self.prebuilt_for(&stand_in)?.index;
        stand_in.files.insert(index.baseline_file.clone(), index.sources.clone());
        Some(stand_in)
    }

    /// The tracks that the solution in the folder `path` may have. The baseline's need not be one that students get.
    pub(crate) fn tracks_at(&self, path: &str) -> impl Iterator<Item = Track> {
        let own = Some(self.baseline_track()).filter(|track| path == BASELINE && self.plan(*track).is_err());
        self.tracks().chain(own)
    }

    /// The same for one that has been read.
    pub fn tracks_of(&self, solution: &Submission) -> impl Iterator<Item = Track> {
        self.tracks_at(solution.label())
    }

    /// Those whose outputs may be like those of a wrong solution to `track`. The cpu track's also serve the gpu track.
    pub fn teaching_mistakes(&self, track: Track) -> Result<Vec<TeachingMistake>> {
        let mistakes = if self.problem.custom().is_some() { self.group("mistakes")? } else { Vec::new() };
        let mut all = Vec::new();
        for track in self.tracks().filter(|&other| other == track || other == Track::Cpu) {
            // A whole CUDA program takes seconds to build, so only the ladder's language is worth the wait.
            let is_quick = |mistake: &&Submission| {
                track != Track::Gpu || mistake.language(track) == self.own_language(track)
            };
            for mistake in mistakes.iter().filter(is_quick) {
                let stated = mistake
                    .stated_diagnosis(self, track)
                    .filter(|stated| self.manifest.diagnoses.contains_key(*stated));
                all.extend(stated.map(|stated| TeachingMistake {
                    mistake: mistake.clone(),
                    track,
                    diagnosis: stated.to_owned(),
                }));
            }
        }
        Ok(all)
    }
}
