//! The stretches of code that the assembler orders as a whole: basic blocks, joined where a short branch has become a
//! predicate.

use parlab_sim::listing::Operand;

use super::costs::{FREE, Kind, Op};
use super::facts::Facts;
use crate::card::CardModel;

/// A branch round no more machine instructions than this is replaced by a predicate on each.
const MAX_PREDICATED_SLOTS: f64 = 7.0;
/// A counted loop of no more than this is unrolled, four times.
const MAX_UNROLLED_SLOTS: f64 = 64.0;
const UNROLLED_COPIES: usize = 4;

#[derive(Clone, Debug, Default)]
pub(crate) struct Trace {
    pub instructions: Vec<usize>,
    /// The block that follows it without a jump.
    pub falls_into: usize,
    /// How many of its iterations are ordered together, if it is a loop.
    pub copies: usize,
    /// The instructions that only the last of those keeps.
    pub overhead: Vec<usize>,
}

/// For each block, the trace that it begins. Branches that become predicates are made free.
pub(super) fn find(facts: &Facts, ops: &mut [Op], card: &CardModel) -> Vec<Option<Trace>> {
    let listing = facts.listing;
    let predecessors = listing.predecessors();
    let mut traces = vec![Some(Trace::default()); listing.blocks.len()];
    for head in 0..listing.blocks.len() {
        if traces[head].is_none() {
            continue;
        }
        let (mut members, mut last) = (vec![head], head);
        while let Some((sides, join)) =
            predicated(facts, ops, &predecessors, last).filter(|&(_, join)| join > last)
        {
            for block in sides.iter().copied().chain([last]) {
                let end = listing.blocks[block].instructions.end - 1;
                if listing.instructions[end].opcode() == "bra" {
                    FREE.apply(&mut ops[end], card);
                    ops[end].kind = Kind::Plain;
                }
            }
            members.extend(sides.into_iter().chain([join]));
            last = join;
        }
        members.iter().for_each(|&member| traces[member] = None);
        let instructions: Vec<_> =
            members.iter().flat_map(|&block| listing.blocks[block].instructions.clone()).collect();
        let repeats = listing.blocks[last].successors.contains(&head);
        let overhead = repeats.then(|| loop_overhead(facts, ops, &instructions)).flatten();
        let copies = if overhead.is_some() { UNROLLED_COPIES } else { 1 };
        traces[head] = Some(Trace {
            instructions,
            falls_into: last + 1,
            copies,
            overhead: overhead.unwrap_or_default(),
        });
    }
    traces
}

/// If the branch that ends `block` becomes a predicate: the blocks of its two sides, and where they meet.
fn predicated(
    facts: &Facts,
    ops: &[Op],
    predecessors: &[Vec<usize>],
    block: usize,
) -> Option<(Vec<usize>, usize)> {
    let blocks = &facts.listing.blocks;
    let &[one, other] = &blocks[block].successors[..] else { return None };
    let mut sides = Vec::new();
    let mut follow = |mut next: usize| {
        while let ([_], &[after]) = (&predecessors[next][..], &blocks[next].successors[..])
            && sides.len() < 4
        {
            sides.push(next);
            next = after;
        }
        next
    };
    let join = follow(one);
    if follow(other) != join || predecessors[join].len() != 2 {
        return None;
    }
    let inside = || sides.iter().flat_map(|&side| &ops[blocks[side].instructions.clone()]);
    let is_simple = inside().all(|op| matches!(op.kind, Kind::Plain | Kind::Load | Kind::Store));
    (is_simple && inside().map(|op| op.slots).sum::<f64>() <= MAX_PREDICATED_SLOTS).then_some((sides, join))
}

/// The counting instructions of a loop that the assembler unrolls.
fn loop_overhead(facts: &Facts, ops: &[Op], body: &[usize]) -> Option<Vec<usize>> {
    let instructions = &facts.listing.instructions;
    let is_kept = |&at: &usize| instructions[at].forbids_unrolling || ops[at].kind == Kind::Routine;
    if body.iter().any(is_kept) || body.iter().map(|&at| ops[at].slots).sum::<f64>() > MAX_UNROLLED_SLOTS {
        return None;
    }
    let steps = |&at: &usize| {
        let instruction = &instructions[at];
        instruction.opcode() == "add"
            && !instruction.is_float()
            && matches!(instruction.reads[..], [Operand::Register(own), Operand::Number(_)] if instruction.writes == [own])
    };
    let mut overhead: Vec<_> = body.iter().copied().filter(steps).collect();
    let branch = *body.last()?;
    let test = facts.writer(Operand::Register(instructions[branch].guard?))?;
    let is_counter = |operand: Operand| overhead.iter().any(|&step| instructions[step].reads[0] == operand);
    let is_bound = |operand| facts.is_invariant(operand, test);
    let counts = matches!(instructions[test].reads[..], [a, b] if is_counter(a) && is_bound(b) || is_counter(b) && is_bound(a));
    overhead.extend([test, branch]);
    counts.then_some(overhead)
}
