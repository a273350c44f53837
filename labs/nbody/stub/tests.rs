//! Your own tests, for `cargo test`. The grader does not read this file.

#[test]
fn the_handouts_worked_example() {
    let (mut position, mut velocity) = ([[0.0; 3], [4.0, 0.0, 0.0]], [[0.0; 3]; 2]);
    crate::cpu::simulate(&[125.0, 250.0], &mut position, &mut velocity, 1, 0.25, 3.0);
    let got = [velocity[0][0], velocity[1][0], position[0][0], position[1][0]];
    for (got, expected) in got.into_iter().zip([2.0, -1.0, 0.5, 3.75]) {
        assert!((got - expected).abs() < 1e-5, "got {got}, expected {expected}");
    }
}

#[test]
fn the_same_on_the_simulator() {
    let (mut position, mut velocity) = ([[0.0; 3], [4.0, 0.0, 0.0]], [[0.0; 3]; 2]);
    parlab_api::gpu::on_simulator(|gpu| {
        crate::gpu::simulate(gpu, &[125.0, 250.0], &mut position, &mut velocity, 1, 0.25, 3.0)
    });
    let got = [velocity[0][0], velocity[1][0], position[0][0], position[1][0]];
    for (got, expected) in got.into_iter().zip([2.0, -1.0, 0.5, 3.75]) {
        assert!((got - expected).abs() < 1e-5, "got {got}, expected {expected}");
    }
}
