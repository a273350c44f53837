//! Sharing a machine's cards: one run on a card at a time, and no more runs on a card that has failed.
//!
//! A lease belongs to a thread's [`Seat`], and not to one runner. So a solution and its rivals are timed on the
//! same card, and a thread never waits for itself.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, MutexGuard, Once, OnceLock, PoisonError, Weak};
use std::time::Duration;

use parlab_cuda::{DeviceInfo, Toolchain};

use super::examine::examine;
use super::lock::{self, Lock};
use crate::error::Result;
use crate::{terminal, words};

const POLL: Duration = Duration::from_millis(40);
/// A sound card passes its test in a second or two.
const TEST_TIME: Duration = Duration::from_secs(30);
/// Work under which this many cards have failed may be the cause, and gets no other.
const MOST_CARDS_LOST: usize = 2;

/// One card that this process may use.
#[derive(Debug)]
pub struct Slot {
    pub ordinal: u32,
    pub info: DeviceInfo,
    failure: OnceLock<String>,
}

impl Slot {
    pub fn uuid(&self) -> &str {
        self.info.uuid.as_deref().unwrap_or_default()
    }

    /// Why it was taken out, as a sentence.
    pub fn failure(&self) -> Option<&str> {
        self.failure.get().map(String::as_str)
    }
}

#[derive(Debug)]
pub struct Cards {
    toolchain: Toolchain,
    pub slots: Vec<Slot>,
    /// How many leases this process holds. A card is locked and unlocked only under this mutex.
    leased: Mutex<usize>,
}

#[derive(Debug)]
struct Lease {
    cards: Arc<Cards>,
    index: usize,
    lock: Option<Lock>,
}

impl Cards {
    pub fn new(toolchain: Toolchain, cards: impl IntoIterator<Item = (u32, DeviceInfo)>) -> Self {
        let slots = cards.into_iter().map(|(ordinal, info)| Slot { ordinal, info, failure: OnceLock::new() });
        Self { toolchain, slots: slots.collect(), leased: Mutex::default() }
    }

    pub fn any_left(&self) -> bool {
        self.slots.iter().any(|slot| slot.failure().is_none())
    }

    pub fn has_failed(&self, uuid: &str) -> bool {
        self.slots.iter().any(|slot| slot.uuid() == uuid && slot.failure().is_some())
    }

    /// A sentence on each card that was taken out.
    pub fn failures(&self) -> Vec<&str> {
        self.slots.iter().filter_map(Slot::failure).collect()
    }

    fn leased(&self) -> MutexGuard<'_, usize> {
        self.leased.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for a free card. `None` if all have failed.
    fn lease(self: &Arc<Self>) -> Option<Lease> {
        static WAITING: Once = Once::new();
        static UNLOCKED: Once = Once::new();
        while self.any_left() {
            let mut leased = self.leased();
            for (index, slot) in self.slots.iter().enumerate().filter(|(_, slot)| slot.failure().is_none()) {
                let lock = match Lock::try_take(slot.uuid()) {
                    Ok(None) => continue,
                    Ok(lock) => lock,
                    Err(error) => {
                        UNLOCKED.call_once(|| terminal::note(&words::sentence(&cannot_lock(&error))));
                        None
                    }
                };
                // Its last holder may have taken it out just now.
                if slot.failure().is_none() {
                    *leased += 1;
                    return Some(Lease { cards: Arc::clone(self), index, lock });
                }
            }
            // Threads of one run take turns without a word.
            if *leased == 0 && self.any_left() {
                WAITING.call_once(|| terminal::note("Waiting for a card: other runs hold them all."));
            }
            drop(leased);
            std::thread::sleep(POLL);
        }
        None
    }
}

pub fn cannot_lock(error: &std::io::Error) -> String {
    format!(
        "cards cannot be locked in {} ({error}), so two runs may share one; set {} to a folder that every user can write",
        lock::folder().display(),
        lock::FOLDER_VARIABLE
    )
}

impl Lease {
    fn slot(&self) -> &Slot {
        &self.cards.slots[self.index]
    }

    /// Tests the card, and takes it out if it fails.
    fn test(&self) -> Option<&str> {
        let slot = self.slot();
        if let Err(ailment) = examine(&self.cards.toolchain, Some(slot.ordinal), None, TEST_TIME) {
            let name = format!("Card {} ({}, {})", slot.ordinal, slot.info.name, slot.uuid());
            terminal::note(
                slot.failure.get_or_init(|| format!("{name} was taken out of this run: {ailment}.")),
            );
        }
        slot.failure()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut leased = self.cards.leased();
        self.lock = None;
        *leased -= 1;
    }
}

/// A thread's claim on a card, which is leased on first need and held while anyone holds the seat.
#[derive(Debug, Default)]
pub struct Seat {
    lease: OnceLock<Option<Lease>>,
    /// Whether the work in hand must keep to the simulator.
    pub is_barred: bool,
}

thread_local! {
    static SEAT: RefCell<Weak<Seat>> = const { RefCell::new(Weak::new()) };
}

impl Seat {
    pub fn current() -> Arc<Self> {
        let is_sound = |seat: &Arc<Self>| seat.held().is_none_or(|lease| lease.slot().failure().is_none());
        SEAT.with_borrow(Weak::upgrade).filter(is_sound).unwrap_or_else(|| Self::default().sit())
    }

    fn sit(self) -> Arc<Self> {
        let seat = Arc::new(self);
        SEAT.set(Arc::downgrade(&seat));
        seat
    }

    fn held(&self) -> Option<&Lease> {
        self.lease.get()?.as_ref()
    }

    /// This seat's card, after any wait for it. `None` if all have failed.
    pub fn card(&self, cards: &Arc<Cards>) -> Option<&Slot> {
        self.lease.get_or_init(|| cards.lease()).as_ref().map(Lease::slot)
    }
}

/// An outcome for which no card is to blame.
pub struct Trusted<T> {
    pub outcome: T,
    /// The UUID of the card that it ran on.
    pub card: Option<String>,
    /// What became of earlier attempts.
    pub notes: Vec<String>,
}

/// Runs `attempt`. After a suspect outcome its card is tested, and if that fails the attempt is made again.
pub fn on_a_sound_card<T>(
    mut attempt: impl FnMut() -> Result<T>,
    is_suspect: impl Fn(&T) -> bool,
) -> Result<Trusted<T>> {
    let (mut notes, mut was_turned_away) = (Vec::new(), false);
    loop {
        let is_barred = notes.len() >= MOST_CARDS_LOST;
        let seat = if is_barred { Seat { is_barred, ..Seat::default() }.sit() } else { Seat::current() };
        let outcome = attempt()?;
        match seat.lease.get().filter(|_| is_suspect(&outcome)) {
            // The last card failed while this attempt was waiting for it.
            Some(None) if !std::mem::replace(&mut was_turned_away, true) => continue,
            Some(Some(lease)) => {
                if let Some(failure) = lease.test() {
                    notes.push(format!("{failure} What had run on it was run again."));
                    continue;
                }
            }
            _ => {}
        }
        if is_barred {
            notes.push(
                "Two cards failed under this work, which may be the cause, so the simulator was used."
                    .to_owned(),
            );
        }
        return Ok(Trusted { outcome, card: seat.held().map(|lease| lease.slot().uuid().to_owned()), notes });
    }
}
