//! Turns the library's errors into this rank's fault, with the call that met them.

use std::ffi::{CStr, c_char, c_int};

use mpi::ffi::{self, MPI_Comm};

use crate::{call_log, library, pipes};

/// Open MPI hands over the name of the call too, as the first of the optional arguments.
unsafe extern "C" fn handle_named(_: *mut MPI_Comm, code: *mut c_int, call: *const c_char) {
    // SAFETY: the code is live, and the name is null or ends in NUL.
    unsafe { fail(*code, (!call.is_null()).then(|| CStr::from_ptr(call).to_str().ok()).flatten()) }
}

unsafe extern "C" fn handle(_: *mut MPI_Comm, code: *mut c_int) {
    // SAFETY: the code is live.
    fail(unsafe { *code }, None)
}

/// `named` is the library's word on the call, which counts only where the harness does not stand in for it.
fn fail(code: c_int, named: Option<&str>) -> ! {
    let mut class = 0;
    let mut text = [0_u8; ffi::MPI_MAX_ERROR_STRING as usize + 1];
    let mut length = 0;
    // SAFETY: each call writes only to locals, and the buffer has the length that MPI asks for.
    unsafe {
        ffi::PMPI_Error_class(code, &mut class);
        ffi::PMPI_Error_string(class, text.as_mut_ptr().cast(), &mut length);
    }
    let text = CStr::from_bytes_until_nul(&text).unwrap_or_default().to_string_lossy();
    if !call_log::is_open() {
        pipes::fault("machine", format!("could not be set up: {text}"));
    }
    let call =
        call_log::current_call().or(named.filter(|name| name.starts_with("MPI_"))).unwrap_or("an MPI call");
    match class as u32 {
        // The calls that finish several requests have one class for all that can go wrong, and it is this.
        ffi::MPI_ERR_TRUNCATE | ffi::MPI_ERR_IN_STATUS => {
            pipes::fault("count-mismatch", format!("was sent more than its buffer holds, in {call}"))
        }
        ffi::MPI_ERR_BUFFER if call.ends_with("Bsend") || call.ends_with("Ibsend") => pipes::fault(
            "no-send-buffer",
            format!("called {call} with too little room in the attached buffer"),
        ),
        _ => pipes::fault("mpi-error", format!("met an error in {call}: {text}")),
    }
}

/// Has the library's errors on `comm`, and on communicators made from it, reported as this rank's fault.
pub fn report(comm: MPI_Comm) {
    // On Apple's own processors, an optional argument is not passed as a fixed one is.
    let is_named = !cfg!(all(target_vendor = "apple", target_arch = "aarch64"))
        && library::find(c"ompi_errhandler_invoke").is_some();
    let function = if is_named { handle_named as *const () } else { handle as *const () };
    // SAFETY: Rust cannot define a variadic function, and one that reads only arguments that are passed serves as well.
    unsafe {
        let function = std::mem::transmute::<*const (), ffi::MPI_Comm_errhandler_function>(function);
        let mut handler = ffi::RSMPI_ERRORS_ARE_FATAL;
        ffi::PMPI_Comm_create_errhandler(function, &mut handler);
        ffi::PMPI_Comm_set_errhandler(comm, handler);
    }
}
