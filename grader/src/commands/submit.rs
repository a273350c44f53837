//! `parlab submit`.

use std::path::PathBuf;

use clap::Args;
use parlab_base::error::{Exit, Result};
use parlab_base::{files, format, hash, terminal};
use parlab_engine::Selection;
use parlab_engine::grade::Depth;
use parlab_lab::upload;

use super::options;
use super::subject::Subject;

/// Pack your files for handing in, and preview the score
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  parlab submit sobel      # then upload sobel.zip to your course's site")]
pub struct Submit {
    #[command(flatten)]
    subject: Subject,
    /// The file to write [default: LAB.zip, or submission.zip for several labs]
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Leave speed out of the preview
    #[arg(long)]
    correctness_only: bool,
}

impl Submit {
    pub fn run(self) -> Result<Exit> {
        let context = self.subject.context()?;
        let selection = Selection { seed: hash::random_seed()?, ..Selection::default() };
        let work = self.subject.work(&context, &selection)?;

        let upload = upload::pack(&work)?;
        let name = if let [(only, ..)] = &work[..] { &only.name } else { "submission" };
        let out = self.out.clone().unwrap_or_else(|| format!("{name}.zip").into());
        options::refuse_to_replace_source(&out)?;
        // Before the preview, so that a student at the deadline need not wait for it.
        files::write(&out, upload.zip)?;
        terminal::note(&format!("Packed {} into {}.", format::listed(&upload.names), out.display()));

        let depth = if self.correctness_only { Depth::Correctness } else { Depth::Speed };
        let exit = self.subject.show(&self.subject.judge(&context, &selection, depth, None)?, None)?;
        if !self.subject.json {
            terminal::say(&format!(
                "\nThis is a preview: your course may add cases, and times on its own machine.\nNothing has been sent. Upload {} to hand it in.",
                out.display()
            ));
        }
        Ok(exit)
    }
}
