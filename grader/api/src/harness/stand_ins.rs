//! Functions that take the place of the C library's in a solution's program.
//!
//! In a process that is sampled, they let [`sampling`] see every thread, and they give `available_parallelism` the job's
//! number of threads, so that a solution which asks for it shares its work out on a machine of one core too.

use std::ffi::c_void;
use std::sync::LazyLock;

use super::sampling;

/// Defines those functions. The generated `main` uses it, since the grader links this crate too.
#[macro_export]
#[doc(hidden)]
macro_rules! stand_ins {
    // For a rank, which is never sampled.
    (open) => {
        #[cfg(all(target_os = "linux", not(target_env = "musl")))]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn open64(path: *const std::ffi::c_char, flags: i32, mode: u32) -> i32 {
            unsafe { $crate::harness::stand_ins::open(path, flags, mode) }
        }
    };
    () => {
        $crate::stand_ins!(open);

        #[cfg(not(target_env = "musl"))]
        mod _stand_ins {
            use std::ffi::c_void;

            use $crate::harness::stand_ins::{self, Start};

            #[unsafe(no_mangle)]
            unsafe extern "C" fn pthread_create(
                a: *mut c_void,
                b: *const c_void,
                c: Start,
                d: *mut c_void,
            ) -> i32 {
                unsafe { stand_ins::create_thread(a, b, c, d) }
            }

            #[cfg(target_os = "linux")]
            #[unsafe(no_mangle)]
            unsafe extern "C" fn sched_getaffinity(thread: i32, bytes: usize, mask: *mut u8) -> i32 {
                unsafe { stand_ins::allowed_cores(thread, bytes, mask) }
            }
        }
    };
}

/// What a new thread runs.
pub type Start = unsafe extern "C" fn(*mut c_void) -> *mut c_void;

/// Stands in for `pthread_create`.
///
/// # Safety
/// As for that function.
pub unsafe fn create_thread(
    thread: *mut c_void,
    options: *const c_void,
    start: Start,
    argument: *mut c_void,
) -> i32 {
    type Create = unsafe extern "C" fn(*mut c_void, *const c_void, Start, *mut c_void) -> i32;
    // SAFETY: the C library has this function, with this type.
    static CREATE: LazyLock<Create> = LazyLock::new(|| unsafe {
        std::mem::transmute::<*mut c_void, Create>(libc::dlsym(libc::RTLD_NEXT, c"pthread_create".as_ptr()))
    });
    unsafe extern "C" fn sampled(packed: *mut c_void) -> *mut c_void {
        // SAFETY: the box was made for this thread alone, and holds what the caller asked it to run.
        unsafe {
            let (start, argument) = *Box::from_raw(packed.cast::<(Start, *mut c_void)>());
            sampling::run_thread(|| start(argument))
        }
    }
    // SAFETY: the caller's promise.
    unsafe {
        match sampling::cores() {
            None => CREATE(thread, options, start, argument),
            Some(_) => sampling::starting_thread(|| {
                CREATE(thread, options, sampled, Box::into_raw(Box::new((start, argument))).cast())
            }),
        }
    }
}

/// Stands in for `sched_getaffinity`.
///
/// # Safety
/// As for that function.
#[cfg(target_os = "linux")]
pub unsafe fn allowed_cores(thread: i32, bytes: usize, mask: *mut u8) -> i32 {
    // SAFETY: the caller's promise that `mask` has room for `bytes`.
    unsafe {
        mask.write_bytes(0, bytes);
        let Some(cores) = sampling::cores() else {
            return libc::syscall(libc::SYS_sched_getaffinity, thread, bytes, mask).min(0) as i32;
        };
        (0..(cores as usize).min(8 * bytes)).for_each(|core| *mask.add(core / 8) |= 1 << (core % 8));
    }
    0
}

/// Stands in for `open64`. In a sampled process it hides a container's quota, which `available_parallelism` would heed.
/// In any, it lets a backtrace read the program itself, whose folder a confined user may not enter.
///
/// # Safety
/// As for that function.
#[cfg(target_os = "linux")]
pub unsafe fn open(path: *const std::ffi::c_char, flags: i32, mode: u32) -> i32 {
    use std::os::unix::ffi::OsStrExt;

    // SAFETY: the caller's promise that `path` is a C string.
    let path = match unsafe { std::ffi::CStr::from_ptr(path) } {
        path if path == c"/proc/self/cgroup" && sampling::cores().is_some() => c"",
        path if std::env::current_exe().is_ok_and(|own| own.as_os_str().as_bytes() == path.to_bytes()) => {
            c"/proc/self/exe"
        }
        path => path,
    };
    // SAFETY: `path` is a C string, and the call only reads it.
    unsafe { libc::openat(libc::AT_FDCWD, path.as_ptr(), flags, mode) }
}
