//! A folder of the cache that holds built crates. They are built once, and again wherever they have been damaged.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use parlab_base::error::Error;
use parlab_base::{files, terminal};

use crate::checksums::{self, Checksums, Scrutiny};

/// Each crate's library file, by its name in Rust.
pub type Libraries = BTreeMap<String, PathBuf>;

const LISTING: &str = "libraries.json";
/// Where Cargo puts what it builds, in the folder of its project.
pub(super) const TARGET: &str = "target";
const CARGO_OUTPUT: &str = "target/release/deps";

/// The libraries that `folder` lists, or else those that `build` makes, with `project` locked against other processes.
pub(super) fn built_once<E: From<Error>>(
    project: &Path,
    folder: &Path,
    build: impl Fn() -> Result<Libraries, E>,
) -> Result<Libraries, E> {
    if let Some(libraries) = listed(folder) {
        return Ok(libraries);
    }
    let unusable = |error| {
        Error::machine(format!(
            "cannot use the cache at {}: {error}; set PARLAB_CACHE to a folder that you can write",
            project.display()
        ))
    };
    fs::create_dir_all(folder).map_err(unusable)?;
    let lock = File::create(project.join("lock")).map_err(unusable)?;
    lock.lock().map_err(unusable)?;
    if let Some(libraries) = listed(folder) {
        return Ok(libraries);
    }
    let was_built = [LISTING, checksums::FILE].iter().any(|name| folder.join(name).exists());
    if was_built {
        terminal::note("Some files in the cache are damaged or gone, and are built again.");
    }
    remove_damaged(project, folder);
    let libraries = match build() {
        // Cargo's own records may be damaged too.
        Err(_) if was_built => {
            let _ = fs::remove_dir_all(project.join(TARGET));
            build()?
        }
        built => built?,
    };
    files::write_json(&folder.join(LISTING), &libraries)?;
    Checksums::write(folder, library_files(folder))?;
    Ok(libraries)
}

/// Reads all of the crates in `folder`. If any is damaged, says so, and leaves it for [`built_once`] to build again.
pub(super) fn discard_damaged(folder: &Path) -> bool {
    let damaged = Checksums::read(folder).map(|record| record.damaged(folder, Scrutiny::Thorough));
    damaged.is_none_or(|files| {
        files.iter().filter(|file| file.starts_with(folder)).for_each(|file| drop(fs::remove_file(file)));
        !files.is_empty()
    })
}

/// `None` unless the listing and every crate are whole. The crates that it leaves out are used by those it lists.
fn listed(folder: &Path) -> Option<Libraries> {
    let libraries: Libraries = serde_json::from_slice(&fs::read(folder.join(LISTING)).ok()?).ok()?;
    let files = library_files(folder);
    // By name, so that a cache may be moved or copied.
    let find = |(name, library): (String, PathBuf)| {
        let file = files.iter().find(|file| file.file_name() == library.file_name())?;
        let is_right = file.file_stem()?.to_str()?.split('-').next() == Some(&format!("lib{name}"));
        is_right.then(|| (name, file.clone()))
    };
    let libraries: Libraries = libraries.into_iter().map(find).collect::<Option<_>>()?;
    (libraries.contains_key("parlab_api") && Checksums::hold(folder, Scrutiny::Quick)).then_some(libraries)
}

/// All that rustc may read when it is given these crates.
fn library_files(folder: &Path) -> Vec<PathBuf> {
    let is_library = |file: &PathBuf| {
        let endings = ["rlib", "rmeta", std::env::consts::DLL_EXTENSION];
        file.extension().is_some_and(|ending| endings.iter().any(|known| ending == *known))
    };
    let folders = [folder.to_owned(), folder.join(CARGO_OUTPUT)];
    let entries = folders.into_iter().flat_map(fs::read_dir).flatten().flatten();
    entries.map(|entry| entry.path()).filter(is_library).collect()
}

/// Cargo makes again a file that is gone, but trusts one that is there. With no record, none can be trusted.
fn remove_damaged(project: &Path, folder: &Path) {
    let damaged = Checksums::read(folder).map(|record| record.damaged(folder, Scrutiny::Thorough));
    for file in damaged.unwrap_or_else(|| library_files(folder)) {
        let name = file.file_name().unwrap_or_default();
        for holder in [folder.to_owned(), project.join(CARGO_OUTPUT)] {
            let _ = fs::remove_file(holder.join(name));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    const API: &str = "libparlab_api-1.rlib";
    const INNER: &str = "librayon_core-2.rlib";

    /// Builds as Cargo does, which leaves alone the files that are there. Returns whether it had to.
    fn prepare(folder: &Path) -> bool {
        let has_built = Cell::new(false);
        let build = || {
            has_built.set(true);
            for name in [API, INNER] {
                files::write_new(&folder.join(CARGO_OUTPUT).join(name), "whole")?;
            }
            Ok::<_, Error>(Libraries::from([("parlab_api".to_owned(), folder.join(CARGO_OUTPUT).join(API))]))
        };
        built_once(folder, folder, build).unwrap();
        has_built.get()
    }

    #[test]
    fn whatever_is_lost_cut_short_or_overwritten_is_built_again() {
        let inner = format!("{CARGO_OUTPUT}/{INNER}");
        for file in [&format!("{CARGO_OUTPUT}/{API}"), &inner, LISTING, checksums::FILE] {
            for contents in [None, Some(""), Some("{}"), Some("whale")] {
                let cache = tempfile::tempdir().unwrap();
                assert!(prepare(cache.path()) && !prepare(cache.path()));
                let path = cache.path().join(file);
                fs::remove_file(&path).unwrap();
                if let Some(contents) = contents {
                    fs::write(&path, contents).unwrap();
                    File::open(&path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
                }
                assert!(prepare(cache.path()) && !prepare(cache.path()), "{file}: {contents:?}");
                assert!(library_files(cache.path()).iter().all(|file| fs::read(file).unwrap() == b"whole"));
            }
        }
    }

    #[test]
    fn damage_that_keeps_a_files_size_and_date_is_found_by_reading_it() {
        let cache = tempfile::tempdir().unwrap();
        prepare(cache.path());
        assert!(!discard_damaged(cache.path()));
        let file = cache.path().join(CARGO_OUTPUT).join(INNER);
        let modified = file.metadata().unwrap().modified().unwrap();
        fs::write(&file, "whale").unwrap();
        File::open(&file).unwrap().set_modified(modified).unwrap();
        assert!(discard_damaged(cache.path()) && prepare(cache.path()));
        assert_eq!(fs::read(file).unwrap(), b"whole");
    }
}
