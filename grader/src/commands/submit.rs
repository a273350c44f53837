//! `parlab submit`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use parlab_base::error::{Error, Exit, OrMachine, Result};
use parlab_base::{files, format, hash, terminal};
use parlab_engine::Selection;
use parlab_engine::grade::Depth;
use parlab_lab::Origin;

use super::options;
use super::subject::Subject;

/// Says what a submission holds, beside the files themselves.
const INDEX: &str = "parlab-submission.json";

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
        let mut entries = BTreeMap::new();
        for (lab, submission, tracks) in &work {
            let Origin::Student(folder) = &submission.origin else {
                return Err(Error::usage("`submit` packs a student's own files; leave --solution out"));
            };
            for (name, _) in tracks.iter().flat_map(|&track| submission.sources(lab, track)) {
                entries.insert(
                    format!("{}/{name}", lab.name),
                    files::read(&folder.join(name), files::MAX_SOURCE_BYTES)?,
                );
            }
        }
        if entries.is_empty() {
            return Err(Error::usage("there are no files to hand in; `parlab init` brings back the stubs"));
        }
        let hashes: BTreeMap<String, String> =
            entries.iter().map(|(name, bytes)| (name.clone(), hash::sha256(bytes))).collect();
        let index = serde_json::json!({ "format": 1, "parlab": env!("CARGO_PKG_VERSION"), "files": hashes });
        entries.insert(INDEX.to_owned(), serde_json::to_vec_pretty(&index).or_machine("write JSON")?);
        let name = if let [(only, ..)] = &work[..] { &only.name } else { "submission" };
        let out = self.out.clone().unwrap_or_else(|| format!("{name}.zip").into());
        options::refuse_to_replace_source(&out)?;
        // Before the preview, so that a student at the deadline need not wait for it.
        files::write(&out, files::zip(entries)?)?;
        terminal::note(&format!(
            "Packed {} into {}.",
            format::listed(&hashes.keys().collect::<Vec<_>>()),
            out.display()
        ));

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
