//! Writes a student's folder: for each lab a handout, a stub, and what an editor and the student's own tests need.

use std::path::Path;

use parlab_base::error::{Error, Result};
use parlab_base::files;
use parlab_lab::layout::{FOLDER_FORMAT, KIT_FOLDER, MARKER};
use parlab_lab::{Lab, Language, STUB, Submission, Track};

use crate::{c, rust};

/// The files of the lab's `stub/` that students get. Any other there may be an editor's backup of a solution.
pub fn stub_files(lab: &Lab) -> Vec<String> {
    let mut known = lab.possible_files();
    known.extend([rust::workspace::TESTS, c::folder::TESTS].map(str::to_owned));
    known.extend(lab.all_stubs().unwrap_or_default().into_keys());
    known.sort();
    known.dedup();
    known.retain(|name| lab.folder.has(&format!("{STUB}/{name}")));
    known
}

/// Writes whatever is missing of the folder, and returns the lab files that it wrote and that it kept.
/// Without a `language`, each lab is in its own.
pub fn create(root: &Path, labs: &[Lab], language: Option<Language>) -> Result<(Vec<String>, Vec<String>)> {
    let stubs = labs.iter().map(|lab| stub(lab, language)).collect::<Result<Vec<_>>>()?;
    let (mut written, mut kept, mut in_rust) = (Vec::new(), Vec::new(), Vec::new());
    let has_cuda = stubs.iter().any(|stub| stub.files.contains_key(&Language::Cuda.main_file(Track::Gpu)));
    for (lab, stub) in labs.iter().zip(stubs) {
        let (like_c, rust): (Vec<Track>, _) =
            lab.tracks().partition(|&track| stub.language(track).is_like_c());
        let spoken = stub.language(lab.baseline_track());
        let mut all = Vec::from_iter(lab.handout(spoken)?.map(|text| ("README.md".to_owned(), text)));
        all.extend(stub.files.clone());
        if !rust.is_empty() {
            all.extend(rust::workspace::lab_files(lab, &rust)?);
            in_rust.push(lab);
        }
        if !like_c.is_empty() {
            all.extend(c::folder::lab_files(lab, spoken, &like_c)?);
        }
        for (name, text) in all {
            let path = format!("{}/{name}", lab.name);
            if files::write_new(&root.join(&path), text)? { &mut written } else { &mut kept }.push(path);
        }
    }
    if has_cuda {
        crate::cuda::write_headers_for_editors(&root.join(KIT_FOLDER).join("include"))?;
    }
    if !in_rust.is_empty() {
        rust::workspace::create(root, &in_rust)?;
    }
    files::write_new(&root.join(".gitignore"), "/target\nbuild/\nparlab-report/\n")?;
    let chosen = language.map(|language| format!("language = \"{}\"\n", language.name())).unwrap_or_default();
    files::write_new(&root.join(MARKER), format!("format = {FOLDER_FORMAT}\n{chosen}"))?;
    Ok((written, kept))
}

fn stub(lab: &Lab, language: Option<Language>) -> Result<Submission> {
    let Some(language) = language else { return lab.shipped(STUB) };
    let mut stub = lab.stub(language)?;
    if let Some(custom) = lab.problem.custom().filter(|_| !language.is_like_c()) {
        for (name, text) in lab.tracks().flat_map(|track| rust::stubs::files(custom, track)) {
            stub.files.entry(name).or_insert(text);
        }
    }
    match lab.tracks().find(|&track| !stub.files.contains_key(&language.main_file(track))) {
        None => Ok(stub),
        Some(track) => Err(Error::usage(format!(
            "{} has no {STUB}/{}; choose another language",
            lab.name,
            language.main_file(track)
        ))),
    }
}
