//! Finds why two right solutions differ, by changing one thing at a time.

use parlab_reference::{Cause, Dynamics, Precision, Probe, Values};
use serde::Serialize;

use super::side::Side;
use crate::error::Result;

#[derive(Debug, Clone, Serialize)]
pub struct Experiment {
    /// The cause that it tests.
    pub tests: Cause,
    /// What was changed.
    pub change: String,
    /// Whether the two sides then agreed to the last bit.
    pub identical: bool,
    /// Whether it shows that this cause is at work.
    pub confirms: bool,
}

pub fn name(cause: Cause) -> &'static str {
    match cause {
        Cause::Precision => "precision",
        Cause::FusedMultiplyAdd => "fused multiply-add",
        Cause::SquareRoot => "the square root",
        Cause::OrderOfSummation => "order of summation",
        Cause::OrderOfProducts => "order of products",
    }
}

pub fn explanation(cause: Cause) -> &'static str {
    match cause {
        Cause::Precision => "f32 keeps about 7 digits, and f64 about 16.",
        Cause::FusedMultiplyAdd => {
            "One side rounds a * b + c once, and the other twice. A CUDA compiler fuses wherever it can; Rust does only where the code says `mul_add`."
        }
        Cause::SquareRoot => {
            "The sides work the root and its cube out differently, as when one uses an approximate `rsqrt`. A plain `sqrt` is correctly rounded everywhere, and never differs."
        }
        Cause::OrderOfSummation => {
            "The sides add the same terms in different orders, and floating-point addition is not associative."
        }
        Cause::OrderOfProducts => {
            "The sides group or fuse the products within a term differently, and floating-point multiplication is not associative."
        }
    }
}

struct Inquiry<'a, 'b> {
    sides: [Side<'a>; 2],
    inputs: &'b Values,
    steps: usize,
    done: Vec<Experiment>,
}

/// The experiments that were made. They end as soon as one change has removed the whole difference.
pub fn find_causes(
    sides: &[Side; 2],
    dynamics: Option<&dyn Dynamics>,
    inputs: &Values,
    steps: usize,
) -> Result<Vec<Experiment>> {
    let precision = sides[0].precision.max(sides[1].precision);
    let remake = |may_fuse: bool| {
        sides.each_ref().map(|side| Side::new(&side.runner, precision, may_fuse && side.fuses))
    };
    let mut inquiry = Inquiry { sides: remake(true), inputs, steps, done: Vec::new() };
    if sides[0].precision != sides[1].precision {
        let identical = inquiry.agree()?;
        inquiry.done.push(Experiment {
            tests: Cause::Precision,
            change: format!("both sides in {precision}"),
            identical,
            confirms: true,
        });
        if identical {
            return Ok(inquiry.done);
        }
    }
    let probes =
        |precision: Precision| dynamics.map(|dynamics| dynamics.probes(precision)).unwrap_or_default();
    let (fusing, others): (Vec<_>, Vec<_>) =
        probes(precision).into_iter().partition(|probe| probe.cause == Cause::FusedMultiplyAdd);
    let as_compiled =
        sides.iter().any(|side| side.fuses).then(|| std::mem::replace(&mut inquiry.sides, remake(false)));
    if let Some(as_compiled) = as_compiled {
        let identical = inquiry.agree()?;
        let change = "the kernels compiled with --fmad=false".to_owned();
        inquiry.done.push(Experiment {
            tests: Cause::FusedMultiplyAdd,
            change,
            identical,
            confirms: identical,
        });
        if identical {
            return Ok(inquiry.done);
        }
        inquiry.sides = as_compiled;
    }
    fusing.iter().try_for_each(|probe| inquiry.probe(probe))?;
    // With the compiler's fusing off, the other causes stand out.
    inquiry.sides = remake(false);
    others.iter().try_for_each(|probe| inquiry.probe(probe))?;
    Ok(inquiry.done)
}

impl Inquiry<'_, '_> {
    fn agree(&mut self) -> Result<bool> {
        let [a, b] = &mut self.sides;
        Ok(a.after(self.inputs, self.steps)?.same_bits(&b.after(self.inputs, self.steps)?))
    }

    fn probe(&mut self, probe: &Probe) -> Result<()> {
        if self.done.iter().any(|earlier| earlier.confirms && probe.masked_by.contains(&earlier.tests)) {
            return Ok(());
        }
        let ([a, b], mut identical) = (&mut self.sides, true);
        for inputs in &probe.inputs {
            identical &=
                (probe.fingerprint)(&a.after(inputs, 1)?) == (probe.fingerprint)(&b.after(inputs, 1)?);
        }
        self.done.push(Experiment {
            tests: probe.cause,
            change: probe.method.to_owned(),
            identical,
            confirms: !identical,
        });
        Ok(())
    }
}
