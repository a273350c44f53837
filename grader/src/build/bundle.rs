//! A bundle: labs, sources and built programs in one zip file, for a machine without Rust.

mod many;
mod one;

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub use many::write_many;
pub use one::pack_one;
use serde::{Deserialize, Serialize};

use super::{Built, Rustc, Unit};
use crate::course::{Assignment, BASELINE, Origin, STUB, Submission, manifest};
use crate::error::{Error, OrMachine, Result};
use crate::report::CompilerMessage;
use crate::{bench, files, os, terminal};

const FORMAT: u32 = 1;
/// As [`os::extensions`] names it.
pub const AVX512: &str = "avx512f";
const INDEX: &str = "bundle.json";
const MAX_UNPACKED_BYTES: u64 = 4 << 30;

#[derive(Debug, Serialize, Deserialize)]
struct Index {
    format: u32,
    parlab: String,
    /// Such as `x86_64-linux`.
    platform: String,
    target_cpu: String,
    extensions: Vec<String>,
    #[serde(default)]
    no_avx512: bool,
    labs: Vec<String>,
    /// The solution that `build` was asked for; `None` for a student's, which lies in `work/`.
    solution: Option<String>,
    /// The compiler's errors for each unit that has no program.
    errors: BTreeMap<String, Vec<CompilerMessage>>,
    /// The version of rustc.
    #[serde(default)]
    compiler: String,
}

fn platform() -> String {
    format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS)
}

/// A bundle, unpacked for as long as this value lives.
#[derive(Debug)]
pub struct Bundle {
    folder: tempfile::TempDir,
    index: Index,
}

impl Bundle {
    pub fn open(path: &Path, cache: &Path) -> Result<Self> {
        let damaged = |cause: &dyn std::fmt::Display| {
            Error::in_file(
                path,
                format!("this is not a whole bundle ({cause}); make one with `parlab build`"),
            )
        };
        let mut archive = zip::ZipArchive::new(std::io::BufReader::new(files::open(path)?))
            .map_err(|error| damaged(&error))?;
        let index: serde_json::Value =
            serde_json::from_reader(archive.by_name(INDEX).map_err(|error| damaged(&error))?)
                .map_err(|error| damaged(&error))?;
        if index["format"].as_u64() > Some(FORMAT.into()) {
            return Err(Error::in_file(path, "a later parlab made this bundle; update this one"));
        }
        let index: Index = serde_json::from_value(index).map_err(|error| damaged(&error))?;
        index.check_runs_here()?;

        // The temporary folder often forbids running programs, so try the cache first.
        let in_cache = fs::create_dir_all(cache).and_then(|()| tempfile::tempdir_in(cache));
        let folder = in_cache.or_else(|_| tempfile::tempdir()).or_machine("unpack the bundle")?;
        let mut room = MAX_UNPACKED_BYTES;
        for number in 0..archive.len() {
            let (mut entry, mut contents) =
                (archive.by_index(number).map_err(|error| damaged(&error))?, Vec::new());
            let name = entry.enclosed_name().ok_or_else(|| damaged(&"a path leads outside it"))?;
            let size =
                entry.by_ref().take(room + 1).read_to_end(&mut contents).map_err(|error| damaged(&error))?;
            room = room.checked_sub(size as u64).ok_or_else(|| damaged(&"it unpacks to more than 4 GiB"))?;
            let target = folder.path().join(name);
            files::write(&target, contents)?;
            fs::set_permissions(&target, fs::Permissions::from_mode(0o755))
                .or_machine("unpack the bundle")?;
        }
        Ok(Self { folder, index })
    }

    pub fn compiler(&self) -> String {
        format!("{} for {}", self.index.compiler, self.index.target_cpu)
    }

    pub fn labs(&self) -> &[String] {
        &self.index.labs
    }

    /// Whether its programs leave unused the AVX-512 that this processor has.
    pub fn forgoes_avx512(&self) -> bool {
        self.index.no_avx512 && os::extensions().contains(&(AVX512, true))
    }

    /// A lab as it was when the bundle was built.
    pub fn assignment(&self, lab: &str) -> Result<Assignment> {
        let name = self.labs().iter().find(|name| Path::new(lab).ends_with(name));
        let name = name.ok_or_else(|| {
            Error::usage(format!(
                "the bundle holds no lab `{lab}`; {}",
                crate::words::suggestion(lab, self.labs())
            ))
        })?;
        Ok(Assignment {
            argument: name.clone(),
            ..Assignment::from_path(&self.folder.path().join("labs").join(name))?
        })
    }

    /// The solution that the bundle was built for.
    pub fn submission(&self, assignment: &Assignment) -> Result<Submission> {
        if let Some(name) = &self.index.solution {
            return assignment.shipped(name);
        }
        let submission =
            assignment.student_submission(&self.folder.path().join("work").join(&assignment.name))?;
        Ok(Submission { origin: Origin::Student(PathBuf::new()), ..submission })
    }

    pub(super) fn find(&self, unit: &Unit) -> Result<Built> {
        let (key, path) = (unit.key(), self.folder.path().join("programs").join(unit.key()));
        match self.index.errors.get(&key) {
            Some(errors) => Ok(Built::Errors(errors.clone())),
            None if path.is_file() => Ok(Built::Program { path, warnings: Vec::new() }),
            None => Err(Error::usage(format!(
                "the bundle holds no program for this {}; run `parlab build` again with this solution, or with --all",
                unit.track.rust_file()
            ))),
        }
    }
}

impl Index {
    /// For programs that `rustc` builds, with no errors yet.
    fn new(rustc: &Rustc, labs: Vec<String>, solution: Option<String>) -> Result<Self> {
        let dependencies = rustc.dependencies()?;
        Ok(Self {
            format: FORMAT,
            parlab: env!("CARGO_PKG_VERSION").to_owned(),
            platform: platform(),
            target_cpu: rustc.target_cpu.clone(),
            extensions: dependencies.extensions(&rustc.target_cpu)?,
            no_avx512: rustc.no_avx512,
            labs,
            solution,
            errors: BTreeMap::new(),
            compiler: dependencies.version.clone(),
        })
    }

    fn check_runs_here(&self) -> Result<()> {
        if self.platform != platform() {
            return Err(Error::machine(format!(
                "the bundle was built for {}, and this is {}; build it on a machine like this one",
                self.platform,
                platform()
            )));
        }
        match os::extensions()
            .into_iter()
            .find(|&(name, present)| !present && self.extensions.iter().any(|needed| needed == name))
        {
            Some((name, _)) => Err(Error::machine(format!(
                "the bundle was built for {}, and this processor lacks {name}; run `parlab build` again with an older --target-cpu",
                self.target_cpu
            ))),
            None => Ok(()),
        }
    }
}

/// Builds each chosen solution with its lab's ladder and baseline, and with `all` the stub, variants and
/// mistakes too. Returns the file, and the errors in the chosen solutions.
pub fn pack(
    rustc: &Rustc,
    chosen: &[(Assignment, Submission)],
    all: bool,
) -> Result<(Vec<u8>, Vec<CompilerMessage>)> {
    let (mut entries, mut errors, mut chosen_errors) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
    for (assignment, submission) in chosen {
        add_sources(&mut entries, assignment, submission)?;
        if let Some(why) = assignment.lab.distributed().and_then(|_| rustc.lacks_mpi()) {
            terminal::note(&format!("{} gets no programs: {why}.", assignment.name));
            continue;
        }
        let mut others = [assignment.group("solution")?, vec![assignment.shipped(BASELINE)?]].concat();
        others.extend(assignment.answer_key().teaching_mistakes()?.into_iter().map(|(_, mistake)| mistake));
        add_oracle(&mut entries, &mut errors, rustc, assignment)?;
        if all {
            others.extend(
                [
                    assignment.group("variants")?,
                    assignment.group("mistakes")?,
                    vec![assignment.shipped(STUB)?],
                ]
                .concat(),
            );
        }
        terminal::stage(&format!("{}: building {} solutions", assignment.name, others.len() + 1));
        let complete = |solution: &Submission, track| solution.missing(assignment, track).is_empty();
        let solutions = std::iter::once(submission).chain(&others);
        let jobs: Vec<_> = solutions
            .flat_map(|solution| {
                assignment
                    .tracks()
                    .filter(|&track| complete(solution, track))
                    .map(move |track| (solution, track))
            })
            .collect();
        let built = super::in_parallel(&jobs, |&(solution, track)| {
            rustc.build(&Unit::new(assignment, solution, track))
        });
        for (&(solution, track), built) in jobs.iter().zip(built) {
            let key = Unit::new(assignment, solution, track).key();
            match built? {
                Built::Program { path, .. } => {
                    drop(entries.insert(
                        format!("programs/{key}"),
                        fs::read(path).or_machine("read a built program")?,
                    ))
                }
                Built::Errors(messages) => {
                    if solution.origin == submission.origin {
                        chosen_errors
                            .extend(messages.iter().map(|message| message.in_submission(submission)));
                    }
                    errors.insert(key, messages);
                }
            }
        }
    }
    add_probes(&mut entries, rustc)?;
    let labs = chosen.iter().map(|(assignment, _)| assignment.name.clone()).collect();
    let solution = chosen.iter().find_map(|(_, submission)| {
        if let Origin::Shipped(name) = &submission.origin { Some(name.clone()) } else { None }
    });
    let index = Index { errors, ..Index::new(rustc, labs, solution)? };
    entries
        .insert(INDEX.to_owned(), serde_json::to_vec_pretty(&index).or_machine("write the bundle's index")?);
    Ok((files::zip(entries)?, chosen_errors))
}

/// The program that gives the answers of a lab of one's own.
fn add_oracle(
    entries: &mut BTreeMap<String, Vec<u8>>,
    errors: &mut BTreeMap<String, Vec<CompilerMessage>>,
    rustc: &Rustc,
    assignment: &Assignment,
) -> Result<()> {
    if assignment.answer_key().has_oracle() {
        let baseline = assignment.shipped(BASELINE)?;
        let oracle = Unit::oracle(assignment, &baseline);
        match rustc.build(&oracle)? {
            Built::Program { path, .. } => {
                let program = fs::read(path).or_machine("read a built program")?;
                entries.insert(format!("programs/{}", oracle.key()), program);
            }
            Built::Errors(messages) => drop(errors.insert(oracle.key(), messages)),
        }
    }
    Ok(())
}

/// The programs with which `parlab bench` measures a machine's ceilings.
fn add_probes(entries: &mut BTreeMap<String, Vec<u8>>, rustc: &Rustc) -> Result<()> {
    let (assignment, probes) = bench::probes::solution()?;
    for unit in assignment.tracks().map(|track| Unit::new(&assignment, &probes, track)) {
        if let Built::Program { path, .. } = rustc.build(&unit)? {
            entries.insert(
                format!("programs/{}", unit.key()),
                fs::read(path).or_machine("read a built program")?,
            );
        }
    }
    Ok(())
}

/// The whole lab goes along, so that a later parlab runs the bundle against the lab that it was built for.
fn add_sources(
    entries: &mut BTreeMap<String, Vec<u8>>,
    assignment: &Assignment,
    submission: &Submission,
) -> Result<()> {
    let (name, folder) = (&assignment.name, &assignment.folder);
    let solutions = ["solution", "variants", "mistakes"].into_iter().flat_map(|group| {
        folder.folders(group).into_iter().map(move |solution| format!("{group}/{solution}"))
    });
    let sources = solutions.chain([STUB, bench::plan::FOLDER].map(str::to_owned)).flat_map(|solution| {
        folder.files(&solution).into_iter().map(move |file| format!("{solution}/{file}"))
    });
    let data = assignment
        .manifest
        .cases
        .iter()
        .filter_map(|case| Some(case.file.as_ref()?.get_ref().clone()))
        .filter(|file| folder.has(file));
    for path in sources.chain(data).chain([manifest::FILE.to_owned()]) {
        entries.insert(format!("labs/{name}/{path}"), folder.data(&path)?);
    }
    let mut add = |prefix: String, solution: &Submission| {
        entries.extend(
            solution.files.iter().map(|(file, text)| (format!("{prefix}/{file}"), text.clone().into_bytes())),
        );
    };
    add(format!("labs/{name}/{BASELINE}"), &assignment.shipped(BASELINE)?);
    if let Origin::Student(_) = submission.origin {
        add(format!("work/{name}"), submission);
    }
    Ok(())
}
