//! A parsed PTX module and the signatures of its kernels.

use std::sync::{Arc, OnceLock};

use crate::program::{self, CallGraph, Program, Watched};
use crate::ptx::{self, Unit};
use crate::{Error, ParseError};

/// A PTX module, ready to load. Cloning it is cheap.
#[derive(Clone)]
pub struct Module(Arc<ParsedModule>);

struct ParsedModule {
    unit: Unit,
    graph: CallGraph,
    kernels: Vec<Kernel>,
    /// For each kernel, its function, and its translation once it has been launched.
    programs: Vec<(usize, OnceLock<Program>)>,
    /// For each kernel that has been sampled.
    watched: Vec<OnceLock<Arc<Watched>>>,
}

/// A kernel's signature.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// Its name in the PTX, mangled unless it is `extern "C"`.
    pub name: String,
    /// Its name in the source, without namespace, template arguments or parameters.
    pub source_name: String,
    /// The name of the file whose lines are reported.
    pub file: String,
    /// Its parameters, in order.
    pub params: Vec<Param>,
    /// Bytes of the `__shared__` variables that it can reach.
    pub static_shared_bytes: u32,
    /// The most threads in a block that its `__launch_bounds__` allow.
    pub max_threads: Option<u32>,
    /// The one shape of block that it accepts, if it says so.
    pub required_block: Option<[u32; 3]>,
}

/// One parameter of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Param {
    /// Its size in bytes.
    pub bytes: u32,
    /// Where it lies among the kernel's arguments.
    pub offset: u32,
}

impl Module {
    /// Reads PTX. Lines are reported in the file whose `.file` path ends in `source_name`, or failing
    /// that in the file that holds the first kernel. Unknown instructions are no error until they run.
    pub fn parse(ptx: &str, source_name: &str) -> Result<Self, ParseError> {
        Self::parse_with_headers(ptx, source_name, &[])
    }

    /// The same for a source that includes `headers` of the user's own. Their lines are reported as [`Module::link`] says.
    pub fn parse_with_headers(ptx: &str, source_name: &str, headers: &[&str]) -> Result<Self, ParseError> {
        let mut unit = ptx::parse(ptx)?;
        unit.user_files.insert(unit.file_named(source_name), source_name.to_owned());
        for (&file, path) in &unit.files {
            let named = headers.iter().filter(|name| std::path::Path::new(path).ends_with(name));
            unit.user_files.extend(named.max_by_key(|name| name.len()).map(|&name| (file, name.to_owned())));
        }
        Ok(Self::new(unit, source_name))
    }

    /// Reads the PTX of several source files as one module. `name_of` is given the number of a part and one of its
    /// `.file` paths, and returns that file's name if it is the user's own.
    ///
    /// A debug build reports lines in all those files. Any other reports each kernel's lines in its own file.
    pub fn link(parts: &[&str], name_of: &dyn Fn(usize, &str) -> Option<String>) -> Result<Self, ParseError> {
        let units = parts.iter().enumerate().map(|(part, text)| {
            let mut unit = ptx::parse(text)?;
            unit.user_files =
                unit.files.iter().filter_map(|(&file, path)| Some((file, name_of(part, path)?))).collect();
            Ok(unit)
        });
        Ok(Self::new(ptx::link(units.collect::<Result<_, _>>()?)?, ""))
    }

    /// The name in a linked module of what one of its parts calls `name`.
    pub fn name_in_part(&self, part: usize, name: &str) -> String {
        let (unit, own) = (&self.0.unit, format!("{name}{}{part}", ptx::PART_MARK));
        let mut names = unit
            .functions
            .iter()
            .map(|function| &function.name)
            .chain(unit.variables.iter().map(|variable| &variable.name));
        if part > 0 && names.any(|known| *known == own) { own } else { name.to_owned() }
    }

    /// `source_name` is the file of a kernel that has none of the user's lines.
    fn new(unit: Unit, source_name: &str) -> Self {
        let graph = CallGraph::new(&unit);
        let entries = (0..unit.functions.len()).filter(|&index| unit.functions[index].kernel);
        let kernels = entries.clone().map(|index| Kernel::new(&unit, &graph, index, source_name)).collect();
        let watched = entries.clone().map(|_| OnceLock::new()).collect();
        let programs = entries.map(|index| (index, OnceLock::new())).collect();
        Self(Arc::new(ParsedModule { unit, graph, kernels, programs, watched }))
    }

    /// The kernel with this PTX name, or the only one with this source name.
    pub fn kernel(&self, name: &str) -> Result<&Kernel, Error> {
        self.position(name).map(|index| &self.0.kernels[index])
    }

    fn position(&self, name: &str) -> Result<usize, Error> {
        let kernels = &self.0.kernels;
        let namesakes: Vec<_> =
            (0..kernels.len()).filter(|&index| kernels[index].source_name == name).collect();
        let exact = kernels.iter().position(|kernel| kernel.name == name);
        exact.or(namesakes.first().copied().filter(|_| namesakes.len() == 1)).ok_or_else(|| {
            let shown = |kernel: &Kernel| {
                if namesakes.is_empty() { kernel.source_name.clone() } else { kernel.name.clone() }
            };
            Error::NoSuchKernel { name: name.to_owned(), known: kernels.iter().map(shown).collect() }
        })
    }

    pub(crate) fn program(&self, name: &str) -> Result<(&Kernel, &Program), Error> {
        let index = self.position(name)?;
        let ParsedModule { unit, graph, kernels, programs, .. } = &*self.0;
        let (function, program) = &programs[index];
        Ok((&kernels[index], program.get_or_init(|| program::translate(unit, graph, *function))))
    }

    pub(crate) fn watched(&self, name: &str) -> Result<Arc<Watched>, Error> {
        let (_, program) = self.program(name)?;
        let watch = || Arc::new(program::watch(&self.0.unit, program));
        Ok(Arc::clone(self.0.watched[self.position(name)?].get_or_init(watch)))
    }

    pub(crate) fn variables(&self) -> &[ptx::Variable] {
        &self.0.unit.variables
    }

    /// True if it takes a function's address, or gives a variable an address as its first value.
    pub(crate) fn takes_addresses(&self) -> bool {
        let mut values = self.variables().iter().flat_map(|variable| &variable.init);
        !self.0.graph.indirect.is_empty() || values.any(|value| matches!(value, ptx::Initial::Address { .. }))
    }

    pub(crate) fn function_named(&self, name: &str) -> Option<usize> {
        self.0.graph.by_name.get(name).copied()
    }
}

impl std::fmt::Debug for Module {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Module").field("kernels", &self.0.kernels).finish_non_exhaustive()
    }
}

impl Kernel {
    fn new(unit: &Unit, graph: &CallGraph, index: usize, file: &str) -> Self {
        let (function, reachable) = (&unit.functions[index], graph.reachable(index));
        let placed = function.params.iter().zip(program::parameter_offsets(unit, function));
        let params = placed.map(|(&param, offset)| Param { bytes: unit.variables[param].bytes, offset });
        Self {
            name: function.name.clone(),
            source_name: ptx::source_name(&function.name).to_owned(),
            file: unit.home_of(&reachable).map_or(file, |home| &unit.user_files[&home]).to_owned(),
            params: params.collect(),
            static_shared_bytes: program::shared_arrays(unit, &reachable).1,
            max_threads: function.max_threads,
            required_block: function.required_block,
        }
    }
}
