//! Your own tests, for `cargo test`. The grader does not read this file.

#[test]
fn the_handouts_worked_example() {
    let input = [10, 10, 10, 10, 10, 50, 10, 50, 50];
    let mut output = [0; 9];
    crate::cpu::sobel(&input, &mut output, 3, 3);
    assert_eq!(output, [0, 57, 126, 57, 170, 179, 126, 179, 57]);
}

#[test]
fn the_same_on_the_simulator() {
    let input = [10, 10, 10, 10, 10, 50, 10, 50, 50];
    let mut output = [0; 9];
    parlab_api::gpu::on_simulator(|gpu| crate::gpu::sobel(gpu, &input, &mut output, 3, 3));
    assert_eq!(output, [0, 57, 126, 57, 170, 179, 126, 179, 57]);
}
