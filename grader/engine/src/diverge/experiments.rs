//! Finds why two right solutions differ, by changing one thing at a time.

use parlab_base::error::Result;
use parlab_reference::{Cause, Dynamics, Precision, Probe, Values};
use parlab_report::divergence::Experiment;

use super::side::Side;
use crate::context::Context;

struct Experiments<'a, 'b> {
    sides: [Side<'a>; 2],
    inputs: &'b Values,
    steps: usize,
    done: Vec<Experiment>,
}

/// The experiments that were made. They end as soon as one change has removed the whole difference.
pub fn find_causes(
    context: &Context,
    sides: &[Side; 2],
    dynamics: Option<&dyn Dynamics>,
    inputs: &Values,
    steps: usize,
) -> Result<Vec<Experiment>> {
    let precision = sides[0].precision.max(sides[1].precision);
    let remake = |may_fuse: bool| -> Result<_> {
        let [a, b] = sides
            .each_ref()
            .map(|side| Side::new(context, &side.solution, precision, may_fuse && side.fuses));
        Ok([a?, b?])
    };
    let mut experiments = Experiments { sides: remake(true)?, inputs, steps, done: Vec::new() };
    if sides[0].precision != sides[1].precision {
        let identical = experiments.agree()?;
        experiments.done.push(Experiment {
            tests: Cause::Precision,
            change: format!("both sides in {precision}"),
            identical,
            confirms: true,
        });
        if identical {
            return Ok(experiments.done);
        }
    }
    let probes =
        |precision: Precision| dynamics.map(|dynamics| dynamics.probes(precision)).unwrap_or_default();
    let (fusing, others): (Vec<_>, Vec<_>) =
        probes(precision).into_iter().partition(|probe| probe.cause == Cause::FusedMultiplyAdd);
    let as_compiled = sides
        .iter()
        .any(|side| side.fuses)
        .then(|| remake(false))
        .transpose()?
        .map(|unfused| std::mem::replace(&mut experiments.sides, unfused));
    if let Some(as_compiled) = as_compiled {
        let identical = experiments.agree()?;
        let change = "the kernels compiled with --fmad=false".to_owned();
        experiments.done.push(Experiment {
            tests: Cause::FusedMultiplyAdd,
            change,
            identical,
            confirms: identical,
        });
        if identical {
            return Ok(experiments.done);
        }
        experiments.sides = as_compiled;
    }
    fusing.iter().try_for_each(|probe| experiments.probe(probe))?;
    // With the compiler's fusing off, the other causes stand out.
    experiments.sides = remake(false)?;
    others.iter().try_for_each(|probe| experiments.probe(probe))?;
    Ok(experiments.done)
}

impl Experiments<'_, '_> {
    fn agree(&mut self) -> Result<bool> {
        let [a, b] = &mut self.sides;
        Ok(a.after(self.inputs, self.steps)?.same_bits(&b.after(self.inputs, self.steps)?))
    }

    fn probe(&mut self, probe: &Probe) -> Result<()> {
        if self.done.iter().any(|earlier| earlier.confirms && probe.masked_by.contains(&earlier.tests)) {
            return Ok(());
        }
        let [a, b] = &mut self.sides;
        let mut identical = true;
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
