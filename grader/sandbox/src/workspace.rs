//! The temporary folder that holds every sandbox, and copies of tools that a sandbox's user could not reach.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use parlab_base::files;
use parlab_base::private::{self, TempDir};
use rustix::fs::StatVfsMountFlags;

const PREFIX: &str = "parlab-cells-";
/// A folder younger than this may belong to a run that has yet to lock it.
const SETTLING_TIME: Duration = Duration::from_secs(10);
/// `ST_NOEXEC`, which only Linux reports.
const FORBIDS_PROGRAMS: StatVfsMountFlags = StatVfsMountFlags::from_bits_retain(8);
const OTHERS_READ: u32 = 0o004;
const OTHERS_ENTER: u32 = 0o001;

#[derive(Debug)]
pub struct Workspace {
    folder: TempDir,
    /// Tells other runs that the folder is in use.
    _lock: File,
}

impl Workspace {
    /// With `for_other_users`, in a place where they can enter it and run programs.
    pub fn new(for_other_users: bool) -> io::Result<Self> {
        let suits = |place: &PathBuf| {
            let runs_programs =
                rustix::fs::statvfs(place).is_ok_and(|about| !about.f_flag.contains(FORBIDS_PROGRAMS));
            !for_other_users || runs_programs && place.ancestors().all(|folder| allows(folder, OTHERS_ENTER))
        };
        let places =
            [std::env::temp_dir(), "/tmp".into(), "/var/tmp".into()].map(|place| files::resolve(&place));
        let place = places.iter().find(|place| suits(place)).unwrap_or(&places[0]);
        remove_abandoned(place);
        let folder = private::temporary_folder_in(place, PREFIX)?;
        let lock = File::open(folder.path())?;
        lock.set_permissions(Permissions::from_mode(if for_other_users { 0o711 } else { 0o700 }))?;
        // Where the file system has no locks, no other run can take one either.
        let _ = lock.try_lock();
        Ok(Self { folder, _lock: lock })
    }

    pub fn private_folder(&self) -> io::Result<TempDir> {
        private::temporary_folder_in(self.folder.path(), "sandbox-")
    }

    /// A folder that every user can read, with `parts` of `root` in their places.
    pub fn mirror(&self, root: &Path, parts: &[PathBuf]) -> io::Result<PathBuf> {
        let mirror = tempfile::Builder::new().prefix("tools-").tempdir_in(self.folder.path())?.keep();
        for part in parts {
            let target = mirror.join(part);
            for folder in target.ancestors().skip(1).take_while(|folder| folder.starts_with(&mirror)) {
                open_folder(folder)?;
            }
            link_or_copy(&root.join(part), &target)?;
        }
        Ok(mirror)
    }
}

/// Clears away what this user's killed runs left behind.
fn remove_abandoned(place: &Path) {
    let entries = fs::read_dir(place).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX)) {
        let is_old_and_ours = entry.metadata().is_ok_and(|about| {
            let age = about.modified().ok().and_then(|time| time.elapsed().ok());
            about.is_dir() && about.uid() == rustix::process::geteuid().as_raw() && age > Some(SETTLING_TIME)
        });
        if is_old_and_ours && File::open(entry.path()).is_ok_and(|folder| folder.try_lock().is_ok()) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

fn open_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)?;
    fs::set_permissions(path, Permissions::from_mode(0o755))
}

fn link_or_copy(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_dir() {
        open_folder(to)?;
        return fs::read_dir(from)?.try_for_each(|entry| {
            entry.and_then(|entry| link_or_copy(&entry.path(), &to.join(entry.file_name())))
        });
    }
    // A link shares its mode with the original, which must stay as it is.
    let mode = fs::metadata(from)?.mode();
    if mode & 0o007 == (mode >> 6) & 0o005 && fs::hard_link(from.canonicalize()?, to).is_ok() {
        return Ok(());
    }
    fs::copy(from, to)?;
    fs::set_permissions(to, Permissions::from_mode(0o755))
}

/// A missing path is taken to allow everything, as it may once it is made.
fn allows(path: &Path, bits: u32) -> bool {
    fs::metadata(path).map_or(true, |about| about.mode() & bits != 0)
}

/// Whether a user who owns nothing could read the file, or files in the folder, at a resolved `path`.
pub fn is_open_to_others(path: &Path) -> bool {
    allows(path, if path.is_dir() { OTHERS_ENTER } else { OTHERS_READ })
        && path.ancestors().skip(1).all(|folder| allows(folder, OTHERS_ENTER))
}

/// Makes a folder if need be, and takes all rights to it from other users.
pub fn close_to_others(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mode = fs::metadata(folder)?.mode();
    // A folder such as /tmp is everyone's, and is left as it is for `check_protects` to refuse.
    if mode & 0o002 != 0 {
        Ok(())
    } else {
        fs::set_permissions(folder, Permissions::from_mode(mode & !0o007))
    }
}
