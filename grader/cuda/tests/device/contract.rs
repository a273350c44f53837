//! What every `Device` promises.

use std::time::Duration;

use insta::{allow_duplicates, assert_snapshot};
use parlab_cuda::*;

use crate::support::*;

const ADD: &str =
    "__global__ void add(int* x, int amount) { x[blockIdx.x * blockDim.x + threadIdx.x] += amount; }";

#[test]
fn copies_fills_and_launches_honour_their_offsets() {
    for mut device in devices() {
        let device = device.as_mut();
        let add = load_kernel(device, ADD, "add");
        let (a, b) = (buffer_of(device, "a", 0..6), buffer_of(device, "b", [9; 6]));
        let from_third = Arg::Buffer { place: a.at(8), element: ScalarType::I32 };
        device.launch(STREAM, add, &LaunchShape::linear(1, 2), &[from_third, 100.into()]).unwrap();
        device.copy(STREAM, b.at(4), a.at(8), 12).unwrap();
        device.fill(STREAM, b.at(16), 4, 0xFF).unwrap();
        device.upload(STREAM, b.at(20), &bytes_of([7])).unwrap();
        assert_eq!(read(device, b, 6), [9, 102, 103, 4, -1, 7]);
    }
}

#[test]
fn scalars_of_every_size_arrive() {
    let text = "__global__ void k(int* x, char a, short b, double c, bool d, long long e, float f) {
        x[0] = a; x[1] = b; x[2] = c; x[3] = d; x[4] = e >> 32; x[5] = f; }";
    for mut device in devices() {
        let device = device.as_mut();
        let kernel = load_kernel(device, text, "k");
        let x = buffer_of(device, "x", [0; 6]);
        let args =
            [ints(x), 3i8.into(), (-4i16).into(), 5f64.into(), 1u8.into(), (6i64 << 32).into(), 7f32.into()];
        device.launch(STREAM, kernel, &LaunchShape::linear(1, 1), &args).unwrap();
        assert_eq!(read(device, x, 6), [3, -4, 5, 1, 6, 7]);
    }
}

#[test]
fn fresh_memory_never_holds_an_earlier_result() {
    for mut device in devices() {
        let device = device.as_mut();
        let earlier = buffer_of(device, "earlier", [42; 1000]);
        device.free(earlier).unwrap();
        let fresh = device.alloc("fresh", 4000).unwrap();
        assert!(read(device, fresh, 1000).iter().all(|&value| value != 42 && value != 0));
    }
}

#[test]
fn empty_buffers_and_copies_are_allowed() {
    for mut device in devices() {
        let empty = buffer_of(device.as_mut(), "empty", []);
        device.fill(STREAM, empty.at(0), 0, 1).unwrap();
        assert!(read(device.as_mut(), empty, 0).is_empty());
        device.free(empty).unwrap();
    }
}

#[test]
fn constants_are_written_by_name() {
    let text = "namespace lab { __constant__ int taps[2]; } __global__ void k(int* x) { *x = lab::taps[0] * lab::taps[1]; }";
    for mut device in devices() {
        let device = device.as_mut();
        let module = device.load(&Source::new("kernel.cu", text)).unwrap();
        let kernel = device.find_kernel(module, "k").unwrap();
        let x = buffer_of(device, "x", [0]);
        device.write_constant(STREAM, module, "taps", &bytes_of([6, 7])).unwrap();
        device.launch(STREAM, kernel, &LaunchShape::linear(1, 1), &[ints(x)]).unwrap();
        assert_eq!(read(device, x, 1), [42]);
        let too_long = refusal(device.write_constant(STREAM, module, "taps", &[0; 12]), Fault::BadArguments);
        assert_eq!(too_long, "12 bytes are written to `taps`, which has only 8");
        let misspelt = refusal(device.write_constant(STREAM, module, "tap", &[0; 4]), Fault::UnknownName);
        assert_eq!(misspelt, "kernel.cu has no `__constant__` variable named `tap`; it has `lab::taps`");
    }
}

#[test]
fn misuse_is_refused_in_plain_words_and_harms_nothing() {
    for mut device in devices() {
        let device = device.as_mut();
        let add = load_kernel(device, ADD, "add");
        let x = buffer_of(device, "x", 0..4);
        let gone = device.alloc("gone", 16).unwrap();
        device.free(gone).unwrap();
        let mut launch = |args: &[Arg], fault| {
            refusal(device.launch(STREAM, add, &LaunchShape::linear(1, 1), args), fault)
        };
        let sentences = [
            launch(&[ints(x)], Fault::BadArguments),
            launch(&[1.into(), ints(x)], Fault::BadArguments),
            launch(&[ints(x), 1u64.into()], Fault::BadArguments),
            launch(&[ints(x), 1f32.into()], Fault::BadArguments),
            launch(&[Arg::buffer(x, ScalarType::U8), 1.into()], Fault::BadArguments),
            launch(
                &[Arg::Buffer { place: x.at(20), element: ScalarType::I32 }, 1.into()],
                Fault::BadArguments,
            ),
            launch(&[ints(gone), 1.into()], Fault::UseAfterFree),
            refusal(device.free(gone), Fault::UseAfterFree),
            refusal(device.free(BufferId(99)), Fault::BadArguments),
            refusal(device.upload(STREAM, x.at(4), &[0; 16]), Fault::BadArguments),
            refusal(device.fill(STREAM, x.at(usize::MAX), 2, 0), Fault::BadArguments),
            refusal(device.copy(STREAM, x.at(4), x.at(0), 8), Fault::BadArguments),
            refusal(device.synchronize(StreamId(5)), Fault::BadArguments),
            refusal(device.find_kernel(ModuleId(0), "ad"), Fault::UnknownName),
        ];
        allow_duplicates!(assert_snapshot!("misuse", sentences.join("\n")));
        assert!(refusal(device.alloc("huge", usize::MAX), Fault::OutOfMemory).contains("no room for `huge`"));
        assert_eq!(read(device, x, 4), [0, 1, 2, 3]);
    }
}

#[test]
fn buffers_that_are_never_freed_are_reported_once() {
    for mut device in devices() {
        let freed = device.alloc("freed", 8).unwrap();
        device.alloc("kept", 24).unwrap();
        device.free(freed).unwrap();
        assert_eq!(device.release_leaks().unwrap(), [Leak { label: "kept".into(), bytes: 24 }]);
        assert_eq!(device.release_leaks().unwrap(), []);
    }
}

#[test]
fn the_trace_lists_each_operation_and_has_times_only_on_a_card() {
    use OperationKind::*;
    for mut device in devices() {
        let device = device.as_mut();
        let add = load_kernel(device, ADD, "add");
        let x = buffer_of(device, "x", 0..32);
        device.pay_for_context(ModuleId(0)).unwrap();
        device.launch(STREAM, add, &LaunchShape::linear(1, 32), &[ints(x), 1.into()]).unwrap();
        assert_eq!(read(device, x, 2), [1, 2]);
        device.free(x).unwrap();
        let trace = device.take_trace().unwrap();
        let listed: Vec<_> =
            trace.operations.iter().map(|op| (op.kind, op.name.as_str(), op.bytes)).collect();
        let set_up =
            [(Load, "kernel.cu", 0), (Alloc, "x", 128), (Upload, "x", 128), (Context, "kernel.cu", 0)];
        assert_eq!(
            listed,
            [&set_up[..], &[(Launch, "add", 0), (Download, "x", 8), (Free, "x", 128)]].concat()
        );
        assert!(trace.operations.iter().all(|op| op.span.is_none() == device.info().simulated));
        assert_eq!(trace.total(Launch).duration.is_zero(), device.info().simulated);
        assert_eq!(serde_json::from_str::<Trace>(&serde_json::to_string(&trace).unwrap()).unwrap(), trace);
        assert_eq!(device.take_trace().unwrap(), Trace::default());
    }
}

#[test]
fn a_long_run_keeps_its_totals_and_a_bounded_list() {
    for mut device in devices() {
        let x = device.alloc("x", 4).unwrap();
        let fills = Trace::MAX_OPERATIONS as u64 + 100;
        (0..fills).for_each(|_| device.fill(STREAM, x.at(0), 4, 0).unwrap());
        let trace = device.take_trace().unwrap();
        assert_eq!(trace.operations.len(), Trace::MAX_OPERATIONS);
        assert_eq!(
            (trace.total(OperationKind::Fill).count, trace.total(OperationKind::Fill).bytes),
            (fills, 4 * fills)
        );
    }
}

/// Adds 1 on one stream and 10 on another, and returns the sum and the findings.
fn add_on_two_streams(device: &mut dyn Device, wait: bool) -> (i32, Vec<FindingKind>) {
    let add = load_kernel(device, ADD, "add");
    let x = buffer_of(device, "x", [0]);
    let second = device.create_stream().unwrap();
    device.launch(STREAM, add, &LaunchShape::linear(1, 1), &[ints(x), 1.into()]).unwrap();
    if wait {
        device.stream_wait(second, STREAM).unwrap();
    }
    device.launch(second, add, &LaunchShape::linear(1, 1), &[ints(x), 10.into()]).unwrap();
    device.synchronize(second).unwrap();
    (
        read(device, x, 1)[0],
        device.take_trace().unwrap().findings.iter().map(|finding| finding.kind).collect(),
    )
}

#[test]
fn a_stream_that_waits_sees_the_other_streams_work() {
    for mut device in devices() {
        assert_eq!(add_on_two_streams(device.as_mut(), true), (11, vec![]));
    }
}

#[test]
fn a_stream_that_does_not_wait_is_a_race() {
    let (_, findings) = add_on_two_streams(simulator(SimulatorMode::Check).as_mut(), false);
    assert_eq!(findings.first(), Some(&FindingKind::StreamRace));
}

#[test]
fn a_kernel_left_running_on_a_second_stream_is_timed_in_full() {
    let Some(mut device) = card() else { return };
    let text = r#"__device__ long long now() { long long t; asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(t)); return t; }
        __global__ void wait(long long nanoseconds) { for (long long start = now(); now() - start < nanoseconds;) {} }"#;
    let wait = load_kernel(device.as_mut(), text, "wait");
    let second = device.create_stream().unwrap();
    device.launch(second, wait, &LaunchShape::linear(1, 1), &[51_000_000i64.into()]).unwrap();
    assert!(device.take_trace().unwrap().total(OperationKind::Launch).duration >= Duration::from_millis(50));
}

#[test]
fn launches_in_a_loop_add_their_counters_and_prints_and_repeat_no_finding() {
    let text = "__global__ void k(int* x) {\n  x[0] += threadIdx.x;\n  if (threadIdx.x == 0) printf(\"hello\\n\");\n}";
    let trace = |mode| {
        let mut device = simulator(mode);
        let kernel = load_kernel(device.as_mut(), text, "k");
        let x = buffer_of(device.as_mut(), "x", [0]);
        for threads in [32, 64, 32] {
            device.launch(STREAM, kernel, &LaunchShape::linear(1, threads), &[ints(x)]).unwrap();
        }
        device.take_trace().unwrap()
    };
    let checked = trace(SimulatorMode::Check);
    let counted = trace(SimulatorMode::Profile);
    assert_eq!(checked.printed, "hello\n".repeat(3));
    assert_eq!(checked.findings.iter().map(|finding| finding.line).collect::<Vec<_>>(), [Some(2)]);
    let profile = &counted.profiles[0];
    assert_eq!((profile.launches, profile.shape.block[0], profile.totals.global_store_requests), (3, 64, 4));
    assert_eq!(profile.lines.iter().find(|line| line.line == 2).unwrap().counters.global_store_requests, 4);
}

#[test]
fn an_instruction_that_the_simulator_lacks_is_nobodys_fault() {
    let text = "__global__ void k() {\n  asm volatile(\"pmevent 1;\");\n}";
    let mut device = simulator(SimulatorMode::Check);
    let kernel = load_kernel(device.as_mut(), text, "k");
    let error = device.launch(STREAM, kernel, &LaunchShape::linear(1, 1), &[]).unwrap_err();
    let reason = "the simulator does not have `pmevent`, which line 2 needs; run this kernel on a card";
    assert_eq!(error, DeviceError::Unsupported(reason.into()));
}

#[test]
fn a_launch_too_large_for_the_simulator_is_nobodys_fault() {
    let mut device = Simulated::open_within(toolchains()[0], SimulatorMode::Check, SMALL_BUDGET).unwrap();
    let kernel = load_kernel(device.as_mut(), "__global__ void k() {}", "k");
    let error = device.launch(STREAM, kernel, &LaunchShape::linear(1 << 30, 1024), &[]).unwrap_err();
    assert!(matches!(&error, DeviceError::Unsupported(why) if why.contains("smaller input")), "{error:?}");
}

#[test]
fn a_stopped_launch_returns_the_finding_that_stopped_it() {
    let text = "__global__ void k(int* x) { *x = threadIdx.x; __syncthreads(); assert(threadIdx.x != 5); }";
    let mut device = simulator(SimulatorMode::Check);
    let kernel = load_kernel(device.as_mut(), text, "k");
    let x = buffer_of(device.as_mut(), "x", [0]);
    let launched = device.launch(STREAM, kernel, &LaunchShape::linear(1, 32), &[ints(x)]);
    assert_eq!(refusal(launched, Fault::Finding), "thread 5 of block 0 fails assert(threadIdx.x != 5).");
    assert!(device.take_trace().unwrap().findings.iter().any(|found| found.kind == FindingKind::GlobalRace));
}
