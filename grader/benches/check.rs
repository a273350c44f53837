//! How long `parlab check` takes after an edit, for right solutions in C and in CUDA C++.
//!
//!     cargo bench --bench check

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Instant, SystemTime};

const ROUNDS: usize = 5;
/// The lab, the rung, its track and its file.
const SOLUTIONS: [(&str, &str, &str, &str); 4] = [
    ("nbody", "openmp-01-plain", "cpu", "cpu.c"),
    ("sobel", "openmp-01-plain", "cpu", "cpu.c"),
    ("nbody", "01-plain", "gpu", "gpu.cu"),
    ("sobel", "01-plain", "gpu", "gpu.cu"),
];

/// A `gpu.cu` with the stub's host code, and the kernels of the Rust rung.
fn source(lab: &str, rung: &str, file: &str) -> Result<String, Box<dyn Error>> {
    let read = |path: &str| {
        fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("labs").join(lab).join(path))
    };
    if file != "gpu.cu" {
        return Ok(read(&format!("solution/{rung}/{file}"))?);
    }
    let host = read(&format!("solution/cuda-{rung}/gpu.cu"))?;
    Ok(host.replace("#include \"kernel.cu\"", &read(&format!("solution/{rung}/kernel.cu"))?))
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("`parlab check` after an edit: the median of {ROUNDS} runs, and the slowest.");
    for (lab, rung, track, file) in SOLUTIONS {
        let (folder, text) = (tempfile::tempdir()?, source(lab, rung, file)?);
        let mut samples = Vec::new();
        // The first run may fetch a compiler, and builds the harness.
        for _ in 0..=ROUNDS {
            let edit = SystemTime::UNIX_EPOCH.elapsed()?.as_nanos();
            fs::write(folder.path().join(file), format!("{text}\nint edit_{edit};\n"))?;
            let started = Instant::now();
            let mut command = Command::new(env!("CARGO_BIN_EXE_parlab"));
            let output = command
                .args(["check", lab, "--track", track, "--device", "sim", "--dir"])
                .arg(folder.path())
                .output()?;
            if !output.status.success() {
                return Err(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into());
            }
            samples.push(started.elapsed().as_secs_f64());
        }
        samples[1..].sort_by(f64::total_cmp);
        println!("{lab:<7}{file:<8}{:>6.2} s{:>6.2} s", samples[1 + ROUNDS / 2], samples[ROUNDS]);
    }
    Ok(())
}
