//! What goes into a build, and what comes out.

use std::path::PathBuf;
use std::time::Duration;

use include_dir::Dir;
use parlab_base::{hash, lines};
use parlab_lab::crates::Crates;

use parlab_lab::custom::prebuilt::Prebuilt;
use parlab_lab::manifest::{Flags, Limits};
use parlab_lab::{BASELINE, Lab, Language, Submission, Track};
use parlab_reference::mpi::Distributed;
use parlab_reference::{Precision, Signature};
use parlab_report::{Build, CompilerMessage};

/// The files of the kit's own repository that builds need. The command holds them, and passes them down.
#[derive(Debug, Clone, Copy)]
pub struct Embedded {
    /// `Cargo.lock`, which pins the crates that solutions use to the versions that the kit was tested with.
    pub lock_file: &'static str,
    /// The source of a rank's program, with the lock file of its crates.
    pub mpi: &'static Dir<'static>,
}

impl Embedded {
    /// Changes with the source of either harness, and so with the way in which the grader talks to a program.
    pub(crate) fn harness_key(self) -> String {
        let api = parlab_api::SOURCE.iter().map(|&(_, text)| text);
        let ranks = self.mpi.files().filter_map(|file| file.contents_utf8());
        hash::key(&api.chain(ranks).chain([env!("CARGO_PKG_VERSION")]).collect::<Vec<_>>())
    }
}

/// One track's code, and how it is called.
pub struct Unit<'a> {
    pub(crate) language: Language,
    pub(crate) signature: Signature,
    pub(crate) track: Track,
    pub(crate) distributed: Option<&'a dyn Distributed>,
    /// By name; the one with the function comes first.
    pub(crate) files: Vec<(&'a str, &'a str)>,
    pub(crate) time_limit: Duration,
    pub(crate) build: Build,
    /// Whether the lab judges it by what its checked build links.
    pub(crate) needs_symbols: bool,
    /// The lab's own, for this language's compiler.
    pub(crate) flags: &'a [String],
    /// Those that the lab allows beside the usual ones.
    pub(crate) crates: &'a Crates,
    /// The handout's programs, and the name of the one that stands in for its source.
    pub(crate) prebuilt: Option<(&'a Prebuilt, &'static str)>,
}

/// What, beside the compiler, could make two builds of a solution behave differently.
#[derive(Debug, Clone, Copy, Default)]
pub struct Hazards {
    /// Its behaviour may be undefined.
    pub has_unsafe: bool,
    /// Its threads may race.
    pub shares_state: bool,
    /// Its ranks may take messages in the order in which they come.
    pub races_messages: bool,
    /// It may hold code that is compiled only for some processors.
    pub asks_for_target: bool,
    /// It orders its threads by fences, which a race detector does not understand.
    pub uses_fences: bool,
}

impl<'a> Unit<'a> {
    pub fn new(lab: &'a Lab, submission: &'a Submission, track: Track) -> Self {
        let language = submission.language(track);
        let Flags { c, cpp, cuda } = &lab.manifest.flags;
        let mut files: Vec<_> =
            submission.sources(lab, track).filter(|(name, _)| language.compiles(name)).collect();
        files.sort_by_key(|(name, _)| *name != language.main_file(track));
        Self {
            language,
            signature: lab.problem.signature(),
            track,
            distributed: lab.problem.distributed().filter(|_| track == Track::Mpi),
            prebuilt: lab.prebuilt_for(submission).map(|programs| (programs, BASELINE)),
            files,
            time_limit: lab.manifest.limits.build(),
            needs_symbols: lab
                .plan(track)
                .is_ok_and(|plan| plan.require.iter().any(|one| one.is_of_linking())),
            flags: [&[][..], c, cpp, cuda][language as usize],
            crates: &lab.manifest.crates,
            build: Build::Usual,
        }
    }

    /// The precisions that its program serves.
    pub fn precisions(&self) -> &[Precision] {
        &self.signature.precisions
    }

    /// Which of its files a compiler means by `path`.
    pub(crate) fn own_file(&self, path: &str) -> Option<&'a str> {
        lines::own_file(path, self.files.iter().map(|&(name, _)| name))
    }

    /// The same code as one program, which serves `precision` alone.
    pub fn in_precision(mut self, precision: Option<Precision>) -> Self {
        precision.inspect(|&only| self.signature.precisions = vec![only]);
        self
    }

    /// The same code, for another build of it.
    pub fn built_as(&self, build: Build) -> Self {
        Self { build, signature: self.signature.clone(), files: self.files.clone(), ..*self }
    }

    /// Code that belongs to no lab, and has one file for the track.
    pub fn standalone(signature: Signature, code: &'a Submission, track: Track) -> Self {
        let main = code.files.get_key_value(&code.language(track).main_file(track));
        let files = main.map(|(name, text)| (name.as_str(), text.as_str())).into_iter().collect();
        Self {
            language: code.language(track),
            flags: &[],
            crates: Crates::NONE,
            prebuilt: None,
            signature,
            track,
            distributed: None,
            files,
            time_limit: Limits::default().build(),
            needs_symbols: false,
            build: Build::Usual,
        }
    }
}

/// What came of a build that the machine was able to try.
#[derive(Debug)]
pub enum Built {
    Program { path: PathBuf, warnings: Vec<CompilerMessage> },
    Errors(Vec<CompilerMessage>),
}

/// What a bundle or a wheel files the program or the errors of `unit` under.
pub(crate) fn unit_key(unit: &Unit) -> String {
    let source = unit.source_key();
    if unit.build == Build::Usual { source } else { format!("{source}-{:?}", unit.build) }
}
