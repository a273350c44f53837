//! What a package takes from the instructor's machine: a parlab for the platform, and the version of Rust.

use std::path::Path;
use std::process::Command;

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::{files, terminal};

use super::config::AutograderPlatform;

/// How a program for Linux on x86-64 begins, and where it names its processor.
const ELF: &[u8] = b"\x7fELF";
const X86_64: (usize, u8) = (18, 0x3e);
/// Beyond any minor version of the C library.
const NEWEST_GLIBC: u32 = 60;

/// The release of Ubuntu that an autograder runs on, and the minor version of its C library.
pub fn ubuntu(platform: AutograderPlatform) -> (&'static str, u32) {
    match platform {
        AutograderPlatform::Gradescope => ("22.04", 35),
        AutograderPlatform::Autolab | AutograderPlatform::PrairieLearn => ("24.04", 39),
    }
}

/// Reads the parlab at `path`, or else this one, and refuses one that the platforms cannot run.
pub fn linux_binary(path: Option<&Path>, platform: AutograderPlatform) -> Result<Vec<u8>> {
    let path = match path {
        Some(path) => path.to_owned(),
        None => std::env::current_exe().or_machine("find this program")?,
    };
    let bytes = files::read(&path, files::MAX_DATA_BYTES)?;
    if !bytes.starts_with(ELF) || bytes.get(X86_64.0) != Some(&X86_64.1) {
        let cause = "the platforms run Linux on x86-64, and this is no program for that; build parlab there, and pass it with --binary";
        return Err(Error::in_file(&path, cause));
    }
    // The versions that a program needs are named near its start.
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(1 << 16)]);
    let (release, glibc) = ubuntu(platform);
    if let Some(needed) =
        (glibc + 1..NEWEST_GLIBC).rev().find(|minor| start.contains(&format!("GLIBC_2.{minor}\0")))
    {
        terminal::note(&format!(
            "This parlab names glibc 2.{needed}, and Ubuntu {release} has 2.{glibc}. If the image's set-up fails, choose a newer image or pass --binary."
        ));
    }
    Ok(bytes)
}

/// The release of Rust that is here, so that what builds for the instructor builds there.
pub fn rust_version() -> String {
    let printed =
        Command::new("rustc").arg("--version").output().map(|output| output.stdout).unwrap_or_default();
    let printed = String::from_utf8_lossy(&printed);
    let is_release = |version: &&str| version.chars().all(|c| c.is_ascii_digit() || c == '.');
    printed.split_whitespace().nth(1).filter(is_release).unwrap_or("stable").to_owned()
}
