//! Tells volatile reads of flags from volatile reads of data, by where their values go.
//!
//! A flag is read in order to decide something, and may change meanwhile. Data that changes meanwhile is a
//! race, `volatile` or not. Where the flow of a value is in doubt, the read counts as one of a flag.

use std::collections::HashMap;

use super::flow::flood;
use super::op::{Access, OpKind, OperandUse, RuntimeValue, Strength};
use super::register::Owner;
use super::{Input, Program, Register};
use crate::alu::Row;
use crate::memory::address::{self, Pointee};
use crate::race::AccessKind;

/// For each register, and then for places in memory, the nodes from which its value may come.
struct Flow {
    made_from: Vec<Vec<usize>>,
    /// The node of each word of a frame, by routine and word.
    words: HashMap<(usize, i64), usize>,
}

/// A plain load or store whose address is not a known place in a frame.
struct Indirect<'a> {
    access: &'a Access,
    stores: bool,
}

pub(super) fn mark_polls(program: &mut Program, owners: &[Owner]) {
    let is_volatile =
        |kind: &OpKind| matches!(kind, OpKind::Load(access) if access.strength == Strength::Volatile);
    if !program.ops.iter().any(|op| is_volatile(&op.kind)) {
        return;
    }
    let constants = constants(program, owners);
    let flow = Flow::of(program, &constants);
    let (mut conditions, mut stored) = (Vec::new(), Vec::new());
    for op in &program.ops {
        match &op.kind {
            OpKind::Branch { condition, .. } => conditions.push(*condition as usize),
            OpKind::Store(access) if access.strength == Strength::Volatile => {
                stored.extend(access.values.iter().map(|&value| value as usize))
            }
            _ => {}
        }
    }
    let [decides, is_stored] = [conditions, stored].map(|ends| flood(&flow.made_from, &ends, |_| true));
    for op in program.ops.iter_mut().filter(|op| is_volatile(&op.kind)) {
        let OpKind::Load(access) = &mut op.kind else { continue };
        let any = |set: &[bool]| access.values.iter().any(|&value| set[value as usize]);
        access.kind = match (any(&decides), any(&is_stored)) {
            (false, _) => AccessKind::VolatileRead,
            (true, false) => AccessKind::Poll,
            (true, true) => AccessKind::Relay,
        };
    }
}

/// The value of each register that is given just one, made from literals and the addresses of variables.
fn constants(program: &mut Program, owners: &[Owner]) -> Vec<Option<u64>> {
    let mut writes = vec![0u32; owners.len()];
    for op in &mut program.ops {
        op.kind.visit(|register, role| writes[*register as usize] += u32::from(role == OperandUse::Written));
    }
    let literal =
        |owner: &Owner| if let Owner::Input(Input::Value(value)) = *owner { Some(value) } else { None };
    let mut values: Vec<_> = owners.iter().map(literal).collect();
    for op in &program.ops {
        let (to, value) = match &op.kind {
            OpKind::Move { to, from, .. } => (to, values[*from as usize]),
            OpKind::ReadRuntimeValue { to, what: RuntimeValue::LocalAddress(lowest) } => (to, Some(*lowest)),
            OpKind::Compute { to, from, function } if function.result_bits == 64 => {
                let [Some(a), Some(b), Some(c)] = from.map(|from| values[from as usize]) else { continue };
                let mut result = Row::default();
                (function.compute.run)(&mut result, &Row::splat(a), &Row::splat(b), &Row::splat(c), 1);
                (to, Some(result.get(0)))
            }
            _ => continue,
        };
        values[*to as usize] = value.filter(|_| writes[*to as usize] == 1);
    }
    values
}

impl Flow {
    fn of(program: &Program, constants: &[Option<u64>]) -> Self {
        let mut flow = Self { made_from: vec![Vec::new(); constants.len()], words: HashMap::new() };
        let mut indirect = Vec::new();
        for (index, routine) in program.routines.iter().enumerate() {
            for op in &program.ops[routine.ops.clone()] {
                let (OpKind::Load(access) | OpKind::Store(access)) = &op.kind else {
                    flow.link_registers(program, &op.kind);
                    continue;
                };
                let stores = matches!(op.kind, OpKind::Store(_));
                match constants[access.base as usize].map(|base| address::decode(access.address(base))) {
                    Some((Pointee::Local { .. }, offset)) => flow.link_frame(index, offset, access, stores),
                    _ if access.strength == Strength::Plain => indirect.push(Indirect { access, stores }),
                    _ => {}
                }
            }
        }
        flow.link_indirect(constants, &indirect);
        flow
    }

    fn link_registers(&mut self, program: &Program, kind: &OpKind) {
        let mut link = |to: Register, from: &[Register]| {
            self.made_from[to as usize].extend(from.iter().map(|&from| from as usize))
        };
        match kind {
            OpKind::Move { to, from, .. } => link(*to, &[*from]),
            OpKind::Compute { to, from, .. } => link(*to, from),
            OpKind::Collective(collective) => {
                link(collective.to, &collective.from);
                link(collective.to_predicate, &collective.from);
            }
            OpKind::Barrier(barrier) => barrier.reduction.iter().for_each(|&(_, vote, to)| link(to, &[vote])),
            OpKind::Call(call) => {
                let callee = &program.routines[call.routine];
                let passed =
                    callee.params.iter().zip(&call.args).chain(call.results.iter().zip(&callee.results));
                passed.for_each(|(&to, &from)| link(to, &[from]));
            }
            _ => {}
        }
    }

    fn add_node(&mut self) -> usize {
        self.made_from.push(Vec::new());
        self.made_from.len() - 1
    }

    fn link_memory(&mut self, node: usize, access: &Access, stores: bool) {
        for &value in &access.values {
            let (to, from) = if stores { (node, value as usize) } else { (value as usize, node) };
            self.made_from[to].push(from);
        }
    }

    fn link_frame(&mut self, routine: usize, offset: i64, access: &Access, stores: bool) {
        for word in offset / 4..=(offset + i64::from(access.bytes()) - 1) / 4 {
            let node = self.words.get(&(routine, word)).copied().unwrap_or_else(|| self.add_node());
            self.words.insert((routine, word), node);
            self.link_memory(node, access, stores);
        }
    }

    /// An access through a pointer into a frame may reach any word of any frame. All shared memory is one node.
    fn link_indirect(&mut self, constants: &[Option<u64>], indirect: &[Indirect]) {
        let mut goes_to = vec![Vec::new(); self.made_from.len()];
        for (to, sources) in self.made_from.iter().enumerate() {
            sources.iter().for_each(|&from| goes_to[from].push(to));
        }
        let derived_from = |is_root: fn(u64) -> bool| {
            let roots = (0..constants.len()).filter(|&register| constants[register].is_some_and(is_root));
            flood(&goes_to, &roots.collect::<Vec<_>>(), |_| true)
        };
        let is_local = derived_from(address::is_in_lowest_frame);
        let is_shared = derived_from(|value| value == address::SHARED);
        let [stored_in_frames, loaded_from_frames, shared] = [(); 3].map(|()| self.add_node());
        self.made_from[loaded_from_frames].push(stored_in_frames);
        for &word in self.words.values() {
            self.made_from[word].push(stored_in_frames);
            self.made_from[loaded_from_frames].push(word);
        }
        for &Indirect { access, stores } in indirect {
            if is_local[access.base as usize] {
                self.link_memory(if stores { stored_in_frames } else { loaded_from_frames }, access, stores);
            }
            if is_shared[access.base as usize] || access.window == address::SHARED {
                self.link_memory(shared, access, stores);
            }
        }
    }
}
