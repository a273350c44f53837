//! The points of each track, as a course file changes them.

use std::collections::BTreeMap;

use parlab_base::toml_file::TomlError;
use parlab_lab::manifest::{Points, TrackPlan};
use parlab_lab::{Lab, Track};
use serde::Deserialize;
use toml::Spanned;

use crate::bounded::Quantity;

/// The `points` of a course file.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(transparent)]
pub struct RubricChanges(BTreeMap<Track, Spanned<PointsChange>>);

/// A part that is left out keeps the lab's points.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
struct PointsChange {
    correct: Option<Quantity>,
    speed: Option<Quantity>,
    counters: Option<Quantity>,
}

/// The lab's own rubric, as a course file writes it.
pub fn as_toml(lab: &Lab) -> String {
    let table = |(track, plan): (&Track, &TrackPlan)| {
        let Points { correct, speed, counters } = plan.points;
        let counters = plan.counters.as_ref().map(|_| format!("counters = {counters}\n")).unwrap_or_default();
        format!("[points.{track}]\ncorrect = {correct}\nspeed = {speed}\n{counters}\n")
    };
    lab.manifest.tracks.iter().map(table).collect()
}

impl RubricChanges {
    pub fn check(&self, lab: &Lab) -> Result<(), TomlError> {
        for (&track, change) in &self.0 {
            let plan = lab.plan(track).map_err(|error| TomlError::new(change.span(), error.message))?;
            let points = self.apply(lab, track);
            let parts = [
                ("speed", points.speed, plan.timing.is_some()),
                ("counters", points.counters, plan.counters.is_some()),
            ];
            if let Some((part, ..)) =
                parts.iter().find(|&&(_, points, is_measured)| points > 0.0 && !is_measured)
            {
                return Err(TomlError::new(
                    change.span(),
                    format!("{} measures no {part} on its {track} track; give it 0 points", lab.name),
                ));
            }
        }
        Ok(())
    }

    /// The rubric on a course platform, where a share of a core cannot judge speed.
    pub fn hosted(&self, lab: &Lab, track: Track) -> Points {
        Points { speed: 0.0, ..self.apply(lab, track) }
    }

    pub fn apply(&self, lab: &Lab, track: Track) -> Points {
        let own = lab.plan(track).map(|plan| plan.points).unwrap_or_default();
        let Some(change) = self.0.get(&track).map(Spanned::get_ref) else { return own };
        let either = |changed: Option<Quantity>, own| changed.map_or(own, |amount| amount.0);
        Points {
            correct: either(change.correct, own.correct),
            speed: either(change.speed, own.speed),
            counters: either(change.counters, own.counters),
        }
    }
}
