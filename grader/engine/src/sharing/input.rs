//! The input on which the sharing of the work is measured.

use std::time::Duration;

use parlab_base::error::{Error, Result};
use parlab_base::hash;
use parlab_lab::{Lab, Track};
use parlab_reference::mpi::RANKS;
use parlab_reference::{Precision, Settings, Values};
use parlab_runner::Call;

use crate::trial::Trial;

/// The threads, or the ranks. They do not depend on the machine, so that the mark does not either.
pub(super) const WORKERS: usize = 8;
/// A run may take this many times as long as a case: it is slowed down, and may have only a share of a core.
const PATIENCE: u32 = 12;

/// The lab's own choice, or else the scored input. That is far too large for the simulator.
fn recipe(lab: &Lab, track: Track) -> Option<Settings> {
    let plan = lab.plan(track).ok()?;
    let scored = plan.timing.as_ref().filter(|_| track != Track::Gpu).map(|timing| timing.scored.settings());
    let with_ranks =
        |recipe: Settings| if track == Track::Mpi { recipe.with(RANKS, WORKERS as f64) } else { recipe };
    match plan.parallel.input.as_ref().map(|recipe| recipe.settings()) {
        Some(own) if own.0.contains_key(RANKS) => Some(own),
        own => own.or(scored).map(with_ranks),
    }
}

/// Changes with the lab's settings for the measurement.
pub fn key(lab: &Lab, track: Track) -> String {
    let full = lab.plan(track).ok().and_then(|plan| plan.parallel.full);
    let settings = recipe(lab, track).map(|recipe| recipe.0);
    hash::key(&[&serde_json::json!([settings, full]).to_string()])
}

pub(super) fn generate(lab: &Lab, recipe: &Settings, seed: u64) -> Result<Values> {
    let precision = lab.precisions()[0].unwrap_or(Precision::F64);
    let inputs = lab.problem.generate(recipe, precision, hash::derive_seed(seed, "sharing"));
    inputs.map_err(|cause| Error::usage(format!("{}, the input for `parallel`: {cause}", lab.name)))
}

/// A handout's generator may not run on this machine.
fn can_generate(lab: &Lab) -> bool {
    lab.problem.custom().is_none_or(|custom| custom.can_generate())
}

/// The same problem for a single rank, if it has a recipe.
pub(super) fn on_one_rank(lab: &Lab, seed: u64) -> Result<Option<Values>> {
    recipe(lab, Track::Mpi)
        .filter(|_| can_generate(lab))
        .map(|recipe| generate(lab, &recipe.with(RANKS, 1.0), seed))
        .transpose()
}

/// The case with the most work, of those that are quick on this track.
fn largest_case(lab: &Lab, track: Track, seed: u64) -> Result<Values> {
    let mut largest: Option<Values> = None;
    for case in lab.manifest.cases.iter().filter(|case| !case.large || track != Track::Gpu) {
        let inputs = lab.inputs(case, case.precision.or(lab.precisions()[0]), seed, 0)?;
        if largest.as_ref().is_none_or(|largest| lab.problem.work(&inputs) > lab.problem.work(largest)) {
            largest = Some(inputs);
        }
    }
    Ok(largest.unwrap_or_default())
}

pub(crate) fn trial(lab: &Lab, track: Track, seed: u64) -> Result<Trial> {
    let limits = &lab.manifest.limits;
    let time_limit: Duration =
        if track == Track::Gpu { limits.case(true) } else { PATIENCE * limits.case(false) };
    let name = match track {
        Track::Cpu => format!("a run on {WORKERS} threads"),
        _ => "the run that measures how the work is shared".to_owned(),
    };
    Ok(Trial {
        name,
        inputs: recipe(lab, track)
            .filter(|_| can_generate(lab))
            .map_or_else(|| largest_case(lab, track, seed), |recipe| generate(lab, &recipe, seed))?,
        call: Call { threads: if track == Track::Cpu { WORKERS } else { 1 }, ..Call::within(time_limit) },
        seed: hash::derive_seed(seed, "judge sharing"),
    })
}
