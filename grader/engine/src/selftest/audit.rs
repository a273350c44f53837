//! Looks for faults in a lab of one's own that its solutions would not show: in its baseline, its generator, its checker
//! and its tolerance.

use std::sync::atomic::{AtomicBool, Ordering};

use parlab_base::error::Result;
use parlab_base::terminal;
use parlab_lab::custom::Custom;

use parlab_lab::{BASELINE, Lab, Track};
use parlab_reference::{Array, BadInput, Values};
use parlab_runner::Call;
use parlab_runner::device::lease::Lease;

use super::constants::{Constants, Sample, filled};
use super::own_oracle::{self, unwritten};
use crate::cases::Selection;
use crate::context::Context;
use crate::oracle::Oracle;
use crate::solution::Solution;

/// Makes a wrong output from a right one.
type Change<'a> = &'a dyn Fn(&Array) -> Array;

pub(super) struct Audit<'a> {
    /// Each has its remedy.
    pub faults: Vec<String>,
    pub untried: Vec<String>,
    pub has_fragile_checker: bool,
    pub constants: Constants<'a>,
}

impl<'a> Audit<'a> {
    pub fn run(
        context: &Context,
        lab: &'a Lab,
        custom: &'a Custom,
        only: Option<Track>,
        seeds: u64,
    ) -> Result<Self> {
        terminal::progress(&format!("{}: trying its baseline", lab.name));
        let oracle = context.oracle(lab)?;
        let constants = Constants { lab, custom, samples: Vec::new() };
        let mut audit =
            Self { faults: Vec::new(), untried: Vec::new(), has_fragile_checker: false, constants };
        let mut baseline = Solution::require(
            context,
            lab,
            &lab.shipped(BASELINE)?,
            lab.baseline_track(),
            &Lease::default(),
        )?;
        let varies = AtomicBool::new(false);
        let twice = |request: &Values| {
            let made = custom.made(request)?;
            let again = oracle.make_afresh(custom, request).map_err(|error| BadInput::new(error.message))?;
            varies.fetch_or(again.is_some_and(|again| !again.same_bits(&made)), Ordering::Relaxed);
            Ok(made)
        };
        for round in Selection::default().rounds(lab)?.into_iter().filter(|round| !round.case.large) {
            let inputs = lab.inputs_made_by(Some(&twice), round.case, round.precision, 1, round.number)?;
            let expected = oracle.expected(custom, &inputs)?;
            let outputs =
                baseline.outputs(&inputs, &Call { threads: 1, ..Call::within(baseline.case_limit()) });
            // A baseline that gives no answer fails as a rung, or beside its oracle.
            audit.constants.samples.extend(outputs.ok().map(|outputs| Sample { inputs, expected, outputs }));
        }
        if varies.into_inner() {
            audit.faults.push(
                "The generator makes other inputs when it is given the same seed again, so no verdict could be repeated. Draw only \
                 from `rng`, and let nothing depend on the order of threads or of a hash table."
                    .to_owned(),
            );
        }
        let samples = &audit.constants.samples;
        audit.faults.extend(
            samples.iter().find_map(|sample| unwritten(lab, custom, &sample.inputs, &sample.expected)),
        );
        audit.try_checker(&oracle);
        if audit.has_fragile_checker {
            return Ok(audit);
        }
        if let Some(constant) =
            audit.constants.passing_now(&oracle)?.filter(|_| !audit.constants.samples.is_empty())
        {
            audit.faults.push(format!("Every small case is passed by {constant}. Tighten the tolerance or the checker, or add cases whose answers vary more."));
        }
        let (fault, untried) = own_oracle::try_baseline(&mut baseline, &audit.constants, only, seeds)?;
        audit.faults.extend(fault);
        Ok(Self { untried, ..audit })
    }

    /// Whether a tolerance bears on any output.
    pub fn compares_values(&self) -> bool {
        let spec = &self.constants.custom.spec;
        spec.outputs().any(|output| !spec.is_checked(&output.name) && !spec.is_length(&output.name))
    }

    /// Students' answers hold anything, so the checker must outlive any values, and must refuse junk.
    fn try_checker(&mut self, oracle: &Oracle) {
        let Constants { custom, samples, .. } = &self.constants;
        let junk = |like: &Array| {
            let mut array = like.clone();
            array.bytes_mut().fill(like.element().junk());
            array
        };
        let changes: [(&str, Change); 6] = [
            ("junk", &junk),
            ("zeros", &|like| filled(like, 0.0)),
            ("-1", &|like| filled(like, -1.0)),
            ("the largest number of its type", &|like| filled(like, f64::INFINITY)),
            ("its own length", &|like| filled(like, like.len() as f64)),
            ("the right values in reverse", &|like| like.reordered(1, (0..like.len()).rev())),
        ];
        for output in custom
            .spec
            .outputs()
            .filter(|output| custom.spec.is_checked(&output.name) && !custom.spec.is_length(&output.name))
        {
            for (words, change) in changes {
                let judge = |sample: &Sample| {
                    let answer = sample
                        .changed(custom, |other, array| (other.name == output.name).then(|| change(array)));
                    oracle.judge(&sample.inputs, &answer, 0).map(|judgement| judgement.passed())
                };
                match samples.iter().map(judge).collect::<Result<Vec<_>>>() {
                    Err(error) => {
                        let cause = error.message.split_once("solution's: ").map_or(error.message.as_str(), |(_, cause)| cause);
                        self.faults.push(format!(
                            "When `{}` holds {words}, {cause}. A student's output may hold anything, so check each value before you use it.",
                            output.name
                        ));
                        self.has_fragile_checker = true;
                        return;
                    }
                    Ok(passed) if words == "junk" && !passed.is_empty() && !passed.contains(&false) => self.faults.push(format!(
                        "The checker passes an answer in which `{}` was never written. Check that output, or leave it out of `judges`. A \
                         comparison with NaN is always false, so test for what is right.",
                        output.name
                    )),
                    Ok(_) => {}
                }
            }
        }
    }
}
