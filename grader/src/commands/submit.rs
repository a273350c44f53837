//! `parlab submit`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::Args;
use parlab_base::error::{Exit, OrMachine, Result};
use parlab_base::{files, format, hash, private, terminal};
use parlab_class::intake;
use parlab_engine::grade::{self, Depth};
use parlab_engine::status::Occasion;
use parlab_engine::{Context, Selection};
use parlab_lab::{Lab, Language, Submission, Track, upload};
use parlab_report::LabReport;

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
        files::write(&out, &upload.zip)?;
        terminal::note(&format!("Packed {} into {}.", format::listed(&upload.names), out.display()));

        let depth = if self.correctness_only { Depth::Correctness } else { Depth::Speed };
        // The output may be a pipe, so the zip is read from a copy.
        let copy = private::temporary_folder().or_machine("make a temporary folder")?;
        files::write(&copy.path().join(format!("{name}.zip")), &upload.zip)?;
        let preview = |work| preview(&context, copy.path(), work, &selection, depth);
        let report = context.report(selection.seed, work.iter().map(preview).collect::<Result<_>>()?);
        for ((lab, submission, _), report) in work.iter().zip(&report.labs) {
            let occasion = if upload.left_behind.is_empty() { Occasion::Packed } else { Occasion::EveryCase };
            self.subject.remember(lab, submission, report, occasion);
        }
        let mut exit = self.subject.show(&report, None)?;
        for (file, path) in &upload.left_behind {
            terminal::print_error(&format!(
                "{file} uses {path}, which is not in the zip and may not be on your course's machine; move it into the \
                 lab's folder, name it by its path from there, and submit again"
            ));
            exit = exit.max(Exit::FellShort);
        }
        if !self.subject.json {
            terminal::say(&format!(
                "\nThis is a preview: your course may add cases, and times on its own machine.\nNothing has been sent. Upload {} to hand it in.",
                out.display()
            ));
        }
        Ok(exit)
    }
}

/// Grades the zip in `folder`, read as the course will read it.
fn preview(
    context: &Context,
    folder: &Path,
    (lab, own, tracks): &(Lab, Submission, Vec<Track>),
    selection: &Selection,
    depth: Depth,
) -> Result<LabReport> {
    let held: Vec<_> = tracks.iter().copied().filter(|&track| own.has(lab, track)).collect();
    let (handed_in, notes) = intake::read_one_student(folder, lab, &held, &Language::CHOICES)?;
    notes.iter().filter(|_| !held.is_empty()).for_each(|note| terminal::note(note));
    let mut packed = Submission { origin: own.origin.clone(), files: BTreeMap::new() };
    for (track, work) in handed_in {
        match work {
            Ok(work) => packed.files.extend(work.files),
            Err(lacking) => terminal::note(&format!("{} {track}: {}", lab.name, lacking.message)),
        }
    }
    grade::lab(context, lab, &packed, tracks, selection, depth)
}
