//! Your own tests, for `cargo test`. The grader does not read this file.

#[test]
fn the_handouts_worked_example() {
    let input = [10, 10, 10, 10, 10, 50, 10, 50, 50, 200, 200];
    let mut output = [0xa5; 11];
    crate::cpu::sobel_batch(&input, &mut output, &[[3, 3], [2, 1]]);
    assert_eq!(output, [0, 57, 126, 57, 170, 179, 126, 179, 57, 0, 0]);
}

#[test]
fn the_same_on_the_simulator() {
    let input = [10, 10, 10, 10, 10, 50, 10, 50, 50, 200, 200];
    let mut output = [0xa5; 11];
    parlab_api::gpu::on_simulator(|gpu| crate::gpu::sobel_batch(gpu, &input, &mut output, &[[3, 3], [2, 1]]));
    assert_eq!(output, [0, 57, 126, 57, 170, 179, 126, 179, 57, 0, 0]);
}
