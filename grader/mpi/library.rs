//! Stands in for the MPI library's functions, under both of their names, and finds the library's own.

use std::ffi::{CStr, c_char};

unsafe extern "C" {
    fn dlsym(library: isize, name: *const c_char) -> usize;
}

/// `RTLD_NEXT`: the libraries that were loaded after this program.
const AFTER_THIS_PROGRAM: isize = -1;

/// The address of a function of the library, if it has one of that name.
pub fn find(name: &CStr) -> Option<usize> {
    // SAFETY: the name ends in NUL.
    Some(unsafe { dlsym(AFTER_THIS_PROGRAM, name.as_ptr()) }).filter(|&address| address != 0)
}

/// Defines an MPI function and its `PMPI_` twin, so that a solution runs `$body` by either name.
///
/// While `$body` runs, both names lead straight to the library. So the body can use them, and what the library calls
/// on its own behalf is not taken for the solution's.
macro_rules! interpose {
    ($call:ident $plain:ident ($($name:ident: $type:ty),*) $body:block) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $call($($name: $type),*) -> c_int {
            $plain($($name),*)
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $plain($($name: $type),*) -> c_int {
            static OWN: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| {
                let name = std::ffi::CString::new(stringify!($plain)).unwrap_or_default();
                let lacking = || format!("finds no {} in the library", stringify!($plain));
                $crate::library::find(&name).unwrap_or_else(|| $crate::pipes::fault("machine", lacking()))
            });
            if $crate::call_log::current_call().is_some() {
                // SAFETY: the standard gives the library's function of this name the same type.
                let own = std::mem::transmute::<usize, unsafe extern "C" fn($($type),*) -> c_int>(*OWN);
                return own($($name),*);
            }
            let _call = $crate::call_log::Current::begin(stringify!($call));
            $body
        }
    };
}
pub(crate) use interpose;
