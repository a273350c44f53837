//! The right answers of a lab of one's own, which its baseline gives in f64.

use parlab_base::error::{Error, Result};
use parlab_lab::custom::compare::{self, unwritten_in};
use parlab_lab::custom::spec::ProblemSpec;
use parlab_reference::{Array, Element, Precision, Value, Values};
use parlab_runner::Call;

use super::program::{ORACLE_TIME, OwnProgram};

/// A long array of bytes holds the junk's value by chance, and is not worth a second run.
const SHORT_BYTES: usize = 1 << 18;
const JUNK: [u8; 4] = [Element::U8.junk(); 4];

/// The outputs. Beside each that has values which the baseline leaves unwritten is an array that marks them.
pub(super) fn answer(program: &OwnProgram, spec: &ProblemSpec, inputs: &Values) -> Result<Values> {
    let call = Call { threads: 1, ..Call::within(ORACLE_TIME) };
    let mut wide = spec.widened(inputs);
    let mut outputs = program.run(ORACLE_TIME, |worker| worker.call(&wide, &call))?;
    check_finite(spec, inputs, &outputs)?;
    let is_suspect =
        |array: &Array| (array.element_bytes() > 1 || array.len() <= SHORT_BYTES) && array.holds_junk(JUNK);
    let suspects =
        spec.outputs().filter(|output| !output.is_read() && is_suspect(outputs.array(&output.name)));
    let suspects: Vec<_> = suspects.collect();
    if suspects.is_empty() {
        return Ok(outputs);
    }
    for output in &suspects {
        wide = wide.with(
            &output.name,
            Value::Array(Array::zeros(output.element(), Precision::F64, output.len(inputs))),
        );
    }
    let on_zeros = program.run(ORACLE_TIME, |worker| worker.call(&wide, &call))?;
    for output in suspects {
        let (first, second) = (outputs.array(&output.name), on_zeros.array(&output.name));
        let is_unwritten = |index| first.is_junk(index, JUNK) && second.whole(index) == Some(0);
        let marks: Vec<_> = (0..first.len()).map(|index| u8::from(is_unwritten(index))).collect();
        if marks.contains(&1) {
            outputs = outputs.with(&unwritten_in(&output.name), Value::Array(Array::U8(marks)));
        }
    }
    Ok(outputs)
}

fn check_finite(spec: &ProblemSpec, inputs: &Values, outputs: &Values) -> Result<()> {
    for output in spec.outputs() {
        if let Some(index) = outputs.array(&output.name).first_not_finite() {
            let place = compare::place(&output.name, &output.extents(inputs), index);
            return Err(Error::usage(format!(
                "{place} is not a finite number; an output starts as NaN, so assign every value"
            )));
        }
    }
    Ok(())
}
