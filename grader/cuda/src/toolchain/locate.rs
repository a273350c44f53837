//! The places where compilers are installed. Nothing here loads a library.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::Toolchain;

const OLDEST_CLANG: u32 = 14;
/// Where NVIDIA's Python packages put the library: version 13, then version 12.
const PACKAGE_FOLDERS: [&str; 2] = ["nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib"];

fn toolkits() -> impl Iterator<Item = PathBuf> {
    variables(&["CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CONDA_PREFIX"])
        .chain(on_path("nvcc").filter_map(|nvcc| prefix_of(&nvcc.canonicalize().ok()?)))
        .chain(["/usr/local/cuda", "/opt/cuda", "/usr"].map(PathBuf::from))
}

/// Where a toolkit's nvcc may be. Debian keeps its own out of `/usr/bin`.
pub(super) fn installed_nvcc() -> impl Iterator<Item = PathBuf> {
    toolkits().chain(["/usr/lib/nvidia-cuda-toolkit".into()]).map(|root| root.join("bin/nvcc"))
}

/// Every NVRTC in a toolkit or a Python environment, the ones that the user pointed at first.
pub(super) fn installed_nvrtc() -> impl Iterator<Item = Toolchain> {
    let multiarch = format!("lib/{}-linux-gnu", env::consts::ARCH);
    let folders = toolkits()
        .flat_map(move |root| ["lib64", "lib", &multiarch].map(|folder| root.join(folder)))
        .chain(path_list("LD_LIBRARY_PATH"));
    folders
        .filter_map(|folder| nvrtc_in(&folder))
        .chain(site_packages().filter_map(|site| in_packages(&site)))
}

/// NVRTC under a folder of Python packages.
pub(super) fn in_packages(site: &Path) -> Option<Toolchain> {
    PACKAGE_FOLDERS.iter().find_map(|folder| nvrtc_in(&site.join(folder)))
}

/// The compiler at a path that the user gave.
pub(super) fn at(path: &Path) -> Option<Toolchain> {
    if path.is_dir() {
        let folders = [path.to_owned(), path.join("lib64"), path.join("lib")];
        return folders.iter().find_map(|folder| nvrtc_in(folder)).or_else(|| in_packages(path));
    }
    if path.file_name()?.to_string_lossy().starts_with("libnvrtc") {
        return nvrtc_in(path.canonicalize().ok()?.parent()?);
    }
    clang_at(path).or_else(|| on_path(path).find_map(|program| clang_at(&program)))
}

/// The first clang that can make PTX. Homebrew keeps its LLVM off the search path.
pub(super) fn clang() -> Option<Toolchain> {
    let homebrew = ["/opt/homebrew/opt/llvm/bin/clang", "/usr/local/opt/llvm/bin/clang"].map(PathBuf::from);
    let numbered = (OLDEST_CLANG..30).rev().flat_map(|version| on_path(format!("clang-{version}")));
    on_path("clang").chain(homebrew).chain(numbered).find_map(|program| clang_at(&program))
}

/// Every file of this name in the folders of `PATH`.
pub(super) fn on_path(name: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
    path_list("PATH").map(move |folder| folder.join(&name)).filter(|file| file.is_file())
}

/// The name of the built-ins, `libnvrtc-builtins.so.13.0`, gives the version.
fn nvrtc_in(folder: &Path) -> Option<Toolchain> {
    let folder = folder.canonicalize().ok()?;
    let found = children(&folder).into_iter().filter_map(|builtins| {
        let name = builtins.file_name()?.to_str()?;
        let (major, minor) = name.strip_prefix("libnvrtc-builtins.so.")?.split_once('.')?;
        let version: (u32, u32) = (major.parse().ok()?, minor.parse().ok()?);
        let library = folder.join(format!("libnvrtc.so.{major}"));
        (matches!(version.0, 12 | 13) && library.is_file()).then_some((version, library, builtins))
    });
    found.max().map(|(version, library, builtins)| Toolchain::Nvrtc { library, builtins, version })
}

/// What a compiler prints for one flag.
pub(super) fn ask(program: &Path, flag: &str) -> Option<String> {
    let output = Command::new(program).arg(flag).stdin(Stdio::null()).output().ok()?;
    Some(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn clang_at(program: &Path) -> Option<Toolchain> {
    let version = ask(program, "-dumpversion")?.trim().split('.').next()?.parse().ok()?;
    let suits = version >= OLDEST_CLANG && ask(program, "--print-targets")?.contains("nvptx64");
    suits.then_some(Toolchain::Clang { program: program.canonicalize().ok()?, version })
}

/// The package folders of the active environment, of the Pythons on `PATH`, and of the user.
fn site_packages() -> impl Iterator<Item = PathBuf> {
    let prefixes = variables(&["VIRTUAL_ENV", "CONDA_PREFIX"])
        .chain(on_path("python3").filter_map(|python| prefix_of(&python)))
        .chain(env::home_dir().map(|home| home.join(".local")))
        .chain([PathBuf::from("/usr/local")]);
    let pythons = prefixes.flat_map(|prefix| children(&prefix.join("lib"))).filter(|folder| {
        folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with("python3"))
    });
    let sites = pythons.flat_map(|python| ["site-packages", "dist-packages"].map(|name| python.join(name)));
    path_list("PYTHONPATH").chain(sites)
}

/// `/opt/x` for `/opt/x/bin/program`.
fn prefix_of(program: &Path) -> Option<PathBuf> {
    Some(program.parent()?.parent()?.to_owned())
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Relative entries are dropped here and below: the current folder may hold a student's files.
fn variables(names: &'static [&str]) -> impl Iterator<Item = PathBuf> {
    names.iter().filter_map(env::var_os).map(PathBuf::from).filter(|path| path.is_absolute())
}

fn path_list(variable: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let paths: Vec<_> = env::split_paths(&env::var_os(variable).unwrap_or_default()).collect();
    paths.into_iter().filter(|path| path.is_absolute())
}
