//! Names a wrong answer in a lab of one's own after the lab's mistake that gives the same outputs.

use parlab_base::error::Result;
use parlab_cuda::{FindingKind, SimulatorMode};
use parlab_lab::custom::Custom;
use parlab_lab::custom::compare::Pair;
use parlab_lab::{Lab, TeachingMistake, Track};
use parlab_reference::{Element, Observation, Values};
use parlab_report::Diagnosis;
use parlab_runner::device::lease::Lease;
use parlab_runner::{Call, Outcome};

use crate::cases::THREADS;
use crate::context::Context;
use crate::judge::causes::Suspect;
use crate::judge::controls::Controls;
use crate::solution::Solution;

/// On a larger input, the simulator takes too long for a diagnosis.
const SIMULATED_BYTES: usize = 256 << 10;
/// A handout files the outputs of the gpu track's mistakes under names that begin like this.
const OF_GPU: &str = "@gpu/";

/// A mistake, ready to be run.
pub struct Twin<'a> {
    solution: Solution<'a>,
    /// What a handout files its outputs under. It ends with its diagnosis.
    pub name: String,
}

impl<'a> Twin<'a> {
    /// Those for `track`. Each is built when it is reached.
    pub fn all(
        context: &Context,
        lab: &'a Lab,
        track: Track,
    ) -> Result<impl Iterator<Item = Result<Outcome<Self>>>> {
        // What the simulator finds by itself needs no twin.
        let is_found = |taught: &TeachingMistake| {
            let kinds = [
                FindingKind::OutOfBounds,
                FindingKind::GlobalRace,
                FindingKind::SharedRace,
                FindingKind::DivergentBarrier,
            ];
            taught.track == Track::Gpu
                && kinds.into_iter().any(|kind| Diagnosis::from(kind).name() == taught.diagnosis)
        };
        let prepare = move |TeachingMistake { mistake, track, diagnosis }| {
            let name =
                format!("{}{}/{diagnosis}", if track == Track::Gpu { OF_GPU } else { "" }, mistake.label());
            let solution = Solution::prepare(context, lab, &mistake, track, &Lease::default())?;
            Ok(solution.map(|solution| Self {
                solution: solution.with_device(|device| device.simulate(SimulatorMode::Check)),
                name,
            }))
        };
        Ok(lab.teaching_mistakes(track)?.into_iter().filter(move |taught| !is_found(taught)).map(prepare))
    }

    pub fn suits(&self, inputs: &Values) -> bool {
        self.solution.track != Track::Gpu || inputs.size_bytes() <= SIMULATED_BYTES
    }

    /// `None` if it gives no answer, or one that follows from a finding.
    pub fn outputs(&mut self, inputs: &Values, threads: usize) -> Option<Values> {
        let call = Call { threads, ..Call::within(self.solution.case_limit()) };
        let mut run = self.solution.call(std::slice::from_ref(inputs), &call).ok()?;
        run.outputs.pop().filter(|_| run.trace.is_none_or(|trace| trace.findings.is_empty()))
    }
}

fn agrees(
    solution: &Solution,
    custom: &Custom,
    seen: &Observation,
    theirs: &Values,
    their_junk: [u8; 4],
) -> bool {
    // Junk differs from one device to another.
    let is_junk = |array: &parlab_reference::Array, index, junk| {
        array.is_junk(index, junk) || array.is_junk(index, [Element::U8.junk(); 4])
    };
    let is_same = |pair: &Pair| {
        let both_junk =
            |index| is_junk(&pair.got, index, seen.junk) && is_junk(&pair.expected, index, their_junk);
        pair.got.len() == pair.expected.len()
            && pair
                .wrong()
                .filter(|&index| !both_junk(index))
                .nth(if pair.got.holds_junk(seen.junk) { 0 } else { pair.allowed() })
                .is_none()
    };
    solution
        .oracle
        .comparison(custom, &seen.inputs, theirs, &seen.outputs)
        .pairs_of(|_| true)
        .iter()
        .all(is_same)
}

/// The diagnosis of the lab's mistake that gives the same outputs in every case.
pub(super) fn same_mistake(
    solution: &Solution,
    controls: &Controls,
    observed: &[Observation],
) -> Result<Option<Suspect>> {
    let mut observed: Vec<_> = observed.iter().collect();
    // Most mistakes are ruled out by the first failure.
    observed.sort_by_key(|seen| seen.passed);
    let (Some(custom), Some(context), Some(Observation { passed: false, .. })) =
        (solution.lab.problem.custom(), controls.context(), observed.first())
    else {
        return Ok(None);
    };
    let named = |name: &str| name.rsplit('/').next().map(|stated| Diagnosis::from(stated).into());
    if let Some(answers) = &custom.answers {
        let fits = |who: &&str| {
            let known = observed
                .iter()
                .filter_map(|seen| Some((seen, answers.get(&custom.spec, who, &seen.inputs)?)));
            let known: Vec<_> = known.collect();
            known.iter().any(|(seen, _)| !seen.passed)
                && known.iter().all(|(seen, theirs)| agrees(solution, custom, seen, theirs, seen.junk))
        };
        let mut names: Vec<_> = answers
            .mistakes()
            .filter(|who| solution.track == Track::Gpu || !who.starts_with(OF_GPU))
            .collect();
        names.sort_by_key(|who| who.starts_with(OF_GPU));
        return Ok(names.into_iter().find(fits).and_then(named));
    }
    for twin in Twin::all(context, solution.lab, solution.track)? {
        // One that does not build is for `selftest` to report.
        let Ok(mut twin) = twin? else { continue };
        let suited: Vec<_> = observed.iter().filter(|seen| twin.suits(&seen.inputs)).collect();
        let (junk, is_gpu) = (twin.solution.junk(), twin.solution.track == Track::Gpu);
        let pools = if is_gpu { &THREADS[..1] } else { &THREADS[..] };
        let mut shares_a_failure = false;
        let mut gives = |seen: &Observation, threads| match twin.outputs(&seen.inputs, threads) {
            Some(theirs) => {
                shares_a_failure |= !seen.passed;
                agrees(solution, custom, seen, &theirs, junk)
            }
            // Where the simulator has a finding, a card may give any answer.
            None => is_gpu,
        };
        if suited.iter().any(|seen| !seen.passed)
            && suited.iter().all(|seen| pools.iter().any(|&threads| gives(seen, threads)))
            && shares_a_failure
        {
            return Ok(named(&twin.name));
        }
    }
    Ok(None)
}
