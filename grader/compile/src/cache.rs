//! The cache of built programs. Each has a folder of its own, under a key of all that went into it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use parlab_base::error::{OrMachine, Result};
use parlab_base::{files, os, private};

use crate::checksums::{self, Checksums, Scrutiny};

/// The program in its folder, beside what the compiler said of it.
pub const PROGRAM: &str = "solution";

pub const LOG: &str = "log";

/// Programs that the cache keeps, at about half a megabyte each.
const KEPT_PROGRAMS: usize = 400;

/// The folder of `cache` that holds this user's programs and their sources. Nobody else can enter it.
pub fn programs(cache: &Path) -> Result<PathBuf> {
    close_leftovers(cache);
    let claim = |name: String| private::claim_folder(&cache.join(&name)).map(|()| cache.join(name));
    // In a cache that several users share, the first has the plain name.
    claim("programs".to_owned())
        .or_else(|_| claim(format!("programs-{}", private::user())))
        .or_machine("write to the cache; set PARLAB_CACHE to a folder that you can write")
}

/// Closes the unpacked bundles that killed runs have left open to others.
fn close_leftovers(cache: &Path) {
    let entries = fs::read_dir(cache).into_iter().flatten().flatten();
    let temporary = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(".tmp"));
    for bundle in temporary.filter(|entry| entry.path().join("programs").is_dir()) {
        let _ = private::claim_folder(&bundle.path());
    }
}

/// Whether `folder` holds a program that can be run, just as it was built.
fn is_whole(folder: &Path) -> bool {
    let can_run = fs::metadata(folder.join(PROGRAM)).is_ok_and(|file| file.permissions().mode() & 0o100 != 0);
    can_run && Checksums::hold(folder, Scrutiny::Thorough)
}

/// What the compiler said of the program in `folder`, if that is whole. It then counts as used just now.
pub fn reuse(folder: &Path) -> Option<String> {
    is_whole(folder).then(|| {
        let _ = fs::File::open(folder).and_then(|folder| folder.set_modified(std::time::SystemTime::now()));
        fs::read_to_string(folder.join(LOG)).unwrap_or_default()
    })
}

/// A cluster's nodes share a home folder but not a processor, so `native` does not name the target.
pub fn target_key(target_cpu: &str) -> String {
    format!("{target_cpu} {:?} {:?}", os::processor_name(), os::extensions())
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
