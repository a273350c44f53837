//! Runs a lab's generator. Its program first makes the inputs and tells their lengths, and then hands them over.

use std::time::Duration;

use parlab_base::error::{Error, Result};
use parlab_lab::custom::generator::{HAND_OVER, LENGTHS};
use parlab_lab::custom::spec::{MAX_VALUES, ProblemSpec};
use parlab_reference::{Value, Values};
use parlab_runner::Call;

use super::program::OwnProgram;

pub(super) fn make(
    program: &OwnProgram,
    spec: &ProblemSpec,
    request: &Values,
    limit: Duration,
) -> Result<Values> {
    let (fields, call) = (spec.made_fields(), Call::within(limit));
    let with_room = |lengths: &[usize], hand_over: bool| {
        let start = request
            .clone()
            .with(LENGTHS, Value::Blank(fields.len()))
            .with(HAND_OVER, Value::Count(hand_over.into()));
        fields.iter().zip(lengths).fold(start, |all, (field, &len)| all.with(&field.name, Value::Blank(len)))
    };
    let made = program.run(limit, |worker| {
        let told = worker.call(&with_room(&vec![0; fields.len()], false), &call)?;
        let lengths = fields
            .iter()
            .zip(told.array(LENGTHS).to_f64())
            .map(|(field, len)| (len as usize).saturating_mul(field.elements().1));
        let lengths: Vec<_> = lengths.collect();
        match fields.iter().zip(&lengths).find(|&(_, &len)| len > MAX_VALUES) {
            Some((field, _)) => {
                Ok(Err(Error::usage(format!("it makes more than 2^30 values for `{}`", field.name))))
            }
            None => worker.call(&with_room(&lengths, true), &call).map(Ok),
        }
    });
    made.flatten().map_err(|error| Error {
        message: format!("the lab's own fault, and not a solution's: {} failed: {error}", program.file),
        ..error
    })
}
