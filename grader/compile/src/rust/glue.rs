//! Writes the `main` that stands between the harness and a solution, from the lab's signature.

use parlab_base::hash;
use parlab_lab::{Language, Track};
use parlab_reference::mpi::{Distributed, ParameterView};
use parlab_reference::{Access, Element, Kind, Precision, Signature};
use parlab_report::Build;

use crate::unit::Unit;

/// The generated crate root. No lab can list a file of this name.
pub const MAIN: &str = "_main.rs";

/// A checked build that panics in a library prints this before the place of each caller, innermost first.
pub const CALLER: &str = "called from ";

/// A panic in `pow` or `sum` has its place in the standard library. Only a backtrace leads to the solution's line.
fn print_callers() -> String {
    format!(
        r#"fn print_callers() {{
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {{
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {{
            if panic.location().is_some_and(|place| place.file().starts_with('/')) {{
                let trace = std::backtrace::Backtrace::force_capture().to_string();
                let places = trace.lines().filter_map(|line| line.trim().strip_prefix("at "));
                let own = places.filter(|place| !place.contains("/library/") && !place.contains("/registry/"));
                own.take(8).for_each(|place| eprintln!("{CALLER}{{place}}"));
            }}
            report(panic)
        }}));
    }});
}}
"#
    )
}

pub(crate) fn element_type(element: Element, lanes: usize) -> String {
    let name = element.rust_name();
    if lanes == 1 { name.to_owned() } else { format!("[{name}; {lanes}]") }
}

/// Each parameter's name, its type, and the expression that fetches it.
fn parameters(signature: &Signature, track: Track) -> Vec<(&str, String, String)> {
    let gpu =
        (track == Track::Gpu).then(|| ("gpu", "&Gpu".to_owned(), "&parlab_api::harness::gpu()".to_owned()));
    let own = signature.declared().iter().map(|parameter| {
        let (kind, fetch) = match parameter.kind {
            Kind::Array { element, lanes, access } => {
                let element = element_type(element, lanes);
                let borrow = if access == Access::In { "&" } else { "&mut " };
                (format!("{borrow}[{element}]"), format!("call.array::<{element}>()"))
            }
            Kind::Count => ("usize".to_owned(), "call.count()".to_owned()),
            Kind::Real => ("Real".to_owned(), "call.real() as Real".to_owned()),
            Kind::Scalar(element) => {
                let (name, list) = (element.rust_name(), if element.is_float() { "real" } else { "count" });
                (name.to_owned(), format!("call.{list}() as {name}"))
            }
        };
        (parameter.name.as_str(), kind, fetch)
    });
    gpu.into_iter().chain(own).collect()
}

/// The declaration that a solution must have.
pub fn declaration(signature: &Signature, track: Track) -> String {
    let parameters: Vec<_> =
        parameters(signature, track).iter().map(|(name, kind, _)| format!("{name}: {kind}")).collect();
    format!("pub fn {}({}){}", signature.function, parameters.join(", "), result(signature, track))
}

fn result(signature: &Signature, track: Track) -> &'static str {
    match (track, signature.returns_length()) {
        (Track::Gpu, true) => " -> Result<usize>",
        (Track::Gpu, false) => " -> Result<()>",
        (_, true) => " -> usize",
        (_, false) => "",
    }
}

/// A statement that calls the solution with `arguments`, and hands on any length that it returns.
fn statement(signature: &Signature, track: Track, arguments: &str) -> String {
    let call = format!("solution::{}({arguments})", signature.function);
    let kept = if signature.returns_length() { "usize" } else { "()" };
    let value = match track {
        Track::Gpu => format!("{{ let result: parlab_api::gpu::Result<{kept}> = {call}; result? }}"),
        _ => call,
    };
    match signature.returns_length() {
        true => {
            format!("let (): () = {{ let length: usize = {value}; call.array::<u64>()[0] = length as u64 }};")
        }
        false => format!("let (): () = {value};"),
    }
}

/// The generated files, by name. The solution's file becomes a module once for each precision.
fn files(signature: &Signature, track: Track) -> Vec<(String, String)> {
    let arguments: Vec<_> = parameters(signature, track).into_iter().map(|(_, _, fetch)| fetch).collect();
    let body = statement(signature, track, &arguments.join(", ")) + " Ok(())";
    let function = format!(
        "pub fn call(call: &mut parlab_api::harness::Call<'_>) -> parlab_api::gpu::Result<()> {{ {body} }}"
    );
    let uses_gpu = track == Track::Gpu;
    around(signature, track, &function, "call", |entry| {
        format!("parlab_api::harness::serve({entry}, {uses_gpu})")
    })
}

/// The modules that hold the solution and `function`, and a `main` that serves them. `function` is called `call`,
/// and `arguments` names its parameters.
fn around(
    signature: &Signature,
    track: Track,
    function: &str,
    arguments: &str,
    serve: impl Fn(&str) -> String,
) -> Vec<(String, String)> {
    let module = |real: &str| {
        let file = Language::Rust.main_file(track);
        let text = format!(
            "#[allow(dead_code)] type Real = {real};\n#[path = \"{file}\"] mod solution;\n{function}\n"
        );
        (format!("_{real}.rs"), text)
    };
    let either = format!(
        "|{arguments}| if call.real_bytes == 4 {{ _f32::call({arguments}) }} else {{ _f64::call({arguments}) }}"
    );
    let (modules, entry, mut files) = match (signature.has_real(), &signature.precisions[..]) {
        (true, [Precision::F32]) => ("mod _f32;", "_f32::call", vec![module("f32")]),
        (true, [_, _]) => ("mod _f32; mod _f64;", either.as_str(), vec![module("f32"), module("f64")]),
        _ => ("mod _f64;", "_f64::call", vec![module("f64")]),
    };
    let stand_ins =
        if track == Track::Mpi { "parlab_api::stand_ins!(open);" } else { "parlab_api::stand_ins!();" };
    files.push((MAIN.to_owned(), format!("{modules}{stand_ins}\nfn main() {{ {} }}\n", serve(entry))));
    files
}

/// How the function of an mpi track is declared, and the generated files that call it.
pub(super) fn for_ranks(
    signature: &Signature,
    problem: &dyn Distributed,
    own_files: &[&str],
) -> (String, Vec<(String, String)>) {
    let mut all = vec![("world", "&SimpleCommunicator".to_owned(), "world".to_owned())];
    for ((name, kind, fetch), parameter) in
        parameters(signature, Track::Mpi).into_iter().zip(&signature.parameters)
    {
        let borrow =
            if matches!(parameter.kind, Kind::Array { access: Access::In, .. }) { "&" } else { "&mut " };
        all.push(match problem.view(name) {
            None => (name, kind, fetch),
            Some(ParameterView::Rank) => (name, "Rank".to_owned(), format!("{fetch} as mpi::Rank")),
            Some(ParameterView::Number) => {
                (name, format!("{borrow}usize"), "&mut call.array::<usize>()[0]".to_owned())
            }
            Some(ParameterView::Complex) => {
                (name, format!("{borrow}[Complex<Real>]"), format!("parlab_mpi::complex({fetch})"))
            }
        });
    }
    let declared: Vec<_> = all.iter().map(|(name, kind, _)| format!("{name}: {kind}")).collect();
    let arguments: Vec<_> = all.iter().map(|(_, _, fetch)| fetch.as_str()).collect();
    let function = format!(
        "pub fn call(world: &mpi::topology::SimpleCommunicator, call: &mut parlab_api::harness::Call<'_>) {{ {} }}",
        statement(signature, Track::Mpi, &arguments.join(", "))
    );
    let serve = |entry: &str| format!("parlab_mpi::serve({entry}, &{own_files:?})");
    let files = around(signature, Track::Mpi, &function, "world, call", serve);
    (
        format!("pub fn {}({}){}", signature.function, declared.join(", "), result(signature, Track::Mpi)),
        files,
    )
}

/// The declaration that the solution must have, and the generated files that call it.
pub fn generate(unit: &Unit) -> (String, Vec<(String, String)>) {
    let names: Vec<_> = unit.files.iter().map(|&(name, _)| name).collect();
    let (declaration, mut files) = match unit.distributed {
        Some(problem) => for_ranks(&unit.signature, problem, &names),
        None => (declaration(&unit.signature, unit.track), files(&unit.signature, unit.track)),
    };
    // Where Cargo would look for them, the modules of `cpu.rs` lie in `cpu/`.
    let track = unit.track;
    if names.iter().any(|name| name.starts_with(&format!("{track}/"))) {
        let beside = format!("#[path = \"{track}.rs\"] mod solution;");
        let below = format!(
            "#[path = \"\"] mod top {{ #[allow(unused)] use super::Real; pub mod {track}; }} use top::{track} as solution;"
        );
        files.iter_mut().for_each(|(_, text)| *text = text.replace(&beside, &below));
    }
    for (name, text) in files.iter_mut().filter(|_| unit.build == Build::Checked) {
        if name == MAIN {
            text.push_str(&print_callers());
        } else {
            *text = text.replace("let (): () =", "crate::print_callers(); let (): () =");
        }
    }
    (declaration, files)
}

/// Changes with any file that rustc is given for `unit`.
pub fn source_key(unit: &Unit) -> String {
    let (_, generated) = generate(unit);
    let generated = generated.iter().map(|(name, text)| (name.as_str(), text.as_str()));
    let all = unit.files.iter().copied().chain(generated).flat_map(|(name, text)| [name, text]);
    hash::key(&all.collect::<Vec<_>>())
}
