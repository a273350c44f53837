//! The points of each track, as a course file changes them.

use std::collections::BTreeMap;

use parlab_base::toml_file::TomlError;
use parlab_lab::manifest::{CaseGroup, Points, SpeedScale, TrackPlan};
use parlab_lab::{Lab, Track};
use serde::Deserialize;
use toml::Spanned;

use crate::bounded::{Bounded, Quantity};

/// The `points` of a course file.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(transparent)]
pub struct RubricChanges(BTreeMap<Track, Spanned<PointsChange>>);

/// A key that is left out keeps the lab's value.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct PointsChange {
    correct: Option<Quantity>,
    parallel: Option<Quantity>,
    speed: Option<Quantity>,
    counters: Option<Quantity>,
    partial_credit: Option<Bounded<1>>,
    speed_scale: Option<SpeedScale>,
    parallel_with_speed: Option<bool>,
    groups: Option<Vec<CaseGroup>>,
}

impl PointsChange {
    /// Whether it is a whole rubric as release 0.1.0 wrote one. Such a table must give the marks that it gave then.
    fn is_first_rubric(&self) -> bool {
        matches!(
            self,
            Self {
                correct: Some(_),
                speed: Some(_),
                parallel: None,
                partial_credit: None,
                speed_scale: None,
                parallel_with_speed: None,
                groups: None,
                ..
            }
        )
    }
}

/// The lab's own rubric, as a course file writes it.
pub fn as_toml(lab: &Lab) -> String {
    let table = |(track, plan): (&Track, &TrackPlan)| {
        let Points { correct, parallel, speed, counters, partial_credit, speed_scale, .. } = &plan.points;
        let counters = plan.counters.as_ref().map(|_| format!("counters = {counters}\n")).unwrap_or_default();
        let scale = if *speed_scale == SpeedScale::Ladder { "ladder" } else { "proportional" };
        let with_speed = match plan.points.parallel_with_speed {
            true => {
                "parallel_with_speed = true # With false, `parallel` counts under --correctness-only too.\n"
            }
            false => "",
        };
        format!(
            "[points.{track}]\ncorrect = {correct}\nparallel = {parallel}\nspeed = {speed}\n{counters}\
             partial_credit = {partial_credit} # The most that a near miss earns, as a share of `correct`.\n\
             speed_scale = \"{scale}\"\n{with_speed}\n"
        )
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

    /// The rubric on a course platform.
    pub fn hosted(&self, lab: &Lab, track: Track) -> Points {
        without_speed(self.apply(lab, track))
    }

    pub fn apply(&self, lab: &Lab, track: Track) -> Points {
        let is_old = self.0.get(&track).is_some_and(|change| change.get_ref().is_first_rubric());
        self.change(track, if is_old { lab.first_points(track) } else { lab.points(track) })
    }

    /// `own`, with every key that the file gives for `track`.
    pub fn change(&self, track: Track, own: Points) -> Points {
        let Some(change) = self.0.get(&track).map(Spanned::get_ref) else { return own };
        let either = |changed: Option<Quantity>, own| changed.map_or(own, |amount| amount.0);
        Points {
            estimated_card: None,
            correct: either(change.correct, own.correct),
            parallel: either(change.parallel, own.parallel),
            speed: either(change.speed, own.speed),
            counters: either(change.counters, own.counters),
            partial_credit: change.partial_credit.map_or(own.partial_credit, |share| share.0),
            speed_scale: change.speed_scale.unwrap_or(own.speed_scale),
            parallel_with_speed: change.parallel_with_speed.unwrap_or(own.parallel_with_speed),
            groups: change.groups.clone().unwrap_or(own.groups),
        }
    }
}

/// A share of a core cannot judge speed, unless that is estimated.
pub fn without_speed(points: Points) -> Points {
    Points { speed: if points.estimated_card.is_some() { points.speed } else { 0.0 }, ..points }
}
