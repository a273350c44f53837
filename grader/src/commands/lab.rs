//! `parlab lab new` and `parlab lab stub`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use parlab_base::error::{Error, Exit, Result};
use parlab_base::{files, format, terminal};
use parlab_compile::rust::stubs;
use parlab_lab::{Folder, Lab, STUB, layout, manifest};

use super::options;
use crate::embedded::{CATALOG, TEMPLATES};

const FRESH: &str = "fresh";

/// Write a lab of your own
#[derive(Debug, Subcommand)]
pub enum LabCommand {
    New(New),
    Stub(Stub),
}

/// Make a complete, working lab to change into yours
#[derive(Debug, Args)]
#[command(after_help = "Examples:\n  parlab lab new matmul\n  parlab lab new edges --from sobel")]
pub struct New {
    /// The folder to make; its name is the lab's
    dir: PathBuf,
    /// Start from this lab [default: a matrix times a vector]
    #[arg(long, value_name = "LAB")]
    from: Option<String>,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
}

/// Write the files that stub/ lacks, to match [problem] in lab.toml
#[derive(Debug, Args)]
#[command(
    after_help = "Example, after a change of parameters:\n  rm -r matmul/stub && parlab lab stub matmul"
)]
pub struct Stub {
    /// The lab's folder
    dir: PathBuf,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
}

impl LabCommand {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::New(command) => command.run(),
            Self::Stub(command) => command.run(),
        }
        .map(|()| Exit::Passed)
    }
}

fn template(name: &str) -> Option<Folder> {
    TEMPLATES.get_dir(name).map(Folder::Embedded)
}

fn contents(folder: &Folder, paths: Vec<String>) -> Result<BTreeMap<String, Vec<u8>>> {
    paths.into_iter().map(|path| Ok((path.clone(), folder.data(&path)?))).collect()
}

/// A lab of one's own is copied whole. A built-in one gives its handout and stub to its template.
fn starting_files(source: Option<&Lab>) -> Result<BTreeMap<String, Vec<u8>>> {
    source.map(options::refuse_students_copy).transpose()?;
    let (mut all, kind) = match source {
        None => (BTreeMap::new(), FRESH),
        Some(lab) if lab.manifest.problem.is_some() => return contents(&lab.folder, lab.folder.tree("")),
        Some(lab) => {
            let readme = ["README.md".to_owned()].into_iter().filter(|file| lab.folder.has(file));
            (
                contents(&lab.folder, readme.chain(lab.folder.tree(STUB)).collect())?,
                lab.manifest.kind.get_ref().as_str(),
            )
        }
    };
    let template = template(kind).ok_or_else(|| {
        let can_start = |name: &String| {
            template(name).is_some() || CATALOG.open(name).is_ok_and(|lab| lab.manifest.problem.is_some())
        };
        let names: Vec<_> = CATALOG.names().into_iter().filter(can_start).collect();
        Error::usage(format!("a lab cannot start from {kind}; it can from {}", format::listed(&names)))
    })?;
    all.extend(contents(&template, template.tree(""))?);
    Ok(all)
}

/// Returns the files that it wrote.
fn write_stub(folder: &Path) -> Result<Vec<String>> {
    let lab = CATALOG.open_path(folder)?;
    let mut written = Vec::new();
    let problem = lab.manifest.problem.as_ref();
    let problem = problem
        .ok_or_else(|| Error::in_file(folder, "only a lab with a [problem] table gets its stub written"))?;
    for (name, text) in lab.tracks().flat_map(|track| stubs::files(problem, track)) {
        let path = format!("{STUB}/{name}");
        written.extend(files::write_new(&folder.join(&path), text)?.then_some(path));
    }
    Ok(written)
}

impl New {
    fn run(self) -> Result<()> {
        let whole = std::path::absolute(&self.dir).map_err(|error| Error::in_file(&self.dir, error))?;
        let name = whole.file_name().unwrap_or_default().to_string_lossy();
        if !layout::is_plain_name(&name) {
            return Err(Error::in_file(
                &self.dir,
                "a lab takes its name from its folder; use only letters, digits, `-` and `_`",
            ));
        }
        let source = self.from.as_deref().map(|name| CATALOG.open(name)).transpose()?;
        let mut all = starting_files(source.as_ref())?;
        let mut written = Vec::new();
        if let (Some(source), Some(readme)) = (&source, all.get_mut("README.md")) {
            *readme = renamed(&String::from_utf8_lossy(readme), &source.name, &name).into_bytes();
        }
        files::write_new_folder(&self.dir, |folder| {
            all.iter().try_for_each(|(path, bytes)| files::write(&folder.join(path), bytes))?;
            written = all.into_keys().chain(write_stub(folder)?).collect();
            Ok(())
        })?;
        if self.json {
            return terminal::print_json(
                &serde_json::json!({ "format": 1, "lab": name, "written": written }),
            );
        }
        // A bare name would mean the built-in lab of that name.
        let shadows = CATALOG.built_in(&self.dir.to_string_lossy()).is_some();
        let dir = format::shell_word(if shadows { Path::new(".").join(&self.dir) } else { self.dir });
        terminal::say(&format!(
            "{dir} is a working lab. To make it yours, change:\n\n  \
             baseline/cpu.rs   the definition, on one thread; every answer comes from it\n  \
             lab.toml          the parameters, the cases and the points\n  \
             solution/         your own solutions\n  \
             README.md, stub/  what students receive, with any worked example\n\n\
             Then:\n\n  parlab selftest {dir}\n  parlab handout {dir} --out handout"
        ));
        Ok(())
    }
}

/// A handout whose commands name the lab `new` where they named `old`.
fn renamed(readme: &str, old: &str, new: &str) -> String {
    let verbs = ["check", "grade", "run", "profile", "reset", "hint", "submit", "bench", "diverge"];
    verbs.iter().fold(readme.to_owned(), |text, verb| {
        text.replace(&format!("parlab {verb} {old}"), &format!("parlab {verb} {new}"))
    })
}

impl Stub {
    fn run(self) -> Result<()> {
        if !self.dir.join(manifest::FILE).is_file() {
            return Err(Error::in_file(
                &self.dir,
                "there is no lab.toml here; `parlab lab new DIR` makes a lab",
            ));
        }
        let written = write_stub(&self.dir)?;
        if self.json {
            return terminal::print_json(&serde_json::json!({ "format": 1, "written": written }));
        }
        terminal::say(&match written.len() {
            0 => "The stub has all its files. Delete those that should be written anew.".to_owned(),
            _ => format!("Wrote {}.", format::listed(&written)),
        });
        Ok(())
    }
}
