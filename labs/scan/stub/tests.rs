//! Your own tests, for `cargo test`. The grader does not read this file.

const VALUES: [u32; 8] = [3, 1, 4, 1, 5, 9, 2, 6];

#[test]
fn part_1_of_the_handouts_worked_example() {
    let mut sums = [99; 8];
    crate::cpu::prefix_sums(&VALUES, &mut sums);
    assert_eq!(sums, [3, 4, 8, 9, 14, 23, 25, 31]);
}

#[test]
fn part_2_of_the_handouts_worked_example() {
    let mut output = [99; 8];
    let length = crate::cpu::compact(&VALUES, &mut output);
    assert_eq!(output[..length], [3, 1, 1, 5, 9]);
}

#[test]
fn part_1_on_the_simulator() {
    let mut sums = [99; 8];
    parlab_api::gpu::on_simulator(|gpu| crate::gpu::scan(gpu, &VALUES, &mut sums, 1));
    assert_eq!(sums, [3, 4, 8, 9, 14, 23, 25, 31]);
}

#[test]
fn part_2_on_the_simulator() {
    let mut output = [99; 8];
    let length = parlab_api::gpu::on_simulator(|gpu| crate::gpu::scan(gpu, &VALUES, &mut output, 2));
    assert_eq!(output[..length], [3, 1, 1, 5, 9]);
}
