//! From a submission's Rust files to a program: by rustc here, or out of a bundle built elsewhere.

pub mod api;
pub mod bundle;
mod confined;
mod dependencies;
mod glue;
mod messages;
pub mod mpi;
mod rustc;

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use bundle::Bundle;
pub use glue::declaration;
use parlab_reference::{Precision, Signature};
pub use rustc::Rustc;

use crate::course::{Assignment, BASELINE, Submission, Track};
use crate::error::{Error, Result};
use crate::report::CompilerMessage;
use crate::{files, os};

/// Where programs come from.
#[derive(Debug)]
pub enum Builder {
    Local(Rustc),
    Bundle(Bundle),
}

/// What came of a build that the machine was able to try.
#[derive(Debug)]
pub enum Built {
    Program { path: PathBuf, warnings: Vec<CompilerMessage> },
    Errors(Vec<CompilerMessage>),
}

/// One track's Rust code, and how it is called.
pub struct Unit<'a> {
    signature: Signature,
    track: Track,
    distributed: Option<&'a dyn parlab_reference::mpi::Distributed>,
    files: Vec<(&'a str, &'a str)>,
    time_limit: Duration,
}

impl<'a> Unit<'a> {
    fn new(assignment: &'a Assignment, submission: &'a Submission, track: Track) -> Self {
        let mut files: Vec<_> =
            submission.sources(assignment, track).filter(|(name, _)| name.ends_with(".rs")).collect();
        files.sort_by_key(|(name, _)| *name != track.rust_file());
        Self {
            signature: assignment.lab.signature(),
            track,
            distributed: assignment.lab.distributed(),
            files,
            time_limit: assignment.manifest.limits.build(),
        }
    }

    /// The baseline, built with `Real` as f64 whatever the lab's precisions.
    fn oracle(assignment: &'a Assignment, baseline: &'a Submission) -> Self {
        let mut unit = Self::new(assignment, baseline, Track::Cpu);
        unit.signature.precisions = vec![Precision::F64];
        // This file only gives it a key of its own.
        unit.files.push(("_oracle.rs", ""));
        unit
    }

    /// The declaration that the solution must have, and the generated files that call it.
    fn glue(&self) -> (String, Vec<(String, String)>) {
        let names: Vec<_> = self.files.iter().map(|&(name, _)| name).collect();
        match self.distributed {
            Some(lab) => mpi::glue(&self.signature, lab, &names),
            None => {
                (glue::declaration(&self.signature, self.track), glue::files(&self.signature, self.track))
            }
        }
    }

    /// Bundles store programs under this key, so it must not change between releases.
    fn key(&self) -> String {
        let (declaration, _) = self.glue();
        let sources = self.files.iter().flat_map(|&(name, text)| [name, text]);
        files::key(&sources.chain([declaration.as_str()]).collect::<Vec<_>>())
    }
}

impl Builder {
    pub fn build(&self, assignment: &Assignment, submission: &Submission, track: Track) -> Result<Built> {
        self.build_unit(&Unit::new(assignment, submission, track))
    }

    pub fn build_oracle(&self, assignment: &Assignment) -> Result<Built> {
        self.build_unit(&Unit::oracle(assignment, &assignment.shipped(BASELINE)?))
    }

    fn build_unit(&self, unit: &Unit) -> Result<Built> {
        match self {
            Self::Local(rustc) => rustc.build(unit),
            Self::Bundle(bundle) => bundle.find(unit),
        }
    }

    /// The version of the rustc that made the programs, and their target, if there is one.
    pub fn compiler(&self) -> Option<String> {
        match self {
            Self::Local(rustc) => {
                Some(format!("{} for {}", rustc.dependencies().ok()?.version, rustc.target_cpu))
            }
            Self::Bundle(bundle) => Some(bundle.compiler()),
        }
    }

    /// Builds for another processor from now on.
    pub fn aim_at(&mut self, target_cpu: &str) {
        if let Self::Local(rustc) = self {
            target_cpu.clone_into(&mut rustc.target_cpu);
        }
    }

    /// The compiler, for a command that makes a bundle and so cannot start from one.
    pub fn rustc(&self) -> Result<&Rustc> {
        match self {
            Self::Local(rustc) => Ok(rustc),
            Self::Bundle(_) => Err(Error::usage("this builds its own programs; leave --bundle out")),
        }
    }

    pub fn bundle(&self) -> Option<&Bundle> {
        match self {
            Self::Local(_) => None,
            Self::Bundle(bundle) => Some(bundle),
        }
    }
}

/// Maps over `items` on a thread for each core. These threads wait for child processes, which rayon's must not.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let claim = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < items.len());
        std::iter::from_fn(claim).map(|index| (index, work(&items[index]))).collect::<Vec<_>>()
    };
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..os::cores().min(items.len())).map(|_| scope.spawn(worker)).collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
