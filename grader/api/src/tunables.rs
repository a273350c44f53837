//! The values that the current job gives to a solution's tunables, and its number of threads.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use crate::wire::{CallBatch, Tunable};

static THREADS: AtomicU32 = AtomicU32::new(1);

static TUNABLES: Mutex<Vec<Tunable>> = Mutex::new(Vec::new());

pub(crate) fn threads() -> u32 {
    THREADS.load(Relaxed)
}

pub(crate) fn set(job: &CallBatch) {
    THREADS.store(job.threads, Relaxed);
    *TUNABLES.lock().unwrap_or_else(PoisonError::into_inner) = job.tunables.clone();
}

pub(crate) fn get(name: &str) -> Option<u32> {
    let tunables = TUNABLES.lock().unwrap_or_else(PoisonError::into_inner);
    tunables.iter().find(|tunable| tunable.name == name).map(|tunable| tunable.value)
}
