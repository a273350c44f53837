//! The ranks' harness as a C function, for a program whose `main` is not Rust.

use std::ffi::{CStr, c_char};
use std::sync::OnceLock;

use mpi::raw::AsRaw;
use mpi::topology::SimpleCommunicator;
use parlab_api::harness::Call;
use parlab_api::harness::foreign::{self, Function};

static FUNCTION: OnceLock<Function> = OnceLock::new();

fn entry(world: &SimpleCommunicator, call: &mut Call<'_>) {
    if let Some(&function) = FUNCTION.get() {
        let handle = world.as_raw();
        // SAFETY: the promise of the caller of `parlab_serve_ranks`.
        unsafe { foreign::call(function, call, (&raw const handle).cast()) }
    }
}

/// # Safety
/// `function` must be the one that was generated for the lab, and `file` a string literal.
#[unsafe(no_mangle)]
unsafe extern "C" fn parlab_serve_ranks(function: Function, file: *const c_char) {
    FUNCTION.get_or_init(|| function);
    // SAFETY: the caller's promise.
    let file = unsafe { CStr::from_ptr(file) }.to_str().unwrap_or_default();
    crate::serve(entry, vec![file].leak());
}
