//! A bit for each vertex.
//!
//! Changed: a bitmap says which vertices are reached, and bottom-up steps from one unreached vertex straight to the next.
//! Limit relieved: passes over all the vertices in every level, and their branches, which the processor cannot foresee.

use std::sync::atomic::{AtomicI32, AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

struct Search<'a> {
    row_start: &'a [u32],
    neighbours: &'a [u32],
    parent: Vec<AtomicI32>,
    /// One bit for each vertex, which is set once it has a parent.
    reached: Vec<AtomicU64>,
}

impl Search<'_> {
    fn edges(&self, v: u32) -> &[u32] {
        &self.neighbours[self.row_start[v as usize] as usize..self.row_start[v as usize + 1] as usize]
    }

    fn is_reached(&self, v: u32) -> bool {
        self.reached[v as usize / 64].load(Relaxed) >> (v % 64) & 1 == 1
    }

    /// Whether this call is the one that gives `w` its parent.
    fn claim(&self, w: u32, v: u32) -> bool {
        let bit = 1 << (w % 64);
        let is_first = self.reached[w as usize / 64].fetch_or(bit, Relaxed) & bit == 0;
        if is_first {
            self.parent[w as usize].store(v as i32, Relaxed);
        }
        is_first
    }

    /// The level after `frontier`, from the frontier's edges.
    fn top_down(&self, frontier: &[u32]) -> Vec<u32> {
        let expand = |mut next: Vec<u32>, &v: &u32| {
            next.extend(self.edges(v).iter().filter(|&&w| !self.is_reached(w) && self.claim(w, v)));
            next
        };
        frontier.par_iter().fold(Vec::new, expand).collect::<Vec<_>>().concat()
    }

    /// The next level, from the edges of the vertices that are left. Any reached neighbour of theirs is in the frontier:
    /// one of an earlier level would have claimed them already.
    fn bottom_up(&self) -> Vec<u32> {
        let look = |mut next: Vec<u32>, (word, reached): (usize, &AtomicU64)| {
            let mut left = !reached.load(Relaxed);
            while left != 0 {
                let v = 64 * word as u32 + left.trailing_zeros();
                left &= left - 1;
                let Some(parent) = self.parent.get(v as usize) else { break };
                if let Some(&w) = self.edges(v).iter().find(|&&w| self.is_reached(w)) {
                    parent.store(w as i32, Relaxed);
                    next.push(v);
                }
            }
            next
        };
        let parts: Vec<_> = self.reached.par_iter().enumerate().fold(Vec::new, look).collect();
        // Only now may the new level count as reached. Its vertices are in order, so each word is written once.
        parts.par_iter().flat_map_iter(|part| part.chunk_by(|a, b| a / 64 == b / 64)).for_each(|word| {
            let bits = word.iter().fold(0, |bits, v| bits | 1 << (v % 64));
            self.reached[word[0] as usize / 64].fetch_or(bits, Relaxed);
        });
        parts.concat()
    }
}

pub fn bfs(row_start: &[u32], neighbours: &[u32], parent: &mut [i32], source: usize) {
    let search = Search {
        row_start,
        neighbours,
        parent: parent.par_iter().map(|_| AtomicI32::new(-1)).collect(),
        reached: (0..parent.len().div_ceil(64)).map(|_| AtomicU64::new(0)).collect(),
    };
    let mut frontier = vec![source as u32];
    search.claim(source as u32, source as u32);
    while !frontier.is_empty() {
        let edges: usize = frontier.par_iter().map(|&v| search.edges(v).len()).sum();
        // Bottom-up visits every vertex that is left, which pays once the frontier has about as many edges.
        frontier = if edges > parent.len() { search.bottom_up() } else { search.top_down(&frontier) };
    }
    parent.par_iter_mut().zip(search.parent).for_each(|(parent, found)| *parent = found.into_inner());
}
