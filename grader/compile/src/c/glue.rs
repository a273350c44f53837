//! Writes the files that stand between the harness and a solution, from the lab's signature.

use parlab_base::hash;
use parlab_lab::c::{HEADER, Interface, Slot};
use parlab_lab::{Language, helpers};

use crate::unit::Unit;

/// No lab can list a file whose name begins like this.
pub const CALLER: &str = "_call";

pub struct Glue {
    /// The file that includes the solution, and calls it.
    pub caller: String,
    pub main: String,
    /// One more like `caller` for each helper that is compiled by itself.
    pub parts: Vec<String>,
    /// All that is generated, as (name, text).
    pub files: Vec<(String, String)>,
}

impl Glue {
    /// Without `calls`, the solution is only included.
    pub fn new(unit: &Unit, calls: bool) -> Self {
        let interface = Interface::new(&unit.signature, unit.distributed);
        let file = unit.language.main_file(unit.track);
        let caller = file.replacen(unit.track.name(), CALLER, 1);
        let main = if unit.language == Language::C { "_main.c" } else { "_main.cpp" }.to_owned();
        let argument = |parameter: &parlab_lab::c::Parameter| {
            let (list, index) = match parameter.slot {
                Slot::Array(index) => ("arrays", index),
                Slot::Count(index) => ("counts", index),
                Slot::Real(index) => ("reals", index),
            };
            format!("({})parlab_given->{list}[{index}]", parameter.type_name())
        };
        let arguments: Vec<_> = interface.parameters.iter().map(argument).collect();
        let call = format!(
            "#undef arrays\n#undef counts\n#undef reals\n\
             #ifndef __cplusplus\n#pragma GCC diagnostic error \"-Wpointer-sign\"\n#endif\n\
             void parlab_call(const struct ParlabArguments *parlab_given) {{ {}{}({}); }}\n",
            interface
                .returned
                .map(|at| format!("*(uint64_t *)parlab_given->arrays[{at}] = "))
                .unwrap_or_default(),
            interface.function,
            arguments.join(", ")
        );
        // A student may keep a `main` of their own in the file.
        let including = |file: &str| {
            format!(
                "#define PARLAB_GRADER\n#define main(...) __attribute__((weak)) main(__VA_ARGS__)\n{sysconf}#include \"{HEADER}\"\n#include \"_arguments.h\"\n\
             #include \"{file}\"\n",
                sysconf = if unit.language.holds_kernels() { "" } else { "#define sysconf parlab_sysconf\n" },
            )
        };
        let mut files = vec![
            (caller.clone(), including(&file) + if calls { &call } else { "" }),
            (main.clone(), include_str!("main.c").to_owned()),
            ("_arguments.h".to_owned(), include_str!("_arguments.h").to_owned()),
            (HEADER.to_owned(), interface.header()),
        ];
        let mut parts = Vec::new();
        for &(helper, _) in unit.files.iter().filter(|(name, _)| *name != file) {
            if helpers::is_compiled_apart(helper, unit.language, &unit.files) {
                let part = caller.replacen(CALLER, &format!("_part{}", parts.len()), 1);
                files.push((part.clone(), including(helper)));
                parts.push(part);
            }
        }
        Self { caller, main, parts, files }
    }
}

/// Changes with any file that the compiler is given for `unit`, and with the lab's flags.
pub fn source_key(unit: &Unit) -> String {
    let glue = Glue::new(unit, true);
    let generated = glue.files.iter().map(|(name, text)| (name.as_str(), text.as_str()));
    let files = unit.files.iter().copied().chain(generated).flat_map(|(name, text)| [name, text]);
    hash::key(&files.chain(unit.flags.iter().map(String::as_str)).collect::<Vec<_>>())
}
