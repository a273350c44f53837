//! A student's folder as an ordinary Cargo workspace, with a package for each lab.

use std::path::Path;

use parlab_base::error::Result;
use parlab_base::files;
use parlab_lab::layout::KIT_FOLDER;
use parlab_lab::{Lab, STUB, Track};

use super::{api, mpi};

/// The tests that a stub may have beside the files that `lab.toml` lists.
pub const TESTS: &str = "tests.rs";

/// Makes `root` a workspace that has `labs` among its members.
pub fn create(root: &Path, labs: &[&Lab]) -> Result<()> {
    api::write_crate(&root.join(KIT_FOLDER).join("api"))?;
    // A lab that needs MPI is a workspace of its own, so that the others build without it.
    let members = labs.iter().filter(|lab| lab.problem.distributed().is_none());
    let members: Vec<_> = members.map(|lab| format!("{:?}", lab.name)).collect();
    let workspace = format!("[workspace]\nmembers = [{}]\nresolver = \"3\"\n", members.join(", "));
    if !files::write_new(&root.join("Cargo.toml"), workspace)? {
        add_members(&root.join("Cargo.toml"), &members)?;
    }
    Ok(())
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

/// What a lab's folder holds beside its handout and the files that are graded.
pub fn lab_files(lab: &Lab, tracks: &[Track]) -> Result<Vec<(String, String)>> {
    let tests = lab.folder.text(&format!("{STUB}/{TESTS}"))?;
    let mut files = Vec::new();
    let mut root = "//! Makes this folder a crate, for your editor and `cargo test`. The grader does not read this file.\n\n".to_owned();
    match lab.precisions()[..] {
        [Some(only)] => root += &format!("pub type Real = {only};\n\n"),
        [_, _] => {
            root += "/// The grader builds your code twice: with `f32` here, and with `f64`.\npub type Real = f64;\n\n"
        }
        _ => {}
    }
    root += "// With `path`, a `mod edges;` in one of these files finds edges.rs beside it. Declare your modules there.\n";
    root.extend(tracks.iter().map(|track| format!("#[path = \"{track}.rs\"]\npub mod {track};\n")));
    if let Some(tests) = tests {
        files.push((TESTS.to_owned(), tests));
        root += "#[cfg(test)]\nmod tests;\n";
    }
    files.push(("lib.rs".to_owned(), root));
    let mut manifest = api::solution_manifest(
        &format!("lab-{}", lab.name),
        &format!("../{KIT_FOLDER}/api"),
        &lab.manifest.crates,
    );
    if lab.problem.distributed().is_some() {
        manifest +=
            &format!("{}\n# Apart from the other labs, which build without MPI.\n[workspace]\n", mpi::CRATES);
        files.push((".gitignore".to_owned(), "/target\n".to_owned()));
    }
    files.push(("Cargo.toml".to_owned(), manifest));
    Ok(files)
}
