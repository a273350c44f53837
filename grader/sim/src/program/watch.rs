//! A program's listing, and the operations at which a recording takes note of something.

use super::ir::Program;
use super::op::OpKind;
use super::register::Register;
use crate::listing::{Instruction, Listing, Loop, Operand};
use crate::ptx::{self, Space, Unit};

/// Instructions whose first operand is no destination.
const WRITE_NOTHING: [&str; 12] =
    ["st", "red", "bra", "brx", "bar", "barrier", "call", "cp", "sust", "nanosleep", "prefetch", "prefetchu"];

pub(crate) struct Watched {
    pub listing: Listing,
    /// For each operation.
    pub points: Vec<WatchPoint>,
    /// For each loop of the listing.
    pub loops: Vec<LoopExits>,
}

#[derive(Clone, Default)]
pub(crate) struct WatchPoint {
    /// The basic block that begins here.
    pub enters: Option<u32>,
    /// The loop that this block is the header of, and those that it leads into.
    pub heads: Option<usize>,
    pub precedes: Vec<usize>,
    /// The loops that this comparison may end, each with the comparison's place among its own.
    pub tests: Vec<(usize, usize)>,
    pub instruction: u32,
    /// The next operation that has something to note.
    pub next: usize,
}

#[derive(Default)]
pub(crate) struct LoopExits {
    /// The width of each comparison of integers that may end the loop.
    pub test_bits: Vec<u32>,
    /// Whether something else may end it too.
    pub has_other_exit: bool,
    /// The integers that it carries from one iteration to the next, with their widths.
    pub counters: Vec<(Register, u32)>,
}

pub(crate) fn watch(unit: &Unit, program: &Program) -> Watched {
    let (mut instructions, mut register_bits, mut entries) = (Vec::new(), Vec::new(), Vec::new());
    let mut ops = Vec::new();
    for routine in &program.routines {
        let function = &unit.functions[routine.function];
        let (first, first_register) = (instructions.len(), register_bits.len() as u32);
        entries.push(first);
        register_bits
            .extend(function.registers.iter().map(|&ty| if ty == ptx::Type::Pred { 1 } else { ty.bits() }));
        for (index, starts) in routine.starts.windows(2).enumerate() {
            let mut instruction = describe(unit, function, index, first_register);
            instruction.line = program.line(program.ops[starts[0]].site);
            instruction.target = instruction.target.map(|target| first + target);
            instructions.push(instruction);
            ops.push(starts[0]..starts[1]);
        }
    }
    let listing = Listing::new(instructions, register_bits, &entries);
    let mut points = vec![WatchPoint::default(); program.ops.len()];
    for (index, ops) in (0..).zip(&ops) {
        points[ops.clone()].iter_mut().for_each(|point| point.instruction = index);
    }
    let start_of = |block: usize| ops[listing.blocks[block].instructions.start].start;
    (0..listing.blocks.len()).for_each(|block| points[start_of(block)].enters = Some(block as u32));
    let predecessors = listing.predecessors();
    let mut loops = Vec::new();
    for (index, body) in listing.loops.iter().enumerate() {
        points[start_of(body.header)].heads = Some(index);
        for &block in predecessors[body.header].iter().filter(|block| !body.blocks.contains(block)) {
            points[start_of(block)].precedes.push(index);
        }
        let (tests, has_other_exit) = exit_tests(&listing, body);
        let mut exits = LoopExits { has_other_exit, ..LoopExits::default() };
        for test in tests {
            let compares = |&pc: &usize| matches!(program.ops[pc].kind, OpKind::Compute { .. });
            let Some(pc) = ops[test].clone().find(compares) else { continue };
            points[pc].tests.push((index, exits.test_bits.len()));
            let has_width = |bits: &u32| listing.instructions[test].name.ends_with(&bits.to_string());
            exits.test_bits.push([16, 64].into_iter().find(has_width).unwrap_or(32));
        }
        for at in body.blocks.iter().flat_map(|&block| listing.blocks[block].instructions.clone()) {
            let instruction = &listing.instructions[at];
            if let Some(OpKind::Move { to, .. } | OpKind::Compute { to, .. }) =
                program.ops[ops[at].clone()].last().map(|op| &op.kind)
                && let [written] = instruction.writes[..]
                && let bits @ 16.. = listing.register_bits[written as usize]
                && !instruction.is_float()
                && program.routines.iter().any(|routine| routine.lasting.contains(to))
                && !exits.counters.contains(&(*to, bits))
            {
                exits.counters.push((*to, bits));
            }
        }
        loops.push(exits);
    }
    let mut next = usize::MAX;
    for (pc, point) in points.iter_mut().enumerate().rev() {
        point.next = next;
        if point.enters.is_some() || !point.tests.is_empty() {
            next = pc;
        }
    }
    Watched { listing, points, loops }
}

/// The comparisons of integers on which a loop's exits depend, and whether they depend on more.
fn exit_tests(listing: &Listing, body: &Loop) -> (Vec<usize>, bool) {
    let leaves = |&&block: &&usize| {
        let successors = &listing.blocks[block].successors;
        successors.iter().any(|next| !body.blocks.contains(next))
            || matches!(listing.last_of(block).opcode(), "ret" | "exit")
    };
    let mut predicates: Vec<_> =
        body.blocks.iter().filter(leaves).filter_map(|&block| listing.last_of(block).guard).collect();
    let (mut tests, mut has_other_exit, mut done) = (Vec::new(), false, 0);
    while let Some(&predicate) = predicates.get(done) {
        done += 1;
        let within = body.blocks.iter().flat_map(|&block| listing.blocks[block].instructions.clone());
        for at in within.filter(|&at| listing.instructions[at].writes.contains(&predicate)) {
            let instruction = &listing.instructions[at];
            match instruction.opcode() {
                "setp" if !instruction.is_float() && instruction.reads.len() == 2 => tests.push(at),
                "and" | "or" | "not" | "mov" => {
                    let new: Vec<_> =
                        instruction.sources().filter(|other| !predicates.contains(other)).collect();
                    predicates.extend(new);
                }
                _ => has_other_exit = true,
            }
        }
    }
    (tests, has_other_exit)
}

fn describe(unit: &Unit, function: &ptx::Function, index: usize, first_register: u32) -> Instruction {
    let source = &function.instructions[index];
    let mut instruction = Instruction {
        name: source.name.clone(),
        forbids_unrolling: function.not_unrolled.contains(&index),
        ..Instruction::default()
    };
    let flat = |operand| {
        let mut parts = Vec::new();
        flatten(unit, function, operand, first_register, &mut parts);
        parts
    };
    let writes = !WRITE_NOTHING.contains(&instruction.opcode()) || instruction.has("red");
    instruction.guard = source.guard.iter().flat_map(flat).find_map(Operand::register);
    for (position, operand) in source.operands.iter().enumerate() {
        match operand {
            ptx::Operand::Name(label) if instruction.opcode() == "bra" => {
                instruction.target = function.label(source.scope, label);
            }
            ptx::Operand::Name(name) if instruction.opcode() == "call" => {
                instruction.callee = Some(name.clone())
            }
            ptx::Operand::Address(base, offset) => {
                let mut parts = flat(base).into_iter();
                instruction.address = parts.next().map(|base| (base, *offset));
                instruction.reads.extend(parts);
            }
            _ if position == 0 && writes => {
                instruction.writes = flat(operand).into_iter().filter_map(Operand::register).collect();
            }
            _ => instruction.reads.extend(flat(operand)),
        }
    }
    instruction
}

fn flatten(
    unit: &Unit,
    function: &ptx::Function,
    operand: &ptx::Operand,
    first: u32,
    parts: &mut Vec<Operand>,
) {
    match operand {
        ptx::Operand::Register(index) | ptx::Operand::FramePointer(index) => {
            parts.push(Operand::Register(first + *index as u32));
        }
        ptx::Operand::Number(number) => parts.push(Operand::Number(number.bits(ptx::Type::B64) as i64)),
        ptx::Operand::Variable(index, _) => {
            let is_argument = function.kernel && function.params.contains(index);
            let is_passed = unit.variables[*index].space == Space::Param && !is_argument;
            parts.push(if is_passed { Operand::OfThread } else { Operand::Variable(*index) });
        }
        ptx::Operand::Name(name) => {
            let of_block = ["%ctaid", "%ntid", "%nctaid"].iter().any(|stem| name.starts_with(stem));
            parts.push(if of_block { Operand::OfBlock } else { Operand::OfThread });
        }
        ptx::Operand::Not(inner) | ptx::Operand::Address(inner, _) => {
            flatten(unit, function, inner, first, parts)
        }
        ptx::Operand::List(list) => list.iter().for_each(|part| flatten(unit, function, part, first, parts)),
    }
}
