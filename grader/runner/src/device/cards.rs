//! A machine's cards: one run on a card at a time, and no more runs on a card that has failed.

use std::sync::{Arc, Mutex, Once};
use std::time::Duration;

use parlab_base::{format, parallel, terminal};
use parlab_cuda::{DeviceInfo, Toolchain};

use super::lock::{self, Lock};
use super::queries;

const POLL: Duration = Duration::from_millis(40);
/// A healthy card passes its test in a second or two.
const TEST_TIME: Duration = Duration::from_secs(30);

/// One card that this process may use.
#[derive(Debug)]
pub struct Slot {
    pub ordinal: u32,
    pub info: DeviceInfo,
    failure: Mutex<Option<String>>,
}

impl Slot {
    pub fn uuid(&self) -> &str {
        self.info.uuid.as_deref().unwrap_or_default()
    }

    /// Why it was taken out, as a sentence.
    pub fn failure(&self) -> Option<String> {
        parallel::lock(&self.failure).clone()
    }
}

#[derive(Debug)]
pub struct Cards {
    toolchain: Toolchain,
    pub slots: Vec<Slot>,
    /// How many leases this process holds. A card is locked and unlocked only under this mutex.
    leased: Mutex<usize>,
}

/// A card that no other run can have until this is dropped.
#[derive(Debug)]
pub(super) struct HeldCard {
    cards: Arc<Cards>,
    pub index: usize,
    lock: Option<Lock>,
}

impl Cards {
    pub fn new(toolchain: Toolchain, cards: impl IntoIterator<Item = (u32, DeviceInfo)>) -> Self {
        let slots =
            cards.into_iter().map(|(ordinal, info)| Slot { ordinal, info, failure: Mutex::default() });
        Self { toolchain, slots: slots.collect(), leased: Mutex::default() }
    }

    pub fn any_left(&self) -> bool {
        self.slots.iter().any(|slot| slot.failure().is_none())
    }

    pub fn has_failed(&self, uuid: &str) -> bool {
        self.slots.iter().any(|slot| slot.uuid() == uuid && slot.failure().is_some())
    }

    /// A sentence on each card that was taken out.
    pub fn failures(&self) -> Vec<String> {
        self.slots.iter().filter_map(Slot::failure).collect()
    }

    /// Waits for a free card. `None` if all have failed.
    pub(super) fn hold(self: &Arc<Self>) -> Option<HeldCard> {
        static WAITING: Once = Once::new();
        static UNLOCKED: Once = Once::new();
        while self.any_left() {
            let mut leased = parallel::lock(&self.leased);
            for (index, slot) in self.slots.iter().enumerate().filter(|(_, slot)| slot.failure().is_none()) {
                let lock = match Lock::try_take(slot.uuid()) {
                    Ok(None) => continue,
                    Ok(lock) => lock,
                    Err(error) => {
                        UNLOCKED.call_once(|| terminal::note(&format::sentence(&cannot_lock(&error))));
                        None
                    }
                };
                // Its last holder may have taken it out just now.
                if slot.failure().is_none() {
                    *leased += 1;
                    return Some(HeldCard { cards: Arc::clone(self), index, lock });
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

impl HeldCard {
    pub fn slot(&self) -> &Slot {
        &self.cards.slots[self.index]
    }

    /// Tests the card, and takes it out if it fails.
    pub fn test(&self) -> Option<String> {
        let slot = self.slot();
        if let Err(fault) = queries::test_device(&self.cards.toolchain, Some(slot.ordinal), None, TEST_TIME) {
            let name = format!("Card {} ({}, {})", slot.ordinal, slot.info.name, slot.uuid());
            let failure = format!("{name} was taken out of this run: {fault}.");
            terminal::note(&failure);
            *parallel::lock(&slot.failure) = Some(failure);
        }
        slot.failure()
    }
}

impl Drop for HeldCard {
    fn drop(&mut self) {
        let mut leased = parallel::lock(&self.cards.leased);
        self.lock = None;
        *leased -= 1;
    }
}
