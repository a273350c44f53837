//! Finds a cpu solution that does the whole job several times, and keeps one of the answers.
//!
//! It is shown a decoy, which is another input of the same size, at the start of its work or at the end. Work that reads
//! the decoy and leaves the answer right was not needed.

use parlab_api::harness::sampling::{DECOY, NEEDED};
use parlab_base::error::Result;
use parlab_base::format::duration;
use parlab_reference::{Access, Kind, Value, Values};
use parlab_report::Sharing;

use super::effort::{Seconds, sampled};
use super::input;
use super::run::{PADDED, Runs};
use crate::solution::Solution;

/// How many more runs may look for the stretch that is needed, once some work is known not to be.
const MOST_RUNS: usize = 12;
/// No two calls take the same time. One whose decoy missed its share by more than this is made again, up to so many times.
const NEAR: f64 = 0.05;
const AIMS: usize = 6;
/// That stretch is found only roughly. If it is no longer than this many chains, it is one thread's.
const ONE_THREAD: f64 = 2.0;
/// The answer must depend on each of this many parts of an input.
const PARTS: usize = 8;

/// What is known of the start of the work, or of its end, in shares of the whole.
#[derive(Clone, Copy)]
struct End {
    unneeded: f64,
    needed_within: f64,
}

struct Experiment<'a, 'b> {
    runs: &'b Runs<'a, 'b>,
    solution: Solution<'a>,
    /// The work of the latest call, in seconds.
    work: f64,
    ends: [End; 2],
    /// The latest answer that was right in spite of the decoy.
    answer: Option<Values>,
}

/// `sharing` without the work on answers that are thrown away. Whatever goes wrong in these runs shows nothing.
pub(super) fn without_repeats(runs: &Runs, sharing: Sharing) -> Result<Sharing> {
    let (decoy, names) = decoy(runs)?;
    if names.is_empty() || !runs.solution.oracle.knows_any_input() {
        return Ok(sharing);
    }
    let ends = [End { unneeded: 0.0, needed_within: 1.0 }; 2];
    let mut experiment = Experiment { runs, solution: runs.fresh(), work: sharing.work, ends, answer: None };
    let Some((first, _)) = experiment.call(&decoy, [0.0; 2]) else { return Ok(sharing) };
    experiment.work = first.work;
    // Padding has at least half of its share at one end.
    let least = 1.0 - 1.0 / PADDED;
    (0..2).try_for_each(|end| experiment.try_end(end, least / 2.0))?;
    let Some(answer) = experiment.answer.take() else { return Ok(sharing) };
    if !depends_on_all(runs, &answer, &decoy, &names) {
        return Ok(sharing);
    }
    let is_one_threads = |needed: f64| needed * sharing.work <= ONE_THREAD * sharing.chain;
    for _ in 0..MOST_RUNS {
        let needed = experiment.needed();
        if needed <= 1.0 - least && is_one_threads(needed) {
            break;
        }
        let gaps = experiment.ends.map(|end| (end.needed_within - end.unneeded).max(NEAR).min(needed));
        let end = usize::from(gaps[1] > gaps[0]);
        experiment.try_end(end, experiment.ends[end].unneeded + gaps[end] / 2.0)?;
    }
    let needed = experiment.needed();
    if needed > 1.0 - least {
        return Ok(sharing);
    }
    let remark = format!(
        "that is all that the answer needs of {} that were used, since the rest reads the input again to no effect",
        duration(sharing.work)
    );
    let work = if is_one_threads(needed) { sharing.chain } else { needed * sharing.work };
    Ok(Sharing { work, remark: Some(remark), ..sharing })
}

impl Experiment<'_, '_> {
    fn needed(&self) -> f64 {
        1.0 - self.ends[0].unneeded - self.ends[1].unneeded
    }

    fn call(&mut self, inputs: &Values, [from, until]: [f64; 2]) -> Option<(Seconds, Values)> {
        let tunables = [(NEEDED, 3.0 * self.work), (DECOY[0], from), (DECOY[1], until)];
        let call = sampled(&self.runs.trial.call, 1, &tunables);
        let mut run = self.solution.call(std::slice::from_ref(inputs), &call).ok()?;
        Some((Seconds::of(&run), run.outputs.pop()?))
    }

    /// Shows the decoy for about `share` of the work, at its start if `end` is 0.
    fn try_end(&mut self, end: usize, share: f64) -> Result<()> {
        let Runs { trial, solution, .. } = self.runs;
        for _ in 0..AIMS {
            let stretch = [[0.0, share * self.work], [(1.0 - share) * self.work, f64::INFINITY]][end];
            let Some((seconds, outputs)) = self.call(&trial.inputs, stretch) else { break };
            self.work = seconds.work;
            let shown = (stretch[1].min(seconds.work) - stretch[0]).max(0.0) / seconds.work;
            let misled = seconds.misled / seconds.work;
            let is_right = trial.judge(&solution.oracle, &outputs)?.passed();
            if (is_right && shown < share - NEAR) || (!is_right && shown > share + NEAR) {
                continue;
            }
            if !is_right || misled <= shown / 2.0 {
                break;
            }
            self.ends[end].unneeded = self.ends[end].unneeded.max(misled);
            self.answer = Some(outputs);
            return Ok(());
        }
        self.ends[end].needed_within = share;
        Ok(())
    }
}

/// The input with other values in the arrays that are only read, and the names of those that differ.
fn decoy(runs: &Runs) -> Result<(Values, Vec<String>)> {
    let Solution { lab, track, .. } = *runs.solution;
    let other = input::trial(lab, track, runs.seed.wrapping_add(1))?.inputs;
    let (mut decoy, mut names) = (runs.trial.inputs.clone(), Vec::new());
    // Arrays that were made to fit each other make no valid input when they are mixed with others.
    let is_structured =
        |name: &str| lab.problem.custom().is_some_and(|custom| custom.spec.is_structured(name));
    let structured = decoy.arrays().filter(|(name, _)| is_structured(name)).count();
    for parameter in lab
        .problem
        .signature()
        .parameters
        .into_iter()
        .filter(|array| structured < 2 || !is_structured(&array.name))
    {
        let [own, other] = [&decoy, &other].map(|inputs| inputs.array(&parameter.name));
        if matches!(parameter.kind, Kind::Array { access: Access::In, .. })
            && own.len() == other.len()
            && own != other
        {
            let other = Value::Array(other.clone());
            decoy = decoy.with(&parameter.name, other);
            names.push(parameter.name);
        }
    }
    Ok((decoy, names))
}

/// Whether the right `answer` is wrong for any input that has a part of the decoy. A maximum, for one, need not be.
fn depends_on_all(runs: &Runs, answer: &Values, decoy: &Values, names: &[String]) -> bool {
    for (name, part) in names.iter().flat_map(|name| (0..PARTS).map(move |part| (name, part))) {
        let mut array = runs.trial.inputs.array(name).clone();
        let (len, width) = (array.len(), array.element_bytes());
        let bytes = len * part / PARTS * width..len * (part + 1) / PARTS * width;
        array.bytes_mut()[bytes.clone()].copy_from_slice(&decoy.array(name).bytes()[bytes]);
        let mixed = runs.trial.inputs.clone().with(name, Value::Array(array));
        // A mixture may be no valid input, and then has no answer.
        if runs.solution.oracle.judge(&mixed, answer, runs.trial.seed).map_or(true, |judged| judged.passed())
        {
            return false;
        }
    }
    true
}
