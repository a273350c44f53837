use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use rayon::prelude::*;

pub fn bfs(starts: &[u64], targets: &[u32], distance: &mut [i32], parent: &mut [i32], source: u32) {
    let found: Vec<_> = parent.iter().map(|_| AtomicI32::new(-1)).collect();
    distance.fill(-1);
    found[source as usize].store(source as i32, Relaxed);
    let (mut frontier, mut level) = (vec![source as usize], 0);
    while !frontier.is_empty() {
        frontier.iter().for_each(|&u| distance[u] = level);
        let found = &found;
        let claim = |&u: &usize| {
            let next = targets[starts[u] as usize..starts[u + 1] as usize].iter().map(|&v| v as usize);
            next.filter(move |&v| found[v].compare_exchange(-1, u as i32, Relaxed, Relaxed).is_ok())
        };
        frontier = frontier.par_iter().rev().flat_map_iter(claim).collect();
        level += 1;
    }
    parent.iter_mut().zip(found).for_each(|(parent, found)| *parent = found.into_inner());
}
