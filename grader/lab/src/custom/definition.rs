//! A declared problem, as the grader sees every problem.

use std::sync::{Arc, OnceLock};

use parlab_base::format;
use parlab_base::toml_file::TomlError;
use parlab_reference::mpi::{Distributed, RankLayout};
use parlab_reference::{
    BadInput, Imported, Impulses, Precision, Problem, Settings, Signature, Values, WorkUnit,
};

use super::answers::{ANSWERS_FILE, Answers};
use super::array_file::Loaded;
use super::compare;
use super::distribution::files_named;
use super::evaluate::evaluate;
use super::generator::Generate;
use super::inputs::Plan;
use super::prebuilt::Prebuilt;
use super::spec::ProblemSpec;
use crate::catalog::Catalog;
use crate::folder::Folder;
use crate::layout::{BASELINE, CHECKER, GENERATOR};

/// The endings of the files that an author's own code may be in.
const ENDINGS: [&str; 3] = ["rs", "c", "cpp"];

pub struct Custom {
    pub spec: ProblemSpec,
    pub(crate) has_baseline: bool,
    /// Present in a handout.
    pub answers: Option<Answers>,
    /// Present in a handout that has programs for this machine.
    pub prebuilt: Option<Prebuilt>,
    folder: Folder,
    catalog: Catalog,
    generator: OnceLock<Box<Generate<'static>>>,
}

/// What a recipe draws on, beside the lab's own folder and generator.
#[derive(Clone, Copy, Default)]
pub struct Sources<'a> {
    /// Where its files are looked for first.
    pub folder: Option<&'a Folder>,
    pub generator: Option<&'a Generate<'a>>,
}

impl Custom {
    pub fn new(
        spec: &ProblemSpec,
        has_ranks: bool,
        folder: &Folder,
        catalog: Catalog,
    ) -> Result<Self, TomlError> {
        let fault = |why: String| TomlError::new(spec.function.span(), why);
        if spec.mpi.is_some() && !has_ranks {
            return Err(fault("[problem.mpi] is for a lab with the mpi track".to_owned()));
        }
        let spec =
            ProblemSpec { mpi: has_ranks.then(|| spec.mpi.clone().unwrap_or_default()), ..spec.clone() };
        spec.check()?;
        let answers = folder.has(ANSWERS_FILE).then(|| folder.data(ANSWERS_FILE).and_then(Answers::read));
        let answers = answers.transpose().map_err(|error| fault(error.message))?;
        let prebuilt = answers
            .as_ref()
            .map_or(Ok(None), |_| Prebuilt::find(folder))
            .map_err(|error| fault(error.message))?;
        let has_baseline = ENDINGS.iter().any(|ending| folder.has(&format!("{BASELINE}/cpu.{ending}")));
        if !has_baseline && answers.is_none() {
            return Err(fault(format!(
                "write this function, on one thread, in {BASELINE}/cpu.rs, cpu.c or cpu.cpp"
            )));
        }
        Ok(Self {
            spec,
            has_baseline,
            answers,
            prebuilt,
            folder: folder.clone(),
            catalog,
            generator: OnceLock::new(),
        })
    }

    /// Which of [`GENERATOR`] and [`CHECKER`] it has, and whether students get the source of each.
    pub fn parts(&self) -> impl Iterator<Item = (&'static str, bool)> {
        let generator = self.spec.generator.as_ref().map(|generator| (GENERATOR, generator.public));
        generator.into_iter().chain(self.spec.checker.as_ref().map(|checker| (CHECKER, checker.public)))
    }

    /// The source file of one of those, if it is here.
    pub fn file_of(&self, part: &str) -> Option<String> {
        ENDINGS.iter().map(|ending| format!("{part}.{ending}")).find(|file| self.folder.has(file))
    }

    /// Whether a handout has kept back the source that makes its inputs or its answers.
    pub(crate) fn is_sealed(&self) -> bool {
        self.answers.is_some()
            && (!self.has_baseline || self.spec.generator.is_some() && self.file_of(GENERATOR).is_none())
    }

    /// Gives it the way to run its generator, since this crate starts no process. The first one stays.
    pub fn attach(&self, generator: Box<Generate<'static>>) {
        let _ = self.generator.set(generator);
    }

    /// Whether any recipe can be turned into inputs.
    pub fn can_generate(&self) -> bool {
        self.spec.generator.is_none() || self.generator.get().is_some()
    }

    /// What its generator makes for `request`. A handout has that stored for its cases.
    pub fn made(&self, request: &Values) -> Result<Arc<Values>, BadInput> {
        let stored = self.answers.as_ref().and_then(|answers| answers.made(&self.spec, request));
        let absent =
            || BadInput::new("this input needs the lab's generator, which does not run on this machine");
        stored.map_or_else(|| self.generator.get().ok_or_else(absent)?(request), Ok)
    }

    /// The files that `recipe` reads.
    pub fn files_in(&self, recipe: &Settings) -> Vec<String> {
        let usual = self.spec.all().filter(|array| !recipe.0.contains_key(&array.name));
        let usual = usual.filter_map(|array| Some(array.values.as_ref()?.file()?.to_owned()));
        files_named(recipe).into_iter().chain(usual).collect()
    }

    pub(super) fn carry_out<'a>(
        &self,
        plan: &Plan<'a>,
        sources: Sources,
        seed: u64,
        given: Loaded<'a>,
    ) -> Result<Values, BadInput> {
        let read = |path: &str| {
            let folder = sources.folder.filter(|folder| folder.has(path)).unwrap_or(&self.folder);
            self.catalog.case_file(folder, path).map_err(|error| BadInput::new(error.message))
        };
        plan.inputs(seed, given, &read, sources.generator.unwrap_or(&|request| self.made(request)))
    }

    pub(crate) fn generate_from(
        &self,
        sources: Sources,
        recipe: &Settings,
        precision: Precision,
        seed: u64,
    ) -> Result<Values, BadInput> {
        self.carry_out(&Plan::new(&self.spec, recipe, precision, &[])?, sources, seed, Loaded::default())
    }
}

impl Problem for Custom {
    fn signature(&self) -> Signature {
        self.spec.signature()
    }

    fn validate(&self, recipe: &Settings) -> Result<(), BadInput> {
        Plan::new(&self.spec, recipe, Precision::F64, &[]).map(drop)
    }

    fn generate(&self, recipe: &Settings, precision: Precision, seed: u64) -> Result<Values, BadInput> {
        self.generate_from(Sources::default(), recipe, precision, seed)
    }

    fn import(&self, file: &[u8], options: &Settings, precision: Precision) -> Result<Imported, BadInput> {
        self.import_from(Sources::default(), file, options, precision)
    }

    fn describe(&self, inputs: &Values) -> String {
        let size = |name: &str| format!("{name} = {}", format::grouped(inputs.count(name) as u64));
        let settings = self.spec.generator.iter().flat_map(|generator| generator.describe(inputs));
        let words = Vec::from_iter(self.spec.sizes().into_iter().map(size).chain(settings)).join(", ");
        if self.spec.mpi.is_some() { format!("{words} {}", RankLayout::of(inputs).describe()) } else { words }
    }

    fn distributed(&self) -> Option<&dyn Distributed> {
        self.spec.mpi.as_ref().map(|_| self as _)
    }

    fn place(&self, inputs: &Values, array: &str, index: usize) -> String {
        let extents = self.spec.named(array).map(|array| array.extents(inputs));
        compare::place(array, &extents.unwrap_or_default(), index)
    }

    fn impulses(&self, like: &Values) -> Option<Impulses> {
        // An answer of another length or order cannot be set beside the last, value by value.
        if self.spec.checker.is_some()
            || self.spec.outputs().any(|output| output.length().is_some() || output.order.is_some())
        {
            return None;
        }
        let read = self.spec.all().filter(|array| array.is_read() && !self.spec.is_structured(&array.name));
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
