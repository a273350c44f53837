//! `parlab init`.

use std::path::PathBuf;

use clap::Args;
use parlab_base::error::{Error, Exit, Result};
use parlab_base::{format, terminal};
use parlab_compile::student_folder;
use parlab_lab::{Language, StudentFolder, layout};

use super::options;

/// Make a student's folder, with a handout and a stub for each lab
#[derive(Debug, Args)]
#[command(
    after_help = "Run it again on the same folder to add labs or bring back deleted files. It never changes your work.\n\nExamples:\n  parlab init my-labs\n  parlab init my-labs nbody sobel --lang c"
)]
pub struct Init {
    /// The folder to make
    dir: PathBuf,
    /// Built-in names or paths of labs' folders [default: every built-in lab]
    #[arg(value_name = "LAB")]
    labs: Vec<String>,
    /// The language of the stubs [default: the folder's if it has one, and otherwise each lab's own, which is Rust for the built-in ones]
    #[arg(long, value_enum)]
    lang: Option<Language>,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
}

impl Init {
    pub fn run(self) -> Result<Exit> {
        let labs = options::open_labs(None, &self.labs)?;
        if self.dir.exists() && !self.dir.is_dir() {
            return Err(Error::in_file(&self.dir, "this is a file; name a new folder"));
        }
        if self.dir.join("Cargo.toml").exists() && !layout::is_student_root(&self.dir) {
            return Err(Error::in_file(&self.dir, "this is another Cargo project; name a new folder"));
        }
        let earlier =
            layout::is_student_root(&self.dir).then(|| StudentFolder::open(Some(&self.dir))).transpose()?;
        let language = self.lang.or(earlier.and_then(|folder| folder.language));
        let (written, kept) = student_folder::create(&self.dir, &labs, language)?;
        if self.json {
            return terminal::print_json(
                &serde_json::json!({ "format": 1, "written": written, "kept": kept }),
            )
            .map(|()| Exit::Passed);
        }
        let folder = format::shell_word(&self.dir);
        let names: Vec<_> = labs.iter().map(|lab| &lab.name).collect();
        terminal::say(&match kept.len() {
            0 => format!("{folder} now holds {}.", format::listed(&names)),
            kept => format!(
                "Added {} to {folder}, and left the {kept} that were there alone.",
                format::counted(written.len(), "file", "files")
            ),
        });
        terminal::say(&format!(
            "Each lab's README.md is its handout. Next:\n\n  cd {folder}\n  parlab check"
        ));
        Ok(Exit::Passed)
    }
}
