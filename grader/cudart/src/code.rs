//! The device's half of one source file, which travels inside the program.

use std::path::{Component, Path, PathBuf};

use parlab_cuda::Kernel;
use serde::{Deserialize, Serialize};

const MAGIC: [u8; 8] = *b"parlab\0\x01";
/// Where the headers of the system and of its compilers are.
const SYSTEM_FOLDERS: [&str; 7] = [
    "/usr/include",
    "/usr/lib",
    "/usr/local/include",
    "/usr/local/Cellar",
    "/opt/homebrew",
    "/Library/Developer",
    "/Applications",
];

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DeviceCode {
    /// Optimised, with line numbers.
    #[serde(skip)]
    pub ptx: String,
    #[serde(skip)]
    pub debug_ptx: String,
    pub kernels: Vec<Kernel>,
    pub compiler: String,
    /// Whether it shares its functions and variables with the other files that say so.
    pub relocatable: bool,
    /// Whether stream 0 stands for each thread's own stream.
    pub per_thread_stream: bool,
    /// The `__managed__` variables of which the compiler has given the host a plain copy.
    pub mirrored: Vec<String>,
    /// Where the compiler ran.
    pub folder: PathBuf,
    /// Those of the compiler's own headers.
    pub library_folders: Vec<PathBuf>,
}

impl DeviceCode {
    /// The architecture that the PTX is for. The libraries' code for newer ones needs instructions that the simulator lacks.
    pub const ARCHITECTURE: u32 = 80;
    pub(crate) const HEADER_BYTES: usize = 16;

    /// A mark, a length, and three texts with a NUL between each two.
    pub fn encode(&self) -> serde_json::Result<Vec<u8>> {
        let body = [serde_json::to_string(self)?.as_str(), &self.ptx, &self.debug_ptx].join("\0");
        Ok([&MAGIC, &(body.len() as u64).to_le_bytes(), body.as_bytes()].concat())
    }

    /// The length of what follows `header`, unless another compiler made it.
    pub(crate) fn body_bytes(header: &[u8]) -> Option<usize> {
        Some(u64::from_le_bytes(header.strip_prefix(&MAGIC)?.try_into().ok()?) as usize)
    }

    pub(crate) fn decode(body: &[u8]) -> Option<Self> {
        let mut parts = str::from_utf8(body).ok()?.split('\0');
        let rest = serde_json::from_str(parts.next()?).ok()?;
        Some(Self { ptx: parts.next()?.to_owned(), debug_ptx: parts.next()?.to_owned(), ..rest })
    }
}

/// The whole path of a file that the compiler names, if it is the user's own and no library's.
pub fn users_file(name: &str, folder: &Path, library_folders: &[PathBuf]) -> Option<PathBuf> {
    let mut path = PathBuf::new();
    for component in folder.join(name).components() {
        if component != Component::ParentDir || !path.pop() {
            path.push(component);
        }
    }
    let mut libraries =
        SYSTEM_FOLDERS.iter().map(Path::new).chain(library_folders.iter().map(PathBuf::as_path));
    let is_generated = name.contains(".cudafe1.") || name.starts_with('?') || name.ends_with('>');
    (!is_generated && !libraries.any(|library| path.starts_with(library))).then_some(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_survives_its_encoding_and_a_foreign_mark_is_refused() {
        let code =
            DeviceCode { ptx: "a".into(), debug_ptx: "b".into(), relocatable: true, ..DeviceCode::default() };
        let bytes = code.encode().unwrap();
        let (header, body) = bytes.split_at(DeviceCode::HEADER_BYTES);
        assert_eq!(DeviceCode::body_bytes(header), Some(body.len()));
        assert_eq!(DeviceCode::decode(body), Some(code));
        assert_eq!(DeviceCode::body_bytes(&[0x50; 16]), None);
    }

    #[test]
    fn only_files_outside_the_libraries_are_the_users() {
        let find = |name| users_file(name, Path::new("/work/src"), &["/cuda".into()]);
        assert_eq!(find("../a.h"), Some("/work/a.h".into()));
        for name in
            ["/cuda/bin/..//include/cub.cuh", "/usr/bin/../include/c++/vector", "a.cudafe1.stub.c", "??"]
        {
            assert_eq!(find(name), None, "{name}");
        }
    }
}
