//! The one walk over a lab's cases: each case, in each precision, for each round.

use std::time::Duration;

use parlab_base::error::{Error, Result};
use parlab_base::hash;
use parlab_lab::Lab;
use parlab_lab::manifest::Case;
use parlab_reference::{Precision, Values};
use parlab_runner::Call;

use crate::trial::Trial;

/// The threads of a case's rounds. They do not depend on the machine, so that verdicts do not either;
/// the odd ones leave a remainder when work is split by hand.
pub const THREADS: [usize; 3] = [4, 3, 7];

/// Which cases to run.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub seed: u64,
    pub case: Option<String>,
    pub precision: Option<Precision>,
    /// Leave out the cases that are read from files, which no seed changes.
    pub generated_only: bool,
    /// On the simulator, give every check to every block of the large cases too.
    pub check_all: bool,
}

impl Selection {
    /// Refuses a case that the lab does not have, or does not have in this precision.
    pub fn validate(&self, lab: &Lab) -> Result<()> {
        let case = self.case.as_deref().map(|name| lab.case(name)).transpose()?;
        let of_lab = if let [only] = lab.precisions()[..] { only } else { None };
        let (what, only) = match case.and_then(|case| case.precision) {
            Some(only) => ("this case", Some(only)),
            None => (lab.name.as_str(), of_lab),
        };
        match (only, self.precision) {
            (Some(only), Some(asked)) if only != asked => {
                Err(Error::usage(format!("{what} runs only in {only}; leave --precision out")))
            }
            _ => Ok(()),
        }
    }

    /// The flags that make this selection on a command line, after a space.
    pub(crate) fn flags(&self) -> String {
        let case = self.case.iter().map(|case| format!(" --case {case}"));
        let precision = self.precision.map(|precision| format!(" --precision {precision}"));
        case.chain(precision).chain(self.check_all.then(|| " --check-all".to_owned())).collect()
    }

    /// The selected rounds, in the order of `lab.toml`.
    pub(crate) fn rounds<'a>(&self, lab: &'a Lab) -> Result<Vec<Round<'a>>> {
        let chosen = self.case.as_deref().map(|name| lab.case(name)).transpose()?;
        let cases = chosen.map_or_else(|| lab.manifest.cases.iter().collect(), |case| vec![case]);
        let mut rounds = Vec::new();
        for case in cases.into_iter().filter(|case| !(self.generated_only && case.file.is_some())) {
            let is_wanted = |precision: &Option<Precision>| {
                [case.precision, self.precision]
                    .iter()
                    .all(|only| only.is_none() || precision.is_none() || only == precision)
            };
            for precision in lab.precisions().into_iter().filter(is_wanted) {
                rounds.extend((0..case.rounds).map(|number| Round {
                    case,
                    precision,
                    number,
                    check_all: self.check_all,
                }));
            }
        }
        Ok(rounds)
    }
}

/// One run of one case.
#[derive(Clone, Copy)]
pub struct Round<'a> {
    pub case: &'a Case,
    pub precision: Option<Precision>,
    /// From 0.
    pub number: usize,
    check_all: bool,
}

impl Round<'_> {
    pub fn inputs(&self, lab: &Lab, seed: u64) -> Result<Values> {
        lab.inputs(self.case, self.precision, seed, self.number)
    }

    pub fn threads(&self) -> usize {
        THREADS[self.number % THREADS.len()]
    }

    pub fn call(&self, time_limit: Duration) -> Call {
        let sampled = self.case.large && !self.check_all;
        Call { threads: self.threads(), sampled, ..Call::within(time_limit) }
    }

    pub fn trial(&self, lab: &Lab, seed: u64, time_limit: Duration) -> Result<Trial> {
        let name = self.case.name();
        Ok(Trial {
            name: format!("case {name}"),
            inputs: self.inputs(lab, seed)?,
            call: self.call(time_limit),
            seed: hash::derive_seed(seed, &format!("judge {name}/{}", self.number)),
        })
    }

    /// The flags that select it on a command line, after a space.
    pub fn flags(&self) -> String {
        let precision = self.precision.map(|precision| format!(" --precision {precision}"));
        let check_all = if self.check_all { " --check-all" } else { "" };
        format!(" --case {}{}{check_all}", self.case.name(), precision.unwrap_or_default())
    }
}
