pub fn bfs(starts: &[u64], targets: &[u32], distance: &mut [i32], parent: &mut [i32], source: u32) {
    distance.fill(-1);
    parent.fill(-1);
    (distance[source as usize], parent[source as usize]) = (0, source as i32);
    let mut queue = std::collections::VecDeque::from([source as usize]);
    while let Some(u) = queue.pop_front() {
        for v in targets[starts[u] as usize..starts[u + 1] as usize].iter().map(|&v| v as usize) {
            if distance[v] < 0 {
                distance[v] = distance[u] + 1;
                parent[v] = u as i32;
                queue.push_back(v);
            }
        }
    }
}
