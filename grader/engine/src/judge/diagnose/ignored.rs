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

/// The real inputs that can be halved, in whole or from the middle on, without changing a bit of the answer, though they
/// decide the right one.
pub fn inputs<'a>(
    solution: &mut Solution<'a>,
    controls: &mut Controls<'a>,
    trial: &Trial,
    observed: &[Observation],
) -> Result<Option<Suspect>> {
    let wrong = observed.iter().filter(|seen| !seen.passed && seen.inputs.size_bytes() <= MOST_BYTES);
    let Some(Observation { inputs, outputs, .. }) = wrong.max_by_key(|seen| seen.inputs.size_bytes()) else {
        return Ok(None);
    };
    // Work that does nothing ignores every input, and that says more.
    if outputs.arrays().all(|(name, array)| array.bytes() == inputs.array(name).bytes()) {
        return Ok(None);
    }
    let reals: Vec<_> = inputs.iter().filter(|(_, value)| halved(value, 0).is_some()).collect();
    let right = (reals.len() > 1).then(|| controls.baseline_outputs(solution, inputs)).flatten();
    let Some(right) = right else { return Ok(None) };
    let (mut ignored, mut cut_short) = (Vec::new(), Vec::new());
    // Those that change the answer, in whole and in their second half.
    let (mut used, mut used_to_the_end) = (0, 0);
    for &(name, value) in &reals {
        // The whole input is changed, and then only its second half.
        let middle = inputs.array(name).len() / 2;
        for (from, list, used) in
            [(0, &mut ignored, &mut used), (middle, &mut cut_short, &mut used_to_the_end)]
        {
            let Some(value) = halved(value, from) else { continue };
            let changed = inputs.clone().with(name, value);
            let Ok(again) = solution.outputs(&changed, &trial.call) else { return Ok(None) };
            *used += usize::from(!again.same_bits(outputs));
            if again.same_bits(outputs) && !solution.oracle.judge(&changed, &right, trial.seed)?.passed() {
                list.push(format!("`{name}`"));
                break;
            } else if middle < ENOUGH_VALUES {
                break;
            }
        }
    }
    let (diagnosis, part, names, used) = if ignored.is_empty() {
        (Diagnosis::InputCutShort, "the second half of ", cut_short, used_to_the_end)
    } else {
        (Diagnosis::InputIgnored, "", ignored, used)
    };
    let evidence = format!(
        "For {}, halving {part}{} does not change a bit of your answer.",
        solution.lab.problem.describe(inputs),
        names.join(" or ")
    );
    // If it holds for every input, the fault is not in how one of them is read.
    Ok((used > 0 && !names.is_empty()).then(|| Suspect::shown_by(diagnosis, evidence)))
}

/// With the values from index `from` on halved. `None` if they are not reals.
fn halved(value: &Value, from: usize) -> Option<Value> {
    match value {
        Value::Real(real) => Some(Value::Real(real / 2.0)),
        Value::Array(array) => {
            let precision = array.precision()?;
            let mut values = array.to_f64();
            values[from..].iter_mut().for_each(|value| *value /= 2.0);
            Some(Value::Array(Array::of_reals(&values, precision)))
        }
        Value::Blank(_) | Value::Count(_) => None,
    }
}
