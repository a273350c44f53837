//! Writes a lab's stub from its `[problem]` table.

use std::path::Path;

use parlab_base::error::{Error, Result};
use parlab_lab::custom::spec::{Parameter, ProblemSpec, Type};
use parlab_lab::{Catalog, KERNEL_FILE, Language, STUB, Track};

use super::glue::declaration;

/// Writes the files that the stub of the lab in `folder` lacks, and returns their paths.
pub fn write_missing(catalog: Catalog, folder: &Path) -> Result<Vec<String>> {
    let lab = catalog.open_path(folder)?;
    let problem = lab.manifest.problem.as_ref();
    let problem = problem
        .ok_or_else(|| Error::in_file(folder, "only a lab with a [problem] table gets its stub written"))?;
    let mut written = Vec::new();
    let mut all = Vec::new();
    for track in lab.tracks() {
        match lab.own_language(track) {
            Language::Rust => all.extend(files(problem, track)),
            other => all.extend(
                lab.stub(other)?.sources(&lab, track).map(|(name, text)| (name.to_owned(), text.to_owned())),
            ),
        }
    }
    for (name, text) in all {
        let path = format!("{STUB}/{name}");
        written.extend(parlab_base::files::write_new(&folder.join(&path), text)?.then_some(path));
    }
    Ok(written)
}

/// The stub's files for `track`, by name.
pub(crate) fn files(spec: &ProblemSpec, track: Track) -> Vec<(String, String)> {
    let real = if spec.signature().has_real() { "\nuse super::Real;\n" } else { "" };
    match track {
        Track::Gpu => {
            vec![(Language::Rust.main_file(track), host(spec, real)), (KERNEL_FILE.to_owned(), kernel(spec))]
        }
        _ => vec![(Language::Rust.main_file(track), cpu(spec, real))],
    }
}

fn cpu(spec: &ProblemSpec, real: &str) -> String {
    let names: Vec<_> = spec.all().map(|parameter| parameter.name.as_str()).collect();
    format!(
        "//! The CPU track. README.md has the definition and the tasks.\n\n\
         #[allow(unused_imports)]\nuse rayon::prelude::*;\n{real}\n{}{} {{\n    \
         // TODO: replace these two lines.\n    let _ = ({});\n    todo!()\n}}\n",
        spec.about_arrays("///"),
        declaration(&spec.signature(), Track::Cpu),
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
            Type::Real => format!("        .arg({name})\n"),
            _ => format!("        .arg({name} as i32)\n"),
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
    arguments.extend(unnamed_sizes(spec).map(|(_, array)| format!("        .arg({array}.len() as i32)\n")));
    format!(
        "//! The GPU track: the host's side. It works as it is, so begin with kernel.cu.\n\n\
         use parlab_api::gpu::{{Gpu, LaunchConfig, Result}};\n{real}\n\
         /// Copies the inputs to the GPU, starts at least one thread for each element of `{output}`, and copies back.\n\
         {} {{\n    let default_stream = gpu.default_stream();\n{copies_in}\n    default_stream\n        \
         .launch_builder(&gpu.load_function(\"{}\")?)\n{arguments}        \
         .launch(LaunchConfig::for_num_elems({output}.len() as u32))?;\n\n{copies_out}    Ok(())\n}}\n",
        declaration(&spec.signature(), Track::Gpu),
        spec.function.get_ref(),
        output = first_output(spec),
    )
}

fn kernel(spec: &ProblemSpec) -> String {
    let declare = |parameter: &Parameter| {
        let element = match parameter.type_ {
            Type::Real => "Real",
            Type::U8 => "unsigned char",
            Type::I32 | Type::Usize => "int",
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
    format!(
        "// The GPU track. README.md has the definition and the tasks.\n\n\
         // gpu.rs starts at least one thread for each element of `{}`, in blocks of 256.\n{}\
         extern \"C\" __global__ void {}({}) {{\n    \
         // TODO: find this thread's element from blockIdx.x, blockDim.x and threadIdx.x, and compute it.\n}}\n",
        first_output(spec),
        spec.about_arrays("//"),
        spec.function.get_ref(),
        spec.all().map(declare).chain(sizes).collect::<Vec<_>>().join(", ")
    )
}
