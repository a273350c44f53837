//! The labs and datasets that the command holds.

use include_dir::Dir;
use parlab_base::error::Result;

use crate::folder::Folder;

/// The embedded files, which the command passes down.
#[derive(Debug, Clone, Copy)]
pub struct Catalog {
    pub labs: &'static Dir<'static>,
    pub datasets: &'static Dir<'static>,
}

impl Catalog {
    /// With no lab and no dataset.
    pub const EMPTY: Self = Self { labs: &Dir::new("", &[]), datasets: &Dir::new("", &[]) };

    /// The folder of the built-in lab called `name`.
    pub fn built_in(self, name: &str) -> Option<Folder> {
        self.labs.dirs().find(|lab| lab.path().as_os_str() == name).map(Folder::Embedded)
    }

    /// The names of the built-in labs, sorted.
    pub fn names(self) -> Vec<String> {
        Folder::Embedded(self.labs).folders("")
    }

    pub(crate) fn has_case_file(self, folder: &Folder, path: &str) -> bool {
        folder.has(path) || self.datasets.get_file(path).is_some()
    }

    /// A case's file: the one in `folder`, or else one of the kit's datasets.
    pub fn case_file(self, folder: &Folder, path: &str) -> Result<Vec<u8>> {
        match self.datasets.get_file(path) {
            Some(dataset) if !folder.has(path) => Ok(dataset.contents().to_vec()),
            _ => folder.data(path),
        }
    }
}
