//! Breadth-first search on the CPU. README.md has the definition and the tasks.

#[allow(unused_imports)]
use rayon::prelude::*;

/// Writes each vertex's parent in a breadth-first tree from `source`, or -1. `parent` starts as junk.
/// The neighbours of v are `neighbours[row_start[v]..row_start[v + 1]]`.
pub fn bfs(row_start: &[u32], neighbours: &[u32], parent: &mut [i32], source: usize) {
    // TODO: replace these two lines.
    let _ = (row_start, neighbours, parent, source);
    todo!()
}
