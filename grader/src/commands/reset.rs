//! `parlab reset`.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use clap::Args;
use parlab_base::error::{Error, Exit, Result};
use parlab_base::{files, format, terminal};
use parlab_lab::layout::KIT_FOLDER;
use parlab_lab::{STUB, StudentFolder, Track};

use super::options::SolutionOptions;
use crate::embedded::CATALOG;

/// Put a lab's files back as they were handed out, and keep a backup of yours
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  parlab reset sobel --track gpu")]
pub struct Reset {
    /// A built-in name or the path of a lab's folder
    lab: String,
    /// Only this track's files
    #[arg(long, value_enum)]
    track: Option<Track>,
    /// A student's folder [default: the current one]
    #[arg(long)]
    dir: Option<PathBuf>,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
}

impl Reset {
    pub fn run(self) -> Result<Exit> {
        let student = StudentFolder::open(self.dir.as_deref())?;
        let lab = CATALOG.open(&student.argument(&self.lab))?;
        let stub = lab.shipped(STUB)?;
        let folder = student.lab_folder(&lab);
        if !Path::new(".").join(&folder).is_dir() {
            // For its error, which says how to make a folder.
            SolutionOptions { dir: self.dir.clone(), solution: None }.submission(None, &lab)?;
        }
        self.track.map(|track| lab.plan(track)).transpose()?;
        let tracks = lab.tracks().filter(|&track| self.track.is_none_or(|only| only == track));
        let mut changed = Vec::new();
        for (name, fresh) in tracks.flat_map(|track| stub.sources(&lab, track)) {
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

        let names: Vec<_> =
            changed.iter().map(|(name, ..)| folder.join(name).display().to_string()).collect();
        let backup = backup.map(|backup| backup.display().to_string());
        match (self.json, &backup) {
            (true, _) => {
                terminal::print_json(&serde_json::json!({ "format": 1, "reset": names, "backup": backup }))?
            }
            _ if names.is_empty() => terminal::say("These files are already as they were handed out."),
            (_, Some(backup)) => {
                terminal::say(&format!("Reset {}. Your work is in {backup}.", format::listed(&names)))
            }
            (_, None) => terminal::say(&format!("Brought back {}.", format::listed(&names))),
        }
        Ok(Exit::Passed)
    }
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
