//! One lock for each card, shared by every process and user of the machine. The kernel releases it when its
//! holder dies, however that happens.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

/// Names the folder of the locks, for a site where users do not share `/tmp`.
pub const FOLDER_VARIABLE: &str = "PARLAB_LOCKS";

/// Holds a card until it is dropped.
#[derive(Debug)]
pub struct Lock(File);

/// Not the user's temporary folder, which is often theirs alone.
pub fn folder() -> PathBuf {
    std::env::var_os(FOLDER_VARIABLE)
        .filter(|folder| !folder.is_empty())
        .map_or_else(|| "/tmp".into(), PathBuf::from)
}

impl Lock {
    /// `None` if someone else holds it. A card goes by its UUID, since its number differs from job to job.
    pub fn try_take(uuid: &str) -> io::Result<Option<Self>> {
        let path = folder().join(format!("parlab-{uuid}.lock"));
        let file = open(&path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(error),
        }
        // A cleaner of /tmp may have removed the file since it was opened.
        let inode = file.metadata()?.ino();
        Ok(fs::symlink_metadata(path).is_ok_and(|about| about.ino() == inode).then_some(Self(file)))
    }
}

impl Drop for Lock {
    /// Closing is not enough while another thread's child, between its fork and its exec, has the file too.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

/// The file may be another user's, so it is never written, followed or waited for.
fn open(path: &Path) -> io::Result<File> {
    let existing = || File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path);
    match existing() {
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        opened => return opened,
    }
    // It appears already readable by all, whatever the umask.
    let fresh = tempfile::NamedTempFile::new_in(folder())?;
    fresh.as_file().set_permissions(fs::Permissions::from_mode(0o444))?;
    match fresh.persist_noclobber(path) {
        Err(refused) if refused.error.kind() != ErrorKind::AlreadyExists => Err(refused.error),
        _ => existing(),
    }
}
