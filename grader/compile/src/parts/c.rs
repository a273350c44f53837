//! What surrounds a generator or a checker in C or C++.

use std::collections::BTreeMap;

use parlab_lab::c::Interface;
use parlab_lab::custom::checker::WORDS_BYTES;
use parlab_lab::custom::generator::Field;
use parlab_lab::custom::spec::ProblemSpec;
use parlab_lab::layout::GENERATOR;
use parlab_lab::{Language, Track};
use parlab_reference::{Kind, Signature};

const WRONG: &str = r#"#include <stdarg.h>
#include <stdio.h>
static char parlab_diagnosis[64], parlab_message[900];
int wrong(const char *diagnosis, const char *format, ...) {
    va_list values;
    va_start(values, format);
    snprintf(parlab_diagnosis, sizeof parlab_diagnosis, "%s", diagnosis);
    vsnprintf(parlab_message, sizeof parlab_message, format, values);
    va_end(values);
    return 1;
}
"#;

fn define(name: &str, fields: &[Field], constant: &str) -> String {
    let member = |field @ Field { name, kind, choices }: &Field| {
        let (element, lanes) = field.elements();
        let element = element.c_name();
        match kind {
            Kind::Array { .. } if lanes == 1 => {
                format!("    {constant}{element} *{name};\n    size_t {name}_length;\n")
            }
            Kind::Array { .. } => {
                format!("    {constant}{element} (*{name})[{lanes}];\n    size_t {name}_length;\n")
            }
            Kind::Count if choices.is_empty() => format!("    size_t {name};\n"),
            Kind::Count => format!("    const char *{name}; // {}\n", choices.join(", ")),
            _ => format!("    {element} {name};\n"),
        }
    };
    format!("typedef struct {{\n{}}} {name};\n\n", fields.iter().map(member).collect::<String>())
}

pub(super) fn declaration(spec: &ProblemSpec, part: &str) -> String {
    if part == GENERATOR {
        return "void generate(const Recipe *recipe, Rng *rng, Inputs *inputs)".to_owned();
    }
    let answers: String =
        spec.answers_to_check().iter().map(|name| format!(", const Outputs *{name}")).collect();
    format!("int check(const Inputs *input{answers})")
}

pub(super) fn header(spec: &ProblemSpec, part: &str) -> String {
    let (start, first, second) = match part {
        GENERATOR => (
            include_str!("generator.h"),
            define("Recipe", &spec.recipe_fields(), ""),
            define("Inputs", &spec.made_fields(), ""),
        ),
        _ => (
            include_str!("checker.h"),
            define("Inputs", &spec.input_fields(), "const "),
            define("Outputs", &spec.output_fields(), "const "),
        ),
    };
    format!("{start}{first}{second}{};\n", declaration(spec, part))
}

pub(super) fn beginning(spec: &ProblemSpec, part: &str) -> String {
    let body = match part {
        GENERATOR => {
            "// TODO: `malloc` and fill each array of `inputs`, and set its length. parlab frees them."
        }
        _ => {
            "// `got` may hold anything. Return 0 for a right answer.\n    return wrong(\"unknown\", \"the checker is not written yet\");"
        }
    };
    format!("#include \"{part}.h\"\n\n{} {{\n    {body}\n}}\n", declaration(spec, part))
}

/// The solution's file that calls the author's, and the header. `entry` is the function that it must have.
pub(super) fn wrapper(
    spec: &ProblemSpec,
    part: &str,
    entry: &Signature,
    language: Language,
) -> BTreeMap<String, String> {
    let main = language.main_file(Track::Cpu);
    let (helpers, body) = if part == GENERATOR { ("", generator(spec)) } else { (WRONG, checker(spec)) };
    let text = format!(
        "#include \"{part}.h\"\n#include \"{}\"\n{helpers}{} {{\n{body}}}\n",
        main.replacen(Track::Cpu.name(), part, 1),
        Interface::new(entry, None).declaration()
    );
    [(main, text), (format!("{part}.h"), header(spec, part))].into()
}

fn generator(spec: &ProblemSpec) -> String {
    let made = spec.made_fields();
    let [lengths, hand_over, seed, first] = [0, 1, 2, 3].map(|after| made.len() + after);
    let given = |(at, Field { name, choices, .. }): (usize, Field)| match choices.is_empty() {
        true => format!("recipe.{name} = p{at};\n"),
        false => format!(
            "{{ const char *words[] = {{\"{}\"}}; recipe.{name} = words[p{at}]; }}\n",
            choices.join("\", \"")
        ),
    };
    let recipe: String = (first..).zip(spec.recipe_fields()).map(given).collect();
    let (mut measure, mut copy) = (String::new(), String::new());
    for (at, Field { name, kind, .. }) in made.iter().enumerate() {
        if matches!(kind, Kind::Array { .. }) {
            measure += &format!("p{lengths}[{at}] = made.{name}_length;\n");
            copy += &format!(
                "if (made.{name}_length) memcpy(p{at}, made.{name}, made.{name}_length * sizeof *made.{name});\nfree(made.{name});\n"
            );
        } else {
            measure += &format!("p{lengths}[{at}] = 1;\n");
            copy += &format!("p{at}[0] = made.{name};\n");
        }
    }
    format!(
        "static Inputs made;\nif (p{hand_over}) {{\n{copy}return;\n}}\nRecipe recipe;\nRng rng = {{p{seed}}};\n{recipe}\
         memset(&made, 0, sizeof made);\ngenerate(&recipe, &rng, &made);\n{measure}"
    )
}

fn checker(spec: &ProblemSpec) -> String {
    let mut next = 0;
    let mut value = |kind: &str, name: &str, fields: Vec<Field>| {
        let values = fields
            .iter()
            .map(|field| 1 + usize::from(matches!(field.kind, Kind::Array { .. })))
            .sum::<usize>();
        let given: String = (next..next + values).map(|at| format!("p{at}, ")).collect();
        next += values;
        format!("const {kind} {name} = {{{given}}};\n")
    };
    let input = value("Inputs", "input", spec.input_fields());
    let answers: String =
        spec.answers_to_check().iter().map(|name| value("Outputs", name, spec.output_fields())).collect();
    let arguments: String = spec.answers_to_check().iter().map(|name| format!(", &{name}")).collect();
    format!(
        "{input}{answers}parlab_diagnosis[0] = parlab_message[0] = 0;\np{next}[0] = 0;\n\
         if (check(&input{arguments})) snprintf((char *)p{next}, {WORDS_BYTES}, \"%s\\n%s\", parlab_diagnosis, parlab_message);\n"
    )
}
