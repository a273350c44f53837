//! A bundle of many submissions to one lab. It goes to the disk as it is built, so that memory stays flat.

use std::collections::BTreeSet;
use std::io::{BufWriter, Write};
use std::path::Path;

use parlab_base::error::{OrMachine, Result};
use parlab_base::parallel::in_parallel;
use parlab_base::{files, hash, os, terminal};
use parlab_lab::{BASELINE, Lab, REFERENCE, STUB, Submission, Track};
use parlab_report::Build;

use super::draft::{Draft, read_program, unless_tool_is_missing};
use crate::bundle::{INDEX, Index, program_path};
use crate::compilers::Compilers;
use crate::unit::{Built, Unit, unit_key};

/// Few enough that the cache still holds every program of a batch when it is packed.
const MAX_BATCH: usize = 64;

/// Builds each of `work` and the lab's ladder for `tracks` into the file `path`. Returns how many did not compile.
///
/// Only its owner can read the file, which holds the lab's solutions and every student's program.
pub fn write_many(
    compilers: &Compilers,
    lab: &Lab,
    tracks: &[Track],
    work: impl Iterator<Item = Result<(Submission, Track)>>,
    path: &Path,
) -> Result<usize> {
    let mut own = vec![(lab.shipped(BASELINE)?, lab.baseline_track())];
    for &track in tracks {
        own.extend(lab.ladder(track)?.into_iter().map(|rung| (rung, track)));
        own.extend(lab.teaching_mistakes(track)?.into_iter().map(|taught| (taught.mistake, taught.track)));
    }
    let mut work = own.into_iter().map(Ok).chain(work).peekable();
    let mut draft =
        Draft::new(Index::new(&compilers.rustc, vec![lab.name.clone()], Some(REFERENCE.to_owned()))?);
    draft.add_sources(lab, &lab.shipped(STUB)?)?;
    draft.add_parts(compilers, lab)?;
    let Draft { mut index, entries } = draft;
    let mut failed = BTreeSet::new();
    let attempt = format!("write {}", path.display());
    files::write_private_with(path, |file| {
        let mut archive = zip::ZipWriter::new(BufWriter::new(file));
        let (mut packed, mut controlled) = (BTreeSet::new(), BTreeSet::new());
        let mut add = |name: &str, bytes: &[u8]| {
            let options = zip::write::SimpleFileOptions::default().compression_level(Some(1));
            archive.start_file(name, options).or_machine(&attempt)?;
            archive.write_all(bytes).or_machine(&attempt)
        };
        entries.iter().try_for_each(|(name, bytes)| add(name, bytes))?;
        while work.peek().is_some() {
            let mut batch: Vec<_> =
                work.by_ref().take((8 * os::cores()).min(MAX_BATCH)).collect::<Result<_>>()?;
            for index in 0..batch.len() {
                let (work, track) = &batch[index];
                if controlled.insert((*track, work.language(*track))) {
                    batch.extend(lab.control_for(work, *track)?.zip(Some(*track)));
                }
            }
            let units = batch.iter().map(|(submission, track)| Unit::new(lab, submission, *track));
            let units = units.flat_map(|unit| index.spares(&unit).into_iter().chain(unit.parts()));
            let units: Vec<_> = units.filter(|unit| packed.insert(unit_key(unit))).collect();
            terminal::progress(&format!("building program {}", packed.len()));
            for (unit, built) in units.iter().zip(in_parallel(&units, |unit| compilers.build(unit))) {
                let Some(built) = unless_tool_is_missing(unit, confirmed(compilers, unit, built))? else {
                    continue;
                };
                match built {
                    Built::Program { path, .. } => add(&program_path(unit), &read_program(&path)?)?,
                    Built::Errors(_) if unit.build != Build::Usual => {}
                    Built::Errors(errors) => {
                        failed
                            .insert(hash::key(&unit.files.iter().map(|&(_, text)| text).collect::<Vec<_>>()));
                        index.errors.insert(unit_key(unit), errors);
                    }
                }
            }
        }
        add(INDEX, &index.to_json()?)?;
        archive.finish().or_machine(&attempt)?.flush().or_machine(&attempt)
    })?;
    Ok(failed.len())
}

/// A failure that names no line may be the doing of the load or of a full disk, so that build is repeated alone.
fn confirmed(compilers: &Compilers, unit: &Unit, first: Result<Built>) -> Result<Built> {
    let is_doubtful = |built: &Built| matches!(built, Built::Errors(errors) if errors.iter().all(|error| error.line.is_none()));
    let built = first.ok().filter(|built| !is_doubtful(built)).map_or_else(|| compilers.build(unit), Ok)?;
    if is_doubtful(&built) {
        files::check_room_to_build(&os::cache_folder())?;
    }
    Ok(built)
}
