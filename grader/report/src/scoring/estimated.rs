//! The points for speed, in a course that gives them by estimates.

use parlab_lab::manifest::SpeedScale;

use super::share::Award;
use super::speed;
use crate::estimate::LadderEstimate;

pub(super) fn award(ladder: Option<&LadderEstimate>, card_key: &str, scale: SpeedScale) -> Award {
    let audited = ladder.and_then(|ladder| Some((ladder, ladder.audit.as_ref()?)));
    let Some((ladder, audit)) = audited.filter(|(_, audit)| audit.card_key == card_key) else {
        return (None, "its time has not been estimated for the course's card".to_owned());
    };
    if let Some(doubt) = &audit.doubt {
        return (None, format!("its estimate needs a person's judgement, because {doubt}"));
    }
    let (share, reason) = speed::award(&ladder.as_timing(), scale);
    (share, format!("on {} ({}), {reason}", ladder.input.input, ladder.own.label()))
}
