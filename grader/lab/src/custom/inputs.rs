//! The inputs that a recipe stands for: drawn from distributions, read from files, or made by the lab's generator.

use parlab_base::format;
use parlab_reference::mpi::{RANKS, REPEATS, RankLayout};
use parlab_reference::{BadInput, Kind, Precision, RETURNED, Rng, Setting, Settings, Value, Values};

use super::array_file::{self, Loaded};
use super::distribution::Fill;
use super::generator::Generate;
use super::parameter::Parameter;
use super::shapes::{self, Data};
use super::spec::{MAX_VALUES, ProblemSpec};

/// A recipe's numbers are exact up to this.
const MAX_WHOLE: f64 = (1_u64 << 53) as f64;

/// Where an input array comes from.
enum Source {
    Fill(Fill),
    Generator,
    /// The file of a case, or of `parlab run`.
    Given,
}

/// A recipe that has been found sound, as far as that can be told without its files and its generator.
pub(super) struct Plan<'a> {
    spec: &'a ProblemSpec,
    recipe: &'a Settings,
    precision: Precision,
    sources: Vec<(&'a Parameter, Source)>,
    /// Those that the recipe gives.
    numbers: Values,
    runs_generator: bool,
}

impl<'a> Plan<'a> {
    /// `given` names the arrays that the caller brings. A precision that the lab lacks gives way to its first.
    pub fn new(
        spec: &'a ProblemSpec,
        recipe: &'a Settings,
        precision: Precision,
        given: &[&str],
    ) -> Result<Self, BadInput> {
        let precision = if spec.precisions.contains(&precision) { precision } else { spec.precisions[0] };
        let read = spec.all().filter(|parameter| parameter.is_read());
        let settings = spec.generator.iter().flat_map(|generator| generator.setting_names());
        let layout = spec.mpi.iter().flat_map(|_| [RANKS, REPEATS]);
        let known = spec.numbers().into_iter().chain(read.clone().map(|array| array.name.as_str()));
        recipe.allow(&Vec::from_iter(known.chain(settings).chain(layout)))?;

        let source = |array: &'a Parameter| Ok((array, source(spec, recipe, array, given)?));
        let sources: Vec<_> = read.clone().map(source).collect::<Result<_, BadInput>>()?;
        let makes_arrays = read.clone().any(|array| spec.is_made(&array.name));
        let runs_generator = spec.generator.is_some()
            && (!makes_arrays || sources.iter().any(|(_, source)| matches!(source, Source::Generator)));
        let mut plan = Self { spec, recipe, precision, sources, numbers: Values::default(), runs_generator };
        for name in spec.numbers().into_iter().filter(|name| recipe.0.contains_key(*name)) {
            plan.numbers = plan.numbers.clone().with(name, plan.number(name)?);
        }
        plan.check()?;
        Ok(plan)
    }

    /// The recipe's value, or else the default.
    fn number(&self, name: &str) -> Result<Value, BadInput> {
        let Self { spec, recipe, precision, .. } = *self;
        let default = spec.named(name).and_then(|parameter| parameter.default);
        let (low, high) = match spec.kind_of(name) {
            Kind::Scalar(element) => match element.range() {
                Some(range) => {
                    ((*range.start() as f64).max(-MAX_WHOLE), (*range.end() as f64).min(MAX_WHOLE))
                }
                None => return recipe.number(name, default, -1e30..=1e30).map(Value::Real),
            },
            Kind::Real => {
                return Ok(Value::Real(precision.round(recipe.number(name, default, -1e30..=1e30)?)));
            }
            _ => (0.0, MAX_WHOLE),
        };
        let range = if spec.sizes().contains(&name) { 0.0..=high.min(MAX_VALUES as f64) } else { low..=high };
        match recipe.number(name, default, range)? {
            number if number.fract() == 0.0 => Ok(Value::Count((number as isize).cast_unsigned())),
            _ => Err(BadInput::in_setting(name, format!("`{name}` must be a whole number"))),
        }
    }

    /// Whether a file or the generator may yet give this number.
    fn is_open(&self, name: &str) -> bool {
        let mut unseen =
            self.sources.iter().filter(|(_, source)| !matches!(source, Source::Fill(Fill::Random(_))));
        let is_side = |array: &Parameter| {
            self.spec.sparse.as_ref().is_some_and(|sparse| sparse.gives(&array.name, name))
        };
        self.runs_generator && self.spec.is_made(name)
            || unseen
                .any(|(array, _)| is_side(array) || shapes::sizes_in(&array.shape).any(|size| size == name))
    }

    /// `numbers`, with those that it lacks and that are `wanted`.
    fn completed(&self, numbers: Values, wanted: impl Fn(&str) -> bool) -> Result<Values, BadInput> {
        self.spec.numbers().into_iter().try_fold(numbers, |numbers, name| match numbers.get(name) {
            None if wanted(name) => Ok(numbers.with(name, self.number(name)?)),
            _ => Ok(numbers),
        })
    }

    fn check(&self) -> Result<(), BadInput> {
        let Self { spec, recipe, .. } = *self;
        let numbers = self.completed(self.numbers.clone(), |name| !self.is_open(name))?;
        spec.generator.iter().try_for_each(|generator| generator.settings(recipe).map(drop))?;
        spec.mpi.iter().try_for_each(|mpi| mpi.check_root(&numbers, RankLayout::read(recipe)?))?;
        let is_known = |array: &&Parameter| {
            array.is_array() && shapes::sizes_in(&array.shape).all(|size| numbers.get(size).is_some())
        };
        let least = |array: &Parameter| usize::from(!spec.is_structured(&array.name));
        spec.all().filter(is_known).try_for_each(|array| check_length(array, &numbers, least(array)))
    }

    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// `read` gives the bytes of a file that the recipe names.
    pub fn inputs(
        &self,
        seed: u64,
        given: Loaded<'a>,
        read: &dyn Fn(&str) -> Result<Vec<u8>, BadInput>,
        generator: &Generate,
    ) -> Result<Values, BadInput> {
        let Self { spec, precision, .. } = *self;
        let Loaded { mut arrays, mut sides, .. } = given;
        for (array, source) in &self.sources {
            if let Source::Fill(Fill::File(path)) = source
                && arrays.iter().all(|(known, _)| known.name != array.name)
            {
                let loaded = array_file::load(spec, array, &read(path)?, path, "", precision);
                let loaded = loaded.map_err(|error| BadInput::new(format!("{path}: {error}")))?;
                sides.extend(loaded.sides);
                arrays.extend(loaded.arrays);
            }
        }
        // A recipe may fill one array of a sparse matrix in another way.
        arrays.retain(|(array, _)| {
            !self.sources.iter().any(|(own, source)| {
                own.name == array.name && matches!(source, Source::Fill(Fill::Random(_)))
            })
        });
        let with_side = |numbers: Values, (name, side): (&str, usize)| numbers.with(name, Value::Count(side));
        let mut numbers = shapes::infer(sides.into_iter().fold(self.numbers.clone(), with_side), &arrays);
        let mut settings = Values::default();
        if let Some(table) = spec.generator.as_ref().filter(|_| self.runs_generator) {
            let has_default = |name: &str| spec.named(name).is_some_and(|scalar| scalar.default.is_some());
            numbers = self
                .completed(numbers, |name| !self.is_open(name) || has_default(name) && !spec.is_made(name))?;
            settings = table.settings(self.recipe)?;
            let made = generator(&spec.generator_request(&numbers, &settings, seed))?;
            numbers = self.with_made(numbers, &mut arrays, &made)?;
            numbers = shapes::infer(numbers, &arrays);
        }
        let numbers = self.completed(numbers, |_| true)?;
        let inputs = self.assembled(&numbers, arrays, seed)?;
        let mut inputs = settings.into_named().fold(inputs, |all, (name, value)| all.with(&name, value));
        if let Some(mpi) = &spec.mpi {
            let layout = RankLayout::read(self.recipe)?;
            mpi.check_root(&numbers, layout)?;
            inputs = layout.store(inputs);
        }
        Ok(inputs)
    }

    /// Takes from `made` whatever the recipe has not given.
    fn with_made(
        &self,
        mut numbers: Values,
        arrays: &mut Vec<(&'a Parameter, Data)>,
        made: &Values,
    ) -> Result<Values, BadInput> {
        for (array, _) in self.sources.iter().filter(|(_, source)| matches!(source, Source::Generator)) {
            let wide = made.array(&array.name);
            let narrow = match array.element().is_float() {
                true => wide.converted(array.element(), self.precision),
                false => Ok(wide.clone()),
            };
            let narrow = narrow.map_err(|index| {
                BadInput::new(format!(
                    "the generator gives {} for value {index} of `{}`, which must be finite",
                    wide.show(index),
                    array.name
                ))
            })?;
            arrays.push((array, Data { array: narrow, extents: None, origin: "the generator".to_owned() }));
        }
        for name in self
            .spec
            .numbers()
            .into_iter()
            .filter(|name| self.spec.is_made(name) && !self.recipe.0.contains_key(*name))
        {
            let value = match (made.array(name), self.spec.kind_of(name)) {
                (one, _) if one.is_empty() => continue,
                (one, Kind::Real) => Value::Real(self.precision.round(one.get(0))),
                (one, _) => {
                    one.whole(0).map_or_else(|| Value::Real(one.get(0)), |whole| Value::Count(whole as usize))
                }
            };
            numbers = numbers.with(name, value);
        }
        Ok(numbers)
    }

    /// Handouts know an input by its values in this order, so the order must stay.
    fn assembled(
        &self,
        numbers: &Values,
        mut arrays: Vec<(&Parameter, Data)>,
        seed: u64,
    ) -> Result<Values, BadInput> {
        let Self { spec, precision, .. } = *self;
        let all = spec.numbers().into_iter().filter_map(|name| Some((name, numbers.get(name)?.clone())));
        let mut inputs = all.fold(Values::default(), |inputs, (name, value)| inputs.with(name, value));
        spec.all()
            .filter(|parameter| parameter.is_array())
            .try_for_each(|array| check_length(array, numbers, 0))?;
        for parameter in spec.all().filter(|parameter| parameter.is_array()) {
            let (name, len) = (&parameter.name, parameter.len(numbers));
            let source = self.sources.iter().find(|(array, _)| array.name == *name).map(|(_, source)| source);
            let value = match (arrays.iter().position(|(array, _)| array.name == *name), source) {
                (Some(at), _) => {
                    let (_, data) = arrays.swap_remove(at);
                    data.check(parameter, numbers)?;
                    Value::Array(data.array)
                }
                (None, Some(Source::Fill(Fill::Random(distribution)))) => {
                    let array = distribution.array(
                        numbers,
                        parameter.element(),
                        precision,
                        len,
                        Rng::named(seed, name).bits(),
                    );
                    Value::Array(array.map_err(|error| BadInput::new(format!("`{name}`: {error}")))?)
                }
                _ => Value::Blank(len),
            };
            inputs = inputs.with(name, value);
        }
        let signature = spec.signature();
        if signature.returns_length() {
            inputs = inputs.with(RETURNED, Value::Blank(1));
        }
        Ok(if signature.has_real() { inputs.with_precision(precision) } else { inputs })
    }
}

fn check_length(array: &Parameter, numbers: &Values, least: usize) -> Result<(), BadInput> {
    match array.len(numbers) {
        len if (least..=MAX_VALUES).contains(&len) => Ok(()),
        len => Err(BadInput::new(format!(
            "`{}` would have {} values; an array has from 1 to 2^30",
            array.name,
            format::grouped(len as u64)
        ))),
    }
}

/// What the recipe itself says of `array`.
fn stated(spec: &ProblemSpec, recipe: &Settings, array: &str) -> Result<Option<Fill>, BadInput> {
    let fill = match recipe.0.get(array) {
        None => return Ok(None),
        Some(Setting::Text(text)) => {
            Fill::try_from(text.clone()).and_then(|fill| spec.check_fill(&fill).map(|()| fill))
        }
        Some(Setting::Number(_)) => Err(BadInput::new(format!(
            "`{array}` is an array; give it a distribution such as \"uniform(0, 1)\""
        ))),
    };
    fill.map(Some).map_err(|error| BadInput::in_setting(array, error.message))
}

fn source(
    spec: &ProblemSpec,
    recipe: &Settings,
    array: &Parameter,
    given: &[&str],
) -> Result<Source, BadInput> {
    let name = array.name.as_str();
    let mut fill = stated(spec, recipe, name)?;
    // One file fills all the arrays of a sparse matrix.
    let sparse = spec.sparse.as_ref().filter(|sparse| sparse.arrays().any(|own| own == name));
    for other in sparse.into_iter().flat_map(|sparse| sparse.arrays()) {
        fill = fill.or(stated(spec, recipe, other)?.filter(|fill| fill.file().is_some()));
    }
    Ok(match fill {
        _ if given.contains(&name) && (sparse.is_none() || fill.is_none()) => Source::Given,
        Some(fill) => Source::Fill(fill),
        None if spec.is_made(name) => Source::Generator,
        None => Source::Fill(array.values.clone().unwrap_or_else(|| Fill::usual(array.element()))),
    })
}
