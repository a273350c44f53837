//! Estimates solutions on one input. An estimate never varies, so each is made once and kept in the cache.

use std::sync::OnceLock;

use parlab_base::error::{Error, Result};
use parlab_base::parallel::in_parallel;
use parlab_base::{files, hash, terminal};
use parlab_cuda::{CardModel, Estimate, SimulatorMode};
use parlab_lab::manifest::{self, TimingPlan};
use parlab_lab::{Lab, Submission, Track};
use parlab_reference::{Access, Kind, Precision, Settings, Value, Values};
use parlab_report::estimate::EstimatedInput;
use parlab_runner::Call;
use parlab_runner::device::lease::Lease;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::context::Context;
use crate::solution::Solution;

/// Several times any card's cache, and little enough for a laptop or an autograder to hold a few times over.
const MOST_BYTES: f64 = 160e6;
/// Where copies are timed, the cost of each call would decide the ladder on a smaller input.
const MOST_COPIED_BYTES: f64 = 800e6;
/// No answer is checked, so one input serves everyone.
const SEED: u64 = 1;
/// Each holds a few copies of the input.
const SIDE_BY_SIDE: usize = 2;

pub(crate) struct Workload<'a> {
    pub context: &'a Context,
    pub lab: &'a Lab,
    card: &'a CardModel,
    recipe: Settings,
    precision: Option<Precision>,
    inputs: OnceLock<Result<Values>>,
}

/// An array that is updated counts twice.
pub(crate) fn least_bytes(lab: &Lab, inputs: &Values) -> f64 {
    let precision = inputs.precision().unwrap_or(Precision::F64);
    let bytes = lab.problem.signature().parameters.into_iter().map(|parameter| {
        match (parameter.kind, inputs.get(&parameter.name)) {
            (Kind::Array { access: Access::InOut, .. }, Some(Value::Array(array))) => 2 * array.bytes().len(),
            (_, Some(Value::Array(array))) => array.bytes().len(),
            (Kind::Array { element, .. }, Some(Value::Blank(len))) => len * element.bytes(precision),
            _ => 0,
        }
    });
    bytes.sum::<usize>() as f64
}

impl<'a> Workload<'a> {
    pub fn new(
        context: &'a Context,
        lab: &'a Lab,
        card: &'a CardModel,
        recipe: Settings,
        precision: Option<Precision>,
    ) -> Self {
        Self { context, lab, card, recipe, precision, inputs: OnceLock::new() }
    }

    /// The inputs of `plan` that are small enough to estimate, the largest first. There is at least one.
    pub fn all_of(
        context: &'a Context,
        lab: &'a Lab,
        card: &'a CardModel,
        plan: &TimingPlan,
    ) -> Result<Vec<Self>> {
        let described = |recipe| {
            let mut workload = Self::new(context, lab, card, recipe, lab.precisions()[0]);
            let input = workload.input()?;
            workload.inputs.take();
            Ok((input, workload))
        };
        let recipes = plan.sizes.iter().chain([&plan.scored]).map(|input| input.settings());
        let mut all = recipes.map(described).collect::<Result<Vec<_>>>()?;
        let most_bytes = if lab.manifest.is_host_to_host() { MOST_COPIED_BYTES } else { MOST_BYTES };
        let scored = all.last().map_or(0.0, |(input, _)| input.work);
        all.sort_by(|a, b| a.0.work.total_cmp(&b.0.work));
        let fits = |index: usize, input: &EstimatedInput| {
            index == 0 || input.least_bytes <= most_bytes && input.work <= scored
        };
        Ok(all
            .into_iter()
            .enumerate()
            .filter(|(index, (input, _))| fits(*index, input))
            .map(|(_, (_, workload))| workload)
            .rev()
            .collect())
    }

    pub fn generate(&self, seed: u64) -> Result<Values> {
        let inputs = self.lab.problem.generate(&self.recipe, self.precision.unwrap_or(Precision::F64), seed);
        inputs.map_err(|cause| Error::usage(format!("{}, a timed input: {cause}", self.lab.name)))
    }

    pub fn values(&self) -> Result<&Values> {
        self.inputs.get_or_init(|| self.generate(SEED)).as_ref().map_err(Error::clone)
    }

    pub fn input(&self) -> Result<EstimatedInput> {
        self.cached(&["input"], || {
            let (problem, values) = (&self.lab.problem, self.values()?);
            let (input, work) = (problem.describe(values), problem.work(values));
            Ok(EstimatedInput {
                input,
                precision: self.precision,
                work,
                least_bytes: least_bytes(self.lab, values),
            })
        })
    }

    /// What `make` gives for `subject` on this input, with this build of parlab.
    pub fn cached<T: Serialize + DeserializeOwned>(
        &self,
        subject: &[&str],
        make: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let build = std::env::current_exe()
            .and_then(std::fs::metadata)
            .ok()
            .map(|file| (file.len(), file.modified().ok()));
        let lab = self.lab.folder.text(manifest::FILE)?.unwrap_or_default();
        let setting = format!("{build:?} {:?} {:?}", self.recipe, self.precision);
        let key = hash::key(&[subject, &[&lab, &setting]].concat());
        let path = self.context.cache.join("estimates").join(format!("{key}.json"));
        if let Some(known) = files::read_text(&path).ok().and_then(|text| serde_json::from_str(&text).ok()) {
            return Ok(known);
        }
        make().inspect(|made| drop(files::write_json(&path, made)))
    }

    fn estimate(
        &self,
        submission: &Submission,
        prepare: impl FnOnce() -> Result<Solution<'a>>,
    ) -> Result<Estimate> {
        let compiler = self.context.kernel_compiler(submission);
        let sources = format!("{:?}", submission.hashes(self.lab, Track::Gpu));
        self.cached(&[&sources, &self.card.to_file(), &compiler], || {
            terminal::progress(&format!(
                "{} gpu: estimating the time of {}",
                self.lab.name,
                submission.label()
            ));
            let mut solution = prepare()?.with_device(|target| {
                target.simulate(SimulatorMode::Plain);
                target.estimated_card = Some(Box::new(self.card.clone()));
            });
            let call = Call { wants_outputs: false, ..Call::within(solution.case_limit()) };
            let run = solution.call(std::slice::from_ref(self.values()?), &call).map_err(|failure| {
                Error::machine(format!("with only a sample of each launch run, {}", failure.message))
            })?;
            let estimate = run.trace.and_then(|trace| trace.estimate).unwrap_or_else(|| Err(String::new()));
            match estimate.map_err(Error::machine)? {
                estimate if estimate.kernels.is_empty() => {
                    Err(Error::machine("it launches no kernel on this input"))
                }
                estimate => Ok(estimate),
            }
        })
    }

    pub fn of(&self, solution: &Solution<'a>) -> Result<Estimate> {
        self.estimate(&solution.submission, || Ok(solution.with_device(|_| {})))
    }

    pub fn of_each(&self, submissions: &[Submission]) -> Vec<Result<Estimate>> {
        let one = |submission: &Submission| {
            self.estimate(submission, || {
                Solution::require(self.context, self.lab, submission, Track::Gpu, &Lease::default())
            })
        };
        submissions.chunks(SIDE_BY_SIDE).flat_map(|few| in_parallel(few, one)).collect()
    }
}
