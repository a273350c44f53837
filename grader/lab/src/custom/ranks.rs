//! A declared problem on the mpi track: how its arrays are dealt out to the ranks, and gathered again.

use std::borrow::Cow;

use parlab_base::toml_file::TomlError;
use parlab_reference::mpi::{Distributed, Fact, ParameterView, Probe, RankLayout, Traffic, on_rank};
use parlab_reference::{Array, BadInput, Observation, Value, Values};

use toml::Spanned;

use super::definition::Custom;
use super::parameter::{Parameter, Placement, Type};
use super::spec::{ProblemSpec, check_key};
use super::tables::MpiSpec;

impl MpiSpec {
    pub fn check(&self, spec: &ProblemSpec) -> Result<(), TomlError> {
        let counts = spec.all().filter(|scalar| scalar.type_ == Type::Usize);
        let counts: Vec<_> = counts.map(|scalar| scalar.name.as_str()).collect();
        self.root.iter().try_for_each(|root| check_key(root, &counts, "usize parameter"))
    }

    fn root(&self, inputs: &Values) -> usize {
        self.root.as_ref().map_or(0, |name| inputs.count(name.get_ref()))
    }

    pub fn check_root(&self, numbers: &Values, layout: RankLayout) -> Result<(), BadInput> {
        match self.root.as_ref().map(Spanned::get_ref).filter(|_| self.root(numbers) >= layout.ranks) {
            Some(name) => Err(BadInput::in_setting(
                name,
                format!("`{name}` must be one of the ranks, from 0 to {}", layout.ranks - 1),
            )),
            None => Ok(()),
        }
    }
}

/// The values of `array` in the block of `rank`. The first ranks take one item more than the others.
fn block(array: &Parameter, inputs: &Values, rank: usize) -> std::ops::Range<usize> {
    let (extents, ranks) = (array.extents(inputs), RankLayout::of(inputs).ranks);
    let start = |rank: usize| {
        (extents[0] / ranks * rank + rank.min(extents[0] % ranks)) * extents[1..].iter().product::<usize>()
    };
    start(rank)..start(rank + 1)
}

impl Custom {
    fn root(&self, inputs: &Values) -> usize {
        self.spec.mpi.as_ref().map_or(0, |mpi| mpi.root(inputs))
    }

    /// A length goes with the output that it counts.
    fn placement(&self, name: &str) -> Placement {
        let counted = self.spec.outputs().find(|output| output.length() == Some(name));
        counted.or(self.spec.named(name)).and_then(|array| array.on).unwrap_or_default()
    }

    fn share_of(&self, array: &Parameter, value: &Value, inputs: &Values, rank: usize) -> Value {
        match (self.placement(&array.name), value) {
            _ if self.spec.is_length(&array.name) => value.clone(),
            (Placement::Root, _) if rank != self.root(inputs) => Value::Blank(0),
            (Placement::Blocks, Value::Blank(_)) if array.length().is_none() => {
                Value::Blank(block(array, inputs, rank).len())
            }
            (Placement::Blocks, Value::Array(values)) => {
                Value::Array(values.part(block(array, inputs, rank)))
            }
            _ => value.clone(),
        }
    }
}

/// The sum of the ranks' lengths, or else the first that cannot be one.
fn total(lengths: &[&Array]) -> Array {
    let is_sound = |length: &Array| length.whole(0).is_some_and(|length| (0..1 << 31).contains(&length));
    let mut total = lengths[0].clone();
    total.fill(0..total.len(), lengths.iter().filter_map(|length| length.whole(0)).sum::<i128>() as f64);
    lengths.iter().find(|length| !is_sound(length)).map_or(total, |&unsound| unsound.clone())
}

impl Distributed for Custom {
    fn share<'a>(&self, inputs: &'a Values, rank: usize) -> Cow<'a, Values> {
        Cow::Owned(inputs.iter().fold(Values::default(), |share, (name, value)| {
            let array = self.spec.named(name).filter(|parameter| parameter.is_array());
            share.with(
                name,
                array.map_or_else(|| value.clone(), |array| self.share_of(array, value, inputs, rank)),
            )
        }))
    }

    fn gather(&self, inputs: &Values, ranks: Vec<Values>) -> Values {
        let mut whole = Values::default();
        for (name, first) in ranks.first().into_iter().flat_map(Values::arrays) {
            let parts: Vec<_> = ranks.iter().map(|outputs| outputs.array(name)).collect();
            let copies = match self.placement(name) {
                Placement::Root => vec![parts[self.root(inputs)].clone()],
                Placement::All => parts.into_iter().cloned().collect(),
                Placement::Blocks if self.spec.is_length(name) => vec![total(&parts)],
                Placement::Blocks => {
                    let mut joined = first.zeros_like(0);
                    parts.into_iter().for_each(|part| joined.extend(part));
                    vec![joined]
                }
            };
            for (rank, copy) in copies.into_iter().enumerate() {
                whole = whole.with(&on_rank(name, rank), Value::Array(copy));
            }
        }
        whole
    }

    fn view(&self, parameter: &str) -> Option<ParameterView> {
        let root = self.spec.mpi.as_ref()?.root.as_ref()?;
        (root.get_ref() == parameter).then_some(ParameterView::Rank)
    }

    fn uses_threads(&self) -> bool {
        self.spec.mpi.as_ref().is_some_and(|mpi| mpi.threads)
    }

    fn baseline_name(&self) -> Option<&'static str> {
        None
    }

    fn fewest_cores(&self) -> usize {
        2
    }

    fn violation(&self, _: &Values, _: &Values, traffic: &[Traffic]) -> Option<(&'static str, String)> {
        let mut ranks = traffic
            .iter()
            .enumerate()
            .filter(|_| self.spec.mpi.as_ref().is_some_and(|mpi| mpi.point_to_point));
        let (rank, call) = ranks.find_map(|(rank, own)| Some((rank, own.collective.as_ref()?)))?;
        Some(("used-collective", format!("rank {rank} called {call}")))
    }

    /// The same input, with each array turned by one item, unless its values depend on their places.
    fn followers(&self, inputs: &Values) -> Vec<Values> {
        let mut next = inputs.clone();
        for parameter in
            self.spec.all().filter(|array| array.is_read() && !self.spec.is_structured(&array.name))
        {
            let width: usize = parameter.extents(inputs)[1..].iter().product();
            let is_sorted =
                |array: &Array| (1..array.len()).all(|index| array.order(index - 1, index).is_le());
            if let Some(array) = next.array_mut(&parameter.name).filter(|array| !is_sorted(array)) {
                let bytes = width * array.element_bytes();
                array.bytes_mut().rotate_left(bytes);
            }
        }
        vec![next]
    }

    fn examine(&self, _: &Values, _: &[Observation], _: &mut Probe) -> Vec<Fact> {
        Vec::new()
    }
}
