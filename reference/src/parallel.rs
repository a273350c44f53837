//! Parallel loops that share one copy of rayon's machinery.
//!
//! Each `par_iter` in the source compiles to its own splitter, jobs and latches, which would be a third of this
//! crate's code. These loops pass their tasks by `dyn`, so a task should be worth well over a call and a lock.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use crate::Tally;

fn for_each_index(count: usize, task: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().for_each(task);
}

/// Hands each item to `task`, with its position.
pub(crate) fn for_each<T: Send>(items: impl Iterator<Item = T>, task: impl Fn(usize, T) + Sync) {
    let items: Vec<_> = items.map(|item| Mutex::new(Some(item))).collect();
    for_each_index(items.len(), &|index| {
        let item = items[index].lock().unwrap_or_else(PoisonError::into_inner).take();
        task(index, item.expect("each index comes once"));
    });
}

/// What `task` gives for each index below `count`, in order.
pub(crate) fn map<T: Send>(count: usize, task: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let mut results: Vec<_> = (0..count).map(|_| None).collect();
    for_each(results.iter_mut(), |index, result| *result = Some(task(index)));
    results.into_iter().map(|result| result.expect("every task has run")).collect()
}

/// The tallies of each index below `count`, merged in order.
pub(crate) fn tally(count: usize, task: &(dyn Fn(usize) -> Tally + Sync)) -> Tally {
    (0..count).into_par_iter().map(task).reduce(Tally::default, Tally::merge)
}

#[cfg(test)]
mod tests {
    #[test]
    fn results_come_in_order_however_many_there_are() {
        for count in [0, 1, 1000] {
            assert_eq!(super::map(count, |index| 2 * index), (0..2 * count).step_by(2).collect::<Vec<_>>());
        }
    }
}
