//! Sets a lab's baseline beside its own oracle and checker, on many seeds and at the timed sizes.
//!
//! Where rounding tips a decision, one input in many shows it, and a class is graded on inputs that nobody has seen.

use std::time::Duration;

use parlab_base::error::{Error, Result};
use parlab_base::{format, terminal};
use parlab_lab::custom::Custom;
use parlab_lab::custom::compare::unwritten_in;
use parlab_lab::manifest::Recipe;
use parlab_lab::{Lab, Track};
use parlab_reference::{Judgement, Precision, Values};
use parlab_runner::Call;

use super::constants::Constants;
use super::proposal;
use crate::cases::Selection;
use crate::oracle::ORACLE_TIME;
use crate::solution::Solution;
use crate::trial::how_wrong;

/// The seeds for an input on which a failure may be rare.
const MANY_SEEDS: u64 = 60;
/// No further seed is begun on one input once the baseline has used this much processor time on it, and a second more for
/// each of `--seeds`. The clock would make the search depend on the machine's load.
const PATIENCE: Duration = Duration::from_secs(8);
/// Errors of sums vary little from seed to seed. One that is below this share of its limit will not reach it.
const FAR_BELOW: f64 = 0.25;
/// Without `--seeds`, a timed input on which the baseline would take longer than this many seconds is left out.
const SLOW_SECONDS: f64 = 10.0;

struct Search<'a, 'b> {
    baseline: &'b mut Solution<'a>,
    constants: &'b Constants<'a>,
    seeds: u64,
    /// The seconds of the call with the most work so far, and that work.
    pace: (f64, f64),
    /// The first failure, in words.
    first: Option<String>,
    /// The failure with the largest share of wrong values, and the output that has most of them.
    worst: Option<(Judgement, String)>,
}

/// Returns the fault with its remedy, if there is one, and the inputs that were left out.
pub(super) fn try_baseline<'a>(
    baseline: &mut Solution<'a>,
    constants: &Constants<'a>,
    only: Option<Track>,
    seeds: u64,
) -> Result<(Option<String>, Vec<String>)> {
    let Constants { lab, custom, .. } = *constants;
    let mut search = Search { baseline, constants, seeds, pace: (0.0, 1.0), first: None, worst: None };
    let mut untried = Vec::new();
    // With no reals, the baseline and the oracle are one program.
    if !custom.spec.signature().has_real() && custom.spec.checker.is_none() {
        return Ok((None, untried));
    }
    for round in Selection::default().rounds(lab)?.into_iter().filter(|round| round.number == 0) {
        let most = if round.case.file.is_some() { 1 } else { u64::MAX };
        search.try_input(&format!("case {}", round.case.name()), round.case.large, most, &|seed| {
            round.inputs(lab, seed)
        })?;
    }
    let plans = lab
        .tracks()
        .filter(|&track| only.is_none_or(|only| only == track))
        .filter_map(|track| lab.plan(track).ok()?.timing.as_ref());
    let mut recipes: Vec<_> = plans
        .flat_map(|plan| [&plan.scored].into_iter().chain(&plan.also_scored))
        .map(Recipe::settings)
        .collect();
    recipes.dedup();
    for recipe in recipes {
        let generate = |seed| {
            let inputs = lab.problem.generate(&recipe, lab.precisions()[0].unwrap_or(Precision::F64), seed);
            inputs.map_err(|cause| Error::usage(format!("{}, a timed input: {cause}", lab.name)))
        };
        untried.extend(search.try_input("the timed input", true, u64::MAX, &generate)?);
    }
    Ok((search.first.clone().map(|first| first + &search.remedy()), untried))
}

impl Search<'_, '_> {
    /// Returns the input in words, if it is left out.
    fn try_input(
        &mut self,
        name: &str,
        is_large: bool,
        most: u64,
        generate: &dyn Fn(u64) -> Result<Values>,
    ) -> Result<Option<String>> {
        let Constants { lab, custom, .. } = *self.constants;
        let spec = &custom.spec;
        // A whole number or a checker's verdict jumps where a real one would move a little.
        let may_jump = spec.signature().has_real()
            && (spec.checker.is_some()
                || spec.outputs().any(|output| {
                    !output.element().is_float() && !spec.is_length(&output.name) || output.length().is_some()
                }));
        let (mut spent, mut nearest) = (Duration::ZERO, 0.0);
        for seed in 1..=MANY_SEEDS.max(self.seeds).min(most) {
            let is_in_doubt = may_jump || nearest > FAR_BELOW || !is_large && spec.checker.is_some();
            if seed > self.seeds && !is_in_doubt || spent > PATIENCE + Duration::from_secs(self.seeds) {
                break;
            }
            terminal::progress(&format!(
                "{}: the baseline beside its oracle, on {name}, seed {seed}",
                lab.name
            ));
            let inputs = generate(seed)?;
            let (input, work) = (lab.problem.describe(&inputs), lab.problem.work(&inputs));
            if seed == 1 && is_large && self.seeds == 1 && self.pace.0 * work / self.pace.1 > SLOW_SECONDS {
                return Ok(Some(input));
            }
            let place = format!("{name} ({input}) with seed {seed}");
            let mut run = match self
                .baseline
                .call(std::slice::from_ref(&inputs), &Call { threads: 1, ..Call::within(ORACLE_TIME) })
            {
                Ok(run) => run,
                Err(failure) if !failure.verdict.is_judged() => {
                    return Err(failure.into_error("the baseline"));
                }
                Err(failure) => {
                    self.first.get_or_insert(format!(
                        "On {place}, the baseline gives no answer: {}.",
                        failure.message
                    ));
                    break;
                }
            };
            let took = run.cpu_time.unwrap_or(run.elapsed);
            spent += took;
            // A quick call's time is mostly overhead.
            if work > self.pace.1 && took > Duration::from_millis(5) {
                self.pace = (took.as_secs_f64(), work);
            }
            let outputs = run.outputs.pop().unwrap_or_default();
            let judgement = self.baseline.oracle.judge(&inputs, &outputs, seed)?;
            nearest = judgement.ratio().max(nearest);
            if is_large && self.first.is_none() {
                self.first = unwritten(
                    lab,
                    custom,
                    &inputs,
                    &*self.baseline.oracle.expected_if_needed(custom, &inputs)?,
                );
            }
            if !judgement.passed() {
                self.note(&place, &inputs, &outputs, judgement)?;
                // Small cases are cheap, and their shares of wrong values decide the remedy.
                if is_large {
                    break;
                }
            }
        }
        Ok(None)
    }

    fn note(&mut self, place: &str, inputs: &Values, outputs: &Values, judgement: Judgement) -> Result<()> {
        let (custom, oracle) = (self.constants.custom, &self.baseline.oracle);
        let judge = if custom.spec.checker.is_some() && judgement.objection.is_some() {
            "checker"
        } else {
            "oracle, which is the same code in f64"
        };
        self.first.get_or_insert(format!(
            "The baseline fails its own {judge}. On {place}, {}.",
            how_wrong(&judgement)
        ));
        let share = |judgement: &Judgement| judgement.wrong as f64 / judgement.checked.max(1) as f64;
        if self.worst.as_ref().is_none_or(|(worst, _)| share(&judgement) > share(worst)) {
            let expected = oracle.expected_if_needed(custom, inputs)?;
            let pairs = oracle.comparison(custom, inputs, &expected, outputs).pairs();
            let output =
                pairs.iter().max_by_key(|pair| pair.wrong().count()).map(|pair| pair.output.name.clone());
            self.worst = Some((judgement, output.unwrap_or_default()));
        }
        Ok(())
    }

    /// After a space.
    fn remedy(&self) -> String {
        let Some((judgement, output)) = &self.worst else { return String::new() };
        let spec = &self.constants.custom.spec;
        let is_whole = spec.named(output).is_some_and(|output| !output.element().is_float());
        let share =
            proposal::lenient_share(self.constants, judgement.wrong as f64 / judgement.checked.max(1) as f64);
        let words = match (&judgement.objection, share) {
            (Some(_), _) if spec.checker.is_some() => "Mend whichever of the two is wrong. A checker of real numbers must allow for rounding, in proportion to `input.roundoff`.".to_owned(),
            (Some(_), _) => "Rounding decides which elements are kept, so write a checker that accepts either choice, or use inputs that are whole numbers.".to_owned(),
            (None, _) if !is_whole && judgement.ratio() < 100.0 => format!(
                "Raise `units` under [tolerance] {} times or more, or give `{output}` its `terms` and `term`.",
                format::figure(2.0 * judgement.ratio())
            ),
            (None, Some(share)) => format!(
                "Rounding tips a few values far, and would do so in students' work too. Give `{output}` the key `may_differ = {share}`, or write a \
                 checker that accepts either choice."
            ),
            (None, None) => "Too many values differ for that to be allowed. Write a checker, or choose inputs on which rounding matters less.".to_owned(),
        };
        format!(" {words}")
    }
}

/// What the baseline has left unwritten of its `expected` outputs, with the remedy.
pub(crate) fn unwritten(lab: &Lab, custom: &Custom, inputs: &Values, expected: &Values) -> Option<String> {
    custom.spec.outputs().find_map(|output| {
        let index = expected.array(&unwritten_in(&output.name)).bytes().iter().position(|&mark| mark != 0)?;
        Some(format!(
            "For {}, the baseline never writes {}. Assign every value, or if only the start of `{}` is meant to be filled, give it \
             `length = \"returned\"`, or the name of the output that holds its length.",
            lab.problem.describe(inputs),
            lab.problem.place(inputs, &output.name, index),
            output.name
        ))
    })
}
