//! A piece of work's claim on a card, and what happens when that card fails under it.

use std::sync::{Arc, Mutex};

use parlab_base::error::Result;
use parlab_base::parallel;

use super::cards::{Cards, HeldCard, Slot};

/// Work under which this many cards have failed may be the cause, and gets no other.
const MOST_CARDS_LOST: usize = 2;

/// A claim on one card, which is taken on first need and held until the last clone is dropped.
///
/// Solutions that run side by side must share one: they are then timed on the same card, and none waits for another.
#[derive(Debug, Clone, Default)]
pub struct Lease {
    claim: Arc<Mutex<Claim>>,
    simulator_only: bool,
}

#[derive(Debug, Default)]
enum Claim {
    #[default]
    Unused,
    Held(HeldCard),
    /// Every card had failed.
    Refused,
}

impl Lease {
    pub(super) fn is_simulator_only(&self) -> bool {
        self.simulator_only
    }

    /// Its card, after any wait for it. `None` if all have failed.
    pub(super) fn card<'a>(&self, cards: &'a Arc<Cards>) -> Option<&'a Slot> {
        let mut claim = parallel::lock(&self.claim);
        if let Claim::Unused = *claim {
            *claim = cards.hold().map_or(Claim::Refused, Claim::Held);
        }
        if let Claim::Held(held) = &*claim { cards.slots.get(held.index) } else { None }
    }
}

/// An outcome for which no card is to blame.
pub struct OnHealthyCard<T> {
    pub outcome: T,
    /// The UUID of the card that it ran on.
    pub card: Option<String>,
    /// What became of earlier attempts.
    pub notes: Vec<String>,
}

/// Runs `attempt`. After a suspect outcome its card is tested, and if that fails the attempt is made again.
pub fn on_a_healthy_card<T>(
    mut attempt: impl FnMut(&Lease) -> Result<T>,
    is_suspect: impl Fn(&T) -> bool,
) -> Result<OnHealthyCard<T>> {
    let mut notes = Vec::new();
    let mut was_refused = false;
    loop {
        let lease = Lease { simulator_only: notes.len() >= MOST_CARDS_LOST, ..Lease::default() };
        let outcome = attempt(&lease)?;
        let claim = parallel::lock(&lease.claim);
        match &*claim {
            _ if !is_suspect(&outcome) => {}
            // The last card failed while this attempt was waiting for it.
            Claim::Refused if !std::mem::replace(&mut was_refused, true) => continue,
            Claim::Held(held) => {
                if let Some(failure) = held.test() {
                    notes.push(format!("{failure} What had run on it was run again."));
                    continue;
                }
            }
            _ => {}
        }
        if lease.simulator_only {
            notes.push(
                "Two cards failed under this work, which may be the cause, so the simulator was used."
                    .to_owned(),
            );
        }
        let card = if let Claim::Held(held) = &*claim { Some(held.slot().uuid().to_owned()) } else { None };
        return Ok(OnHealthyCard { outcome, card, notes });
    }
}
