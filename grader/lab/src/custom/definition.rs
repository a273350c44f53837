//! A declared problem, as the grader sees every problem.

use parlab_base::error::Result;
use parlab_base::format;
use parlab_base::toml_file::TomlError;
use parlab_reference::{
    BadInput, Imported, Impulses, Precision, Problem, Settings, Signature, Values, WorkUnit,
};

use super::answers::{ANSWERS_FILE, Answers};
use super::evaluate::evaluate;
use super::spec::ProblemSpec;
use super::{compare, data};
use crate::folder::Folder;
use crate::layout::BASELINE;

pub struct Custom {
    pub spec: ProblemSpec,
    pub(crate) has_baseline: bool,
    /// Present in a handout.
    pub answers: Option<Answers>,
}

impl Custom {
    pub fn new(spec: &ProblemSpec, folder: &Folder) -> Result<Self, TomlError> {
        spec.check()?;
        let fault = |why: String| TomlError::new(spec.function.span(), why);
        let answers = folder.has(ANSWERS_FILE).then(|| folder.data(ANSWERS_FILE).and_then(Answers::read));
        let answers = answers.transpose().map_err(|error| fault(error.message))?;
        let has_baseline =
            ["rs", "c", "cpp"].iter().any(|ending| folder.has(&format!("{BASELINE}/cpu.{ending}")));
        if !has_baseline && answers.is_none() {
            return Err(fault(format!(
                "write this function, on one thread, in {BASELINE}/cpu.rs, cpu.c or cpu.cpp"
            )));
        }
        Ok(Self { spec: spec.clone(), has_baseline, answers })
    }
}

impl Problem for Custom {
    fn signature(&self) -> Signature {
        self.spec.signature()
    }

    fn validate(&self, recipe: &Settings) -> Result<(), BadInput> {
        self.spec.scalars(recipe, Precision::F64).map(drop)
    }

    fn generate(&self, recipe: &Settings, precision: Precision, seed: u64) -> Result<Values, BadInput> {
        self.spec.generate(recipe, precision, seed)
    }

    fn import(&self, file: &[u8], options: &Settings, precision: Precision) -> Result<Imported, BadInput> {
        data::import(&self.spec, file, options, precision)
    }

    fn describe(&self, inputs: &Values) -> String {
        let size = |name: &&str| format!("{name} = {}", format::grouped(inputs.count(name) as u64));
        self.spec.sizes().iter().map(size).collect::<Vec<_>>().join(", ")
    }

    fn place(&self, inputs: &Values, array: &str, index: usize) -> String {
        let extents = self.spec.named(array).map(|array| array.extents(inputs));
        compare::place(array, &extents.unwrap_or_default(), index)
    }

    fn impulses(&self, like: &Values) -> Option<Impulses> {
        let read = self.spec.all().filter(|parameter| parameter.is_read());
        let array = read.min_by_key(|array| std::cmp::Reverse(like.array(&array.name).len()))?.name.clone();
        Some(Impulses {
            quiet: like.clone().with_all(&array, 0.0),
            array,
            height: 1.0,
            words: "a single 1 among zeros",
        })
    }

    fn unit(&self) -> WorkUnit {
        WorkUnit { size: self.spec.size.get_ref().unit.clone(), work: self.spec.work.get_ref().unit.clone() }
    }

    fn size(&self, inputs: &Values) -> f64 {
        evaluate(&self.spec.size.get_ref().count, inputs)
    }

    fn work(&self, inputs: &Values) -> f64 {
        evaluate(&self.spec.work.get_ref().count, inputs)
    }
}
