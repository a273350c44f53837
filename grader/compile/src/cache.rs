//! The cache of built programs. Each has a folder of its own, under a key of all that went into it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use parlab_base::error::{OrMachine, Result};
use parlab_base::files;

use crate::checksums::{self, Checksums, Scrutiny};

/// The program in its folder, beside what the compiler said of it.
pub const PROGRAM: &str = "solution";

pub const LOG: &str = "log";

/// Programs that the cache keeps, at about half a megabyte each.
const KEPT_PROGRAMS: usize = 400;

/// Whether `folder` holds a program that can be run, just as it was built.
pub fn is_whole(folder: &Path) -> bool {
    let can_run = fs::metadata(folder.join(PROGRAM)).is_ok_and(|file| file.permissions().mode() & 0o100 != 0);
    can_run && Checksums::hold(folder, Scrutiny::Thorough)
}

/// Moves a finished build, with what the compiler said of it, to its `folder` in the cache.
pub fn publish(build: &Path, log: &str, folder: &Path) -> Result<()> {
    files::write(&build.join(LOG), log)?;
    Checksums::write(build, [PROGRAM, LOG].map(|name| build.join(name)))?;
    let _ = fs::remove_file(folder);
    // The folder is there if another process has just built the same program, or if it is damaged.
    if fs::rename(build, folder).is_ok() || is_whole(folder) {
        return Ok(());
    }
    let replace = |name| fs::rename(build.join(name), folder.join(name));
    [PROGRAM, LOG, checksums::FILE].into_iter().try_for_each(replace).or_machine("write to the cache")
}

pub fn forget_oldest(programs: &Path) {
    let entries = fs::read_dir(programs).into_iter().flatten().flatten();
    let mut used: Vec<_> =
        entries.filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()))).collect();
    used.sort();
    for (_, folder) in used.iter().rev().skip(KEPT_PROGRAMS) {
        let _ = fs::remove_dir_all(folder);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_of_the_cache_that_has_lost_its_program_gets_it_back() {
        let cache = tempfile::tempdir().unwrap();
        let [build, folder] = ["build", "folder"].map(|name| cache.path().join(name));
        files::write(&build.join(PROGRAM), "new").unwrap();
        files::write(&folder.join(LOG), "").unwrap();
        publish(&build, "", &folder).unwrap();
        assert_eq!(fs::read_to_string(folder.join(PROGRAM)).unwrap(), "new");
    }
}
