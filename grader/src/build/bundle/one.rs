//! A bundle of one track of one solution, which is all that a task of a job needs.

use std::collections::BTreeMap;
use std::path::Path;

use super::{FORMAT, INDEX, Index, add_sources, platform};
use crate::build::{Builder, Unit};
use crate::course::{Assignment, Origin, Submission, Track};
use crate::error::{OrMachine, Result};
use crate::files;

/// `program` is what `builder` made of the solution.
pub fn pack_one(
    builder: &Builder,
    assignment: &Assignment,
    submission: &Submission,
    track: Track,
    program: &Path,
) -> Result<Vec<u8>> {
    let (target_cpu, extensions, no_avx512, compiler) = match builder {
        Builder::Bundle(bundle) => {
            let Index { target_cpu, extensions, no_avx512, compiler, .. } = &bundle.index;
            (target_cpu, extensions.clone(), *no_avx512, compiler)
        }
        Builder::Local(rustc) => {
            let crates = rustc.dependencies()?;
            (&rustc.target_cpu, crates.extensions(&rustc.target_cpu)?, rustc.no_avx512, &crates.version)
        }
    };
    let index = Index {
        format: FORMAT,
        parlab: env!("CARGO_PKG_VERSION").to_owned(),
        platform: platform(),
        target_cpu: target_cpu.clone(),
        extensions,
        no_avx512,
        labs: vec![assignment.name.clone()],
        solution: if let Origin::Shipped(name) = &submission.origin { Some(name.clone()) } else { None },
        errors: BTreeMap::new(),
        compiler: compiler.clone(),
    };
    let mut entries = BTreeMap::new();
    add_sources(&mut entries, assignment, submission)?;
    let key = Unit::new(assignment, submission, track).key();
    entries.insert(format!("programs/{key}"), std::fs::read(program).or_machine("read a built program")?);
    entries.insert(INDEX.to_owned(), serde_json::to_vec(&index).or_machine("write the bundle's index")?);
    files::zip(entries)
}
