//! Your own tests, for `cargo test`. The grader does not read this file.

#[test]
fn the_handouts_worked_example() {
    let (a, b) = ([1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [7.0, 8.0, 9.0, 10.0, 11.0, 12.0]);
    let mut c = [f32::NAN; 4];
    crate::cpu::matmul(&a, &b, &mut c, 2, 2, 3);
    assert_eq!(c, [58.0, 64.0, 139.0, 154.0]);
}

#[test]
fn the_same_on_the_simulator() {
    let (a, b) = ([1.0, 2.0, 3.0, 4.0, 5.0, 6.0], [7.0, 8.0, 9.0, 10.0, 11.0, 12.0]);
    let mut c = [f32::NAN; 4];
    parlab_api::gpu::on_simulator(|gpu| crate::gpu::matmul(gpu, &a, &b, &mut c, 2, 2, 3));
    assert_eq!(c, [58.0, 64.0, 139.0, 154.0]);
}
