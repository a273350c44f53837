//! Your own tests, for `cargo test`. The grader does not read this file.

#[test]
fn the_handouts_worked_example() {
    let mut parent = [99; 6];
    crate::cpu::bfs(&[0, 2, 4, 6, 9, 10, 10], &[1, 2, 0, 3, 0, 3, 1, 2, 4, 3], &mut parent, 0);
    assert!(matches!(parent, [0, 0, 0, 1 | 2, 3, -1]), "{parent:?}");
}

#[test]
fn the_same_on_the_simulator() {
    let mut parent = [99; 6];
    parlab_api::gpu::on_simulator(|gpu| {
        crate::gpu::bfs(gpu, &[0, 2, 4, 6, 9, 10, 10], &[1, 2, 0, 3, 0, 3, 1, 2, 4, 3], &mut parent, 0)
    });
    assert!(matches!(parent, [0, 0, 0, 1 | 2, 3, -1]), "{parent:?}");
}
