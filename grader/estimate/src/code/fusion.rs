//! PTX instructions that the assembler joins into one.

use parlab_sim::listing::{Instruction, Operand};
use rustc_hash::FxHashMap;

use super::costs::{FREE, Kind, LOGIC, Op, SUM, WIDE_MULTIPLY};
use super::facts::Facts;
use crate::card::CardModel;

pub(super) fn fuse(facts: &Facts, ops: &mut [Op], card: &CardModel) {
    let mut has_absorbed = vec![false; ops.len()];
    for (at, instruction) in facts.listing.instructions.iter().enumerate() {
        for &operand in &instruction.reads {
            let Some(from) = facts.writer(operand).filter(|&from| from < at && !has_absorbed[at]) else {
                continue;
            };
            let source = &facts.listing.instructions[from];
            let readers = operand.register().map_or(&[][..], |register| &facts.readers[register as usize]);
            let is_address_sum = |&reader: &usize| facts.listing.instructions[reader].name == "add.s64";
            let scales = matches!(&source.name[..], "mul.wide.s32" | "mul.wide.u32" | "shl.b64");
            if scales && readers.iter().all(is_address_sum) {
                let wide = if source.opcode() == "mul" { WIDE_MULTIPLY } else { LOGIC.then(LOGIC) };
                if facts.is_narrow(instruction) { SUM } else { wide }.apply(&mut ops[at], card);
            } else if readers.len() > 1
                || has_absorbed[from]
                || facts.block_of[from] != facts.block_of[at]
                || !absorbs(instruction, source)
            {
                continue;
            }
            FREE.apply(&mut ops[from], card);
            has_absorbed[at] = true;
        }
    }
    for block in &facts.listing.blocks {
        join_shared_accesses(facts, ops, block.instructions.clone(), card);
    }
    (0..ops.len()).for_each(|at| join_iterations(facts, at, &mut ops[at]));
}

/// A loop with a fixed count is unrolled whole, and then one load serves several steps along a row of shared memory.
fn join_iterations(facts: &Facts, at: usize, op: &mut Op) {
    let instruction = &facts.listing.instructions[at];
    if op.kind == Kind::Load
        && instruction.has("shared")
        && !instruction.has("volatile")
        && let Some((start, step @ (4 | 8))) = instruction.address.and_then(|(base, _)| facts.induction(base))
        && op.writes.iter().map(|&register| facts.listing.register_bits[register as usize]).sum::<u32>()
            == 8 * step as u32
        && facts.alignment.of_result(start).is_some_and(|low| low.is_known())
        && facts.has_fixed_count(at)
    {
        let share = step as f64 / 16.0;
        (op.joined_bytes, op.skipped_share) = (Some(16), 1.0 - share);
        (op.slots, op.issue, op.demand) = (op.slots * share, op.issue * share, op.demand * share);
    }
}

/// A machine instruction takes three operands, and may shift or multiply on the way.
fn absorbs(consumer: &Instruction, source: &Instruction) -> bool {
    let is_bitwise =
        |it: &Instruction| matches!(it.opcode(), "and" | "or" | "xor" | "not") && !it.has("pred");
    match (consumer.opcode(), source.opcode()) {
        ("add" | "sub", "mul") if consumer.is_float() => !consumer.has("rn") && !source.has("rn"),
        _ if consumer.is_float() || source.is_float() => false,
        ("add" | "sub", "add" | "sub" | "neg") => true,
        ("add", "shl" | "shr") => matches!(source.reads[..], [_, Operand::Number(_)]),
        _ => is_bitwise(consumer) && is_bitwise(source),
    }
}

/// Accesses to neighbouring words of shared memory become one, where their alignment is certain.
fn join_shared_accesses(facts: &Facts, ops: &mut [Op], block: std::ops::Range<usize>, card: &CardModel) {
    let instructions = &facts.listing.instructions;
    let shared: Vec<_> = block.filter(|&at| instructions[at].has("shared")).collect();
    for run in shared.chunk_by(|&a, &b| instructions[a].opcode() == instructions[b].opcode()) {
        let mut free: FxHashMap<(Operand, i64, i64), usize> = FxHashMap::default();
        for &at in run.iter().filter(|&&at| matches!(ops[at].kind, Kind::Load | Kind::Store)) {
            let instruction = &instructions[at];
            let bytes = if instruction.name.ends_with("64") {
                8
            } else {
                4 * i64::from(instruction.name.ends_with("32"))
            };
            if let Some((base, offset)) = instruction.address
                && bytes > 0
                && !["v2", "v4", "volatile"].iter().any(|it| instruction.has(it))
            {
                free.insert((base, bytes, offset), at);
            }
        }
        let mut keys: Vec<_> = free.iter().map(|(&key, &at)| (at, key)).collect();
        keys.sort_unstable_by_key(|&(at, _)| at);
        for width in [16i64, 8] {
            for &(_, (base, bytes, offset)) in &keys {
                let parts: Vec<_> =
                    (0..width / bytes).map(|part| (base, bytes, offset.wrapping_add(part * bytes))).collect();
                let is_aligned = facts.alignment.of(base).is_some_and(|low| low.aligns(offset, width));
                if !is_aligned || parts.len() < 2 || !parts.iter().all(|part| free.contains_key(part)) {
                    continue;
                }
                let members: Vec<_> = parts.iter().filter_map(|part| free.remove(part)).collect();
                let ends = (members.iter().min(), members.iter().max());
                let Some(&leader) = (if ops[members[0]].kind == Kind::Load { ends.0 } else { ends.1 }) else {
                    continue;
                };
                for &member in members.iter().filter(|&&member| member != leader) {
                    let Op { sources, writes, .. } = std::mem::take(&mut ops[member]);
                    FREE.apply(&mut ops[member], card);
                    ops[leader].sources.extend(sources);
                    ops[leader].writes.extend(writes);
                }
                ops[leader].joined_bytes = Some(width as u8);
            }
        }
    }
}
