//! Your own tests, for `cargo test`. The grader does not read this file.

#[test]
fn the_handouts_worked_example() {
    let (mut counts, mut expected) = ([99; 256], [0; 256]);
    (expected[0], expected[1], expected[3], expected[255]) = (1, 2, 3, 1);
    crate::cpu::histogram(&[3, 1, 3, 0, 255, 3, 1], &mut counts);
    assert_eq!(counts, expected);
}

#[test]
fn the_same_on_the_simulator() {
    let (mut counts, mut expected) = ([99; 256], [0; 256]);
    (expected[0], expected[1], expected[3], expected[255]) = (1, 2, 3, 1);
    parlab_api::gpu::on_simulator(|gpu| crate::gpu::histogram(gpu, &[3, 1, 3, 0, 255, 3, 1], &mut counts));
    assert_eq!(counts, expected);
}
