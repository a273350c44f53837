//! `parlab lab new`, `parlab lab stub` and `parlab lab build`.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use parlab_base::error::{Error, Exit, Result};
use parlab_base::{files, format, os, terminal};

use parlab_compile::{Compilers, lab_folder, parts};
use parlab_lab::custom::prebuilt;
use parlab_lab::template::Templates;
use parlab_lab::{layout, manifest};

use super::build::PORTABLE_CPU;
use crate::embedded::{CATALOG, KIT, TEMPLATES};

/// Write a lab of your own
#[derive(Debug, Subcommand)]
pub enum LabCommand {
    New(New),
    Stub(Stub),
    Build(Build),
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

/// Write the files that stub/ lacks, and the start of a generator or checker, to match [problem] in lab.toml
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

/// Build the lab's own programs for this kind of machine, so that a handout made on another kind runs here too
#[derive(Debug, Args)]
#[command(after_help = "Example, on a Mac, before the handout is made on Linux:\n  parlab lab build bfs")]
pub struct Build {
    /// The lab's folder
    dir: PathBuf,
    /// Fetch nothing from the network
    #[arg(long, env = "PARLAB_OFFLINE", value_parser = clap::builder::FalseyValueParser::new())]
    offline: bool,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
}

impl LabCommand {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::New(command) => command.run(),
            Self::Stub(command) => command.run(),
            Self::Build(command) => command.run(),
        }
        .map(|()| Exit::Passed)
    }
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
        let source = self.from.as_deref().map(|name| CATALOG.open_named(name)).transpose()?;
        let all = Templates { folders: &TEMPLATES }.starting_files(&name, source.as_ref())?;
        let mut written = Vec::new();
        files::write_new_folder(&self.dir, |folder| {
            all.iter().try_for_each(|(path, bytes)| files::write(&folder.join(path), bytes))?;
            written = all.into_keys().chain(lab_folder::write_missing(CATALOG, folder)?).collect();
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

fn check_is_lab(folder: &Path) -> Result<()> {
    match folder.join(manifest::FILE).is_file() {
        true => Ok(()),
        false => Err(Error::in_file(folder, "there is no lab.toml here; `parlab lab new DIR` makes a lab")),
    }
}

impl Build {
    fn run(self) -> Result<()> {
        check_is_lab(&self.dir)?;
        let lab = CATALOG.open_path(&self.dir)?;
        lab.refuse_students_copy()?;
        if lab.problem.custom().is_none() {
            return Err(Error::in_file(
                &self.dir,
                "only a lab with a [problem] table has programs of its own",
            ));
        }
        let compilers = Compilers::new(&os::cache_folder(), KIT.embedded, self.offline, PORTABLE_CPU);
        let path = self.dir.join(prebuilt::path());
        files::write(&path, parts::prebuild(&compilers, &lab)?)?;
        if self.json {
            return terminal::print_json(&serde_json::json!({ "format": 1, "written": [prebuilt::path()] }));
        }
        terminal::say(&format!(
            "Wrote {}. Keep it with the lab, and `parlab handout` takes it along.",
            format::shell_word(&path)
        ));
        Ok(())
    }
}

impl Stub {
    fn run(self) -> Result<()> {
        check_is_lab(&self.dir)?;
        let written = lab_folder::write_missing(CATALOG, &self.dir)?;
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
