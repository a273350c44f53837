//! Which functions a kernel reaches, and where its parameters and shared arrays lie.

use std::collections::{BTreeSet, HashMap};

use super::Array;
use crate::ptx::{Function, Initial, Operand, Space, Unit, source_name};

/// Who calls whom in a module.
pub(crate) struct CallGraph {
    pub by_name: HashMap<String, usize>,
    /// The functions whose address is taken: all that a call through a pointer can reach.
    pub indirect: Vec<usize>,
    callees: Vec<Vec<usize>>,
}

/// The operand that says what a `call` calls.
pub(super) fn callee(operands: &[Operand]) -> Option<&Operand> {
    operands.iter().find(|operand| !matches!(operand, Operand::List(_)))
}

impl CallGraph {
    pub fn new(unit: &Unit) -> Self {
        let callable = unit.functions.iter().enumerate().filter(|(_, function)| !function.kernel);
        let by_name: HashMap<_, _> =
            callable.map(|(index, function)| (function.name.clone(), index)).collect();
        let in_data =
            unit.variables.iter().flat_map(|variable| &variable.init).filter_map(|value| match value {
                Initial::Address { name, .. } => Some(name),
                Initial::Number(_) => None,
            });
        let instructions = unit.functions.iter().flat_map(|function| &function.instructions);
        let in_code = instructions.filter_map(|instruction| match &instruction.operands[..] {
            [Operand::Register(_), Operand::Name(name)] => Some(name),
            _ => None,
        });
        let indirect: BTreeSet<usize> =
            in_data.chain(in_code).filter_map(|name| by_name.get(name).copied()).collect();
        let mut graph = Self { by_name, indirect: indirect.into_iter().collect(), callees: Vec::new() };
        graph.callees = unit.functions.iter().map(|function| graph.called_by(function)).collect();
        graph
    }

    fn called_by(&self, function: &Function) -> Vec<usize> {
        let mut callees = BTreeSet::new();
        for call in function.instructions.iter().filter(|instruction| instruction.name.starts_with("call")) {
            match callee(&call.operands) {
                Some(Operand::Name(name)) => callees.extend(self.by_name.get(name)),
                _ => callees.extend(&self.indirect),
            }
        }
        callees.into_iter().collect()
    }

    /// The kernel, followed by every function that it can reach.
    pub fn reachable(&self, kernel: usize) -> Vec<usize> {
        let mut found = vec![kernel];
        let mut seen = BTreeSet::from([kernel]);
        let mut next = 0;
        while let Some(&function) = found.get(next) {
            found.extend(self.callees[function].iter().filter(|&&callee| seen.insert(callee)));
            next += 1;
        }
        found
    }
}

/// The variables that a function's instructions name.
pub(super) fn mentioned(function: &Function) -> impl Iterator<Item = usize> {
    let operands = function.instructions.iter().flat_map(|instruction| &instruction.operands);
    operands.filter_map(|operand| {
        match if let Operand::Address(base, _) = operand { base } else { operand } {
            Operand::Variable(index, _) => Some(*index),
            _ => None,
        }
    })
}

/// Reserves `bytes` at the next multiple of `align` from `end`, and returns where.
pub(super) fn place(end: &mut u32, bytes: u32, align: u32) -> u32 {
    let start = end.checked_next_multiple_of(align).unwrap_or(u32::MAX);
    *end = start.saturating_add(bytes);
    start
}

/// The offset of each of a kernel's parameters.
pub(crate) fn parameter_offsets(unit: &Unit, kernel: &Function) -> Vec<u32> {
    let mut end = 0;
    let params = kernel.params.iter().map(|&index| &unit.variables[index]);
    params.map(|param| place(&mut end, param.bytes, param.align)).collect()
}

/// The shared arrays that `functions` name, each with its variable, and the size of the static ones.
/// Dynamic arrays all begin where the static ones end.
pub(crate) fn shared_arrays(unit: &Unit, functions: &[usize]) -> (Vec<(usize, Array)>, u32) {
    let named = functions.iter().flat_map(|&function| mentioned(&unit.functions[function]));
    let shared = named.filter(|&index| unit.variables[index].space == Space::Shared);
    let dynamic_last: BTreeSet<_> = shared.map(|index| (unit.variables[index].external, index)).collect();
    let mut end = 0;
    let arrays = dynamic_last.into_iter().map(|(dynamic, index)| {
        let variable = &unit.variables[index];
        let start = if dynamic {
            place(&mut end.clone(), 0, 16)
        } else {
            place(&mut end, variable.bytes, variable.align)
        };
        let name = Some(source_name(&variable.name).to_owned());
        (index, Array { name, start, bytes: (!dynamic).then_some(variable.bytes) })
    });
    (arrays.collect(), end)
}
