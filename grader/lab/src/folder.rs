//! A lab's files, inside the binary or on disk.

use std::path::PathBuf;

use include_dir::Dir;
use parlab_base::error::{Error, Result};
use parlab_base::files;
use parlab_reference::formats::text;

pub(crate) const MAX_DEPTH: usize = 8;

#[derive(Debug, Clone)]
pub enum Folder {
    Embedded(&'static Dir<'static>),
    Disk(PathBuf),
}

impl Folder {
    pub fn has(&self, path: &str) -> bool {
        match self {
            Self::Embedded(lab) => lab.get_file(lab.path().join(path)).is_some(),
            Self::Disk(root) => root.join(path).is_file(),
        }
    }

    fn bytes(&self, path: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        match self {
            Self::Embedded(lab) => {
                Ok(lab.get_file(lab.path().join(path)).map(|file| file.contents().to_vec()))
            }
            Self::Disk(root) => self.has(path).then(|| files::read(&root.join(path), limit)).transpose(),
        }
    }

    /// The text of a file, if there is one.
    pub fn text(&self, path: &str) -> Result<Option<String>> {
        Ok(self.bytes(path, files::MAX_SOURCE_BYTES)?.map(|bytes| text::decode(&bytes)))
    }

    /// The bytes of a file that must be there.
    pub fn data(&self, path: &str) -> Result<Vec<u8>> {
        let bytes = self.bytes(path, files::MAX_DATA_BYTES)?;
        bytes.ok_or_else(|| {
            Error::usage(format!("`{path}` is neither in the lab's folder nor a dataset of the kit"))
        })
    }

    /// The names of the folders in `path`, sorted.
    pub fn folders(&self, path: &str) -> Vec<String> {
        self.names(path, true)
    }

    /// The names of the files in `path`, sorted.
    pub fn files(&self, path: &str) -> Vec<String> {
        self.names(path, false)
    }

    /// The path of every file in `path` and below it.
    pub fn tree(&self, path: &str) -> Vec<String> {
        let join = |name: String| if path.is_empty() { name } else { format!("{path}/{name}") };
        // Links could lead in a circle.
        let folders = self.folders(path).into_iter().filter(|_| path.matches('/').count() < MAX_DEPTH);
        self.files(path)
            .into_iter()
            .map(join)
            .chain(folders.flat_map(|name| self.tree(&join(name))))
            .collect()
    }

    fn names(&self, path: &str, want_folders: bool) -> Vec<String> {
        let entries: Vec<(PathBuf, bool)> = match self {
            Self::Embedded(lab) => {
                let folder = if path.is_empty() { Some(*lab) } else { lab.get_dir(lab.path().join(path)) };
                folder
                    .iter()
                    .flat_map(|folder| folder.entries())
                    .map(|entry| (entry.path().to_owned(), entry.as_dir().is_some()))
                    .collect()
            }
            Self::Disk(root) => {
                let entries = std::fs::read_dir(root.join(path)).into_iter().flatten().flatten();
                entries.map(|entry| (entry.path(), entry.path().is_dir())).collect()
            }
        };
        let wanted = entries.iter().filter(|&&(_, is_folder)| is_folder == want_folders);
        let names = wanted.filter_map(|(path, _)| Some(path.file_name()?.to_str()?.to_owned()));
        let mut names: Vec<_> = names.filter(|name| !name.starts_with('.')).collect();
        names.sort();
        names
    }
}
