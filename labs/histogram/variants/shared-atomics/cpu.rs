//! One table of atomic counters for all threads.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

pub fn histogram(values: &[u8], counts: &mut [u32]) {
    let table = [const { AtomicU32::new(0) }; 256];
    values.par_iter().for_each(|&value| {
        table[value as usize].fetch_add(1, Relaxed);
    });
    counts.copy_from_slice(&table.map(AtomicU32::into_inner));
}
