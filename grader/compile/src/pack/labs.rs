//! Bundles of labs, each with one chosen solution.

use std::collections::BTreeMap;
use std::collections::BTreeSet;
use std::path::Path;

use parlab_base::error::Result;
use parlab_base::parallel::in_parallel;
use parlab_base::terminal;
use parlab_lab::{Lab, Language, Origin, Submission, Track};
use parlab_report::{Build, CompilerMessage};

use super::draft::{Draft, baseline, read_program, unless_tool_is_missing};
use crate::builder::Builder;
use crate::bundle::{Index, program_path};
use crate::compilers::Compilers;
use crate::unit::{Built, Unit, unit_key};

fn shipped_name(submission: &Submission) -> Option<String> {
    match &submission.origin {
        Origin::Shipped(name) => Some(name.clone()),
        Origin::Student(_) => None,
    }
}

/// The lab's own solutions that grading runs, and with `all` those that `selftest` runs too.
fn own_solutions(lab: &Lab, chosen: &Submission, all: bool) -> Result<Vec<Submission>> {
    let mut own = lab.group("solution")?;
    // The rungs in another language than the lab's are needed only as controls for a solution in that language.
    let is_wanted = |rung: &Submission, track| {
        let is_like_c = rung.language(track).is_like_c();
        [chosen.language(track), lab.own_language(track)]
            .iter()
            .any(|language| language.is_like_c() == is_like_c)
    };
    own.retain(|rung| all || lab.tracks().any(|track| rung.has(lab, track) && is_wanted(rung, track)));
    own.extend(baseline(lab)?);
    if all {
        own.extend(lab.group("variants")?);
        own.extend(lab.group("mistakes")?);
        for language in Language::CHOICES {
            own.push(lab.stub(language)?);
        }
    } else {
        for track in lab.tracks() {
            own.extend(lab.teaching_mistakes(track)?.into_iter().map(|taught| taught.mistake));
        }
    }
    Ok(own)
}

/// Builds each chosen solution with its lab's ladder and baseline, and with `all` the stub, variants and
/// mistakes too. `extras` belong to no lab. Returns the file, and the errors in the chosen solutions.
pub fn pack(
    compilers: &Compilers,
    chosen: &[(Lab, Submission)],
    all: bool,
    extras: &[Unit],
) -> Result<(Vec<u8>, Vec<CompilerMessage>)> {
    let labs = chosen.iter().map(|(lab, _)| lab.name.clone()).collect();
    let solution = chosen.iter().find_map(|(_, submission)| shipped_name(submission));
    let mut draft = Draft::new(Index::new(&compilers.rustc, labs, solution)?);
    let mut chosen_errors = Vec::new();
    for (lab, submission) in chosen {
        draft.add_sources(lab, submission)?;
        if let Some(why) = lab.problem.distributed().and_then(|_| compilers.rustc.lacks_mpi()) {
            terminal::note(&format!("{} gets no programs: {why}.", lab.name));
            continue;
        }
        draft.add_parts(compilers, lab)?;
        let others = own_solutions(lab, submission, all)?;
        terminal::stage(&format!("{}: building {} solutions", lab.name, others.len() + 1));
        let mut units = Vec::new();
        for (number, solution) in std::iter::once(submission).chain(&others).enumerate() {
            for track in lab.tracks_of(solution).filter(|&track| solution.missing(lab, track).is_empty()) {
                let unit = Unit::new(lab, solution, track);
                let is_checked = number == 0 || all && !unit.sanitizers().is_empty();
                let mut spares = if is_checked { draft.index.spares(&unit) } else { Vec::new() };
                if number == 0 && unit.language.holds_kernels() {
                    spares.extend(unit.built_as(Build::Unfused).parts());
                }
                units.extend(unit.parts().into_iter().map(|part| (number == 0, part)));
                units.extend(spares.into_iter().map(|spare| (false, spare)));
            }
        }
        let mut packed = BTreeSet::new();
        units.retain(|(_, unit)| packed.insert(unit_key(unit)));
        let built = in_parallel(&units, |(_, unit)| compilers.build(unit));
        for ((is_chosen, unit), built) in units.iter().zip(built) {
            let Some(built) = unless_tool_is_missing(unit, built)? else { continue };
            if let (true, Built::Errors(errors)) = (is_chosen, &built) {
                for error in errors.iter().map(|error| error.in_submission(submission)) {
                    chosen_errors.extend((!chosen_errors.contains(&error)).then_some(error));
                }
            }
            draft.add(unit, built)?;
        }
    }
    extras.iter().try_for_each(|unit| draft.add(unit, compilers.build(unit)?))?;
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
        Builder::Local(compilers) => Index::new(&compilers.rustc, labs, solution)?,
        Builder::Bundle(bundle) => Index { labs, solution, errors: BTreeMap::new(), ..bundle.index.clone() },
    });
    draft.add_sources(lab, submission)?;
    draft.entries.insert(program_path(&Unit::new(lab, submission, track)), read_program(program)?);
    draft.finish()
}
