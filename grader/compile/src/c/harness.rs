//! The harness that Rust solutions use, as one object file that a C compiler can link.

use std::path::{Path, PathBuf};
use std::process::Command;

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::{files, private};

use crate::cache;
use crate::checksums::{Checksums, Scrutiny};
use crate::rust::dependencies::Dependencies;

const OBJECT: &str = "harness.o";
/// What `main.c` calls.
const ENTRIES: [&str; 4] = ["parlab_serve", "parlab_threads", "parlab_tunable", "parlab_create_thread"];
const RANKS_ENTRY: &str = "parlab_serve_ranks";
/// What Rust's standard library needs.
pub const LIBRARIES: [&str; 3] = ["-pthread", "-ldl", "-lm"];

/// Builds it into the cache on first need. It serves ranks if `crates` has their harness.
pub fn object(cache: &Path, crates: &Dependencies) -> Result<PathBuf> {
    let programs = cache::programs(cache)?;
    let folder = programs.with_extension("harness").join(&crates.key);
    if !Checksums::hold(&folder, Scrutiny::Thorough) {
        let unwritable = "write to the cache; set PARLAB_CACHE to a folder that you can write";
        let draft = private::temporary_folder_in(&programs, ".tmp").or_machine(unwritable)?;
        build(crates, draft.path())?;
        files::write(
            &folder.join(OBJECT),
            std::fs::read(draft.path().join(OBJECT)).or_machine("read the harness")?,
        )?;
        Checksums::write(&folder, [folder.join(OBJECT)])?;
    }
    Ok(folder.join(OBJECT))
}

fn build(crates: &Dependencies, folder: &Path) -> Result<()> {
    let has_ranks = crates.libraries.contains_key("parlab_mpi");
    let name = if has_ranks { "parlab_mpi" } else { "parlab_api" };
    files::write(&folder.join("lib.rs"), format!("extern crate {name};\n"))?;
    let mut rustc = Command::new(&crates.rustc);
    rustc.args(["--edition=2024", "--crate-type=staticlib", "-Copt-level=2", "lib.rs", "-o", "harness.a"]);
    for library in crates.libraries.get(name).iter() {
        rustc.arg(format!("--extern={name}={}", library.display()));
        rustc.args(library.parent().map(|folder| format!("-Ldependency={}", folder.display())));
    }

    // Linking this much once saves each solution most of its link's time.
    let mut linker = Command::new("cc");
    let prefix = if cfg!(target_os = "macos") { "_" } else { "" };
    let entries = ENTRIES.into_iter().chain(has_ranks.then_some(RANKS_ENTRY));
    linker
        .args(["-r", "-nostdlib", "-Wl,-S", "-o", OBJECT])
        .args(entries.map(|entry| format!("-Wl,-u,{prefix}{entry}")));
    // Nothing in the ranks' harness calls its stand-ins for MPI's functions.
    linker.args((cfg!(target_os = "linux") && !has_ranks).then_some("-Wl,--gc-sections")).arg("harness.a");

    for mut command in [rustc, linker] {
        let output =
            command.current_dir(folder).output().or_machine("build the harness for C; is `cc` installed?")?;
        if !output.status.success() {
            let log = String::from_utf8_lossy(&output.stderr);
            return Err(Error::machine(format!("the harness for C does not build:\n{}", log.trim())));
        }
    }
    Ok(())
}
