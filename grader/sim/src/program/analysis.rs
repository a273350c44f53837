//! What can be told before running: facts that keep correct code free of findings, and checks cheap.

use std::collections::HashMap;

use super::flow::{self, flood};
use super::op::OperandUse;
use super::op::{Op, OpKind, ResultUse, Service, Strength, TexelOp, TexelUse};
use super::register::Owner;
use super::{Input, Program, Register};
use crate::race::AccessKind;
use crate::site::Site;

pub(super) fn annotate(program: &mut Program, owners: &[Owner], unoptimised: bool) {
    program.has_fence = program.ops.iter().any(|op| matches!(op.kind, OpKind::Fence(_)));
    let barriers = doing(program, |kind| matches!(kind, OpKind::Barrier(_)));
    if unoptimised && barriers.contains(&true) {
        let kernel = &program.ops[program.routines[0].ops.clone()];
        program.post_dominators = Some(flow::kernel_post_dominators(kernel));
    }
    mark_previews(program, &barriers);
    mark_copies(&mut program.ops, owners);
    mark_fates(program, owners.len());
    program.takes_turns = program.ops.iter().any(|op| match &op.kind {
        OpKind::Load(access) => access.strength != Strength::Plain,
        OpKind::Atomic(atomic) => atomic.result_use != ResultUse::Dropped,
        kind => matches!(kind, OpKind::Service { service: Service::Malloc | Service::Free, .. }),
    });
    program.written_inputs = pointers_stored_through(program, owners.len());
}

/// The operations that are `wanted`, or that call a routine in which one is.
fn doing(program: &Program, wanted: impl Fn(&OpKind) -> bool) -> Vec<bool> {
    let mut callers = vec![Vec::new(); program.routines.len()];
    let mut direct = Vec::new();
    for (index, routine) in program.routines.iter().enumerate() {
        for op in &program.ops[routine.ops.clone()] {
            match &op.kind {
                OpKind::Call(call) => callers[call.routine].push(index),
                kind if wanted(kind) => direct.push(index),
                _ => {}
            }
        }
    }
    let does = flood(&callers, &direct, |_| true);
    let of = |op: &Op| if let OpKind::Call(call) = &op.kind { does[call.routine] } else { wanted(&op.kind) };
    program.ops.iter().map(of).collect()
}

/// The usual `atomicCAS` loop starts with a plain read, as does `if (x > *best) atomicMax(best, x)`.
fn mark_previews(program: &mut Program, barriers: &[bool]) {
    let deciding = doing(program, |kind| matches!(kind, OpKind::Atomic(atomic) if atomic.update.decides()));
    let goals: Vec<_> = (0..deciding.len()).filter(|&pc| deciding[pc]).collect();
    let before = flow::reaching(&program.ops, &goals, |pc| !barriers[pc]);
    for (op, before) in program.ops.iter_mut().zip(before) {
        if let OpKind::Load(access) = &mut op.kind
            && before
            && access.kind == AccessKind::Read
        {
            access.kind = AccessKind::Preview;
        }
    }
}

/// Finds the runs of stores that copy one struct: one line, one basic block, and one address but for
/// constant offsets. A block that loops to itself is a `memcpy`, whose run never ends.
fn mark_copies(ops: &mut [Op], owners: &[Owner]) {
    let blocks = flow::basic_blocks(ops);
    let mut loops = vec![false; ops.len() + 1];
    for (pc, op) in ops.iter().enumerate() {
        if let OpKind::Branch { target, .. } = op.kind {
            loops[blocks[pc]] = blocks[target] == blocks[pc];
        }
    }
    let is_literal = |register: Register| matches!(owners[register as usize], Owner::Input(Input::Value(_)));
    let mut roots: Vec<Register> = (0..owners.len() as Register).collect();
    let mut latest: HashMap<(usize, Register, Site), usize> = HashMap::new();
    for pc in 0..ops.len() {
        let Op { kind, site, .. } = &mut ops[pc];
        let earlier = match kind {
            OpKind::Compute { to, from, .. } if is_literal(from[1]) => {
                roots[*to as usize] = roots[from[0] as usize];
                continue;
            }
            OpKind::Store(access) => {
                let earlier = latest.insert((blocks[pc], roots[access.base as usize], *site), pc);
                (access.begins_copy, access.ends_copy) = (earlier.is_none(), !loops[blocks[pc]]);
                earlier
            }
            _ => continue,
        };
        if let Some(OpKind::Store(earlier)) = earlier.map(|earlier| &mut ops[earlier].kind) {
            earlier.ends_copy = false;
        }
    }
}

/// An atomic whose result nobody looks at can wait for its block's turn without holding the block up.
fn mark_fates(program: &mut Program, register_count: usize) {
    let mut made_from = vec![Vec::new(); register_count];
    let mut used = Vec::new();
    for op in &mut program.ops {
        match &mut op.kind {
            OpKind::Move { to, from, .. } => made_from[*to as usize].push(*from as usize),
            OpKind::Compute { to, from, .. } => {
                made_from[*to as usize].extend(from.map(|from| from as usize))
            }
            other => other.visit(|register, role| {
                used.extend((role == OperandUse::Read).then_some(*register as usize))
            }),
        }
    }
    let results = program.routines.iter().flat_map(|routine| &routine.results);
    let returned = flood(&made_from, &results.map(|&result| result as usize).collect::<Vec<_>>(), |_| true);
    let used = flood(&made_from, &used, |_| true);
    let fate_of = |registers: &[Register]| {
        let any = |set: &[bool]| registers.iter().any(|&register| set[register as usize]);
        match (any(&used), any(&returned)) {
            (true, _) => ResultUse::Used,
            (false, true) => ResultUse::Returned,
            (false, false) => ResultUse::Dropped,
        }
    };
    for op in &mut program.ops {
        match &mut op.kind {
            OpKind::Atomic(atomic) => atomic.result_use = fate_of(&atomic.access.values),
            OpKind::Call(call) => call.result_use = fate_of(&call.results),
            _ => {}
        }
    }
}

/// The registers from which the address of a store or atomic may derive. Reads of a buffer that none of
/// them points into cannot race, and need no record. `None` if such an address may be loaded from memory.
fn pointers_stored_through(program: &Program, register_count: usize) -> Option<Vec<Register>> {
    let unknown = register_count;
    let mut made_from = vec![Vec::new(); register_count + 1];
    let mut addresses = Vec::new();
    let mut link = |to: Register, from: usize| made_from[to as usize].push(from);
    for op in &program.ops {
        match &op.kind {
            OpKind::Move { to, from, .. } => link(*to, *from as usize),
            // A comparison or a narrow result is no pointer, but half of one may be in a parameter's slot.
            OpKind::Compute { to, from, function } if function.result_bits >= 32 => {
                from.iter().for_each(|&from| link(*to, from as usize));
            }
            OpKind::Call(call) => {
                let callee = &program.routines[call.routine];
                let passed =
                    callee.params.iter().zip(&call.args).chain(call.results.iter().zip(&callee.results));
                passed.for_each(|(&to, &from)| link(to, from as usize));
            }
            OpKind::Load(access) if access.ty.bits() == 64 && access.ty.is_integer() => {
                access.values.iter().for_each(|&to| link(to, unknown));
            }
            OpKind::Store(access) => addresses.push(access.base as usize),
            OpKind::Atomic(atomic) => addresses.push(atomic.access.base as usize),
            OpKind::Collective(collective) => link(collective.to, collective.from[0] as usize),
            OpKind::Service { result, .. } => link(*result, unknown),
            OpKind::Texel(TexelOp { usage: TexelUse::Address { .. }, to, .. }) => link(to[0], unknown),
            _ => {}
        }
    }
    let sources = flood(&made_from, &addresses, |_| true);
    (!sources[unknown])
        .then(|| (0..register_count as Register).filter(|&register| sources[register as usize]).collect())
}
