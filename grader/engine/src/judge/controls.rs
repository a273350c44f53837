//! The lab's own solutions, run on an input that a student's solution got wrong.
//!
//! An input on which they fail too shows a fault of the lab, and must convict nobody.

use std::collections::HashMap;

use parlab_base::error::Result;
use parlab_compile::Unit;
use parlab_lab::{BASELINE, Origin, REFERENCE, Submission, Track};
use parlab_reference::{Judgement, Values};
use parlab_report::Build;
use parlab_runner::Call;

use crate::context::Context;
use crate::solution::Solution;
use crate::trial::{FailedTrial, Trial};

/// Two honest solutions that both miss the oracle do so by amounts within this factor, and in as many values.
const ALIKE: f64 = 30.0;

/// Builds each on first need. The default has none, so it excuses nothing.
#[derive(Default)]
pub struct Controls<'a> {
    context: Option<&'a Context>,
    built: HashMap<&'static str, Option<Solution<'a>>>,
}

/// What a wrong answer counts for.
pub enum Standing {
    Convicted,
    /// It is about as good as the lab's own answer. The note is for the lab's author.
    Excused(String),
    /// It is far worse than the lab's own answer, which is wrong too. It can neither pass nor fail.
    Undecided(String),
}

impl<'a> Controls<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context: Some(context), built: HashMap::new() }
    }

    pub(super) fn context(&self) -> Option<&'a Context> {
        self.context
    }

    /// The lab's solution of that name, if it has one that builds here.
    fn own(&mut self, beside: &Solution<'a>, name: &'static str) -> Option<&mut Solution<'a>> {
        let Solution { lab, track, .. } = *beside;
        let context = self.context?;
        let build = || {
            let track = if name == BASELINE { lab.baseline_track() } else { track };
            let own = lab.shipped(name).ok().filter(|own: &Submission| own.has(lab, track))?;
            let own = Solution::prepare(context, lab, &own, track, &beside.lease).ok()?.ok()?;
            Some(match beside.executor.target() {
                Some(target) if track == Track::Gpu => own.with_device(|device| device.clone_from(target)),
                _ => own,
            })
        };
        self.built.entry(name).or_insert_with(build).as_mut()
    }

    /// Whether the words of `solution` leave room for a race between its threads.
    pub(crate) fn may_race(solution: &Solution) -> bool {
        let hazards = Unit::new(solution.lab, &solution.submission, solution.track).hazards();
        hazards.has_unsafe || hazards.shares_state
    }

    /// `solution` built without optimisation, if that can be had here.
    pub(super) fn unoptimised(&self, solution: &Solution<'a>) -> Option<Solution<'a>> {
        let Solution { lab, track, submission, lease, .. } = solution;
        let context = self.context?;
        let unit = Unit::new(lab, submission, *track).built_as(Build::Unoptimised);
        let prepare = || Solution::prepare_as(context, lab, submission, *track, lease, Build::Unoptimised);
        context.builder.offers(&unit).then(prepare)?.ok()?.ok()
    }

    /// What the baseline makes of `inputs`.
    pub(super) fn baseline_outputs(&mut self, beside: &Solution<'a>, inputs: &Values) -> Option<Values> {
        let baseline = self.own(beside, BASELINE)?;
        baseline.outputs(inputs, &Call { threads: 1, ..Call::within(baseline.case_limit()) }).ok()
    }

    /// The lab's own solutions are never excused, so that `selftest` shows their faults.
    pub fn standing(&mut self, solution: &Solution<'a>, failed: &FailedTrial) -> Result<Standing> {
        let (FailedTrial::Wrong(trial, _, theirs), Origin::Student(_)) =
            (failed, &solution.submission.origin)
        else {
            return Ok(Standing::Convicted);
        };
        // Rounding leaves few values wrong, or none far off. Nothing else is worth a build of the reference.
        let is_near = 20 * theirs.wrong <= theirs.checked || theirs.ratio() <= 1000.0;
        // A built-in lab's oracle shares no code with its baseline, and only rounding can set the two apart.
        let is_own_lab = solution.lab.problem.custom().is_some();
        let is_near = is_near && (is_own_lab || trial.inputs.precision().is_some());
        for (name, is_asked) in [(BASELINE, is_near || is_own_lab), (REFERENCE, is_near)] {
            let own = if is_asked { self.judged(solution, name, trial)? } else { None };
            if let Some(own) = own.filter(|own| !own.passed()) {
                return Ok(weigh(solution, name, trial, theirs, &own));
            }
        }
        Ok(Standing::Convicted)
    }

    fn judged(
        &mut self,
        beside: &Solution<'a>,
        name: &'static str,
        trial: &Trial,
    ) -> Result<Option<Judgement>> {
        let outputs = self.own(beside, name).and_then(|own| own.outputs(&trial.inputs, &trial.call).ok());
        outputs.map(|outputs| trial.judge(&beside.oracle, &outputs)).transpose()
    }
}

fn weigh(solution: &Solution, name: &str, trial: &Trial, theirs: &Judgement, own: &Judgement) -> Standing {
    let note = format!(
        "The lab's own {name} also fails {}, so that input is held against nobody. The lab's author should run `parlab \
         selftest` with more seeds, and mend the tolerance or the input.",
        trial.describe(solution.lab)
    );
    // An answer that is refused as a whole is not nearly right, or far from it.
    let is_alike = own.objection.is_none()
        && theirs.objection.is_none()
        && theirs.wrong as f64 <= ALIKE * own.wrong as f64
        && theirs.ratio() <= ALIKE * own.ratio();
    if is_alike { Standing::Excused(note) } else { Standing::Undecided(note) }
}
