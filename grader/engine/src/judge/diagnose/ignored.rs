//! Finds the inputs that a wrong solution takes no notice of, by changing each in turn.

use parlab_base::error::Result;
use parlab_reference::{Array, Observation, Value};
use parlab_report::Diagnosis;

use crate::judge::causes::Suspect;
use crate::judge::controls::Controls;
use crate::solution::Solution;
use crate::trial::Trial;

/// In a larger case the experiment takes longer, and shows no more.
const MOST_BYTES: usize = 1 << 18;

/// Half of a shorter array says nothing about how it is indexed.
const ENOUGH_VALUES: usize = 64;

/// Which values of an input are halved.
#[derive(Debug, Clone, Copy)]
pub enum Part {
    Whole,
    SecondHalf,
}

/// The real inputs of which one of `parts` can be halved without changing a bit of the answer, though it decides the
/// right one. The first part for which there is such an input settles it.
pub fn inputs<'a>(
    solution: &mut Solution<'a>,
    controls: &mut Controls<'a>,
    trial: &Trial,
    observed: &[Observation],
    parts: &[Part],
) -> Result<Option<Suspect>> {
    let wrong = observed.iter().filter(|seen| !seen.passed && seen.inputs.size_bytes() <= MOST_BYTES);
    let Some(Observation { inputs, outputs, .. }) = wrong.max_by_key(|seen| seen.inputs.size_bytes()) else {
        return Ok(None);
    };
    // Work that does nothing ignores every input, and that says more.
    if outputs.arrays().all(|(name, array)| array.bytes() == inputs.array(name).bytes()) {
        return Ok(None);
    }
    let reals = inputs.iter().filter(|(_, value)| is_real(value)).count();
    let right = (reals > 1).then(|| controls.baseline_outputs(solution, inputs)).flatten();
    // A baseline that fails its own oracle shows nothing.
    let right = right
        .filter(|right| solution.oracle.judge(inputs, right, trial.seed).is_ok_and(|judged| judged.passed()));
    let Some(right) = right else { return Ok(None) };
    for &part in parts {
        let mut ignored = Vec::new();
        let mut is_any_used = false;
        for (name, value) in inputs.iter().filter_map(|(name, value)| Some((name, halved(value, part)?))) {
            let changed = inputs.clone().with(name, value);
            let Ok(again) = solution.outputs(&changed, &trial.call) else { return Ok(None) };
            if !again.same_bits(outputs) {
                is_any_used = true;
            } else if !solution.oracle.judge(&changed, &right, trial.seed)?.passed() {
                ignored.push(format!("`{name}`"));
            }
        }
        if ignored.is_empty() {
            continue;
        }
        let (diagnosis, words) = match part {
            Part::Whole => (Diagnosis::InputIgnored, ""),
            Part::SecondHalf => (Diagnosis::InputCutShort, "the second half of "),
        };
        let evidence = format!(
            "For {}, halving {words}{} does not change a bit of your answer.",
            solution.lab.problem.describe(inputs),
            ignored.join(" or ")
        );
        // If it holds for every input, the fault is not in how one of them is read.
        return Ok(is_any_used.then(|| Suspect::shown_by(diagnosis, evidence)));
    }
    Ok(None)
}

fn is_real(value: &Value) -> bool {
    match value {
        Value::Real(_) => true,
        Value::Array(array) => array.precision().is_some(),
        Value::Blank(_) | Value::Count(_) => false,
    }
}

/// `None` if the value is not real, or has no such part.
fn halved(value: &Value, part: Part) -> Option<Value> {
    let (array, from) = match (value, part) {
        (Value::Real(real), Part::Whole) => return Some(Value::Real(real / 2.0)),
        (Value::Array(array), Part::Whole) => (array, 0),
        (Value::Array(array), Part::SecondHalf) if array.len() / 2 >= ENOUGH_VALUES => {
            (array, array.len() / 2)
        }
        _ => return None,
    };
    let precision = array.precision()?;
    let mut values = array.to_f64();
    values[from..].iter_mut().for_each(|value| *value /= 2.0);
    Some(Value::Array(Array::of_reals(&values, precision)))
}
