//! NVRTC, loaded at run time. cudarc's own bindings are tied to one major version, so they are not used.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

use libloading::Library;

use super::invocation::{Build, Invocation, Output};
use super::{diagnostics, headers};
use crate::{DeviceError, Result};

type Handle = *mut c_void;
type Text = *const c_char;
type GetSize = unsafe extern "C" fn(Handle, *mut usize) -> c_int;
type GetNumbers = unsafe extern "C" fn(*mut c_int) -> c_int;
type GetBytes = unsafe extern "C" fn(Handle, *mut u8) -> c_int;

const SUCCESS: c_int = 0;
const ERROR_COMPILATION: c_int = 6;

pub(super) struct Nvrtc {
    path: PathBuf,
    version: (u32, u32),
    /// Those that it can compile for, such as 90.
    architectures: Vec<u32>,
    create: unsafe extern "C" fn(*mut Handle, Text, Text, c_int, *const Text, *const Text) -> c_int,
    destroy: unsafe extern "C" fn(*mut Handle) -> c_int,
    compile: unsafe extern "C" fn(Handle, c_int, *const Text) -> c_int,
    add_name: unsafe extern "C" fn(Handle, Text) -> c_int,
    lowered_name: unsafe extern "C" fn(Handle, Text, *mut Text) -> c_int,
    log: (GetSize, GetBytes),
    ptx: (GetSize, GetBytes),
    cubin: (GetSize, GetBytes),
    _libraries: [Library; 2],
}

impl Nvrtc {
    /// Loads the library once for the process; it is never unloaded.
    pub fn load(library: &Path, builtins: &Path, version: (u32, u32)) -> Result<&'static Self> {
        static LOADED: Mutex<Vec<&'static Nvrtc>> = Mutex::new(Vec::new());
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(nvrtc) = loaded.iter().find(|nvrtc| nvrtc.path == library) {
            return Ok(nvrtc);
        }
        let nvrtc = Self::open(library, builtins, version).map_err(|error| {
            let cause =
                std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string);
            DeviceError::Machine(format!(
                "NVRTC at {} cannot be loaded: {cause}; `parlab setup --refetch` fetches a fresh copy",
                library.display()
            ))
        })?;
        let nvrtc = Box::leak(Box::new(nvrtc));
        loaded.push(nvrtc);
        Ok(nvrtc)
    }

    fn open(
        path: &Path,
        builtins: &Path,
        version: (u32, u32),
    ) -> std::result::Result<Self, libloading::Error> {
        // SAFETY: these are NVIDIA's libraries, and the types are those of nvrtc.h in versions 12 and 13. The
        // pointers live in the same value as the libraries. With the built-ins loaded first, NVRTC's own
        // search for them by bare name succeeds wherever they are. The list has the length that NVRTC asks for.
        unsafe {
            let builtins = Library::new(builtins)?;
            let library = Library::new(path)?;
            let count_architectures: GetNumbers = *library.get("nvrtcGetNumSupportedArchs")?;
            let list_architectures: GetNumbers = *library.get("nvrtcGetSupportedArchs")?;
            let mut count = 0;
            count_architectures(&raw mut count);
            let mut architectures = vec![0; usize::try_from(count).unwrap_or(0)];
            if !architectures.is_empty() {
                list_architectures(architectures.as_mut_ptr());
            }
            Ok(Self {
                architectures: architectures.into_iter().map(c_int::cast_unsigned).collect(),
                path: path.to_owned(),
                version,
                create: *library.get("nvrtcCreateProgram")?,
                destroy: *library.get("nvrtcDestroyProgram")?,
                compile: *library.get("nvrtcCompileProgram")?,
                add_name: *library.get("nvrtcAddNameExpression")?,
                lowered_name: *library.get("nvrtcGetLoweredName")?,
                log: (*library.get("nvrtcGetProgramLogSize")?, *library.get("nvrtcGetProgramLog")?),
                ptx: (*library.get("nvrtcGetPTXSize")?, *library.get("nvrtcGetPTX")?),
                cubin: (*library.get("nvrtcGetCUBINSize")?, *library.get("nvrtcGetCUBIN")?),
                _libraries: [library, builtins],
            })
        }
    }

    pub fn run(&self, invocation: &Invocation) -> Result<Output> {
        let card = invocation.target.architecture;
        let architecture = nearest_architecture(&self.architectures, card).ok_or_else(|| {
            DeviceError::Machine(format!(
                "NVRTC at {} makes no code for a card of capability {}.{}; run `parlab setup` on this machine",
                self.path.display(),
                card / 10,
                card % 10
            ))
        })?;
        let program = Program::new(self, invocation)?;
        let instances = Strings::new(&invocation.source.instances);
        for &name in &instances.pointers {
            // SAFETY: the program is live and not yet compiled, and the name ends in NUL.
            check(unsafe { (self.add_name)(program.handle, name) })?;
        }
        let options = Strings::new(self.options(invocation, architecture));
        // SAFETY: the program is live, and `options` holds that many strings.
        let status = unsafe { (self.compile)(program.handle, options.count(), options.pointers.as_ptr()) };
        let log = program.text(self.log)?;
        match status {
            SUCCESS => {}
            ERROR_COMPILATION => {
                return Err(diagnostics::failure(&log, &invocation.source.file_names()));
            }
            _ => {
                return Err(DeviceError::Machine(format!(
                    "NVRTC failed with error {status}: {}",
                    log.trim()
                )));
            }
        }
        // Machine code runs only within its generation. A newer card gets the PTX, which its driver compiles.
        let image = if architecture / 10 == card / 10 { self.cubin } else { self.ptx };
        Ok(Output {
            ptx: program.text(self.ptx)?,
            cubin: (invocation.build == Build::Optimised).then(|| program.bytes(image)).transpose()?,
            instance_symbols: instances
                .pointers
                .iter()
                .map(|&name| program.symbol(name))
                .collect::<Result<_>>()?,
            log,
        })
    }

    fn options(&self, invocation: &Invocation, architecture: u32) -> Vec<String> {
        let mut options = match invocation.build {
            Build::Optimised => {
                vec![format!("-arch=sm_{architecture}"), "-lineinfo".into(), "--ptxas-options=-v".into()]
            }
            Build::Debug => vec![format!("-arch=compute_{architecture}"), "-G".into()],
        };
        options.extend(["-std=c++17".into(), format!("--pre-include={}", headers::PRELUDE)]);
        options.push(format!("--fmad={}", invocation.source.fuse_multiply_add));
        options.extend(invocation.source.preprocessor_flags());
        if invocation.source.include_folders.is_empty() && self.version >= (12, 0) {
            // It would take headers from whatever folder the command is run in.
            options.push("--no-source-include".into());
        }
        if self.version >= (12, 9) {
            // The cache starts the driver, and a hit comes back without the count of registers.
            options.push("--no-cache".into());
        }
        options
    }
}

/// The card's own architecture if it is `supported`, and otherwise the first of the newest generation that is no
/// newer. The later members of a generation include embedded ones, whose code runs on no other card.
fn nearest_architecture(supported: &[u32], card: u32) -> Option<u32> {
    supported.iter().copied().filter(|&known| known == card || known < card && known.is_multiple_of(10)).max()
}

struct Program<'a> {
    nvrtc: &'a Nvrtc,
    handle: Handle,
}

impl<'a> Program<'a> {
    fn new(nvrtc: &'a Nvrtc, invocation: &Invocation) -> Result<Self> {
        let main = Strings::new([invocation.text, &invocation.source.file_name]);
        let own = &invocation.source.headers;
        let mut all: Vec<(&str, &str)> =
            headers::all().filter(|(name, _)| !own.contains_key(*name)).collect();
        all.extend(own.iter().map(|(name, text)| (name.as_str(), text.as_str())));
        let names = Strings::new(all.iter().map(|(name, _)| name));
        let texts = Strings::new(all.iter().map(|(_, text)| text));
        let mut handle = null_mut();
        let text = main.pointers[0];
        let name = main.pointers[1];
        // SAFETY: all strings end in NUL and outlive the call, which copies them; both lists have `count` entries.
        check(unsafe {
            (nvrtc.create)(
                &raw mut handle,
                text,
                name,
                names.count(),
                texts.pointers.as_ptr(),
                names.pointers.as_ptr(),
            )
        })?;
        Ok(Self { nvrtc, handle })
    }

    fn bytes(&self, (get_size, get_bytes): (GetSize, GetBytes)) -> Result<Vec<u8>> {
        let mut size = 0;
        // SAFETY: the program is live, and `size` is a valid place to write.
        check(unsafe { get_size(self.handle, &raw mut size) })?;
        let mut bytes = vec![0; size];
        if size > 0 {
            // SAFETY: the buffer has the size that NVRTC asked for.
            check(unsafe { get_bytes(self.handle, bytes.as_mut_ptr()) })?;
        }
        Ok(bytes)
    }

    fn text(&self, getters: (GetSize, GetBytes)) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(getters)?).replace('\0', ""))
    }

    fn symbol(&self, expression: Text) -> Result<String> {
        let mut symbol = std::ptr::null();
        // SAFETY: the program is compiled, and the expression is one that was added to it.
        check(unsafe { (self.nvrtc.lowered_name)(self.handle, expression, &raw mut symbol) })?;
        // SAFETY: on success the symbol ends in NUL and lives as long as the program.
        Ok(unsafe { CStr::from_ptr(symbol) }.to_string_lossy().into_owned())
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and nothing uses it after this.
        unsafe { (self.nvrtc.destroy)(&raw mut self.handle) };
    }
}

/// C strings, and the array of pointers to them.
struct Strings {
    pointers: Vec<Text>,
    _owned: Vec<CString>,
}

impl Strings {
    fn new(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let owned: Vec<_> = texts
            .into_iter()
            .map(|text| CString::new(text.as_ref().replace('\0', "")).unwrap_or_default())
            .collect();
        Self { pointers: owned.iter().map(|text| text.as_ptr()).collect(), _owned: owned }
    }

    fn count(&self) -> c_int {
        self.pointers.len() as c_int
    }
}

fn check(status: c_int) -> Result<()> {
    if status == SUCCESS {
        Ok(())
    } else {
        Err(DeviceError::Machine(format!("NVRTC failed with error {status}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_that_nvrtc_does_not_know_gets_the_nearest_older_architecture() {
        let of_12_8 = [75, 80, 86, 87, 89, 90, 100, 101, 120];
        assert_eq!(
            [86, 90, 103, 110, 121, 130, 61].map(|card| nearest_architecture(&of_12_8, card)),
            [Some(86), Some(90), Some(100), Some(100), Some(120), Some(120), None]
        );
    }
}
