//! Loading a module: its `__device__` and `__constant__` variables.

use super::{Build, LoadedModule, Machine, ModuleId, Symbol};
use crate::memory::{BufferKind, Word, address};
use crate::ptx::{Initial, Space, Variable, source_name};
use crate::{Error, Module, limits};

impl Machine {
    /// Loads a module, giving it its own `__constant__` and `__device__` variables.
    pub fn load(&mut self, module: &Module) -> Result<ModuleId, Error> {
        let main = self.place_variables(module)?;
        self.modules.push(LoadedModule { main, optimised: None, interchangeable: false });
        Ok(ModuleId(self.modules.len() as u32 - 1))
    }

    /// Loads two builds of one source, which share their variables. Checks run on the first, and all else on the
    /// second: the counters, and the blocks of a large launch.
    pub fn load_both(&mut self, debug: &Module, optimised: &Module) -> Result<ModuleId, Error> {
        let main = self.place_variables(debug)?;
        let mut other = self.place_variables(optimised)?;
        // The addresses of functions differ from build to build, as do those of variables that are not shared.
        let mut interchangeable = !debug.takes_addresses() && !optimised.takes_addresses();
        for (variable, buffer) in optimised.variables().iter().zip(&mut other.variables) {
            let namesake = placed(debug, &main.variables).find(|(other, _)| other.name == variable.name);
            let (Some(own), Some((_, shared))) = (*buffer, namesake) else { continue };
            let contents = |buffer: usize| {
                let bytes = &self.global.buffers[buffer].bytes;
                bytes.data(0..bytes.len())
            };
            if contents(own) == contents(shared) {
                self.global.free(own);
                *buffer = Some(shared);
            } else {
                // Each build numbers its string literals in its own way.
                interchangeable &= variable.name.contains('$');
            }
        }
        // The addresses in what is not shared must be those of the variables that now are.
        self.initialize(optimised, &other.variables);
        self.modules.push(LoadedModule { main, optimised: Some(other), interchangeable });
        Ok(ModuleId(self.modules.len() as u32 - 1))
    }

    fn place_variables(&mut self, module: &Module) -> Result<Build, Error> {
        let constants = module.variables().iter().filter(|variable| variable.space == Space::Const);
        let bytes = constants.map(|variable| u64::from(variable.bytes)).sum::<u64>();
        let limit = limits::MAX_CONSTANT_BYTES;
        if bytes > limit {
            let reason =
                format!("the file has {bytes} bytes of __constant__ variables, but a card allows {limit}");
            return Err(Error::InvalidLaunch(reason));
        }
        let buffers = module.variables().iter().map(|variable| {
            let kind = match variable.space {
                Space::Global => BufferKind::Variable,
                Space::Const => BufferKind::Constant,
                _ => return Ok(None),
            };
            self.global.allocate(variable.bytes.into(), source_name(&variable.name), kind).map(Some)
        });
        let buffers = buffers.collect::<Result<Vec<_>, _>>()?;
        self.initialize(module, &buffers);
        Ok(Build { module: module.clone(), variables: buffers })
    }

    fn initialize(&mut self, module: &Module, buffers: &[Option<usize>]) {
        let address_of = |name: &str| {
            let variable = placed(module, buffers)
                .find(|(variable, _)| variable.name == name)
                .map(|(_, buffer)| address::of_buffer(buffer));
            variable.or(module.function_named(name).map(address::of_function)).unwrap_or(0)
        };
        for (variable, buffer) in placed(module, buffers) {
            let offsets = (0..variable.bytes as usize).step_by(variable.ty.bytes() as usize);
            for (offset, initial) in offsets.zip(&variable.init) {
                let value = match initial {
                    Initial::Number(number) => number.bits(variable.ty),
                    Initial::Address { name, offset, byte } => {
                        address_of(name).wrapping_add_signed(*offset) >> (8 * byte.unwrap_or(0))
                    }
                };
                self.global.buffers[buffer].bytes.write(
                    offset,
                    variable.ty.bytes(),
                    Word { value, unset: 0 },
                );
            }
        }
    }

    /// The address and size of a `__constant__` or `__device__` variable, for `write` and `read`.
    pub fn symbol(&self, module: ModuleId, name: &str) -> Result<Symbol, Error> {
        let build = &self.modules.get(module.0 as usize).ok_or(Error::InvalidHandle("module"))?.main;
        let variables = || placed(&build.module, &build.variables);
        let found = variables()
            .find(|(variable, _)| variable.name == name)
            .or_else(|| variables().find(|(variable, _)| source_name(&variable.name) == name));
        let Some((variable, buffer)) = found else {
            let names = variables().map(|(variable, _)| source_name(&variable.name));
            let known = names.filter(|name| !name.starts_with(['$', '_'])).map(str::to_owned).collect();
            return Err(Error::NoSuchSymbol { name: name.to_owned(), known });
        };
        Ok(Symbol { address: address::of_buffer(buffer), bytes: variable.bytes.into() })
    }
}

/// The module's variables that have a buffer, each with it.
fn placed<'a>(module: &'a Module, buffers: &[Option<usize>]) -> impl Iterator<Item = (&'a Variable, usize)> {
    module.variables().iter().zip(buffers).filter_map(|(variable, buffer)| Some((variable, (*buffer)?)))
}
