//! The results folder. Whatever it holds was written whole, so a run may be stopped at any moment.
//!
//! Work is filed by its content and a result by its work, track and assignment, so nothing new replaces anything old.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::{files, hash, terminal};
use parlab_lab::{Folder, Origin, Submission, Track};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::index::{self, ClassIndex};
use crate::output::{OutputFolder, PRIVATE};
use crate::stored_result::{self, StoredResult};

/// What is written at the top of a results folder, and what each is for.
pub const OUTPUTS: [(&str, &str); 9] = [
    ("review.html", "for you: what needs a look, and every student"),
    ("class.html", "for the lecture: marks, commonest mistakes, leaderboard; no names"),
    ("canvas.csv", "to import into Canvas"),
    ("blackboard.csv", "to upload to Blackboard's Grade Center"),
    ("moodle.csv", "to upload to Moodle as the grading worksheet"),
    ("grades.csv", "every mark and verdict"),
    ("class.json", "the same, for scripts"),
    ("feedback", "a page for each student to read"),
    ("students", "a page on each student, which review.html leads to"),
];

const INDEX_FILE: &str = "ledger.json";
/// Of what `files::write` writes to first: `.parlab` and six random characters.
const TEMPORARY_NAME_LENGTH: usize = 13;
/// A killed run's last child may hold its lock for a moment.
const LOCK_ATTEMPTS: u32 = 20;
const LOCK_PAUSE: Duration = Duration::from_millis(50);

/// A results folder that this process alone has open.
pub struct ClassStore {
    pub root: PathBuf,
    /// The system lets go of it when the process ends, however it ends.
    _lock: Option<File>,
}

fn work_key(sources: &BTreeMap<String, String>) -> String {
    hash::key(&sources.iter().flat_map(|(name, text)| [name.as_str(), text]).collect::<Vec<_>>())
}

/// The folder of a piece of work, within the results folder.
pub fn work_path(work: &str) -> String {
    format!("{PRIVATE}/work/{work}")
}

/// The file of a result, within the results folder.
pub fn result_path(assignment_key: &str, work: &str, track: Track) -> String {
    format!("{PRIVATE}/results/{}.{track}.json", hash::key(&[assignment_key, work]))
}

impl ClassStore {
    /// Opens the folder, making it if need be.
    pub fn create(root: &Path) -> Result<Self> {
        OutputFolder::create(root, OUTPUTS.iter().map(|(name, _)| *name), "parlab class")?;
        Self::lock(root)
    }

    /// Opens a folder that has been graded into.
    pub fn open(root: &Path) -> Result<(Self, ClassIndex)> {
        Self::without_lock(root).existing_index()?;
        let store = Self::create(root)?;
        store.existing_index().map(|index| (store, index))
    }

    /// The index, which must be there.
    pub fn existing_index(&self) -> Result<ClassIndex> {
        let none =
            || Error::in_file(&self.root, "no class is here; name the --out folder of `parlab class grade`");
        if self.root.is_dir() { self.index()?.ok_or_else(none) } else { Err(none()) }
    }

    /// The folder without its lock, for a cluster's task. That adds only results, each whole and under its own name.
    pub fn without_lock(root: &Path) -> Self {
        Self { root: root.to_owned(), _lock: None }
    }

    /// The folder of a cluster's tasks.
    pub fn tasks(&self) -> PathBuf {
        self.private("slurm")
    }

    fn lock(root: &Path) -> Result<Self> {
        let path = root.join(PRIVATE).join("lock");
        files::write_new(&path, "").or_else(|error| if path.exists() { Ok(false) } else { Err(error) })?;
        let lock = File::options().append(true).open(&path).map_err(|error| Error::in_file(&path, error))?;
        for _ in 0..LOCK_ATTEMPTS {
            match lock.try_lock() {
                Ok(()) => {
                    let store = Self { root: root.to_owned(), _lock: Some(lock) };
                    store.remove_temporary_files();
                    return Ok(store);
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_PAUSE),
                Err(TryLockError::Error(error)) => {
                    return Err(Error::machine(format!(
                        "cannot lock {}: {error}; choose an --out on a local disk",
                        path.display()
                    )));
                }
            }
        }
        Err(Error::in_file(
            root,
            "another `parlab class` is working in this folder; wait for it, or choose another --out",
        ))
    }

    /// Removes the half-written files of a run that was killed.
    fn remove_temporary_files(&self) {
        // A cluster's tasks outlive their run, and may be writing now.
        if self.tasks().exists() {
            return;
        }
        let folders = [
            self.root.join("feedback"),
            self.root.join("students"),
            self.private(""),
            self.private("results"),
            self.root.clone(),
        ];
        for entry in folders.iter().flat_map(fs::read_dir).flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(".parlab")
                && entry.file_name().len() == TEMPORARY_NAME_LENGTH
            {
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    pub fn private(&self, name: &str) -> PathBuf {
        self.root.join(PRIVATE).join(name)
    }

    /// The seed of a class whose course file has none. The first call stores `fresh`.
    pub fn seed(&self, fresh: u64) -> Result<u64> {
        let path = self.private("seed");
        if !path.exists() {
            files::write_durably(&path, format!("{fresh}\n"))?;
        }
        let damaged =
            |_| Error::in_file(&path, "this should hold one number; delete it, and everyone is graded again");
        files::read_text(&path)?.trim().parse().map_err(damaged)
    }

    pub fn index(&self) -> Result<Option<ClassIndex>> {
        let path = self.private(INDEX_FILE);
        let read = match read_json::<FormatOnly>(&path, index::FORMAT)? {
            Some(Ok(FormatOnly { format: 1 })) => {
                read_json(&path, 1)?.map(|old| old.map(ClassIndex::from_format_1))
            }
            _ => read_json(&path, index::FORMAT)?,
        };
        let advice =
            "delete this file and run `parlab class grade` on each download again, which keeps every result";
        read.transpose().map_err(|cause| Error::in_file(&path, format!("{cause}; {advice}")))
    }

    /// A record in the private folder that nothing else could rebuild. `None` if there is none yet.
    pub fn record<T: DeserializeOwned>(&self, name: &str, newest: u32) -> Result<Option<T>> {
        let path = self.private(name);
        let damaged = |cause| {
            Error::in_file(
                &path,
                format!("{cause}; restore this file from a backup, or move it away to go on without it"),
            )
        };
        read_json(&path, newest)?.transpose().map_err(damaged)
    }

    pub fn save_record(&self, name: &str, record: &impl Serialize) -> Result<()> {
        write_json(&self.private(name), record)
    }

    pub fn output(&self) -> OutputFolder {
        OutputFolder { root: self.root.clone() }
    }

    pub fn save_index(&self, index: &ClassIndex) -> Result<()> {
        write_json(&self.private(INDEX_FILE), index)
    }

    /// Files one track's sources, and returns their key.
    pub fn save_work(&self, sources: &BTreeMap<String, String>) -> Result<String> {
        let key = work_key(sources);
        for (name, text) in sources {
            let path = self.root.join(work_path(&key)).join(name);
            if !fs::read(&path).is_ok_and(|stored| stored == text.as_bytes()) {
                files::write(&path, text)?;
            }
        }
        Ok(key)
    }

    /// The stored sources. Messages name its files without any folder, since only the student knows that.
    pub fn work(&self, key: &str) -> Result<Submission> {
        let folder = self.root.join(work_path(key));
        let names = Folder::Disk(folder.clone()).tree("").into_iter();
        let named =
            names.filter_map(|name| fs::read_to_string(folder.join(&name)).ok().map(|text| (name, text)));
        let files = named.collect();
        if work_key(&files) != key {
            let cause = "these files are not as they were handed in; delete the folder, and run `parlab class grade` on the download again";
            return Err(Error::in_file(&folder, cause));
        }
        Ok(Submission { origin: Origin::Student(PathBuf::new()), files })
    }

    /// A damaged result counts as none, so that it is made again.
    pub fn result(&self, path: &str) -> Result<Option<StoredResult>> {
        match read_json(&self.root.join(path), stored_result::FORMAT)?.transpose() {
            Ok(result) => Ok(result),
            Err(cause) => {
                terminal::note(&format!("{path} is damaged, and was set aside: {cause}"));
                self.archive_result(path).map(|()| None)
            }
        }
    }

    pub fn save_result(&self, path: &str, result: &StoredResult) -> Result<()> {
        write_json(&self.root.join(path), result)
    }

    /// Moves a result, if there is one, to `private/earlier`.
    pub fn archive_result(&self, path: &str) -> Result<()> {
        let from = self.root.join(path);
        let folder = self.private("earlier");
        let stem = from.file_stem().unwrap_or_default().to_string_lossy();
        match (1..u32::MAX).map(|number| folder.join(format!("{stem}.{number}.json"))).find(|to| !to.exists())
        {
            Some(to) if from.exists() => {
                files::create_folder(&folder)?;
                fs::rename(&from, to).or_machine("set a result aside")
            }
            _ => Ok(()),
        }
    }
}

/// Compact, and on the disk before it has its name.
pub(super) fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    files::write_durably(path, serde_json::to_vec(value).or_machine("write JSON")?)
}

#[derive(Deserialize)]
struct FormatOnly {
    format: u32,
}

/// `None` if there is no such file; the inner error says how it is damaged.
fn read_json<T: DeserializeOwned>(path: &Path, newest: u32) -> Result<Option<serde_json::Result<T>>> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        read => read.or_machine(&format!("read {}", path.display()))?,
    };
    if serde_json::from_slice(&bytes).is_ok_and(|FormatOnly { format }| format > newest) {
        return Err(Error::in_file(path, "a later parlab wrote this; update parlab"));
    }
    Ok(Some(serde_json::from_slice(&bytes)))
}
