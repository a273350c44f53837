//! Your own tests, for `cargo test`. The grader does not read this file.

#[test]
fn the_handouts_worked_example() {
    let (mut ez, mut hx, mut hy) = ([0.0, 8.0, 0.0, 0.0], [0.0; 4], [0.0; 4]);
    crate::cpu::simulate(&mut ez, &mut hx, &mut hy, &[0.5; 4], &[0.25; 4], &[1.0], 2, 2, 2, 1);
    assert_eq!(hx, [0.0, 8.0, 0.0, 0.0]);
    assert_eq!(hy, [8.0, -8.0, 0.0, 0.0]);
    assert_eq!(ez, [2.0, -2.0, 1.0, 2.0]);
}

#[test]
fn the_same_on_the_simulator() {
    let (mut ez, mut hx, mut hy) = ([0.0, 8.0, 0.0, 0.0], [0.0; 4], [0.0; 4]);
    parlab_api::gpu::on_simulator(|gpu| {
        crate::gpu::simulate(gpu, &mut ez, &mut hx, &mut hy, &[0.5; 4], &[0.25; 4], &[1.0], 2, 2, 2, 1)
    });
    assert_eq!(hx, [0.0, 8.0, 0.0, 0.0]);
    assert_eq!(hy, [8.0, -8.0, 0.0, 0.0]);
    assert_eq!(ez, [2.0, -2.0, 1.0, 2.0]);
}
