//! Judges the techniques that a lab requires, from what a solution does and from what it links.

use std::collections::BTreeSet;

use parlab_base::error::Result;
use parlab_base::{files, format};

use parlab_compile::{Built, Unit};
use parlab_cuda::{OperationKind, SimulatorMode, Trace};
use parlab_lab::{BASELINE, Origin, Technique};
use parlab_report::{Diagnosis, Verdict};
use parlab_runner::Run;

use crate::context::Context;
use crate::judge::Conclusion;
use crate::sharing;
use crate::solution::Solution;

/// One thread that does this share of the work while no other works has done it alone.
const ALONE: f64 = 0.9;

/// What a run, or a build, shows of one technique.
enum Evidence {
    Met,
    /// Completes "but ...".
    Against(String),
    /// It could not be had here.
    None,
}

impl Evidence {
    fn unless(is_broken: bool, how: &str) -> Self {
        if is_broken { Self::Against(how.to_owned()) } else { Self::Met }
    }
}

/// What the track requires, in a sentence; `None` if it requires nothing.
pub(super) fn stated(required: &[Technique]) -> Option<String> {
    let words: Vec<_> = required.iter().map(|technique| technique.words()).collect();
    (!words.is_empty()).then(|| format!("This track requires {}.", format::listed(&words)))
}

/// The conclusion of a solution that does not meet a requirement, or that cannot be shown to.
pub(super) fn unmet(context: &Context, solution: &Solution, seed: u64) -> Result<Option<Conclusion>> {
    let Solution { lab, track, submission, .. } = solution;
    let required = &lab.plan(*track)?.require;
    // The baseline only defines the right answers.
    if required.is_empty() || submission.origin == Origin::Shipped(BASELINE.to_owned()) {
        return Ok(None);
    }
    let trial = sharing::trial(lab, *track, seed)?;
    let run = std::cell::LazyCell::new(|| {
        let mut counting = solution.with_device(|device| device.simulate(SimulatorMode::Profile));
        counting.call(std::slice::from_ref(&trial.inputs), &trial.call).ok()
    });
    let mut unshown = None;
    for &technique in required {
        let evidence = match technique {
            _ if technique.is_of_linking() => by_symbols(context, solution, technique)?,
            Technique::OneThread | Technique::SeveralThreads => {
                match sharing::works_alone(solution, &trial) {
                    None => Evidence::None,
                    Some(share) if technique == Technique::OneThread => {
                        Evidence::unless(share < ALONE, "several threads work at once")
                    }
                    Some(share) => {
                        Evidence::unless(share >= ALONE, "one thread does nearly all of the work alone")
                    }
                }
            }
            _ => run.as_ref().map_or(Evidence::None, |run| by_run(run, technique)),
        };
        match evidence {
            Evidence::Met => {}
            Evidence::None => unshown = Some(technique),
            Evidence::Against(how) => {
                let message = format!(
                    "The answers are right. But this track requires {}, and {how}.",
                    technique.words()
                );
                return Ok(Some(
                    Conclusion::new(Verdict::Wrong, message).put_down_to(lab, Diagnosis::RequirementNotMet),
                ));
            }
        }
    }
    Ok(unshown.map(|technique| {
        let message = format!(
            "This track requires {}, and no run on {} showed whether it is so. The lab's author may have to give \
             [tracks.{track}.parallel] another `input`.",
            technique.words(),
            lab.problem.describe(&trial.inputs)
        );
        Conclusion::new(Verdict::MachineFault, message)
    }))
}

fn by_symbols(context: &Context, solution: &Solution, technique: Technique) -> Result<Evidence> {
    let unit = Unit::new(solution.lab, &solution.submission, solution.track).with_symbols();
    Ok(match context.builder.build(&unit)? {
        Built::Errors(_) => {
            Evidence::Against("its unoptimised build, which would show that, fails".to_owned())
        }
        Built::Program { path, .. } => unit
            .forbidden_call(&files::read(&path, files::MAX_DATA_BYTES)?, technique)
            .map_or(Evidence::Met, |name| Evidence::Against(format!("it uses `{name}`"))),
    })
}

fn by_run(run: &Run, technique: Technique) -> Evidence {
    if let Some(trace) = &run.trace {
        return by_trace(trace, technique);
    }
    let collective =
        run.ranks.iter().flat_map(|ranks| &ranks.traffic).find_map(|rank| rank.collective.as_ref());
    collective.map_or(Evidence::Met, |call| Evidence::Against(format!("it calls {call}")))
}

fn by_trace(trace: &Trace, technique: Technique) -> Evidence {
    let counters = trace.counters();
    match technique {
        Technique::SharedMemory => Evidence::unless(
            counters.shared_load_requests == 0,
            "no kernel reads any, once the compiler has dropped what has no effect",
        ),
        Technique::NoAtomics => Evidence::unless(counters.atomic_requests > 0, "a kernel uses one"),
        Technique::PinnedMemory => Evidence::unless(
            !trace.operations.iter().any(|operation| operation.queued),
            "no copy is of pinned memory",
        ),
        _ => {
            let kinds = [OperationKind::Launch, OperationKind::Upload, OperationKind::Download];
            let work = trace.operations.iter().filter(|operation| kinds.contains(&operation.kind));
            let streams: BTreeSet<_> = work.filter_map(|operation| Some(operation.stream?.0)).collect();
            Evidence::unless(streams.len() < 2, "all of its copies and kernels are on one")
        }
    }
}
