//! Judges answers in a lab of one's own: beside its baseline's, and by its checker.

use std::sync::Arc;

use parlab_base::error::{Error, Exit, Result};
use parlab_base::os;

use parlab_lab::custom::compare::Comparison;
use parlab_lab::custom::{Custom, answers, checker};

use parlab_reference::mpi::{RankLayout, on_rank};
use parlab_reference::{Element, Judgement, Objection, Observation, Values};
use parlab_report::Diagnosis;
use parlab_runner::Call;

use super::program::OwnProgram;
use super::{Oracle, baseline, generator};

impl Oracle<'_> {
    fn blame(&self, exit: Exit, what: String) -> Error {
        Error { exit, message: format!("{}: {what}", self.lab.name) }
    }

    /// The baseline's outputs.
    pub fn expected(&self, custom: &Custom, inputs: &Values) -> Result<Arc<Values>> {
        let input = || self.lab.problem.describe(inputs);
        let stored =
            custom.answers.as_ref().and_then(|stored| stored.get(&custom.spec, answers::ORACLE, inputs));
        match (stored, &self.programs.oracle) {
            (Some(stored), _) => Ok(stored),
            (None, None) => Err(self
                .blame(Exit::Usage, format!("this handout holds no answer for {}; fetch it again", input()))),
            (None, Some(program)) => program
                .remembering(inputs, || baseline::answer(program, &custom.spec, inputs))
                .map_err(|error| {
                    self.blame(
                        error.exit,
                        format!("{} gave no answer for {}: {error}", program.file, input()),
                    )
                }),
        }
    }

    /// The same, or nothing where no output is compared with them.
    pub fn expected_if_needed(&self, custom: &Custom, inputs: &Values) -> Result<Arc<Values>> {
        if custom.spec.needs_oracle() { self.expected(custom, inputs) } else { Ok(Arc::default()) }
    }

    pub fn comparison<'a>(
        &'a self,
        custom: &'a Custom,
        inputs: &'a Values,
        expected: &'a Values,
        got: &'a Values,
    ) -> Comparison<'a> {
        Comparison { problem: &custom.spec, tolerance: &self.lab.manifest.tolerance, inputs, expected, got }
    }

    /// What the generator makes for `request` now, whatever it made before.
    pub fn make_afresh(&self, custom: &Custom, request: &Values) -> Result<Option<Values>> {
        let make = |program: &Arc<OwnProgram>| {
            generator::make(program, &custom.spec, request, self.lab.manifest.limits.generator())
        };
        self.programs.generator.as_ref().map(make).transpose()
    }

    pub(super) fn judge_own(&self, custom: &Custom, inputs: &Values, outputs: &Values) -> Result<Judgement> {
        let spec = &custom.spec;
        if spec.outputs().any(|output| outputs.get(&output.name).is_none()) {
            return Ok(Judgement::default());
        }
        let expected = self.expected_if_needed(custom, inputs)?;
        let mut judgement = self.comparison(custom, inputs, &expected, outputs).judge();
        if spec.checker.is_some() && judgement.wrong == 0 {
            let checked = spec.outputs().filter(|output| spec.is_checked(&output.name));
            let values = checked.map(|output| outputs.array(&output.name).len()).sum::<usize>().max(1);
            judgement.checked += values;
            if let Some(objection) = self.check(custom, inputs, outputs, &expected)? {
                judgement = Judgement {
                    wrong: judgement.checked,
                    worst: None,
                    objection: Some(objection),
                    ..judgement
                };
            }
        }
        Ok(judgement)
    }

    /// What the checker says of the answer, and of each rank's copy that is another.
    fn check(
        &self,
        custom: &Custom,
        inputs: &Values,
        outputs: &Values,
        expected: &Values,
    ) -> Result<Option<Objection>> {
        let spec = &custom.spec;
        let Some(program) = &self.programs.checker else {
            return self.without_checker(custom, inputs, outputs);
        };
        let has_its_own = |&rank: &usize| {
            let differs = |name: &str| {
                outputs.get(&on_rank(name, rank)).is_some_and(|copy| Some(copy) != outputs.get(name))
            };
            rank == 0 || spec.outputs().any(|output| differs(&output.name))
        };
        let limit = self.lab.manifest.limits.checker();
        for rank in (0..RankLayout::of(inputs).ranks).filter(has_its_own) {
            let request = spec.checker_request(inputs, outputs, expected, rank);
            let said = program.run(limit, |worker| worker.call(&request, &Call::within(limit))).map_err(|error| {
                let (file, input) = (&program.file, self.lab.problem.describe(inputs));
                self.blame(error.exit, format!("the lab's own fault, and not a solution's: {file} failed on an answer for {input}: {error}"))
            })?;
            if let Some(objection) = checker::objection(&said) {
                let message = if rank == 0 {
                    objection.message
                } else {
                    format!("on rank {rank}, {}", objection.message)
                };
                return Ok(Some(Objection { message, ..objection }));
            }
        }
        Ok(None)
    }

    /// In a handout whose checker does not run here, the baseline's answer is the only one that is known to be right.
    fn without_checker(
        &self,
        custom: &Custom,
        inputs: &Values,
        outputs: &Values,
    ) -> Result<Option<Objection>> {
        let expected = self.expected(custom, inputs)?;
        let pairs = self.comparison(custom, inputs, &expected, outputs).pairs_of(|_| true);
        if pairs.iter().all(|pair| pair.got.len() == pair.expected.len() && pair.wrong().next().is_none()) {
            return Ok(None);
        }
        let what = format!(
            "your answer for {} is not the stored one. It may be right too, but the handout's checker does not run on this machine ({}). \
             Ask your course for a handout that has been built for it, with `parlab lab build`",
            self.lab.problem.describe(inputs),
            os::platform()
        );
        Err(self.blame(Exit::Machine, what))
    }

    /// What is named against the first answer that was refused as a whole.
    pub(super) fn objections(&self, custom: &Custom, observed: &[Observation]) -> Vec<Diagnosis> {
        let objected =
            |seen: &Observation| self.judge_own(custom, &seen.inputs, &seen.outputs).ok()?.objection;
        let Some((seen, objection)) =
            observed.iter().filter(|seen| !seen.passed).find_map(|seen| Some((seen, objected(seen)?)))
        else {
            return Vec::new();
        };
        // A checker takes junk for values, so its words are the lesser clue.
        let checked = custom.spec.outputs().filter(|output| custom.spec.is_checked(&output.name));
        let arrays: Vec<_> = checked
            .map(|output| seen.outputs.array(&output.name))
            .filter(|array| !array.is_empty())
            .collect();
        let is_junk = |array: &parlab_reference::Array, index| {
            array.is_junk(index, seen.junk) || array.is_junk(index, [Element::U8.junk(); 4])
        };
        let junk = if !arrays.is_empty()
            && arrays.iter().all(|array| (0..array.len()).all(|index| is_junk(array, index)))
        {
            Some(Diagnosis::NothingWritten)
        } else {
            let has_some = arrays.iter().any(|array| {
                array.element_bytes() > 2 && (0..array.len()).any(|index| is_junk(array, index))
            });
            has_some.then_some(Diagnosis::UnwrittenValues)
        };
        junk.into_iter().chain([objection.diagnosis.into()]).collect()
    }
}
