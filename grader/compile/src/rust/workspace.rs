//! A student's folder as an ordinary Cargo workspace, with a package for each lab.

use std::path::Path;

use parlab_base::error::Result;
use parlab_base::files;
use parlab_lab::layout::{FOLDER_FORMAT, KIT_FOLDER, MARKER};
use parlab_lab::{Lab, STUB};

use super::{api, mpi};

/// The tests that a stub may have beside the files that `lab.toml` lists.
const TESTS: &str = "tests.rs";

/// The files of the stub that students get. Any other there may be an editor's backup of a solution.
pub fn stub_files(lab: &Lab) -> Vec<String> {
    let is_listed = |name: &String| name == TESTS || lab.listed_files().any(|listed| listed == name);
    lab.folder.files(STUB).into_iter().filter(is_listed).collect()
}

/// Writes whatever is missing of a student's folder, and returns the lab files that it wrote and that it kept.
pub fn create(root: &Path, labs: &[Lab]) -> Result<(Vec<String>, Vec<String>)> {
    let mut written = Vec::new();
    let mut kept = Vec::new();
    for lab in labs {
        for (name, text) in lab_files(lab)? {
            let path = format!("{}/{name}", lab.name);
            if files::write_new(&root.join(&path), text)? { &mut written } else { &mut kept }.push(path);
        }
    }
    api::write_crate(&root.join(KIT_FOLDER).join("api"))?;
    // A lab that needs MPI is a workspace of its own, so that the others build without it.
    let members = labs.iter().filter(|lab| lab.problem.distributed().is_none());
    let members: Vec<_> = members.map(|lab| format!("{:?}", lab.name)).collect();
    let workspace = format!("[workspace]\nmembers = [{}]\nresolver = \"3\"\n", members.join(", "));
    if !files::write_new(&root.join("Cargo.toml"), workspace)? {
        add_members(&root.join("Cargo.toml"), &members)?;
    }
    files::write_new(&root.join(".gitignore"), "/target\nparlab-report/\n")?;
    files::write_new(&root.join(MARKER), format!("format = {FOLDER_FORMAT}\n"))?;
    Ok((written, kept))
}

/// Adds labs to the `members` line that an earlier `init` wrote, and changes nothing else.
fn add_members(path: &Path, members: &[String]) -> Result<()> {
    let text = files::read_text(path)?;
    let new: String =
        members.iter().filter(|member| !text.contains(*member)).map(|member| format!("{member}, ")).collect();
    if new.is_empty() {
        Ok(())
    } else {
        files::write(path, text.replacen("members = [", &format!("members = [{new}"), 1))
    }
}

fn lab_files(lab: &Lab) -> Result<Vec<(String, String)>> {
    let folder = &lab.folder;
    let stub = stub_files(lab);
    let mut files = Vec::from_iter(folder.text("README.md")?.map(|text| ("README.md".to_owned(), text)));
    for name in &stub {
        files.extend(folder.text(&format!("{STUB}/{name}"))?.map(|text| (name.clone(), text)));
    }
    let mut root = "//! Makes this folder a crate, for your editor and `cargo test`. The grader does not read this file.\n\n".to_owned();
    match lab.precisions()[..] {
        [Some(only)] => root += &format!("pub type Real = {only};\n\n"),
        [_, _] => {
            root += "/// The grader builds your code twice: with `f32` here, and with `f64`.\npub type Real = f64;\n\n"
        }
        _ => {}
    }
    root.extend(lab.tracks().map(|track| format!("pub mod {track};\n")));
    if stub.iter().any(|name| name == TESTS) {
        root += "#[cfg(test)]\nmod tests;\n";
    }
    files.push(("lib.rs".to_owned(), root));
    let mut manifest = api::solution_manifest(&format!("lab-{}", lab.name), &format!("../{KIT_FOLDER}/api"));
    if lab.problem.distributed().is_some() {
        manifest +=
            &format!("{}\n# Apart from the other labs, which build without MPI.\n[workspace]\n", mpi::CRATES);
        files.push((".gitignore".to_owned(), "/target\n".to_owned()));
    }
    files.push(("Cargo.toml".to_owned(), manifest));
    Ok(files)
}
