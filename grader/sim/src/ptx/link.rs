//! Joins the modules of several source files into one, as a device linker does.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::ast::{Initial, Operand, Space, Unit};
use super::names::PART_MARK;
use crate::ParseError;

/// Each part keeps to its own definition of a name, and otherwise finds that of the first part to have one.
pub(crate) fn link(parts: Vec<Unit>) -> Result<Unit, ParseError> {
    let mut whole = Unit::default();
    for (number, mut part) in parts.into_iter().enumerate() {
        if number > 0 {
            rename_twins(&whole, &mut part, number);
            renumber(&whole, &mut part);
        }
        whole.debug |= part.debug;
        whole.functions.append(&mut part.functions);
        whole.variables.append(&mut part.variables);
        whole.locals.extend(part.locals);
        whole.files.append(&mut part.files);
        whole.user_files.append(&mut part.user_files);
    }
    resolve_externals(&mut whole).map(|()| whole)
}

fn for_each_operand(unit: &mut Unit, mut visit: impl FnMut(&mut Operand)) {
    fn descend(operand: &mut Operand, visit: &mut impl FnMut(&mut Operand)) {
        match operand {
            Operand::Not(inner) | Operand::Address(inner, _) => descend(inner, visit),
            Operand::List(parts) => parts.iter_mut().for_each(|part| descend(part, visit)),
            leaf => visit(leaf),
        }
    }
    let instructions = unit.functions.iter_mut().flat_map(|function| &mut function.instructions);
    instructions
        .flat_map(|instruction| &mut instruction.operands)
        .for_each(|operand| descend(operand, &mut visit));
}

fn defined_names(unit: &Unit) -> impl Iterator<Item = &String> {
    let named = unit
        .variables
        .iter()
        .filter(|variable| !variable.external && !matches!(variable.space, Space::Shared | Space::Param));
    named.map(|variable| &variable.name).chain(unit.functions.iter().map(|function| &function.name))
}

fn rename_twins(whole: &Unit, part: &mut Unit, number: usize) {
    let taken: HashSet<_> = defined_names(whole).collect();
    let twins: HashSet<_> = defined_names(part).filter(|name| taken.contains(name)).cloned().collect();
    let rename = |name: &mut String| {
        if twins.contains(name) {
            *name += &format!("{PART_MARK}{number}");
        }
    };
    part.functions.iter_mut().for_each(|function| rename(&mut function.name));
    for variable in &mut part.variables {
        rename(&mut variable.name);
        for value in &mut variable.init {
            if let Initial::Address { name, .. } = value {
                rename(name);
            }
        }
    }
    part.locals =
        part.locals.drain().map(|(mut name, locals)| (rename(&mut name), (name, locals)).1).collect();
    for_each_operand(part, |operand| {
        if let Operand::Name(name) = operand {
            rename(name);
        }
    });
}

/// Moves the numbers of its variables and files past those of `whole`.
fn renumber(whole: &Unit, part: &mut Unit) {
    let (variables, files) =
        (whole.variables.len(), whole.files.last_key_value().map_or(0, |(last, _)| *last));
    let moved = |file: u32| file.saturating_add(files);
    for_each_operand(part, |operand| {
        if let Operand::Variable(index, _) = operand {
            *index += variables;
        }
    });
    for function in &mut part.functions {
        function.params.iter_mut().chain(&mut function.results).for_each(|index| *index += variables);
        for location in &mut function.locations {
            location
                .inlined_at
                .iter_mut()
                .chain([&mut location.at])
                .for_each(|(file, ..)| *file = moved(*file));
        }
    }
    for table in [&mut part.files, &mut part.user_files] {
        *table = std::mem::take(table)
            .into_iter()
            .map(|(file, name)| (moved(file), name))
            .collect::<BTreeMap<_, _>>();
    }
}

fn resolve_externals(unit: &mut Unit) -> Result<(), ParseError> {
    let in_memory = (0..unit.variables.len())
        .filter(|&index| matches!(unit.variables[index].space, Space::Global | Space::Const));
    let (declared, defined): (Vec<_>, Vec<_>) = in_memory.partition(|&index| unit.variables[index].external);
    let definitions: HashMap<_, _> =
        defined.into_iter().map(|index| (unit.variables[index].name.clone(), index)).collect();
    // A declaration is left with no name and no size, so that nothing finds it.
    let mut give_up = |index: usize| {
        unit.variables[index].bytes = 0;
        std::mem::take(&mut unit.variables[index].name)
    };
    let names: HashMap<_, _> = declared.into_iter().map(|index| (index, give_up(index))).collect();
    let mut undefined = None;
    for_each_operand(unit, |operand| {
        if let Operand::Variable(index, _) = operand
            && let Some(name) = names.get(index)
        {
            match definitions.get(name) {
                Some(&definition) => *index = definition,
                None => undefined = Some(name),
            }
        }
    });
    undefined.map_or(Ok(()), |name| {
        Err(ParseError {
            ptx_line: 1,
            reason: format!("no file defines the `extern` variable `{}`", super::source_name(name)),
        })
    })
}
