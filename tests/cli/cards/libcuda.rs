//! A stand-in for NVIDIA's driver library. It knows two kernels by name, and runs them on the host.
//! Every operation takes 1 ms, or 2 ms in a process that has never held a stream.
//!
//! Beside it, `libcuda.plan` holds words such as `cards=2 card0=wrong after=3`, and `libcuda.log` gets the number
//! of the card each time that a context is made.
#![allow(dead_code, non_snake_case, clippy::too_many_arguments)]

use std::ffi::{CStr, c_char};
use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

const MEMORY_BYTES: usize = 16 << 30;
const KNOWN_ANSWER: usize = 1;
const SOBEL: usize = 2;
const HOLD: usize = 3;

/// What is wrong with this process's card, and how many contexts that card had had before.
static CARD: OnceLock<(String, i32)> = OnceLock::new();

/// The address of the number that ends the latest hold, and the value that does.
static HELD: Mutex<Option<(u64, u64)>> = Mutex::new(None);

static PINNED: Mutex<Vec<Range<usize>>> = Mutex::new(Vec::new());

/// A pinned range that has any of these bytes.
fn pinned(start: usize, bytes: usize) -> Option<Range<usize>> {
    PINNED.lock().unwrap().iter().find(|range| range.start < start + bytes && start < range.end).cloned()
}

/// The real driver refuses a copy that is pinned only in part.
fn is_partly_pinned(start: usize, bytes: usize) -> bool {
    pinned(start, bytes).is_some_and(|range| start < range.start || range.end < start + bytes)
}

fn is_held() -> bool {
    // SAFETY: the address is one from `cuMemHostAlloc`, which is never freed.
    HELD.lock().unwrap().is_some_and(|(released, ticket)| unsafe { *(released as *const u64) } < ticket)
}

fn beside(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("LD_LIBRARY_PATH").unwrap()).join(name)
}

fn setting(key: &str) -> String {
    static PLAN: OnceLock<String> = OnceLock::new();
    let plan = PLAN.get_or_init(|| std::fs::read_to_string(beside("libcuda.plan")).unwrap());
    plan.split(' ').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('=')).unwrap_or_default().to_owned()
}

fn number(key: &str, default: i32) -> i32 {
    setting(key).parse().unwrap_or(default)
}

fn visible() -> Vec<i32> {
    match std::env::var("CUDA_VISIBLE_DEVICES") {
        Ok(list) => list.split(',').map_while(|card| card.parse().ok()).collect(),
        Err(_) => (0..number("cards", 1)).collect(),
    }
}

/// Until the process is killed. The limit only ends a process that a failed test has left behind.
fn hang_if(wanted: bool) {
    if wanted {
        std::thread::sleep(std::time::Duration::from_secs(1800));
    }
}

/// Defines functions of the driver. Each returns 0 unless its body returns an error's code.
macro_rules! driver {
    ($(fn $name:ident($($parameter:tt)*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($parameter)*) -> i32 {
            $body;
            0
        }
    )*};
}

macro_rules! doing_nothing {
    ($($name:ident)*) => { driver! { $(fn $name() {})* } };
}

doing_nothing! {
    cuCtxCreate_v2 cuCtxDestroy_v2 cuCtxSetCurrent cuDevicePrimaryCtxRelease_v2 cuEventCreate
    cuEventRecord cuEventSynchronize cuFuncSetAttribute cuGetErrorString cuMemAllocAsync cuMemFreeAsync cuMemFree_v2
    cuMemPoolSetAttribute cuMemcpyDtoDAsync_v2 cuMemsetD32Async cuMemsetD8Async cuModuleGetGlobal_v2 cuModuleLoadData
    cuLaunchCooperativeKernel cuStreamCreate cuStreamSynchronize cuStreamWaitEvent
}

driver! {
    fn cuDriverGetVersion(version: &mut i32) { *version = number("version", 13000) }
    fn cuInit() {
        hang_if(setting("init") == "hang");
        if number("init", 0) != 0 {
            return number("init", 0);
        }
    }
    fn cuDeviceGetCount(count: &mut i32) { *count = visible().len() as i32 }
    fn cuDeviceGet(card: &mut i32, ordinal: i32) {
        *card = visible()[ordinal as usize];
        if setting(&format!("card{card}")) == "lost" {
            return 999;
        }
    }
    fn cuDeviceGetName(name: &mut [u8; 8]) { *name = *b"Stand-in" }
    fn cuDeviceGetUuid_v2(uuid: &mut [u8; 16], card: i32) { uuid[15] = card as u8 }
    fn cuDeviceTotalMem_v2(bytes: &mut usize) { *bytes = MEMORY_BYTES }
    fn cuMemGetInfo_v2(free: &mut usize) { *free = MEMORY_BYTES - (1 << 30) }
    fn cuDeviceGetAttribute(value: &mut i32, attribute: i32) {
        *value = match attribute {
            1..=4 => 1024, // the limits of a block
            16 => 2,       // multiprocessors
            75 => number("capability", 9),
            76 => 0,
            _ => 65_536,
        }
    }
    fn cuDeviceGetDefaultMemPool() { if CARD.get().is_some() { return 801 } }
    fn cuDevicePrimaryCtxRetain(_context: usize, card: i32) {
        let log = std::fs::read_to_string(beside("libcuda.log")).unwrap_or_default();
        let earlier = log.matches(&card.to_string()).count() as i32;
        let log = std::fs::File::options().append(true).create(true).open(beside("libcuda.log"));
        let logged = log.and_then(|mut log| log.write_all(card.to_string().as_bytes()));
        match CARD.get_or_init(|| (setting(&format!("card{card}")), earlier)).0.as_str() {
            "busy" => return 46,
            "needs-its-log" if logged.is_err() => return 304,
            _ => {}
        }
    }
    fn cuEventElapsedTime(milliseconds: &mut f32) {
        *milliseconds = if HELD.lock().unwrap().is_some() { 1.0 } else { 2.0 }
    }
    // A real card would only be late.
    fn cuCtxSynchronize() { if is_held() { return 702 } }
    fn cuFuncGetAttribute(value: &mut i32) { *value = 16 }
    fn cuMemAlloc_v2(address: &mut *mut u32, bytes: usize) { *address = vec![0u32; bytes / 4].leak().as_mut_ptr() }
    fn cuMemHostAlloc(address: &mut *mut u64) { *address = Box::into_raw(Box::new(u64::MAX)) }
    fn cuMemHostGetDevicePointer_v2(on_card: &mut usize, on_host: usize) { *on_card = on_host }
    fn cuMemHostRegister_v2(start: usize, bytes: usize) {
        if pinned(start, bytes).is_some() {
            return 712;
        }
        PINNED.lock().unwrap().push(start..start + bytes)
    }
    fn cuMemHostUnregister(start: usize) { PINNED.lock().unwrap().retain(|range| range.start != start) }
    fn cuMemcpyHtoDAsync_v2(to: *mut u8, from: *const u8, bytes: usize) {
        if is_partly_pinned(from.addr(), bytes) {
            return 1;
        }
        copy(to, from, bytes)
    }
    fn cuMemcpyDtoHAsync_v2(to: *mut u8, from: *const u8, bytes: usize) {
        if is_partly_pinned(to.addr(), bytes) || is_held() {
            return 1;
        }
        copy(to, from, bytes)
    }
    fn cuModuleGetFunction(kernel: &mut usize, _module: usize, name: *const c_char) {
        // SAFETY: the caller passes a string that ends in NUL.
        let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
        *kernel = match &*name {
            "sobel" => SOBEL,
            "hold" => HOLD,
            _ if name.contains("known_answer") => KNOWN_ANSWER,
            _ => 4,
        }
    }
    fn cuLaunchKernel(
        kernel: usize, blocks: u32, _: u32, _: u32, _: u32, _: u32, _: u32, _: u32, _: usize, arguments: *const &u64
    ) {
        if kernel == HOLD {
            // SAFETY: the caller passes the kernel's two arguments.
            *HELD.lock().unwrap() = Some(unsafe { (**arguments, **arguments.add(1)) });
            return 0;
        }
        let (fault, earlier) = CARD.get().unwrap();
        // A card may spoil students' work for a while before it fails the test too.
        let from = if kernel == KNOWN_ANSWER { number("test_after", number("after", 0)) } else { number("after", 0) };
        match if *earlier >= from { fault.as_str() } else { "" } {
            "hang" => hang_if(true),
            "crash" => return 700,
            "ecc" => return 214,
            "abort" => std::process::abort(),
            // SAFETY: the caller passes the kernel's arguments, and buffers of the sizes that they state.
            fault => unsafe { launch(kernel, blocks as usize, arguments, fault == "wrong") },
        }
    }
}

fn copy(to: *mut u8, from: *const u8, bytes: usize) {
    // SAFETY: both are ranges of that length, and the card's memory is the host's.
    unsafe { std::ptr::copy(from, to, bytes) }
}

/// Any kernel but the two writes nothing.
unsafe fn launch(kernel: usize, blocks: usize, arguments: *const &u64, flips_a_bit: bool) {
    // SAFETY: the caller vouches for the arguments.
    unsafe {
        let [input, output] = [0, 1].map(|index| **arguments.add(index) as *mut u8);
        if kernel == KNOWN_ANSWER {
            for index in 0..blocks * 256 {
                let x = *input.cast::<u32>().add(index ^ 255);
                *output.cast::<u32>().add(index) =
                    x.wrapping_mul(2_654_435_761).wrapping_add(x % 4096 * 3 + 1);
            }
        } else if kernel == SOBEL {
            let [width, height] = [2, 3].map(|index| **arguments.add(index) as i32);
            for index in 0..width * height {
                let at = |right: i32, down: i32| {
                    let (x, y) = (
                        (index % width + right).clamp(0, width - 1),
                        (index / width + down).clamp(0, height - 1),
                    );
                    f32::from(*input.add((y * width + x) as usize))
                };
                let weigh = |step: &dyn Fn(i32) -> f32| step(-1) + 2.0 * step(0) + step(1);
                let (gx, gy) = (weigh(&|y| at(1, y) - at(-1, y)), weigh(&|x| at(x, 1) - at(x, -1)));
                *output.add(index as usize) = (gx * gx + gy * gy).sqrt().round() as u8;
            }
        }
        *output ^= u8::from(flips_a_bit);
    }
}
