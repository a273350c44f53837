//! Either direction, after Beamer, Asanovic and Patterson.
//!
//! Changed: when the frontier is large, each vertex that is not yet reached looks for a parent among its own neighbours.
//! Limit relieved: the work itself. Such a vertex stops at the first that will do, so most edges are never read.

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
        // Bottom-up visits every vertex, which pays once the frontier has about as many edges.
        frontier = if frontier.par_iter().map(|&v| edges(v).len()).sum::<usize>() > tree.len() {
            // Any reached neighbour is in the frontier: one of an earlier level would have claimed the vertex already.
            let reached: Vec<_> = tree.par_iter().map(|parent| parent.load(Relaxed) != -1).collect();
            let finds =
                |v: u32| edges(v).iter().find(|&&w| reached[w as usize]).is_some_and(|&w| claim(v, w));
            (0..tree.len() as u32).into_par_iter().filter(|&v| !reached[v as usize] && finds(v)).collect()
        } else {
            let expand = |&v: &u32| edges(v).iter().copied().filter(move |&w| claim(w, v));
            frontier.par_iter().flat_map_iter(expand).collect()
        };
    }
    parent.par_iter_mut().zip(tree).for_each(|(parent, found)| *parent = found.into_inner());
}
