//! The harness as C functions, for a program whose `main` is not Rust. `compile/src/c/main.c` declares them.

use std::ffi::{CStr, c_char, c_void};

use super::stand_ins::{self, Start};
use super::{Call, Caller};
use crate::tunables;

/// The arguments of one call, each kind in the order of the solution's parameters.
#[repr(C)]
pub struct Arguments {
    arrays: *const *mut u8,
    array_bytes: *const usize,
    array_count: usize,
    counts: *const u64,
    reals: *const f64,
    arena: usize,
    /// On the mpi track, the address of the case's communicator.
    world: *const c_void,
}

/// Unpacks the arguments, and calls the solution.
pub type Function = unsafe extern "C" fn(&Arguments);

/// Makes one call.
///
/// # Safety
/// `function` must be the one that was generated for the lab of `call`.
pub unsafe fn call(function: Function, call: &mut Call<'_>, world: *const c_void) {
    let (arrays, bytes): (Vec<_>, Vec<_>) =
        call.arrays.by_ref().map(|array| (array.as_mut_ptr(), array.len())).unzip();
    let arguments = Arguments {
        arrays: arrays.as_ptr(),
        array_bytes: bytes.as_ptr(),
        array_count: arrays.len(),
        counts: call.counts.as_slice().as_ptr(),
        reals: call.reals.as_slice().as_ptr(),
        arena: call.arena,
        world,
    };
    // SAFETY: the caller's promise. All that the arguments point to outlives the call.
    unsafe { function(&arguments) }
}

/// Answers the grader's jobs. Only a solution that is called on a thread of its own can be sampled or interrupted.
///
/// # Safety
/// As for [`call`].
#[unsafe(no_mangle)]
unsafe extern "C" fn parlab_serve(function: Function, on_own_thread: bool) {
    super::serve_on(if on_own_thread { Caller::OwnThread } else { Caller::MainThread }, &|arguments| {
        // SAFETY: the caller's promise.
        unsafe { call(function, arguments, std::ptr::null()) };
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn parlab_threads() -> i32 {
    tunables::threads() as i32
}

/// # Safety
/// `name` must end in NUL.
#[unsafe(no_mangle)]
unsafe extern "C" fn parlab_tunable(name: *const c_char, default: u32) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(name) }.to_str().map_or(default, |name| crate::tunable(name, default))
}

/// # Safety
/// As for `pthread_create`.
#[unsafe(no_mangle)]
unsafe extern "C" fn parlab_create_thread(
    thread: *mut c_void,
    options: *const c_void,
    start: Start,
    argument: *mut c_void,
) -> i32 {
    // SAFETY: the caller's promise.
    unsafe { stand_ins::create_thread(thread, options, start, argument) }
}
