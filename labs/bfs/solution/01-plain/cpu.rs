//! One level after another, with each frontier shared among the threads. A compare-and-swap decides who gets a vertex.

use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use rayon::prelude::*;

pub fn bfs(row_start: &[u32], neighbours: &[u32], parent: &mut [i32], source: usize) {
    let edges = |v: u32| &neighbours[row_start[v as usize] as usize..row_start[v as usize + 1] as usize];
    let tree: Vec<_> = parent.par_iter().map(|_| AtomicI32::new(-1)).collect();
    // Most vertices have a parent already, so it looks before it swaps.
    let claim = |w: u32, v: u32| {
        let parent = &tree[w as usize];
        parent.load(Relaxed) == -1 && parent.compare_exchange(-1, v as i32, Relaxed, Relaxed).is_ok()
    };
    let mut frontier = vec![source as u32];
    claim(source as u32, source as u32);
    while !frontier.is_empty() {
        let expand = |&v: &u32| edges(v).iter().copied().filter(move |&w| claim(w, v));
        frontier = frontier.par_iter().flat_map_iter(expand).collect();
    }
    parent.par_iter_mut().zip(tree).for_each(|(parent, found)| *parent = found.into_inner());
}
