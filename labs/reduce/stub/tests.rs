//! Your own tests, for `cargo test`. The grader does not read this file.

#[test]
fn one_to_a_hundred_make_5050() {
    let values: Vec<f32> = (1..=100).map(|value| value as f32).collect();
    let mut total = [f32::NAN];
    crate::cpu::reduce(&values, &mut total);
    assert_eq!(total, [5050.0]);
}

#[test]
fn the_same_on_the_simulator() {
    let values: Vec<f32> = (1..=100).map(|value| value as f32).collect();
    let mut total = [f32::NAN];
    parlab_api::gpu::on_simulator(|gpu| crate::gpu::reduce(gpu, &values, &mut total));
    assert_eq!(total, [5050.0]);
}
