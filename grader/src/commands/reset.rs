//! `parlab reset`.

use std::path::{Path, PathBuf};

use clap::Args;
use parlab_base::error::{Exit, Result};
use parlab_base::{format, terminal};
use parlab_lab::reset::{self, Restored};
use parlab_lab::{StudentFolder, Track};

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

        if !Path::new(".").join(student.lab_folder(&lab)).is_dir() {
            // For its error, which says how to make a folder.
            SolutionOptions { dir: self.dir.clone(), solution: None }.submission(None, &lab)?;
        }

        let Restored { files, backup } = reset::restore(&student, &lab, self.track)?;
        let names: Vec<_> = files.iter().map(|file| file.display().to_string()).collect();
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
