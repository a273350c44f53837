//! clang as a CUDA compiler without a toolkit: the kit's headers stand in for NVIDIA's.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::invocation::{Build, Invocation, Output};
use super::{Source, diagnostics, headers};
use crate::{DeviceError, Result};

/// What makes clang read CUDA without a toolkit. The architecture is the newest that clang 14 knows, and its PTX is a
/// subset of what the simulator runs. The version chooses the way of launching that CUDA has had since 9.2.
pub const CLANG_CUDA_FLAGS: [&str; 11] = [
    "-x",
    "cuda",
    "-nocudainc",
    "-nocudalib",
    "--cuda-path=none",
    "--cuda-gpu-arch=sm_80",
    "-Xclang",
    "-target-sdk-version=11.0",
    "-fno-crash-diagnostics",
    "-Wno-unknown-cuda-version",
    "-Wno-c++11-narrowing",
];

pub(super) struct Clang {
    pub program: PathBuf,
    pub version: u32,
}

impl Clang {
    pub fn run(&self, invocation: &Invocation) -> Result<Output> {
        let broken = |error: io::Error| {
            DeviceError::Machine(format!("{} cannot be run: {error}", self.program.display()))
        };
        let folder = tempfile::Builder::new().prefix("parlab-clang").tempdir().map_err(broken)?;
        write_files(folder.path(), invocation.source, &invocation.source.as_one_file()?).map_err(broken)?;
        let output = self.command(invocation).current_dir(folder.path()).output().map_err(broken)?;
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        match output.status.code() {
            Some(0) => {
                let ptx = String::from_utf8_lossy(&output.stdout).into_owned();
                Ok(Output { ptx, cubin: None, log, instance_symbols: Vec::new() })
            }
            Some(1) => Err(diagnostics::failure(&log, &invocation.source.file_names())),
            _ => Err(DeviceError::Machine(format!("clang failed ({}): {}", output.status, log.trim()))),
        }
    }

    fn command(&self, Invocation { source, build, .. }: &Invocation) -> Command {
        let mut command = Command::new(&self.program);
        command
            .args(CLANG_CUDA_FLAGS)
            .args(["-nostdinc", "-o", "-", "-std=c++17", "-fno-color-diagnostics", "-Wuninitialized"])
            .args(["-isystem", "include", "-include", headers::CLANG_PRELUDE, "-include", headers::PRELUDE])
            .args(["-iquote", Source::HEADER_FOLDER])
            .args(source.preprocessor_flags())
            .args(clang_device_flags(self.version, *build == Build::Debug, source.fuse_multiply_add));
        command.arg("source.cu").stdin(Stdio::null());
        command
    }
}

/// What makes clang write a source's PTX, in the debug build or the optimised one.
pub fn clang_device_flags(version: u32, is_debug: bool, fuse_multiply_add: bool) -> Vec<&'static str> {
    let mut flags = vec!["--cuda-device-only", "-S", "-fno-strict-aliasing"];
    // Without a toolkit clang assumes a version of PTX that is too old for the architecture.
    flags.extend(if version < 15 {
        &["-Xclang", "-target-feature", "-Xclang", "+ptx70"][..]
    } else {
        &["--cuda-feature=+ptx70"]
    });
    flags.extend(if is_debug {
        ["-O0", "-g", "-fstandalone-debug"]
    } else {
        ["-O3", "-gline-tables-only", "--cuda-noopt-device-debug"]
    });
    flags.push(if fuse_multiply_add { "-ffp-contract=fast" } else { "-ffp-contract=off" });
    flags
}

fn write_files(folder: &Path, source: &Source, text: &str) -> io::Result<()> {
    let of_the_kit = headers::all()
        .chain(headers::for_clang())
        .map(|(name, text)| (format!("include/{name}"), text.to_owned()));
    for (name, text) in of_the_kit.chain(source.header_files()) {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, text)?;
    }
    fs::write(folder.join("source.cu"), text)
}
