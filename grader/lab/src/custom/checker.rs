//! The `[problem.checker]` table, and what passes between the grader and the program that is built from it.

use parlab_base::toml_file::TomlError;
use parlab_reference::mpi::on_rank;
use parlab_reference::{Access, Element, Kind, Objection, Precision, Signature, Value, Values};

use toml::Spanned;

use super::generator::{Field, signature_of};
use super::spec::{ProblemSpec, check_key};
use super::tables::CheckerSpec;

/// The program's output: empty for a right answer, or else a diagnosis, a line break and a message. A 0 ends it.
const WORDS: &str = "its words";
pub const WORDS_BYTES: usize = 1024;
const ROUNDOFF: &str = "roundoff";

impl CheckerSpec {
    pub(super) fn check(&self, spec: &ProblemSpec) -> Result<(), TomlError> {
        let outputs: Vec<_> = spec.outputs().map(|output| output.name.as_str()).collect();
        self.judges.iter().flatten().try_for_each(|name| check_key(name, &outputs, "output"))?;
        let has_rule = |output: &&Spanned<super::parameter::Parameter>| {
            let output = output.get_ref();
            spec.is_checked(&output.name) && (output.order.is_some() || output.may_differ.is_some())
        };
        match spec.parameters.iter().find(has_rule) {
            Some(output) => Err(TomlError::new(
                output.span(),
                "the checker judges this output, so `order` and `may_differ` would do nothing",
            )),
            None => Ok(()),
        }
    }
}

impl ProblemSpec {
    /// Whether the checker judges this output, which is then not compared with the oracle's.
    pub fn is_checked(&self, output: &str) -> bool {
        let judges = |checker: &CheckerSpec| {
            checker.judges.as_ref().is_none_or(|names| names.iter().any(|name| name.get_ref() == output))
        };
        self.checker.as_ref().is_some_and(judges)
    }

    /// Whether an answer is judged with the help of the oracle's.
    pub fn needs_oracle(&self) -> bool {
        self.checker.as_ref().is_none_or(|checker| checker.needs_expected)
            || self.outputs().any(|output| !self.is_checked(&output.name) && !self.is_length(&output.name))
    }

    /// What the checker sees of the inputs.
    pub fn input_fields(&self) -> Vec<Field> {
        let arrays = self.all().filter(|array| array.is_read()).map(|array| array.name.as_str());
        let own = arrays
            .chain(self.numbers())
            .filter(|&name| name != ROUNDOFF)
            .map(|name| Field::new(name, self.kind_of(name)));
        own.chain([Field::new(ROUNDOFF, Kind::Scalar(Element::F64))]).collect()
    }

    /// What it sees of an answer.
    pub fn output_fields(&self) -> Vec<Field> {
        self.outputs().map(|output| Field::new(&output.name, output.kind())).collect()
    }

    /// The answers that the checker is given.
    pub fn answers_to_check(&self) -> &'static [&'static str] {
        if self.checker.as_ref().is_some_and(|checker| checker.needs_expected) {
            &["got", "expected"]
        } else {
            &["got"]
        }
    }

    /// The inputs' fields, those of each answer, and the words. An array is followed by its length.
    /// Handouts hold programs that take these, so the order must stay.
    pub fn checker_signature(&self) -> Signature {
        let answers = self
            .answers_to_check()
            .iter()
            .flat_map(|side| self.output_fields().into_iter().map(move |field| (*side, field)));
        let mut parameters = Vec::new();
        for (side, field) in self.input_fields().into_iter().map(|field| ("input", field)).chain(answers) {
            let name = format!("{side} {}", field.name);
            match field.kind {
                Kind::Array { .. } => parameters
                    .extend([(name.clone(), field.as_array(Access::In)), (name + " length", Kind::Count)]),
                scalar => parameters.push((name, scalar)),
            }
        }
        parameters
            .push((WORDS.to_owned(), Kind::Array { element: Element::U8, lanes: 1, access: Access::Out }));
        signature_of(&Vec::from_iter(parameters.iter().map(|(name, kind)| (name.as_str(), *kind))))
    }

    /// The program's inputs, for the answer that `rank` holds.
    pub fn checker_request(&self, inputs: &Values, got: &Values, expected: &Values, rank: usize) -> Values {
        let roundoff = Value::Real(inputs.precision().map_or(0.0, Precision::unit_roundoff));
        let mut request = Values::default().with(WORDS, Value::Blank(WORDS_BYTES));
        let answers = self
            .answers_to_check()
            .iter()
            .zip([got, expected])
            .map(|(side, values)| (*side, values, self.output_fields()));
        for (side, values, fields) in [("input", inputs, self.input_fields())].into_iter().chain(answers) {
            for field in fields {
                let (name, (element, lanes)) = (format!("{side} {}", field.name), field.elements());
                request = match values
                    .get(&on_rank(&field.name, rank))
                    .or(values.get(&field.name))
                    .unwrap_or(&roundoff)
                {
                    Value::Array(array) => {
                        request.with(&format!("{name} length"), Value::Count(array.len() / lanes)).with(
                            &name,
                            Value::Array(if element == Element::Real {
                                array.widened()
                            } else {
                                array.clone()
                            }),
                        )
                    }
                    scalar => request.with(&name, scalar.clone()),
                };
            }
        }
        request.with_precision(Precision::F64)
    }
}

/// What the program's `outputs` say against an answer.
pub fn objection(outputs: &Values) -> Option<Objection> {
    let words =
        outputs.array(WORDS).bytes().split(|&byte| byte == 0).next().filter(|words| !words.is_empty())?;
    let words = String::from_utf8_lossy(words);
    let (diagnosis, message) = words.split_once('\n').unwrap_or(("", &words));
    let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
    let message = Some(message.trim_end_matches('.'))
        .filter(|message| !message.is_empty())
        .unwrap_or("the lab's checker refuses the answer");
    Some(Objection { diagnosis: diagnosis.to_owned(), message: message.to_owned() })
}
