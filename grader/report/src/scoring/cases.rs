//! The points that work which failed earns for the cases and the values that it has right.

use std::collections::BTreeMap;

use parlab_base::format::counted;

use super::share::{Award, percent};
use crate::credit::CaseCredit;
use crate::track::TrackReport;

/// Less than this is what luck gives to an answer that took no work.
const LUCK: f64 = 0.05;

/// For `correct`, or with `only` for a group of those cases. `most` is the rubric's share for a near miss.
pub(super) fn near_miss(track: &TrackReport, only: Option<&[String]>, most: f64) -> Award {
    let verdict = track.verdict.words();
    let Some(all) = &track.credit else {
        return (
            None,
            format!(
                "the verdict is {verdict}, and its partial credit has not been worked out; grade it again"
            ),
        );
    };
    if all.is_empty() {
        return (Some(0.0), format!("the verdict is {verdict}, and it does not meet the lab's requirements"));
    }
    if mean_share(all.iter()) < LUCK {
        let reason = "it has no more right than a constant, a copy of the input or chance would have";
        return (Some(0.0), format!("the verdict is {verdict}, and {reason}"));
    }
    let own = || all.iter().filter(|case| only.is_none_or(|names| names.contains(&case.name)));
    let (passed, ran) = (own().filter(|case| case.passed).count(), own().count());
    let hidden = if own().any(|case| case.hidden) { ", hidden ones included" } else { "" };
    // The verdict's own walk leaves cases out after a failure, so its count may be another.
    let tally = format!("run again on {}{hidden}, it passed {passed}", counted(ran, "case", "cases"));
    if only.is_some() && passed == ran && ran > 0 {
        return (Some(1.0), tally);
    }
    if most == 0.0 {
        return (Some(0.0), format!("{tally}, and these points need all"));
    }
    let share = mean_share(own());
    let reason = format!(
        "the verdict is {verdict}; {tally}, and on average a case has {} of its values right, not counting those \
         that are right for no work; a near miss earns that share of {} of these points",
        percent(share),
        percent(most)
    );
    (Some(most * share), reason)
}

/// Each case counts once, however many rounds and precisions it has.
fn mean_share<'a>(rounds: impl Iterator<Item = &'a CaseCredit>) -> f64 {
    let mean = |shares: &[f64]| shares.iter().sum::<f64>() / shares.len().max(1) as f64;
    let mut cases = BTreeMap::<_, Vec<f64>>::new();
    for (round, share) in rounds.filter_map(|round| Some((round, round.share()?))) {
        cases.entry((round.hidden, &round.name)).or_default().push(share);
    }
    mean(&Vec::from_iter(cases.values().map(|shares| mean(shares))))
}
