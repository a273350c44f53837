//! Builds the programs that go into a wheel.

use std::sync::Mutex;

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::parallel::{self, in_parallel};
use parlab_base::{files, terminal};
use parlab_lab::{Lab, Language, REFERENCE, Track};

use super::draft::{baseline, read_program};
use super::labs::pack;
use crate::c::harness;
use crate::compilers::Compilers;
use crate::unit::{Built, Unit};
use crate::wheel::{HARNESS, INDEX, Index};

/// The file for [`crate::wheel`]. For the first of `processors` it holds every program in Rust that a bundle of `labs`
/// and `extras` would, and for the others those whose time is the processor's.
pub fn for_wheel(
    mut compilers: Compilers,
    labs: &[Lab],
    extras: &[Unit],
    processors: &[String],
) -> Result<Vec<u8>> {
    // A rank's program is bound to the MPI that it was built with.
    let labs = labs.iter().filter(|lab| lab.problem.distributed().is_none());
    let chosen = labs.map(|lab| Ok((lab.clone(), lab.shipped(REFERENCE)?))).collect::<Result<Vec<_>>>()?;
    let mut timed = Vec::new();
    for (lab, _) in &chosen {
        timed.extend(
            lab.ladder(Track::Cpu)?.into_iter().chain(baseline(lab)?).map(|solution| (lab, solution)),
        );
    }
    let of_labs = timed.iter().map(|(lab, solution)| Unit::new(lab, solution, Track::Cpu));
    let timed = of_labs.chain(extras.iter().map(|unit| unit.built_as(unit.build)));
    let timed: Vec<_> =
        timed.filter(|unit| unit.language == Language::Rust && unit.track == Track::Cpu).collect();

    compilers.rustc.kept = Some(Mutex::default());
    for (number, processor) in processors.iter().enumerate() {
        terminal::note(&format!("Building the labs' programs for {processor}."));
        compilers.rustc.target_cpu.clone_from(processor);
        if number == 0 {
            pack(&compilers, &chosen, false, extras)?;
        }
        for built in in_parallel(&timed, |unit| compilers.build(unit)) {
            if let Built::Errors(errors) = built? {
                let said: String = errors.iter().map(|error| error.rendered.as_str()).collect();
                return Err(Error::machine(format!("a lab's own solution does not build:\n{said}")));
            }
        }
    }

    let rustc = &compilers.rustc;
    let crates = rustc.dependencies()?;
    let processors =
        processors.iter().map(|name| Ok((name.clone(), crates.extensions(name)?))).collect::<Result<_>>()?;
    let index = Index { harness: rustc.embedded.harness_key(), compiler: crates.version.clone(), processors };
    let mut entries =
        rustc.kept.as_ref().map(|kept| std::mem::take(&mut *parallel::lock(kept))).unwrap_or_default();
    entries.insert(HARNESS.to_owned(), read_program(&harness::object(&rustc.cache, crates)?)?);
    entries.insert(INDEX.to_owned(), serde_json::to_vec_pretty(&index).or_machine("write JSON")?);
    files::zip(entries)
}
