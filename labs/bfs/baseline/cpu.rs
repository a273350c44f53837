//! A search on one thread. It is timed as the baseline; checker.c says which answers are right.

use std::collections::VecDeque;

pub fn bfs(row_start: &[u32], neighbours: &[u32], parent: &mut [i32], source: usize) {
    parent.fill(-1);
    parent[source] = source as i32;
    let mut queue = VecDeque::from([source]);
    while let Some(v) = queue.pop_front() {
        for edge in row_start[v]..row_start[v + 1] {
            let w = neighbours[edge as usize] as usize;
            if parent[w] == -1 {
                parent[w] = v as i32;
                queue.push_back(w);
            }
        }
    }
}
