//! Compilers and devices for the tests.

use std::sync::LazyLock;

use parlab_cuda::*;

use crate::common::skipped;
pub use crate::common::{CLANG, NVRTC, SMALL_BUDGET};

pub const STREAM: StreamId = StreamId::DEFAULT;

/// Every compiler on this machine, NVRTC first.
pub fn toolchains() -> Vec<&'static Toolchain> {
    let found: Vec<_> = NVRTC.iter().chain(&*CLANG).collect();
    assert!(!found.is_empty(), "these tests need NVRTC or clang");
    found
}

pub fn simulator(mode: SimulatorMode) -> Box<dyn Device> {
    Simulated::open(toolchains()[0], mode).unwrap()
}

pub fn card() -> Option<Box<dyn Device>> {
    static PRESENT: LazyLock<bool> =
        LazyLock::new(|| Card::probe().inspect_err(|why| skipped("a card", why)).is_ok());
    PRESENT.then(|| Card::open(toolchains()[0], 0).unwrap())
}

/// The simulator, and the card if there is one.
pub fn devices() -> impl Iterator<Item = Box<dyn Device>> {
    [simulator(SimulatorMode::Check)].into_iter().chain(card())
}

pub fn load_kernel(device: &mut dyn Device, text: &str, name: &str) -> KernelId {
    let module = device.load(&Source::new("kernel.cu", text)).unwrap_or_else(|error| panic!("{error}"));
    device.find_kernel(module, name).unwrap()
}

pub fn bytes_of(values: impl IntoIterator<Item = i32>) -> Vec<u8> {
    values.into_iter().flat_map(i32::to_le_bytes).collect()
}

pub fn buffer_of(device: &mut dyn Device, label: &str, values: impl IntoIterator<Item = i32>) -> BufferId {
    let bytes = bytes_of(values);
    let buffer = device.alloc(label, bytes.len()).unwrap();
    device.upload(STREAM, buffer.at(0), &bytes).unwrap();
    buffer
}

pub fn read(device: &mut dyn Device, buffer: BufferId, count: usize) -> Vec<i32> {
    let mut bytes = vec![0; count * 4];
    device.download(STREAM, buffer.at(0), &mut bytes).unwrap();
    bytes.as_chunks().0.iter().map(|word| i32::from_le_bytes(*word)).collect()
}

pub fn ints(buffer: BufferId) -> Arg {
    Arg::buffer(buffer, ScalarType::I32)
}

/// The sentence of an error that must be the solution's fault, of this kind.
pub fn refusal<T: std::fmt::Debug>(result: Result<T>, expected: Fault) -> String {
    match result {
        Err(DeviceError::Solution { fault, message, .. }) if fault == expected => message,
        other => panic!("expected {expected:?}, got {other:?}"),
    }
}
