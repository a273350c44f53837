//! It finds only the distances, and then gives each vertex the last of its neighbours that is a step nearer.

use rayon::prelude::*;

pub fn bfs(row_start: &[u32], neighbours: &[u32], parent: &mut [i32], source: usize) {
    let edges =
        |v: usize| neighbours[row_start[v] as usize..row_start[v + 1] as usize].iter().map(|&w| w as usize);
    let mut distance = vec![-1; parent.len()];
    let mut queue = std::collections::VecDeque::from([(source, 0)]);
    while let Some((v, steps)) = queue.pop_front() {
        if distance[v] == -1 {
            distance[v] = steps;
            queue.extend(edges(v).map(|w| (w, steps + 1)));
        }
    }
    parent.par_iter_mut().enumerate().for_each(|(v, parent)| {
        *parent = edges(v).rfind(|&w| distance[w] == distance[v] - 1).map_or(-1, |w| w as i32);
    });
    parent[source] = source as i32;
}
