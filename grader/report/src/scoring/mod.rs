//! Points, as a pure function of a track's stored findings and its rubric.

mod cases;
mod estimated;
mod parallel;
mod share;
mod speed;
#[cfg(test)]
mod tests;

use parlab_base::format::{self, figure, hundredths};
use parlab_lab::manifest::Points;

use crate::score::{Part, Score};
use crate::track::{CounterReport, TrackReport};
use crate::verdict::Verdict;

use share::Award;

pub use share::percent;
pub use speed::{MAX_SPREAD, MIN_BUSY_SHARE};

/// Why the simulator earns no points for speed.
pub const NEEDS_A_CARD: &str = "the simulator has no times; speed needs a card";

pub fn score(track: &TrackReport, points: &Points) -> Score {
    let part = |name: &str, possible: f64, (share, reason): Award| Part {
        name: name.to_owned(),
        earned: share.map(|share| hundredths(share * possible)),
        possible,
        reason,
    };
    let is_credited = points.credits_failing_work() && track.may_be_a_near_miss();
    let failed = || {
        let only = if is_credited { ", and only work that passes earns these points" } else { "" };
        (track.verdict.is_judged().then_some(0.0), format!("the verdict is {}{only}", track.verdict.words()))
    };
    let if_passed =
        |award: &dyn Fn() -> Award| if track.verdict == Verdict::Passed { award() } else { failed() };
    let of_cases = |only: Option<&[String]>| match is_credited {
        true => cases::near_miss(track, only, points.partial_credit),
        false => if_passed(&|| (Some(1.0), "every case passed".to_owned())),
    };

    let mut parts = vec![part("correct", points.correct, of_cases(None))];
    parts.extend(
        points.groups.iter().map(|group| part(&group.name, group.points, of_cases(Some(&group.cases)))),
    );
    let parallel = part("parallel", points.parallel, if_passed(&|| parallel::award(track.sharing.as_ref())));
    let speed = part(
        "speed",
        points.speed,
        if_passed(&|| match &track.timing {
            _ if points.estimated_card.is_some() => {
                let card_key = points.estimated_card.as_deref().unwrap_or_default();
                estimated::award(track.estimate.as_ref(), card_key, points.speed_scale)
            }
            Some(timing) => speed::award(timing, points.speed_scale),
            None if track.simulated => (None, NEEDS_A_CARD.to_owned()),
            None => (None, "nothing was timed".to_owned()),
        }),
    );
    if points.parallel_with_speed && points.speed > 0.0 && points.parallel > 0.0 {
        parts.push(joined(parallel, speed));
    } else {
        parts.extend([parallel, speed]);
    }
    let counted = if_passed(&|| match &track.counters {
        Some(counted) => counters(counted, track.timeline.is_some()),
        None => (None, "the simulator's counters were not read".to_owned()),
    });
    parts.push(part("counters", points.counters, counted));
    Score::of(parts.into_iter().filter(|part| part.possible > 0.0).collect())
}

/// Both as the one part for speed.
fn joined(parallel: Part, speed: Part) -> Part {
    let explained = |part: &Part, earned: f64| {
        format!(
            "{} of {} for {}: {}",
            format::points(earned),
            format::points(part.possible),
            part.name,
            part.reason
        )
    };
    let reason = match (parallel.earned, speed.earned) {
        (None, Some(_)) => parallel.reason,
        (Some(first), Some(second)) if parallel.reason != speed.reason => {
            format!("{}. And {}", explained(&parallel, first), explained(&speed, second))
        }
        _ => speed.reason,
    };
    let earned = parallel.earned.zip(speed.earned).map(|(first, second)| hundredths(first + second));
    Part { name: speed.name, earned, possible: parallel.possible + speed.possible, reason }
}

fn counters(counters: &CounterReport, has_timeline: bool) -> Award {
    if !counters.comparable {
        return (None, format!("the limits are for NVRTC's code, and this is {}'s", counters.compiler));
    }
    let over: Vec<_> = counters.measures.iter().filter(|measure| measure.value > measure.limit).collect();
    let reasons: Vec<_> = over
        .iter()
        .map(|measure| {
            format!("{} is {}, over the limit of {}", measure.name, figure(measure.value), measure.limit)
        })
        .collect();
    let reason = if over.is_empty() {
        "every counter is within its limit".to_owned()
    } else {
        reasons.join("; ")
            + if has_timeline { "; see the report's timeline" } else { "; see `parlab profile`" }
    };
    (Some(1.0 - over.len() as f64 / counters.measures.len().max(1) as f64), reason)
}
