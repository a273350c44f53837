//! Gives the attempts of an anonymous Canvas download their names, once a later download has them.

use std::collections::BTreeMap;

use crate::attempt::{Attempt, Owner};
use crate::download_format::DownloadFormat;

/// The place and the owner of each attempt, without the anonymous ones that a named download has replaced.
pub fn owners(attempts: &[Attempt]) -> impl Iterator<Item = (usize, &Owner)> {
    let on_canvas = |is_anonymous| {
        attempts.iter().filter(move |one| {
            one.owner.platform == DownloadFormat::Canvas && one.owner.anonymous == is_anonymous
        })
    };
    // An attachment has the same number in both downloads.
    let named: BTreeMap<_, _> = on_canvas(false).filter_map(|one| Some((one.serial?, &one.owner))).collect();
    let twins: BTreeMap<_, _> =
        on_canvas(true).filter_map(|one| Some((&one.owner.id, *named.get(&one.serial?)?))).collect();
    let unnamed = last_serials(on_canvas(true).filter(|one| !twins.contains_key(&one.owner.id)));
    let unseen =
        last_serials(on_canvas(false).filter(|one| twins.values().all(|twin| twin.id != one.owner.id)));
    // Those with no twin have handed in again, if the named download has later work for each of them.
    let are_replaced =
        unnamed.len() <= unseen.len() && unnamed.iter().zip(&unseen).all(|(old, new)| old < new);
    attempts.iter().enumerate().filter_map(move |(place, attempt)| {
        let owner = match twins.get(&attempt.owner.id) {
            _ if !attempt.owner.anonymous => &attempt.owner,
            Some(twin) if attempt.serial.is_none_or(|serial| !named.contains_key(&serial)) => twin,
            None if !are_replaced => &attempt.owner,
            _ => return None,
        };
        Some((place, owner))
    })
}

/// That of each owner's last attempt, highest first.
fn last_serials<'a>(attempts: impl Iterator<Item = &'a Attempt>) -> Vec<Option<u64>> {
    let mut by_owner = BTreeMap::<_, Option<u64>>::new();
    for attempt in attempts {
        let last = by_owner.entry(&attempt.owner.id).or_default();
        *last = attempt.serial.max(*last);
    }
    let mut serials: Vec<_> = by_owner.into_values().collect();
    serials.sort_by(|a, b| b.cmp(a));
    serials
}
