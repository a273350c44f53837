//! What surrounds a generator or a checker in Rust.

use std::collections::BTreeMap;

use parlab_lab::custom::checker::WORDS_BYTES;
use parlab_lab::custom::generator::Field;
use parlab_lab::custom::spec::ProblemSpec;
use parlab_lab::layout::GENERATOR;
use parlab_lab::{Language, Track};
use parlab_reference::{Kind, Signature};

use crate::rust::glue::{self, element_type};

const WRONG: &str = "pub struct Wrong(String);
pub fn wrong(diagnosis: &str, message: impl std::fmt::Display) -> Wrong { Wrong(format!(\"{diagnosis}\\n{message}\")) }
";

/// Each struct that the author sees: its name, its fields, and how it holds an array of `T`.
fn structs(spec: &ProblemSpec, part: &str) -> [(&'static str, Vec<Field>, &'static str); 2] {
    match part {
        GENERATOR => [("Recipe", spec.recipe_fields(), ""), ("Inputs", spec.made_fields(), "Vec<T>")],
        _ => {
            [("Inputs<'a>", spec.input_fields(), "&'a [T]"), ("Outputs<'a>", spec.output_fields(), "&'a [T]")]
        }
    }
}

fn field(field: &Field, array: &str) -> String {
    let (element, lanes) = field.elements();
    let kind = match field.kind {
        Kind::Array { .. } => array.replace('T', &element_type(element, lanes)),
        Kind::Count if field.choices.is_empty() => "usize".to_owned(),
        Kind::Count => "&'static str".to_owned(),
        _ => element_type(element, 1),
    };
    format!("{}: {kind}", field.name)
}

pub(super) fn declaration(spec: &ProblemSpec, part: &str) -> String {
    if part == GENERATOR {
        return "pub fn generate(recipe: &Recipe, rng: &mut Rng) -> Inputs".to_owned();
    }
    let answers: String = spec.answers_to_check().iter().map(|name| format!(", {name}: &Outputs")).collect();
    format!("pub fn check(input: &Inputs{answers}) -> Result<(), Wrong>")
}

pub(super) fn beginning(spec: &ProblemSpec, part: &str) -> String {
    let about = |(name, fields, array): (&str, Vec<Field>, &str)| {
        let fields: Vec<_> = fields.iter().map(|one| field(one, array)).collect();
        format!("/// `{name} {{ {} }}`\n", fields.join(", ")).replace("<'a>", "").replace("'a ", "")
    };
    let (imports, advice) = match part {
        GENERATOR => (
            "Inputs, Recipe, Rng",
            "Draw with `rng.below(bound)`, `rng.between(low, high)` and `rng.bits()`.",
        ),
        _ => (
            "Inputs, Outputs, Wrong, wrong",
            "`got` may hold anything. Refuse it with `Err(wrong(\"DIAGNOSIS\", \"what is wrong\"))`.",
        ),
    };
    let structs = structs(spec, part).map(about).concat();
    format!(
        "use super::{{{imports}}};\n\n{structs}{} {{\n    // {advice}\n    todo!()\n}}\n",
        declaration(spec, part)
    )
}

/// The solution's file that calls the author's. `entry` is the function that it must have.
pub(super) fn wrapper(spec: &ProblemSpec, part: &str, entry: &Signature) -> BTreeMap<String, String> {
    let define = |(name, fields, array): (&str, Vec<Field>, &str)| {
        let fields: String = fields.iter().map(|one| format!("pub {}, ", field(one, array))).collect();
        let (derived, borrowed) =
            if name.contains('<') { ("Clone, Copy", "_life: &'a ()") } else { ("Clone, Default", "") };
        format!("#[derive(Debug, {derived})] pub struct {name} {{ {fields}{borrowed} }}\n")
    };
    let (helpers, body) =
        if part == GENERATOR { (include_str!("rng.rs"), generator(spec)) } else { (WRONG, checker(spec)) };
    let text = format!(
        "#![allow(unused)]\nuse super::Real;\n#[path = \"{part}.rs\"] mod author;\n{}{helpers}{} {{\n{body}}}\n",
        structs(spec, part).map(define).concat(),
        glue::declaration(entry, Track::Cpu)
    );
    [(Language::Rust.main_file(Track::Cpu), text)].into()
}

fn generator(spec: &ProblemSpec) -> String {
    let made = spec.made_fields();
    let [lengths, hand_over, seed, first] = [0, 1, 2, 3].map(|after| made.len() + after);
    let given = |(at, Field { name, choices, .. }): (usize, Field)| match choices.is_empty() {
        true => format!("{name}: p{at}, "),
        false => format!("{name}: {choices:?}[p{at}], "),
    };
    let recipe: String = (first..).zip(spec.recipe_fields()).map(given).collect();
    let (mut measure, mut copy) = (String::new(), String::new());
    for (at, Field { name, kind, .. }) in made.iter().enumerate() {
        let values = if matches!(kind, Kind::Array { .. }) {
            format!("made.{name}")
        } else {
            format!("[made.{name} as _]")
        };
        let length = if matches!(kind, Kind::Array { .. }) {
            format!("{values}.len() as u64")
        } else {
            "1".to_owned()
        };
        measure += &format!("p{lengths}[{at}] = {length}; ");
        copy += &format!("p{at}.copy_from_slice(&{values}); ");
    }
    format!(
        "static KEPT: std::sync::Mutex<Option<Inputs>> = std::sync::Mutex::new(None);
let mut kept = KEPT.lock().unwrap();
if p{hand_over} == 0 {{ let made: &Inputs = kept.insert(author::generate(&Recipe {{ {recipe} }}, &mut Rng(p{seed} as u64))); {measure}}}
else {{ let made = kept.take().unwrap(); {copy}}}\n"
    )
}

fn checker(spec: &ProblemSpec) -> String {
    let mut next = 0;
    let mut value = |name: &str, fields: Vec<Field>| {
        let given = |field: Field| {
            let at = next;
            next += 1 + usize::from(matches!(field.kind, Kind::Array { .. }));
            format!("{}: p{at}, ", field.name)
        };
        format!("&{name} {{ {}_life: &() }}, ", fields.into_iter().map(given).collect::<String>())
    };
    let input = value("Inputs", spec.input_fields());
    let answers: String =
        spec.answers_to_check().iter().map(|_| value("Outputs", spec.output_fields())).collect();
    format!(
        "let checked: Result<(), Wrong> = author::check({input}{answers});
let words = checked.err().map(|wrong| wrong.0).unwrap_or_default();
p{next}.fill(0);
p{next}.iter_mut().zip(words.bytes().take({WORDS_BYTES} - 1)).for_each(|(to, from)| *to = from);\n"
    )
}
