//! Refuses a `lab.toml` that parses but makes no sense.

use parlab_base::format;
use parlab_base::toml_file::TomlError;
use parlab_reference::{BadInput, Precision};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::folder::Folder;
use crate::lab::Lab;
use crate::layout::{KERNEL_FILE, is_plain_file_name, is_plain_name};
use crate::manifest::{Case, Manifest, Recipe, TrackPlan};
use crate::track::Track;

/// Any less could not be told from sequential work.
const LEAST_FULL_PARALLELISM: f64 = 1.5;

/// No tolerance, limit or number of points may be negative, infinite or NaN.
fn check_numbers(text: &str) -> Result<(), TomlError> {
    fn check(key: &str, value: &Spanned<DeValue>) -> Result<(), TomlError> {
        let number = match value.get_ref() {
            // A recipe, which is the lab's to check.
            _ if key == "scored" || key == "input" => None,
            DeValue::Table(table) => {
                return table.iter().try_for_each(|(key, value)| check(key.get_ref(), value));
            }
            DeValue::Float(number) => number.as_str().parse().ok(),
            DeValue::Integer(number) => {
                i64::from_str_radix(number.as_str(), number.radix()).ok().map(|whole| whole as f64)
            }
            _ => None,
        };
        if number.is_none_or(|number| (0.0..=1e9).contains(&number)) {
            return Ok(());
        }
        Err(TomlError::new(value.span(), format!("`{key}` must be a number from 0 to 1e9")))
    }
    let lab = DeTable::parse(text)?.into_inner();
    let mut tables = ["tolerance", "limits", "tracks"].into_iter();
    tables.try_for_each(|key| lab.get(key).map_or(Ok(()), |table| check(key, table)))
}

impl Lab {
    /// `text` is its `lab.toml`.
    pub(crate) fn validate(&self, text: &str) -> Result<(), TomlError> {
        let Manifest { tracks, cases, diverge_case, .. } = &self.manifest;
        check_numbers(text)?;
        if tracks.is_empty() || cases.iter().all(|case| case.large) {
            return Err(TomlError::new(0..0, "a lab needs a track, and a [[case]] that is not large"));
        }
        self.check_cases(cases, &self.folder)?;
        diverge_case.iter().try_for_each(|case| self.check_case_exists(case))?;
        tracks.iter().try_for_each(|(&track, plan)| self.check_track(track, plan))
    }

    /// Refuses a case that the lab cannot run. Its file, if it has one, is looked for in `folder`.
    pub fn check_cases(&self, cases: &[Case], folder: &Folder) -> Result<(), TomlError> {
        for (number, case) in cases.iter().enumerate() {
            let refuse = |why: &str| Err(TomlError::new(case.name.span(), why.to_owned()));
            if !is_plain_name(case.name())
                || cases[..number].iter().any(|earlier| earlier.name() == case.name())
            {
                return refuse("each case needs a name of its own, of letters, digits, `-` and `_`");
            }
            if !(1..=1000).contains(&case.rounds) {
                return refuse("`rounds` must be from 1 to 1000");
            }
            if case.precision.is_some() && !self.problem.signature().has_real() {
                return refuse("this lab has no real numbers, so a case cannot have a `precision`");
            }
            if case
                .precision
                .is_some_and(|precision| !self.problem.signature().precisions.contains(&precision))
            {
                return refuse("this `precision` is not among the `precisions` of [problem]");
            }
            self.check_files_exist(&case.input, folder)
                .map_err(|error| case.input.blame(error, case.name.span()))?;
            let Some(file) = &case.file else {
                self.problem
                    .validate(&case.input.settings())
                    .map_err(|error| case.input.blame(error, case.name.span()))?;
                continue;
            };
            let inside = std::path::Path::new(file.get_ref())
                .components()
                .all(|part| matches!(part, std::path::Component::Normal(_)));
            if !inside || !self.catalog.has_case_file(folder, file.get_ref()) {
                return Err(TomlError::new(
                    file.span(),
                    "that is neither in this file's folder nor a dataset of the kit".to_owned(),
                ));
            }
            // A lab reads its options before its file, so an empty file is enough to try them.
            if let Err(error @ BadInput { setting: Some(_), .. }) =
                self.problem.import(&[], &case.input.settings(), Precision::F64)
            {
                return Err(case.input.blame(error, case.name.span()));
            }
        }
        Ok(())
    }

    fn check_files_exist(&self, recipe: &Recipe, folder: &Folder) -> Result<(), BadInput> {
        let mut files =
            self.problem.custom().into_iter().flat_map(|custom| custom.files_in(&recipe.settings()));
        match files.find(|file| !self.catalog.has_case_file(folder, file) && !self.folder.has(file)) {
            Some(file) => Err(BadInput::new(format!(
                "{file} is neither in this file's folder nor a dataset of the kit"
            ))),
            None => Ok(()),
        }
    }

    fn check_case_exists(&self, name: &Spanned<String>) -> Result<(), TomlError> {
        let names: Vec<_> = self.manifest.cases.iter().map(Case::name).collect();
        if names.contains(&name.get_ref().as_str()) {
            return Ok(());
        }
        Err(TomlError::new(
            name.span(),
            format!("there is no such case; {}", format::suggestion(name.get_ref(), &names)),
        ))
    }

    fn check_track(&self, track: Track, plan: &TrackPlan) -> Result<(), TomlError> {
        let refuse = |why: String| Err(TomlError::new(plan.files.span(), why));
        if (track == Track::Mpi) != self.problem.distributed().is_some() {
            if self.problem.custom().is_some() {
                return refuse(
                    "a lab with the mpi track can have no other; make a second lab for this one".to_owned(),
                );
            }
            return refuse(format!(
                "a lab of the kind `{}` cannot have the track {track}",
                self.manifest.kind.get_ref()
            ));
        }
        let language = self.own_language(track);
        let mut needed = vec![language.main_file(track)];
        needed.extend((track == Track::Gpu && !language.holds_kernels()).then(|| KERNEL_FILE.to_owned()));
        let files = plan.files.get_ref();
        if !needed.iter().all(|file| files.contains(file))
            || !files.iter().all(|file| is_plain_file_name(file))
        {
            return refuse(format!(
                "`files` must list plain file names, {} among them",
                format::listed(&needed)
            ));
        }
        if plan.points.speed > 0.0 && plan.timing.is_none() {
            return refuse(format!("points for speed need a [tracks.{track}.timing] table"));
        }
        if (plan.points.counters > 0.0 && plan.counters.is_none())
            || (plan.counters.is_some() && track != Track::Gpu)
        {
            return refuse(
                "points for counters need a [tracks.gpu.counters] table, and no other track has one"
                    .to_owned(),
            );
        }
        if let Some(fault) = plan.points.fault(&Vec::from_iter(self.manifest.cases.iter().map(Case::name))) {
            return refuse(fault);
        }
        if let Some(technique) = plan.require.iter().find(|technique| technique.track() != track) {
            return refuse(format!("only the {} track can require {}", technique.track(), technique.words()));
        }
        if plan.parallel.full.is_some_and(|full| full < LEAST_FULL_PARALLELISM) {
            return refuse(format!(
                "`full` in [tracks.{track}.parallel] must be at least {LEAST_FULL_PARALLELISM}"
            ));
        }
        for recipe in plan.recipes() {
            let checked = self
                .problem
                .validate(&recipe.settings())
                .and_then(|()| self.check_files_exist(recipe, &self.folder));
            checked.map_err(|error| recipe.blame(error, plan.files.span()))?;
        }
        plan.counters.iter().try_for_each(|counters| self.check_case_exists(&counters.case))
    }
}
