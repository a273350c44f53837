//! Puts a student's files back as they were handed out.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use parlab_base::error::{Error, Result};
use parlab_base::files;

use crate::lab::Lab;
use crate::layout::KIT_FOLDER;
use crate::student::StudentFolder;
use crate::submission::{Origin, Submission};
use crate::track::Track;

/// What a reset did.
#[derive(Debug)]
pub struct Restored {
    /// The files that differed from the stub's, or were missing.
    pub files: Vec<PathBuf>,
    /// The folder that keeps what they held.
    pub backup: Option<PathBuf>,
}

/// Restores the files of one track, or of all.
pub fn restore(student: &StudentFolder, lab: &Lab, only: Option<Track>) -> Result<Restored> {
    let folder = student.lab_folder(lab);
    // A file that cannot be read is reset too, so only the names count.
    let present = lab.possible_files().into_iter().filter(|name| folder.join(name).is_file());
    let named = || Submission {
        origin: Origin::Student(folder.clone()),
        files: present.map(|name| (name, String::new())).collect(),
    };
    let mut work = lab.student_submission(&folder).unwrap_or_else(|_| named());
    if let Some(language) = student.language {
        let lacking: Vec<_> = lab.tracks().filter(|&track| !work.has(lab, track)).collect();
        work.files.extend(lacking.into_iter().map(|track| (language.main_file(track), String::new())));
    }
    let stub = lab.stub_like(&work)?;
    only.map(|track| lab.plan(track)).transpose()?;
    let tracks = lab.tracks().filter(|&track| only.is_none_or(|only| only == track));
    let mut changed = Vec::new();
    for (name, fresh) in tracks.flat_map(|track| stub.sources(lab, track)) {
        let path = folder.join(name);
        let old = path.exists().then(|| files::read(&path, files::MAX_DATA_BYTES)).transpose()?;
        if old.as_deref() != Some(fresh.as_bytes()) {
            changed.push((name, fresh, old));
        }
    }

    // Every backup is on disk before the first file is replaced.
    let has_work = changed.iter().any(|(.., old)| old.is_some());
    let backup = has_work.then(|| new_backup_folder(&student.root(), &lab.name)).transpose()?;
    for (name, _, old) in &changed {
        if let (Some(backup), Some(old)) = (&backup, old) {
            files::write_durably(&backup.join(name), old)?;
        }
    }
    changed.iter().try_for_each(|(name, fresh, _)| files::write(&folder.join(name), fresh))?;
    Ok(Restored { files: changed.iter().map(|(name, ..)| folder.join(name)).collect(), backup })
}

/// A folder that no earlier reset has used.
fn new_backup_folder(root: &Path, lab: &str) -> Result<PathBuf> {
    let backups = root.join(KIT_FOLDER).join("backups");
    let mut number = 0;
    files::create_folder(&backups)?;
    loop {
        number += 1;
        let folder = backups.join(format!("{lab}-{number}"));
        match fs::create_dir(&folder) {
            Ok(()) => return Ok(folder),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(error) => {
                return Err(Error::in_file(
                    &folder,
                    format!("cannot keep a backup ({error}), so nothing was reset"),
                ));
            }
        }
    }
}
