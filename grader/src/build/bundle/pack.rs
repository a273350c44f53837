//! Puts a bundle together in memory.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use super::{INDEX, Index, LABS, WORK, program_path};
use crate::build::{Builder, Built, Rustc, Unit, in_parallel};
use crate::course::{Assignment, BASELINE, Origin, STUB, Submission, Track, manifest, student};
use crate::error::{OrMachine, Result};
use crate::report::CompilerMessage;
use crate::{bench, custom, files, terminal};

pub(super) fn read_program(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).or_machine("read a built program")
}

/// A bundle that is being put together.
pub(super) struct Draft {
    pub index: Index,
    /// The files, by their paths in the bundle.
    pub entries: BTreeMap<String, Vec<u8>>,
}

impl Draft {
    pub fn new(index: Index) -> Self {
        Self { index, entries: BTreeMap::new() }
    }

    fn add(&mut self, unit: &Unit, built: Built) -> Result<()> {
        match built {
            Built::Program { path, .. } => _ = self.entries.insert(program_path(unit), read_program(&path)?),
            Built::Errors(errors) => _ = self.index.errors.insert(unit.key(), errors),
        }
        Ok(())
    }

    /// The program that gives the lab's answers, if it has one.
    pub fn add_oracle(&mut self, rustc: &Rustc, assignment: &Assignment) -> Result<()> {
        if assignment.answer_key().has_oracle() {
            let baseline = assignment.shipped(BASELINE)?;
            let oracle = Unit::oracle(assignment, &baseline);
            self.add(&oracle, rustc.build(&oracle)?)?;
        }
        Ok(())
    }

    /// The whole lab goes along, so that a later parlab runs the bundle against the lab that it was built for.
    pub fn add_sources(&mut self, assignment: &Assignment, submission: &Submission) -> Result<()> {
        let (name, folder) = (&assignment.name, &assignment.folder);
        let lab = format!("{}/{name}", if assignment.is_handed_out() { student::LABS } else { LABS });
        let solutions = ["solution", "variants", "mistakes"].into_iter().flat_map(|group| {
            folder.folders(group).into_iter().map(move |solution| format!("{group}/{solution}"))
        });
        let sources = solutions.chain([STUB, bench::plan::FOLDER].map(str::to_owned)).flat_map(|solution| {
            folder.files(&solution).into_iter().map(move |file| format!("{solution}/{file}"))
        });
        let data =
            assignment.manifest.cases.iter().filter_map(|case| Some(case.file.as_ref()?.get_ref().clone()));
        let others = data.chain([custom::ANSWERS_FILE, manifest::FILE].map(str::to_owned));
        for path in sources.chain(others.filter(|file| folder.has(file))) {
            self.entries.insert(format!("{lab}/{path}"), folder.data(&path)?);
        }
        if let Some(baseline) = baseline(assignment)? {
            self.add_files(&format!("{lab}/{BASELINE}"), &baseline);
        }
        if let Origin::Student(_) = submission.origin {
            self.add_files(&format!("{WORK}/{name}"), submission);
        }
        Ok(())
    }

    fn add_files(&mut self, folder: &str, solution: &Submission) {
        for (file, text) in &solution.files {
            self.entries.insert(format!("{folder}/{file}"), text.clone().into_bytes());
        }
    }

    fn finish(mut self) -> Result<Vec<u8>> {
        self.entries.insert(INDEX.to_owned(), self.index.to_json()?);
        files::zip(self.entries)
    }
}

/// `None` in a handout that keeps it back.
fn baseline(assignment: &Assignment) -> Result<Option<Submission>> {
    assignment.answer_key().only_seed().is_none().then(|| assignment.shipped(BASELINE)).transpose()
}

fn shipped_name(submission: &Submission) -> Option<String> {
    match &submission.origin {
        Origin::Shipped(name) => Some(name.clone()),
        Origin::Student(_) => None,
    }
}

/// The lab's own solutions that grading runs, and with `all` those that `selftest` runs too.
fn own_solutions(assignment: &Assignment, all: bool) -> Result<Vec<Submission>> {
    let mut own = assignment.group("solution")?;
    own.extend(baseline(assignment)?);
    if all {
        own.extend(assignment.group("variants")?);
        own.extend(assignment.group("mistakes")?);
        own.push(assignment.shipped(STUB)?);
    } else {
        own.extend(assignment.answer_key().teaching_mistakes()?.into_iter().map(|(_, mistake)| mistake));
    }
    Ok(own)
}

/// Builds each chosen solution with its lab's ladder and baseline, and with `all` the stub, variants and
/// mistakes too. Returns the file, and the errors in the chosen solutions.
pub fn pack(
    rustc: &Rustc,
    chosen: &[(Assignment, Submission)],
    all: bool,
) -> Result<(Vec<u8>, Vec<CompilerMessage>)> {
    let labs = chosen.iter().map(|(assignment, _)| assignment.name.clone()).collect();
    let solution = chosen.iter().find_map(|(_, submission)| shipped_name(submission));
    let (mut draft, mut chosen_errors) = (Draft::new(Index::new(rustc, labs, solution)?), Vec::new());
    for (assignment, submission) in chosen {
        draft.add_sources(assignment, submission)?;
        if let Some(why) = assignment.lab.distributed().and_then(|_| rustc.lacks_mpi()) {
            terminal::note(&format!("{} gets no programs: {why}.", assignment.name));
            continue;
        }
        draft.add_oracle(rustc, assignment)?;
        let others = own_solutions(assignment, all)?;
        terminal::stage(&format!("{}: building {} solutions", assignment.name, others.len() + 1));
        let mut units = Vec::new();
        for (number, solution) in std::iter::once(submission).chain(&others).enumerate() {
            let complete =
                assignment.tracks().filter(|&track| solution.missing(assignment, track).is_empty());
            units.extend(complete.map(|track| (number == 0, Unit::new(assignment, solution, track))));
        }
        let built = in_parallel(&units, |(_, unit)| rustc.build(unit));
        for ((is_chosen, unit), built) in units.iter().zip(built) {
            let built = built?;
            if let (true, Built::Errors(errors)) = (is_chosen, &built) {
                chosen_errors.extend(errors.iter().map(|error| error.in_submission(submission)));
            }
            draft.add(unit, built)?;
        }
    }
    // With these, `parlab bench` measures a machine's ceilings.
    let (assignment, probes) = bench::probes::solution()?;
    for unit in assignment.tracks().map(|track| Unit::new(&assignment, &probes, track)) {
        draft.add(&unit, rustc.build(&unit)?)?;
    }
    Ok((draft.finish()?, chosen_errors))
}

/// A bundle of one track of one solution, which is all that a task of a job needs. `program` is what `builder`
/// made of it.
pub fn pack_one(
    builder: &Builder,
    assignment: &Assignment,
    submission: &Submission,
    track: Track,
    program: &Path,
) -> Result<Vec<u8>> {
    let (labs, solution) = (vec![assignment.name.clone()], shipped_name(submission));
    let mut draft = Draft::new(match builder {
        Builder::Local(rustc) => Index::new(rustc, labs, solution)?,
        Builder::Bundle(bundle) => Index { labs, solution, errors: BTreeMap::new(), ..bundle.index.clone() },
    });
    draft.add_sources(assignment, submission)?;
    draft.entries.insert(program_path(&Unit::new(assignment, submission, track)), read_program(program)?);
    draft.finish()
}
