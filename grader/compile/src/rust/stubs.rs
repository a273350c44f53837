//! Writes a lab's stub from its `[problem]` table.

use parlab_lab::custom::Custom;
use parlab_lab::custom::parameter::{Parameter, Type};
use parlab_lab::custom::spec::ProblemSpec;
use parlab_lab::{KERNEL_FILE, Language, Track};
use parlab_reference::Element;

use super::glue::{declaration, for_ranks};

/// The stub's files for `track`, by name.
pub(crate) fn files(custom: &Custom, track: Track) -> Vec<(String, String)> {
    let spec = &custom.spec;
    let real = if spec.signature().has_real() { "\nuse super::Real;\n" } else { "" };
    match track {
        Track::Gpu => {
            vec![(Language::Rust.main_file(track), host(spec, real)), (KERNEL_FILE.to_owned(), kernel(spec))]
        }
        Track::Cpu => {
            let imports = "#[allow(unused_imports)]\nuse rayon::prelude::*;";
            vec![(
                Language::Rust.main_file(track),
                unwritten(spec, "CPU", imports, real, &declaration(&spec.signature(), track)),
            )]
        }
        Track::Mpi => {
            let (declaration, _) = for_ranks(&spec.signature(), custom, &[]);
            let rank = if declaration.contains(": Rank") { "use mpi::Rank;\n" } else { "" };
            let imports = format!(
                "{rank}use mpi::topology::SimpleCommunicator;\n#[allow(unused_imports)]\nuse mpi::traits::*;"
            );
            vec![(Language::Rust.main_file(track), unwritten(spec, "MPI", &imports, real, &declaration))]
        }
    }
}

fn unwritten(spec: &ProblemSpec, track: &str, imports: &str, real: &str, declaration: &str) -> String {
    let world = declaration.contains("(world:").then_some("world");
    let names: Vec<_> =
        world.into_iter().chain(spec.all().map(|parameter| parameter.name.as_str())).collect();
    format!(
        "//! The {track} track. README.md has the definition and the tasks.\n\n\
         {imports}\n{real}\n{}{declaration} {{\n    \
         // TODO: replace these two lines.\n    let _ = ({});\n    todo!()\n}}\n",
        spec.about_arrays("///"),
        names.join(", ")
    )
}

/// A kernel cannot ask an array for its length, so it is also given each size that only a shape names.
fn unnamed_sizes(spec: &ProblemSpec) -> impl Iterator<Item = (&str, &str)> {
    let holder = |size: &str| {
        spec.all().find(|array| matches!(&array.shape[..], [only] if only.as_name() == Some(size)))
    };
    let unnamed = spec.sizes().into_iter().filter(|size| spec.named(size).is_none());
    unnamed.filter_map(move |size| Some((size, holder(size)?.name.as_str())))
}

fn first_output(spec: &ProblemSpec) -> &str {
    spec.outputs().next().map_or("", |output| &output.name)
}

fn host(spec: &ProblemSpec, real: &str) -> String {
    let mut copies_in = String::new();
    let mut arguments = String::new();
    let mut copies_out = String::new();
    for parameter @ Parameter { name, .. } in spec.all() {
        let (binding, argument) = if parameter.is_written() { ("mut ", "&mut ") } else { ("", "&") };
        arguments += &match parameter.type_ {
            _ if parameter.is_array() => format!("        .arg({argument}{name}_on_gpu)\n"),
            Type::Number(_) => format!("        .arg({name})\n"),
            Type::Usize => format!("        .arg({name} as i32)\n"),
        };
        if parameter.is_array() {
            let how = if parameter.is_read() {
                format!("clone_htod({name})")
            } else {
                format!("alloc({name}.len())")
            };
            copies_in += &format!("    let {binding}{name}_on_gpu = default_stream.{how}?;\n");
        }
        if parameter.is_written() {
            copies_out += &format!("    default_stream.memcpy_dtoh(&{name}_on_gpu, {name})?;\n");
        }
    }
    let returns_length = spec.signature().returns_length();
    arguments.extend(unnamed_sizes(spec).map(|(_, array)| format!("        .arg({array}.len() as i32)\n")));
    if returns_length {
        copies_in += "    let mut filled_on_gpu = default_stream.alloc_zeros::<u32>(1)?;\n";
        arguments += "        .arg(&mut filled_on_gpu)\n";
        copies_out +=
            "    let mut filled = [0];\n    default_stream.memcpy_dtoh(&filled_on_gpu, &mut filled)?;\n";
    }
    let result = if returns_length { "filled[0] as usize" } else { "()" };
    format!(
        "//! The GPU track: the host's side. It works as it is, so begin with kernel.cu.\n\n\
         use parlab_api::gpu::{{Gpu, LaunchConfig, Result}};\n{real}\n\
         /// Copies the inputs to the GPU, starts at least one thread for each element of `{output}`, and copies back.\n\
         {} {{\n    let default_stream = gpu.default_stream();\n{copies_in}\n    default_stream\n        \
         .launch_builder(&gpu.load_function(\"{}\")?)\n{arguments}        \
         .launch(LaunchConfig::for_num_elems({output}.len() as u32))?;\n\n{copies_out}    Ok({result})\n}}\n",
        declaration(&spec.signature(), Track::Gpu),
        spec.function.get_ref(),
        output = first_output(spec),
    )
}

fn kernel(spec: &ProblemSpec) -> String {
    let declare = |parameter: &Parameter| {
        let element = match parameter.type_ {
            Type::Usize | Type::Number(Element::I32) => "int",
            Type::Number(Element::U8) => "unsigned char",
            Type::Number(Element::I8) => "signed char",
            Type::Number(Element::U16) => "unsigned short",
            Type::Number(Element::I16) => "short",
            Type::Number(Element::U32) => "unsigned",
            Type::Number(Element::U64) => "unsigned long long",
            Type::Number(Element::I64) => "long long",
            Type::Number(float) => float.c_name(),
        };
        let constant = parameter.is_array() && !parameter.is_written();
        let pointer = parameter.is_array();
        format!(
            "{}{element}{} {}",
            if constant { "const " } else { "" },
            if pointer { "*" } else { "" },
            parameter.name
        )
    };
    let sizes = unnamed_sizes(spec).map(|(size, _)| format!("int {size}"));
    let returns_length = spec.signature().returns_length();
    let sizes = sizes.chain(returns_length.then(|| "unsigned* filled".to_owned()));
    let filled =
        if returns_length { "// `*filled` starts as 0, and gpu.rs returns it as the length.\n" } else { "" };
    format!(
        "// The GPU track. README.md has the definition and the tasks.\n\n\
         // gpu.rs starts at least one thread for each element of `{}`, in blocks of 256.\n{}{filled}\
         extern \"C\" __global__ void {}({}) {{\n    \
         // TODO: find this thread's element from blockIdx.x, blockDim.x and threadIdx.x, and compute it.\n}}\n",
        first_output(spec),
        spec.about_arrays("//"),
        spec.function.get_ref(),
        spec.all().map(declare).chain(sizes).collect::<Vec<_>>().join(", ")
    )
}
