//! Rebuilds the command when an embedded file changes, and lists the labs' Rust files for the linter.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=labs");
    println!("cargo::rerun-if-changed=datasets");
    println!("cargo::rerun-if-changed=grader/templates");
    println!("cargo::rerun-if-changed=grader/mpi");
    let labs = Path::new(env!("CARGO_MANIFEST_DIR")).join("labs");
    let mut files = Vec::new();
    collect(&labs, &mut files)?;

    files.sort();

    // Each file becomes a module for each precision, as it does in a solution's own build.
    let mut modules = String::new();
    for (number, file) in files.iter().enumerate() {
        let reals: &[&str] =
            if fs::read_to_string(file)?.contains("super::Real") { &["f32", "f64"] } else { &["f32"] };
        for real in reals {
            let _ = writeln!(
                modules,
                "mod file_{number}_{real} {{ type Real = {real}; #[path = {file:?}] mod solution; }}"
            );
        }
    }
    let out = env::var_os("OUT_DIR").ok_or_else(|| io::Error::other("cargo sets OUT_DIR"))?;
    fs::write(Path::new(&out).join("lab_sources.rs"), modules)
}

fn collect(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() && !path.ends_with("mistakes") {
            collect(&path, files)?;
        } else if path.ends_with("cpu.rs") || path.ends_with("gpu.rs") {
            files.push(path);
        }
    }
    Ok(())
}
