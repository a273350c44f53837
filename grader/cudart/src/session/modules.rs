//! The kernels and variables that the compiler's constructors register, and loading them on first need.

use std::rc::Rc;

use parlab_cuda::FindingKind;
use parlab_sim::{self as sim, HostMemory};

use super::memory::MARGIN_BYTES;
use super::state::{Allocation, Binary, Function, Kind, Loaded, Session, Variable};
use crate::code::DeviceCode;

use crate::status::{Outcome, Status};

impl Session {
    pub(super) fn register_code(&mut self, binary: u64, address: u64) -> Outcome {
        let header = self.read(address, DeviceCode::HEADER_BYTES as u64)?;
        let body = DeviceCode::body_bytes(&header)
            .map(|bytes| self.read(address + header.len() as u64, bytes as u64));
        let Some(code) = body.transpose()?.and_then(|body| DeviceCode::decode(&body)) else {
            return Err(self.stop_for(
                "a part of this program was compiled for a card; remove its object files, as `make clean` does, and build it again",
            ));
        };
        self.places.library_folders.extend(code.library_folders.iter().cloned());
        self.log().compiler.clone_from(&code.compiler);
        self.per_thread_stream |= code.per_thread_stream;
        self.binaries.insert(binary, Binary { code, loaded: None });
        self.is_loaded = false;
        Ok(())
    }

    pub(super) fn register_kernel(&mut self, binary: u64, stub: u64, name: (u64, u64)) -> Outcome {
        let symbol = self.read_text(name)?;
        let mut kernels = self.binaries.get(&binary).into_iter().flat_map(|binary| &binary.code.kernels);
        if let Some(kernel) = kernels.find(|kernel| kernel.symbol == symbol).cloned() {
            self.functions.entry(stub).or_insert(Function {
                binary,
                kernel,
                allowed_shared: None,
                checking_effort: 0,
            });
        }
        Ok(())
    }

    pub(super) fn register_variable(
        &mut self,
        binary: u64,
        shadow: u64,
        name: (u64, u64),
        is_managed: bool,
    ) -> Outcome {
        let name = self.read_text(name)?;
        let mirrored = self
            .binaries
            .get(&binary)
            .map(|binary| &binary.code)
            .filter(|code| code.mirrored.contains(&name));
        if let Some(value) = mirrored.and_then(|code| first_value(code, &name)) {
            self.write(shadow, &value)?;
        }
        self.variables.entry(shadow).or_insert(Variable {
            binary,
            name,
            is_managed,
            address: None,
            shared: None,
        });
        Ok(())
    }

    pub(super) fn load(&mut self) -> Outcome {
        if std::mem::replace(&mut self.is_loaded, true) {
            return Ok(());
        }
        let waiting = self.binaries.iter().filter(|(_, binary)| binary.loaded.is_none());
        let (together, apart): (Vec<_>, Vec<_>) =
            waiting.map(|(&key, _)| key).partition(|key| self.binaries[key].code.relocatable);
        for group in apart.chunks(1).chain([&together[..]]).filter(|group| !group.is_empty()) {
            self.load_together(group).map_err(|reason| self.stop_for(&reason))?;
            group.iter().try_for_each(|&binary| self.load_on_card(binary))?;
        }
        let unplaced = self.variables.iter().filter(|(_, variable)| variable.address.is_none());
        unplaced
            .map(|(&shadow, _)| shadow)
            .collect::<Vec<_>>()
            .into_iter()
            .try_for_each(|shadow| self.place(shadow))
    }

    fn load_together(&mut self, group: &[u64]) -> Result<(), String> {
        let codes: Vec<_> = group.iter().map(|key| &self.binaries[key].code).collect();
        let name_of = |part: usize, file: &str| {
            self.places.name(file, &codes[part].folder, &codes[part].library_folders)
        };
        let link = |text: fn(&DeviceCode) -> &str| {
            let parts: Vec<_> = codes.iter().map(|&code| text(code)).collect();
            sim::Module::link(&parts, &name_of).map_err(|error| {
                format!("the simulator cannot read the compiler's output ({error}); run this on a card")
            })
        };
        let (debug, optimised) = (link(|code| &code.debug_ptx)?, link(|code| &code.ptx)?);
        let id = self.machine.load_both(&debug, &optimised).map_err(|error| error.to_string())?;
        for (part, key) in group.iter().enumerate() {
            let loaded = Loaded { id, debug: debug.clone(), optimised: optimised.clone(), part };
            self.binaries.entry(*key).and_modify(|binary| binary.loaded = Some(loaded));
        }
        Ok(())
    }

    /// Enters a variable among the allocations, and lets the host reach it if it is managed.
    fn place(&mut self, shadow: u64) -> Outcome {
        let Variable { binary, name, is_managed, shared, .. } = &self.variables[&shadow];
        let Some(Binary { code, loaded: Some(loaded) }) = self.binaries.get(binary) else { return Ok(()) };
        let Ok(symbol) = self.machine.symbol(loaded.id, &loaded.debug.name_in_part(loaded.part, name)) else {
            return Ok(());
        };
        let plain_name: Rc<str> = sim::source_name(name).into();
        let (mut shared, is_managed) = (shared.clone(), *is_managed);
        let (start, kind) = if self.is_on_card() {
            (self.variable_on_card(shadow)?, Kind::Variable)
        } else if is_managed {
            let (mut memory, start) =
                shared.map_or_else(|| self.share(symbol.bytes as usize, MARGIN_BYTES), Ok)?;
            let initial = self.machine.contents(symbol.address);
            memory.bytes_mut()[..initial.len()].copy_from_slice(initial);
            shared = Some((memory.clone(), start));
            self.machine.move_to_host(symbol.address, start, Box::new(memory), MARGIN_BYTES as u64);
            self.store(shadow, start)?;
            (start, Kind::ManagedVariable)
        } else if code.mirrored.contains(name) {
            self.machine.map_host(symbol.address, shadow);
            self.mirrored.push(shadow);
            (shadow, Kind::ManagedVariable)
        } else {
            (symbol.address, Kind::Variable)
        };
        let made = Rc::clone(&self.call);
        let allocation =
            Allocation { start, bytes: symbol.bytes, kind, name: Some(plain_name), made, freed: None };
        self.allocations.insert(start, allocation);
        self.variables
            .entry(shadow)
            .and_modify(|variable| (variable.address, variable.shared) = (Some(start), shared));
        Ok(())
    }

    /// The variable that the host's `shadow` stands for.
    pub(super) fn symbol(&mut self, shadow: u64) -> Outcome<Allocation> {
        self.load()?;
        let start = self.variables.get(&shadow).and_then(|variable| variable.address).unwrap_or(shadow);
        let is_variable = |found: &&Allocation| found.kind == Kind::ManagedVariable || start != shadow;
        self.allocations.get(&start).filter(is_variable).cloned().ok_or_else(|| {
            let message = format!(
                "{} is given something that is no `__device__` or `__constant__` variable. Pass the variable itself, \
                 without quotes and without `&`.",
                self.call.name
            );
            self.refuse(Status::InvalidSymbol, FindingKind::InvalidCall, message)
        })
    }
}

/// What a variable holds at first. Its own module cannot be loaded yet, since other files may still be linked to it.
fn first_value(code: &DeviceCode, name: &str) -> Option<Vec<u8>> {
    let mut machine = sim::Machine::default();
    let module = machine.load(&sim::Module::parse(&code.ptx, "").ok()?).ok()?;
    Some(machine.contents(machine.symbol(module, name).ok()?.address).to_vec())
}
