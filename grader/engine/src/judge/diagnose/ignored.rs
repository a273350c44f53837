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

/// The real inputs that can be halved without changing a bit of the answer, though they decide the right one.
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
    let changes: Vec<_> = inputs.iter().filter_map(|(name, value)| Some((name, halved(value)?))).collect();
    let right = (changes.len() > 1).then(|| controls.baseline_outputs(solution, inputs)).flatten();
    let Some(right) = right else { return Ok(None) };
    let mut ignored = Vec::new();
    let mut is_any_used = false;
    for (name, value) in changes {
        let changed = inputs.clone().with(name, value);
        let Ok(again) = solution.outputs(&changed, &trial.call) else { return Ok(None) };
        if !again.same_bits(outputs) {
            is_any_used = true;
        } else if !solution.oracle.judge(&changed, &right, trial.seed)?.passed() {
            ignored.push(format!("`{name}`"));
        }
    }
    let evidence = format!(
        "For {}, halving {} does not change a bit of your answer.",
        solution.lab.problem.describe(inputs),
        ignored.join(" or ")
    );
    Ok((is_any_used && !ignored.is_empty()).then(|| Suspect::shown_by(Diagnosis::InputIgnored, evidence)))
}

fn halved(value: &Value) -> Option<Value> {
    match value {
        Value::Real(real) => Some(Value::Real(real / 2.0)),
        Value::Array(array) => {
            let precision = array.precision()?;
            let halves: Vec<_> = array.to_f64().iter().map(|value| value / 2.0).collect();
            Some(Value::Array(Array::of_reals(&halves, precision)))
        }
        Value::Blank(_) | Value::Count(_) => None,
    }
}
