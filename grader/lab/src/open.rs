//! Finds a lab by its name or its path, and reads it.

use std::path::Path;
use std::sync::Arc;

use parlab_base::error::{Error, Result};
use parlab_base::{format, terminal, toml_file};

use crate::catalog::Catalog;
use crate::definition::Definition;
use crate::folder::Folder;
use crate::lab::Lab;
use crate::layout;
use crate::manifest::{self, Manifest};
use crate::student::StudentFolder;

impl Catalog {
    /// A built-in or handed-out lab by its name, or any lab by the path of its folder.
    pub fn open(self, lab: &str) -> Result<Lab> {
        // Shell completion leaves a slash after the name of a student's folder for the lab.
        let path = Path::new(lab);
        let name = lab.trim_start_matches("./").trim_end_matches('/');
        let has_manifest = path.join(manifest::FILE).is_file();
        if let Some(copy) = StudentFolder::around(Path::new("")).handed_out(name).filter(|_| !has_manifest) {
            return Ok(Lab { argument: name.to_owned(), ..self.open_path(&copy)? });
        }
        match self.built_in(name) {
            Some(folder) if !has_manifest || name == lab => self.read(name, name, folder),
            _ if has_manifest => self.open_path(path),
            _ if path.is_dir() => {
                Err(Error::in_file(path, "this folder has no lab.toml; for a student's folder use --dir"))
            }
            _ => Err(Error::usage(format!(
                "there is no lab `{lab}`; {}",
                format::suggestion(lab, &self.names())
            ))),
        }
    }

    /// As [`Self::open`], for what a user typed. A lab's folder here goes before the built-in lab of the same name.
    pub fn open_named(self, lab: &str) -> Result<Lab> {
        if self.built_in(lab).is_some() && Path::new(lab).join(manifest::FILE).is_file() {
            terminal::note(&format!("Using the lab in ./{lab}, and not the built-in one."));
            return self.open(&format!("./{lab}"));
        }
        self.open(lab)
    }

    pub fn open_path(self, path: &Path) -> Result<Lab> {
        let whole = path.canonicalize().map_err(|error| Error::in_file(path, error))?;
        let name = whole.file_name().unwrap_or_default().to_string_lossy();
        if !layout::is_plain_name(&name) {
            return Err(Error::in_file(
                path,
                "a lab takes its name from its folder; use only letters, digits, `-` and `_`",
            ));
        }
        self.read(&name, &path.to_string_lossy(), Folder::Disk(path.to_owned()))
    }

    fn read(self, name: &str, argument: &str, folder: Folder) -> Result<Lab> {
        let path = Path::new(argument).join(manifest::FILE);
        let text = folder.text(manifest::FILE)?.unwrap_or_default();
        let manifest: Manifest = toml_file::parse(&path, &text, manifest::FORMAT)?;
        let problem =
            Definition::new(&manifest, &folder, self).map_err(|error| error.in_file(&path, &text))?;
        let lab = Lab {
            name: name.to_owned(),
            argument: argument.to_owned(),
            manifest,
            problem: Arc::new(problem),
            folder,
            catalog: self,
            spoken: Default::default(),
        };
        lab.validate(&text).map_err(|error| error.in_file(&path, &text))?;
        Ok(lab)
    }
}
