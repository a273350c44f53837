//! The values that the current job gives to a solution's tunables.

use std::sync::{Mutex, PoisonError};

use crate::wire::Tunable;

static TUNABLES: Mutex<Vec<Tunable>> = Mutex::new(Vec::new());

pub(crate) fn set(tunables: &[Tunable]) {
    *TUNABLES.lock().unwrap_or_else(PoisonError::into_inner) = tunables.to_vec();
}

pub(crate) fn get(name: &str) -> Option<u32> {
    let tunables = TUNABLES.lock().unwrap_or_else(PoisonError::into_inner);
    tunables.iter().find(|tunable| tunable.name == name).map(|tunable| tunable.value)
}
