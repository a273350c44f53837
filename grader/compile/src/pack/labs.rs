//! Bundles of labs, each with one chosen solution.

use std::collections::BTreeMap;
use std::path::Path;

use parlab_base::error::Result;
use parlab_base::parallel::in_parallel;
use parlab_base::terminal;
use parlab_lab::{Lab, Origin, STUB, Submission, Track};
use parlab_report::CompilerMessage;

use super::draft::{Draft, baseline, read_program};
use crate::builder::Builder;
use crate::bundle::{Index, program_path};
use crate::rust::rustc::Rustc;
use crate::unit::{Built, Unit};

fn shipped_name(submission: &Submission) -> Option<String> {
    match &submission.origin {
        Origin::Shipped(name) => Some(name.clone()),
        Origin::Student(_) => None,
    }
}

/// The lab's own solutions that grading runs, and with `all` those that `selftest` runs too.
fn own_solutions(lab: &Lab, all: bool) -> Result<Vec<Submission>> {
    let mut own = lab.group("solution")?;
    own.extend(baseline(lab)?);
    if all {
        own.extend(lab.group("variants")?);
        own.extend(lab.group("mistakes")?);
        own.push(lab.shipped(STUB)?);
    } else {
        own.extend(lab.teaching_mistakes()?.into_iter().map(|(_, mistake)| mistake));
    }
    Ok(own)
}

/// Builds each chosen solution with its lab's ladder and baseline, and with `all` the stub, variants and
/// mistakes too. `extras` belong to no lab. Returns the file, and the errors in the chosen solutions.
pub fn pack(
    rustc: &Rustc,
    chosen: &[(Lab, Submission)],
    all: bool,
    extras: &[Unit],
) -> Result<(Vec<u8>, Vec<CompilerMessage>)> {
    let labs = chosen.iter().map(|(lab, _)| lab.name.clone()).collect();
    let solution = chosen.iter().find_map(|(_, submission)| shipped_name(submission));
    let mut draft = Draft::new(Index::new(rustc, labs, solution)?);
    let mut chosen_errors = Vec::new();
    for (lab, submission) in chosen {
        draft.add_sources(lab, submission)?;
        if let Some(why) = lab.problem.distributed().and_then(|_| rustc.lacks_mpi()) {
            terminal::note(&format!("{} gets no programs: {why}.", lab.name));
            continue;
        }
        draft.add_oracle(rustc, lab)?;
        let others = own_solutions(lab, all)?;
        terminal::stage(&format!("{}: building {} solutions", lab.name, others.len() + 1));
        let mut units = Vec::new();
        for (number, solution) in std::iter::once(submission).chain(&others).enumerate() {
            let complete = lab.tracks().filter(|&track| solution.missing(lab, track).is_empty());
            units.extend(complete.map(|track| (number == 0, Unit::new(lab, solution, track))));
        }
        let chosen_units = units.iter().filter(|(is_chosen, _)| *is_chosen);
        let spares: Vec<_> = chosen_units.flat_map(|(_, unit)| draft.index.spares(unit)).collect();
        units.extend(spares.into_iter().map(|spare| (false, spare)));
        let built = in_parallel(&units, |(_, unit)| rustc.build(unit));
        for ((is_chosen, unit), built) in units.iter().zip(built) {
            let built = built?;
            if let (true, Built::Errors(errors)) = (is_chosen, &built) {
                chosen_errors.extend(errors.iter().map(|error| error.in_submission(submission)));
            }
            draft.add(unit, built)?;
        }
    }
    extras.iter().try_for_each(|unit| draft.add(unit, rustc.build(unit)?))?;
    Ok((draft.finish()?, chosen_errors))
}

/// A bundle of one track of one solution, which is all that a task of a job needs. `program` is what `builder`
/// made of it.
pub fn pack_one(
    builder: &Builder,
    lab: &Lab,
    submission: &Submission,
    track: Track,
    program: &Path,
) -> Result<Vec<u8>> {
    let labs = vec![lab.name.clone()];
    let solution = shipped_name(submission);
    let mut draft = Draft::new(match builder {
        Builder::Local(rustc) => Index::new(rustc, labs, solution)?,
        Builder::Bundle(bundle) => Index { labs, solution, errors: BTreeMap::new(), ..bundle.index.clone() },
    });
    draft.add_sources(lab, submission)?;
    draft.entries.insert(program_path(&Unit::new(lab, submission, track)), read_program(program)?);
    draft.finish()
}
