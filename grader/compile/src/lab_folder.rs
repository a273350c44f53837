//! Writes the files of an author's lab that follow from its `[problem]` table.

use std::path::Path;

use parlab_base::error::{Error, Result};
use parlab_lab::{Catalog, Language, STUB};

use crate::rust::stubs::files;

/// Writes the files that the stub of the lab in `folder` lacks, and returns their paths.
pub fn write_missing(catalog: Catalog, folder: &Path) -> Result<Vec<String>> {
    let lab = catalog.open_path(folder)?;
    let problem = lab.problem.custom();
    let problem = problem
        .ok_or_else(|| Error::in_file(folder, "only a lab with a [problem] table gets its stub written"))?;
    let mut written = Vec::new();
    let mut all = Vec::new();
    for track in lab.tracks() {
        match lab.own_language(track) {
            Language::Rust => all.extend(files(problem, track)),
            other => all.extend(
                lab.stub(other)?.sources(&lab, track).map(|(name, text)| (name.to_owned(), text.to_owned())),
            ),
        }
    }
    let stub = all.into_iter().map(|(name, text)| (format!("{STUB}/{name}"), text));
    for (path, text) in stub.chain(crate::parts::beginnings(&lab)) {
        written.extend(parlab_base::files::write_new(&folder.join(&path), text)?.then_some(path));
    }
    Ok(written)
}
