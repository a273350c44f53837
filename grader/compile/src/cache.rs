//! The cache of built programs. Each has a folder of its own, under a key of all that went into it.

use std::fs;
use std::path::Path;

/// The program in its folder, beside what the compiler said of it.
pub const PROGRAM: &str = "solution";

pub const LOG: &str = "log";

/// Programs that the cache keeps, at about half a megabyte each.
const KEPT_PROGRAMS: usize = 400;

/// Moves a finished build to its `folder` in the cache.
pub fn publish(build: &Path, folder: &Path) -> std::io::Result<()> {
    // The folder is there if another process has just built the same program, or if its removal was cut short.
    match fs::rename(build, folder) {
        Err(_) if !folder.join(PROGRAM).is_file() => fs::rename(build.join(PROGRAM), folder.join(PROGRAM)),
        _ => Ok(()),
    }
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
    use parlab_base::files;

    use super::*;

    #[test]
    fn a_folder_of_the_cache_that_has_lost_its_program_gets_it_back() {
        let cache = tempfile::tempdir().unwrap();
        let [build, folder] = ["build", "folder"].map(|name| cache.path().join(name));
        files::write(&build.join(PROGRAM), "new").unwrap();
        files::write(&folder.join(LOG), "").unwrap();
        publish(&build, &folder).unwrap();
        assert_eq!(fs::read_to_string(folder.join(PROGRAM)).unwrap(), "new");
    }
}
