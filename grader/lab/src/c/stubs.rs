//! The stubs in C, C++ and CUDA C++: a lab's own, or else ones that are written from its `[problem]` table.

use parlab_base::error::Result;
use parlab_reference::Values;

use super::declaration::{HEADER, Interface, Slot};
use crate::custom::evaluate::evaluate;
use crate::custom::parameter::Parameter;
use crate::custom::spec::ProblemSpec;
use crate::lab::Lab;
use crate::language::Language;
use crate::layout::STUB;
use crate::track::Track;

impl Lab {
    pub fn c_interface(&self) -> Interface {
        Interface::new(&self.problem.signature(), self.problem.distributed())
    }

    /// A file of the stub, if the lab has it or the built-in lab of its kind does. A stub in C serves C++ too.
    pub fn c_stub_file(&self, name: &str) -> Result<Option<String>> {
        let built_in = self.catalog.built_in(self.manifest.kind.get_ref());
        for folder in [Some(&self.folder), built_in.as_ref()].into_iter().flatten() {
            for name in [name, name.strip_suffix("pp").unwrap_or(name)] {
                if let Some(text) = folder.text(&format!("{STUB}/{name}"))? {
                    return Ok(Some(text));
                }
            }
        }
        Ok(None)
    }

    /// The main file of `track`.
    pub(crate) fn c_stub(&self, track: Track, language: Language) -> Result<String> {
        let written = || match self.problem.custom().map(|custom| &custom.spec) {
            Some(spec) if track == Track::Gpu => with_kernel(spec, &self.c_interface()),
            spec => format!(
                "// The {track} track. README.md has the definition and the tasks.\n\n#include \"{HEADER}\"\n\n{}{} {{\n    // TODO\n{}}}\n",
                spec.map(|spec| spec.about_arrays("//")).unwrap_or_default(),
                self.c_interface().declaration(),
                if self.c_interface().returned.is_some() { "    return 0;\n" } else { "" }
            ),
        };
        Ok(self.c_stub_file(&language.main_file(track))?.unwrap_or_else(written))
    }
}

/// The number of an array's elements, as an expression.
fn length(array: &Parameter) -> String {
    if array.needs_own_length() {
        return array.length_name();
    }
    let axes = array.shape.iter().map(|axis| {
        axis.as_name().map_or_else(|| evaluate(axis, &Values::default()).to_string(), str::to_owned)
    });
    axes.collect::<Vec<_>>().join(" * ")
}

fn with_kernel(spec: &ProblemSpec, interface: &Interface) -> String {
    let (mut before, mut after, mut frees) = (String::new(), String::new(), String::new());
    let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
    for parameter in &interface.parameters {
        let (name, element) = (&parameter.name, parameter.element.trim_start_matches("const "));
        let Some(array) = spec.named(name).filter(|_| matches!(parameter.slot, Slot::Array(_))) else {
            parameters.push(format!("{} {name}", element.replace("size_t", "int")));
            arguments.push(name.clone());
            continue;
        };
        parameters.push(format!("{} *{name}", parameter.element));
        arguments.push(format!("{name}_on_gpu"));
        let bytes = format!("{} * sizeof *{name}", length(array));
        before += &format!("    {element} *{name}_on_gpu;\n    cudaMalloc(&{name}_on_gpu, {bytes});\n");
        if array.is_read() {
            before += &format!("    cudaMemcpy({name}_on_gpu, {name}, {bytes}, cudaMemcpyHostToDevice);\n");
        }
        if array.is_written() {
            after += &format!("    cudaMemcpy({name}, {name}_on_gpu, {bytes}, cudaMemcpyDeviceToHost);\n");
        }
        frees += &format!("    cudaFree({name}_on_gpu);\n");
    }
    if interface.returned.is_some() {
        parameters.push("unsigned *filled".to_owned());
        arguments.push("filled_on_gpu".to_owned());
        before += "    unsigned filled, *filled_on_gpu;\n    cudaMalloc(&filled_on_gpu, sizeof filled);\n    cudaMemset(filled_on_gpu, 0, sizeof filled);\n";
        after += "    cudaMemcpy(&filled, filled_on_gpu, sizeof filled, cudaMemcpyDeviceToHost);\n";
        frees += "    cudaFree(filled_on_gpu);\n    return filled;\n";
    }
    let (output, threads) =
        spec.outputs().next().map(|output| (output.name.as_str(), length(output))).unwrap_or_default();
    format!(
        "// The gpu track. README.md has the definition and the tasks.\n\n#include \"{HEADER}\"\n\n{about}\
         __global__ void {function}_kernel({parameters}) {{\n    \
         // TODO: find this thread's element from blockIdx.x, blockDim.x and threadIdx.x, and compute it.\n}}\n\n\
         // The host's side works as it is. It starts at least one thread for each element of `{output}`.\n\
         {declaration} {{\n{before}\n    {function}_kernel<<<({threads} + 255) / 256, 256>>>({arguments});\n\n{after}{frees}}}\n",
        about = spec.about_arrays("//"),
        function = interface.function,
        parameters = parameters.join(", "),
        declaration = interface.declaration(),
        arguments = arguments.join(", "),
    )
}
