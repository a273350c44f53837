//! What a comparison runs where the user has not said, and how much it can follow.

use parlab_base::error::{Error, Result};
use parlab_base::format;
use parlab_lab::manifest::Case;
use parlab_lab::{Lab, Origin, Submission};
use parlab_reference::{Precision, Value, Values};

/// The oracle and the honest variants repeat the whole run, so it may hold this much work: about a minute's.
const MAX_WORK: f64 = 3e8;

pub fn precision(lab: &Lab, asked: Option<Precision>) -> Result<Precision> {
    match (asked, &lab.precisions()[..]) {
        (Some(asked), &[Some(only)]) if asked != only => {
            Err(Error::usage(format!("{} runs only in {only}; leave {asked} out", lab.name)))
        }
        (_, &[Some(only)]) => Ok(only),
        (asked, _) => Ok(asked.unwrap_or(Precision::F64)),
    }
}

/// The student's work if it is begun, and otherwise the first rung.
pub fn default_solution(lab: &Lab, at_hand: Option<Submission>) -> Result<Submission> {
    let is_begun = |own: &Submission| {
        matches!(own.origin, Origin::Student(_))
            && lab
                .tracks()
                .any(|track| own.has(lab, track) && lab.is_stub(own, track).is_ok_and(|is_stub| !is_stub))
    };
    let first_rung = lab.group("solution")?.into_iter().next();
    at_hand.filter(is_begun).or(first_rung).ok_or_else(|| Error::usage("name a solution for each side"))
}

/// The case called `name`, or the one that the lab suggests, or the last of its small ones.
pub fn case<'a>(lab: &'a Lab, name: Option<&str>) -> Result<&'a Case> {
    let suggested = lab.manifest.diverge_case.as_ref().map(|name| name.get_ref().as_str());
    let largest = lab.manifest.cases.iter().rfind(|case| !case.large).map(Case::name);
    lab.case(name.or(suggested).or(largest).unwrap_or_default())
}

/// How many steps to take: those that were `asked` for, or else the input's own.
pub fn steps(lab: &Lab, inputs: &Values, asked: Option<u64>) -> Result<usize> {
    let problem = &lab.problem;
    let Some(parameter) = problem.dynamics().map(|dynamics| dynamics.steps_parameter()) else { return Ok(1) };
    let steps = asked.map_or(inputs.count(parameter), |steps| steps as usize);
    let work_a_step = problem.work(&inputs.clone().with(parameter, Value::Count(1))).max(100.0);
    match (MAX_WORK / work_a_step) as usize {
        0 => Err(Error::usage(format!(
            "{} is too much for the oracle to follow; try a smaller input",
            problem.describe(inputs)
        ))),
        most if (1..=most).contains(&steps) => Ok(steps),
        most => Err(Error::usage(format!(
            "the oracle can follow this input for 1 to {} steps; pass --steps",
            format::grouped(most as u64)
        ))),
    }
}
