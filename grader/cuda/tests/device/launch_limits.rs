//! Launches that do not fit, and occupancy.

use insta::assert_snapshot;
use parlab_cuda::*;
use proptest::prelude::*;

use crate::support::*;

fn kernel_with(resources: Resources) -> Kernel {
    Kernel { name: "step".into(), symbol: "step".into(), parameters: Vec::new(), resources }
}

fn registers(count: u32) -> Resources {
    Resources { registers: Some(count), ..Resources::default() }
}

fn block(block: [u32; 3]) -> LaunchShape {
    LaunchShape { block, ..LaunchShape::linear(1, 1) }
}

#[test]
fn a_refused_launch_names_the_limit_and_a_size_that_works() {
    let cases = [
        (registers(32), block([2048, 1, 1])),
        (registers(32), block([64, 64, 1])),
        (registers(32), block([1, 1, 128])),
        (registers(32), block([16, 0, 1])),
        (registers(32), LaunchShape::linear(0, 256)),
        (registers(32), LaunchShape { grid: [1, 70_000, 1], ..LaunchShape::linear(1, 32) }),
        (registers(72), block([1024, 1, 1])),
        (registers(168), block([32, 32, 1])),
        (Resources { launch_bound: Some(128), ..registers(32) }, block([256, 1, 1])),
        (
            Resources { static_shared_bytes: 4096, ..registers(32) },
            LaunchShape { shared_bytes: 230_000, ..block([32, 1, 1]) },
        ),
    ];
    let refused = |(resources, shape)| {
        refusal(check_launch(&kernel_with(resources), &shape, &Limits::H100), Fault::LaunchLimit)
    };
    assert_snapshot!(cases.map(refused).join("\n"));
}

#[test]
fn the_largest_block_that_the_registers_allow_runs_and_one_more_thread_does_not() {
    if NVRTC.is_none() {
        return;
    }
    let text = "__global__ void hungry(int* x, int rounds) {
        int kept[100];
        _Pragma(\"unroll\") for (int k = 0; k < 100; k++) kept[k] = x[k];
        for (int round = 0; round < rounds; round++)
            _Pragma(\"unroll\") for (int k = 0; k < 100; k++) kept[k] = kept[k] * kept[(k + 1) % 100] + round;
        int sum = 0;
        _Pragma(\"unroll\") for (int k = 0; k < 100; k++) sum ^= kept[k];
        x[100 + threadIdx.x] = sum; }";
    for mut device in devices() {
        let device = device.as_mut();
        let hungry = load_kernel(device, text, "hungry");
        let x = buffer_of(device, "x", 0..1124);
        let mut launch =
            |threads| device.launch(STREAM, hungry, &LaunchShape::linear(1, threads), &[ints(x), 1.into()]);
        let message = refusal(launch(1024), Fault::LaunchLimit);
        let most =
            message.split("are enough for ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
        launch(most).unwrap();
        refusal(launch(most + 1), Fault::LaunchLimit);
        device.synchronize_all().unwrap();
    }
}

#[test]
fn a_block_can_have_all_the_dynamic_shared_memory_that_the_limit_names() {
    let text = "__global__ void k(int* x, int last) { extern __shared__ int s[]; s[last] = 5; __syncthreads(); *x = s[last]; }";
    for mut device in devices() {
        let device = device.as_mut();
        let kernel = load_kernel(device, text, "k");
        let x = buffer_of(device, "x", [0]);
        let shared_bytes = device.info().limits.shared_bytes_per_block;
        let shape = LaunchShape { shared_bytes, ..LaunchShape::linear(1, 1) };
        device.launch(STREAM, kernel, &shape, &[ints(x), (shared_bytes / 4 - 1).into()]).unwrap();
        assert_eq!(read(device, x, 1), [5]);
    }
}

#[test]
fn a_card_of_the_simulated_capability_has_the_simulated_limits() {
    if let Some(card) = card().filter(|card| card.info().capability == Simulated::info().capability) {
        assert_eq!(card.info().limits, Limits::H100);
    }
}

#[test]
fn occupancy_names_what_runs_out_first() {
    let of = |resources, threads| {
        let occupancy = Occupancy::of(&resources, &LaunchShape::linear(1, threads), &Limits::H100);
        (occupancy.blocks, occupancy.warps, occupancy.limited_by)
    };
    assert_eq!(of(registers(32), 256), (8, 64, Limiter::Threads));
    assert_eq!(of(registers(33), 256), (6, 48, Limiter::Registers));
    assert_eq!(of(registers(16), 32), (32, 32, Limiter::Blocks));
    assert_eq!(of(registers(16), 700), (2, 44, Limiter::Threads));
    assert_eq!(
        of(Resources { static_shared_bytes: 48 << 10, ..registers(16) }, 128),
        (4, 16, Limiter::SharedMemory)
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_launch_is_allowed_exactly_when_one_block_is_resident(
        count in 1..=255u32,
        x in prop_oneof![1..1100u32, any::<u32>().prop_map(|x| x | 2048)],
        y in 1..4u32,
        shared_bytes in prop_oneof![0..300_000u32, any::<u32>()],
    ) {
        let shape = LaunchShape { shared_bytes, ..block([x, y, 1]) };
        let resident = Occupancy::of(&registers(count), &shape, &Limits::H100).blocks > 0;
        let allowed = check_launch(&kernel_with(registers(count)), &shape, &Limits::H100).is_ok();
        prop_assert_eq!(allowed, resident && shape.threads_per_block() <= 1024);
    }
}
