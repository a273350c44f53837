//! Folders that only their owner can enter, whatever the umask. Sources, solutions and seeds go into these.

use std::fs::{self, DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::Path;

use crate::leftovers::Temporary;

/// A folder that goes when this is dropped, or when the process is interrupted.
pub type TempDir = Temporary<tempfile::TempDir>;

const OWNER_ONLY: u32 = 0o700;

/// A new folder in the system's temporary one.
pub fn temporary_folder() -> io::Result<TempDir> {
    temporary_folder_in(&std::env::temp_dir(), "parlab-")
}

/// A new folder in `place`, whose name starts with `prefix`.
pub fn temporary_folder_in(place: &Path, prefix: &str) -> io::Result<TempDir> {
    let mode = Permissions::from_mode(OWNER_ONLY);
    Temporary::new(|| tempfile::Builder::new().prefix(prefix).permissions(mode).tempdir_in(place))
}

/// Makes `folder` if need be, and closes it to everyone else. Fails if it is another user's, who could open it again.
pub fn claim_folder(folder: &Path) -> io::Result<()> {
    folder.parent().map(fs::create_dir_all).transpose()?;
    DirBuilder::new().recursive(true).mode(OWNER_ONLY).create(folder)?;
    let about = fs::metadata(folder)?;
    // A network drive may know this user by another number, which a new file shows.
    if about.uid() != user() && about.uid() != tempfile::tempfile_in(folder)?.metadata()?.uid() {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it belongs to another user"));
    }
    if about.mode() & 0o777 != OWNER_ONLY {
        // Some file systems have no modes.
        let _ = fs::set_permissions(folder, Permissions::from_mode(OWNER_ONLY));
    }
    Ok(())
}

/// The number of the user who owns what this process makes.
pub fn user() -> u32 {
    rustix::process::geteuid().as_raw()
}
