//! clang as a CUDA compiler without a toolkit: the kit's headers stand in for NVIDIA's.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::invocation::{Build, Invocation, Output};
use super::{diagnostics, headers};
use crate::{DeviceError, Result};

/// The newest architecture that clang 14 knows. Its PTX is a subset of what the simulator runs.
const ARCHITECTURE: &str = "sm_80";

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
        write_files(folder.path(), invocation).map_err(broken)?;
        let output = self.command(invocation).current_dir(folder.path()).output().map_err(broken)?;
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        match output.status.code() {
            Some(0) => {
                let ptx = String::from_utf8_lossy(&output.stdout).into_owned();
                Ok(Output { ptx, cubin: None, log, instance_symbols: Vec::new() })
            }
            Some(1) => Err(diagnostics::failure(&log, &invocation.source.file_name)),
            _ => Err(DeviceError::Machine(format!("clang failed ({}): {}", output.status, log.trim()))),
        }
    }

    fn command(&self, invocation: &Invocation) -> Command {
        let mut command = Command::new(&self.program);
        command
            .args([
                "-x",
                "cuda",
                "--cuda-device-only",
                "-nocudainc",
                "-nocudalib",
                "-nostdinc",
                "-S",
                "-o",
                "-",
            ])
            .args(["-std=c++17", "-fno-color-diagnostics", "-fno-strict-aliasing", "-fno-crash-diagnostics"])
            .args([
                "-Wno-unknown-cuda-version",
                "-Wno-c++11-narrowing",
                "-Wuninitialized",
                "--cuda-path=none",
            ])
            .arg(format!("--cuda-gpu-arch={ARCHITECTURE}"))
            .args(["-isystem", "include", "-include", headers::CLANG_PRELUDE, "-include", headers::PRELUDE])
            .args(headers::definitions(invocation.source));
        // Without a toolkit clang assumes a version of PTX that is too old for the architecture.
        match self.version {
            ..15 => command.args(["-Xclang", "-target-feature", "-Xclang", "+ptx70"]),
            _ => command.arg("--cuda-feature=+ptx70"),
        };
        match invocation.build {
            Build::Optimised => command.args(["-O3", "-gline-tables-only", "--cuda-noopt-device-debug"]),
            Build::Debug => command.args(["-O0", "-g", "-fstandalone-debug"]),
        };
        command.arg(if invocation.source.fuse_multiply_add {
            "-ffp-contract=fast"
        } else {
            "-ffp-contract=off"
        });
        if let Some(folder) = &invocation.source.include_folder {
            command.arg("-I").arg(folder);
        }
        command.arg("source.cu").stdin(Stdio::null());
        command
    }
}

fn write_files(folder: &Path, invocation: &Invocation) -> io::Result<()> {
    for (name, text) in headers::all().chain(headers::for_clang()) {
        let path = folder.join("include").join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, text)?;
    }
    let name = invocation.source.file_name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', " ");
    let mut text = format!("#line 1 \"{name}\"\n{}\n", invocation.text);
    for (index, instance) in invocation.source.instances.iter().enumerate() {
        text += &format!("void* __parlab_instance_{index}() {{ return (void*)&{instance}; }}\n");
    }
    fs::write(folder.join("source.cu"), text)
}
