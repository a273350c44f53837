//! A student's folder: an ordinary Cargo workspace with a package for each lab.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Assignment, Folder, STUB, manifest};
use crate::build::api;
use crate::error::{Error, Result};
use crate::files;

/// The kit's own corner of the folder.
pub const KIT_FOLDER: &str = ".parlab";
/// The labs that a handout brought along.
pub const LABS: &str = ".parlab/labs";
const MARKER: &str = ".parlab/folder.toml";
const FORMAT: u32 = 1;

pub fn is_root(folder: &Path) -> bool {
    folder.join(MARKER).is_file()
}

/// Where a student's work is.
#[derive(Debug, Clone, Default)]
pub struct StudentFolder {
    /// The folder that was named, or the current one as an empty path.
    start: PathBuf,
}

impl StudentFolder {
    /// `dir` may be the whole folder or one lab's part of it. A folder that `init` did not make will do too.
    pub fn open(dir: Option<&Path>) -> Result<Self> {
        if let Some(dir) = dir.filter(|dir| !dir.is_dir()) {
            return Err(Error::in_file(dir, "there is no such folder; `parlab init DIR` makes one"));
        }
        let folder = Self { start: dir.map(Path::to_owned).unwrap_or_default() };
        #[derive(Deserialize)]
        struct Marker {}
        let marker = folder.root().join(MARKER);
        if marker.is_file() {
            manifest::parse_toml::<Marker>(&files::read_text(&marker)?, FORMAT)
                .map_err(|cause| Error::in_file(&marker, cause))?;
        }
        Ok(folder)
    }

    /// The folder that holds `.parlab`, or would.
    pub fn root(&self) -> PathBuf {
        let above = self.start.join("..");
        if !is_root(&self.start) && is_root(&above) { above } else { self.start.clone() }
    }

    fn own_name(&self) -> Option<String> {
        Some(Path::new(".").join(&self.start).canonicalize().ok()?.file_name()?.to_str()?.to_owned())
    }

    /// The folder of the lab called `name`, if a handout brought it along.
    pub fn handed_out(&self, name: &str) -> Option<PathBuf> {
        let folder = self.root().join(LABS).join(name);
        (manifest::is_plain_name(name) && folder.join(manifest::FILE).is_file()).then_some(folder)
    }

    /// What names `lab` from the current folder.
    pub fn argument(&self, lab: &str) -> String {
        let elsewhere = self.handed_out(lab).filter(|_| !self.start.as_os_str().is_empty());
        elsewhere.map_or_else(|| lab.to_owned(), |folder| folder.to_string_lossy().into_owned())
    }

    /// The built-in and handed-out labs that have work here. Inside one lab's folder, that is the only one.
    pub fn labs(&self) -> Vec<String> {
        let has_work = |folder: &Path| {
            ["cpu.rs", "gpu.rs", "mpi.rs", super::KERNEL_FILE].iter().any(|file| folder.join(file).is_file())
        };
        let own_name = self.own_name().filter(|_| has_work(&self.start));
        let handed_out = Folder::Disk(self.root().join(LABS)).folders("");
        let names = BTreeSet::from_iter([Folder::built_in_names(), handed_out].concat()).into_iter();
        names.filter(|name| Some(name) == own_name.as_ref() || has_work(&self.start.join(name))).collect()
    }

    /// The folder of one lab's files.
    pub fn lab_folder(&self, assignment: &Assignment) -> PathBuf {
        let has_work = |folder: &Path| assignment.listed_files().any(|file| folder.join(file).is_file());
        let is_this_lab = self.own_name().as_ref() == Some(&assignment.name);
        let is_another_lab = !is_this_lab && self.root() != self.start;
        if is_this_lab && self.root() != self.start
            || !is_another_lab && has_work(&self.start) && !has_work(&self.start.join(&assignment.name))
        {
            return self.start.clone();
        }
        self.root().join(&assignment.name)
    }
}

/// Writes whatever is missing of a student's folder, and returns the lab files that it wrote and that it kept.
pub fn create(root: &Path, assignments: &[Assignment]) -> Result<(Vec<String>, Vec<String>)> {
    let (mut written, mut kept) = (Vec::new(), Vec::new());
    for assignment in assignments {
        for (name, text) in lab_files(assignment)? {
            let path = format!("{}/{name}", assignment.name);
            if files::write_new(&root.join(&path), text)? { &mut written } else { &mut kept }.push(path);
        }
    }
    api::write_crate(&root.join(KIT_FOLDER).join("api"))?;
    // A lab that needs MPI is a workspace of its own, so that the others build without it.
    let members = assignments.iter().filter(|assignment| assignment.lab.distributed().is_none());
    let members: Vec<_> = members.map(|assignment| format!("{:?}", assignment.name)).collect();
    let workspace = format!("[workspace]\nmembers = [{}]\nresolver = \"3\"\n", members.join(", "));
    if !files::write_new(&root.join("Cargo.toml"), workspace)? {
        add_members(&root.join("Cargo.toml"), &members)?;
    }
    files::write_new(&root.join(".gitignore"), "/target\nparlab-report/\n")?;
    files::write_new(&root.join(MARKER), format!("format = {FORMAT}\n"))?;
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

fn lab_files(assignment: &Assignment) -> Result<Vec<(String, String)>> {
    let (folder, stub) = (&assignment.folder, assignment.folder.files(STUB));
    let mut files = Vec::from_iter(folder.text("README.md")?.map(|text| ("README.md".to_owned(), text)));
    for name in &stub {
        files.extend(folder.text(&format!("{STUB}/{name}"))?.map(|text| (name.clone(), text)));
    }
    let mut root = "//! Makes this folder a crate, for your editor and `cargo test`. The grader does not read this file.\n\n".to_owned();
    match assignment.precisions()[..] {
        [Some(only)] => root += &format!("pub type Real = {only};\n\n"),
        [_, _] => {
            root += "/// The grader builds your code twice: with `f32` here, and with `f64`.\npub type Real = f64;\n\n"
        }
        _ => {}
    }
    root.extend(assignment.tracks().map(|track| format!("pub mod {track};\n")));
    if stub.iter().any(|name| name == "tests.rs") {
        root += "#[cfg(test)]\nmod tests;\n";
    }
    files.push(("lib.rs".to_owned(), root));
    let mut manifest =
        api::solution_manifest(&format!("lab-{}", assignment.name), &format!("../{KIT_FOLDER}/api"));
    if assignment.lab.distributed().is_some() {
        manifest += &format!(
            "{}\n# Apart from the other labs, which build without MPI.\n[workspace]\n",
            crate::build::mpi::CRATES
        );
        files.push((".gitignore".to_owned(), "/target\n".to_owned()));
    }
    files.push(("Cargo.toml".to_owned(), manifest));
    Ok(files)
}
