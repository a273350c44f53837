//! A folder of marks and pages, which only its owner may read, whoever made the folder and whatever the umask.

use std::fs::{self, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::files::{self, Readers};
use parlab_base::private;

/// The folder of all that students must not see, and that a later run needs.
pub const PRIVATE: &str = "private";

pub struct OutputFolder {
    pub root: PathBuf,
}

/// Some file systems have no permissions. Confinement does not rely on them alone.
pub fn keep_to_owner(path: &Path) {
    let mode = if path.is_dir() { 0o700 } else { 0o600 };
    let _ = fs::set_permissions(path, Permissions::from_mode(mode));
}

/// Makes `folder` if need be, for its owner alone.
fn claim(folder: &Path) -> Result<()> {
    private::claim_folder(folder).map_err(|error| match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Error::machine(format!(
            "cannot write {}: {error}; free some space and run this again",
            folder.display()
        )),
        _ => Error::in_file(folder, format!("{error}; choose a folder of your own")),
    })
}

impl OutputFolder {
    /// A folder that is there already may be shared for other files, so it keeps its permissions. The folder
    /// `private`, and each of `outputs` in it, does not. None of those may be there unless parlab wrote it.
    pub fn create<'a>(root: &Path, outputs: impl Iterator<Item = &'a str>, command: &str) -> Result<Self> {
        let existing: Vec<_> = outputs.map(|name| root.join(name)).filter(|path| path.exists()).collect();
        if let Some(path) = existing.first().filter(|_| !root.join(PRIVATE).is_dir()) {
            return Err(Error::in_file(
                path,
                format!("this is not from `{command}`, and would be replaced; choose another --out"),
            ));
        }
        if !root.exists() {
            claim(root)?;
        }
        claim(&root.join(PRIVATE))?;
        existing.iter().for_each(|path| keep_to_owner(path));
        Ok(Self { root: root.to_owned() })
    }

    /// Replaces the file in one step.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        name.split_once('/').map(|(folder, _)| claim(&self.root.join(folder))).transpose()?;
        files::write_for(Readers::Owner, &self.root.join(name), bytes)
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        match fs::remove_file(self.root.join(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed.or_machine(&format!("remove {name}")),
        }
    }
}
