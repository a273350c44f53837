//! Control flow: where lanes that part at a branch meet again.

use super::Program;
use super::op::{Op, OpKind};

/// For each operation of one routine, those that can run next. Indices count from `first`, the routine's start.
fn successors(ops: &[Op], first: usize) -> Vec<Vec<usize>> {
    let next = |(index, op): (usize, &Op)| match op.kind {
        OpKind::Jump { target } => vec![target - first],
        OpKind::Branch { target, .. } => vec![index + 1, target - first],
        OpKind::Return | OpKind::Exit | OpKind::Trap => vec![],
        _ => vec![index + 1],
    };
    ops.iter().enumerate().map(next).collect()
}

fn reversed(successors: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut predecessors = vec![Vec::new(); successors.len()];
    for (node, next) in successors.iter().enumerate() {
        next.iter().for_each(|&next| predecessors[next].push(node));
    }
    predecessors
}

/// The nodes that `edges` lead to from `starts`, entering only those that are `open`.
pub(super) fn flood(edges: &[Vec<usize>], starts: &[usize], open: impl Fn(usize) -> bool) -> Vec<bool> {
    let mut seen = vec![false; edges.len()];
    let mut pending = starts.to_vec();
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut seen[node], true) {
            pending.extend(edges[node].iter().filter(|&&next| open(next)));
        }
    }
    seen
}

/// The operations from which one of `goals` can be reached through `open` ones. `ops` starts at pc 0.
pub(super) fn reaching(ops: &[Op], goals: &[usize], open: impl Fn(usize) -> bool) -> Vec<bool> {
    flood(&reversed(&successors(ops, 0)), goals, open)
}

/// The nearest operation that every path from each of the kernel's passes through.
pub(super) fn kernel_post_dominators(kernel: &[Op]) -> Vec<Option<usize>> {
    post_dominators(&successors(kernel, 0))
}

/// Immediate post-dominators, by the iterative method of Cooper, Harvey and Kennedy.
fn post_dominators(successors: &[Vec<usize>]) -> Vec<Option<usize>> {
    let end = successors.len();
    let ending = |next: &Vec<usize>| if next.is_empty() { vec![end] } else { next.clone() };
    let successors: Vec<Vec<usize>> = successors.iter().map(ending).chain([Vec::new()]).collect();
    let order = post_order(&reversed(&successors), end);
    let mut rank = vec![0; end + 1];
    order.iter().enumerate().for_each(|(position, &node)| rank[node] = position);
    let mut parent = vec![None; end + 1];
    parent[end] = Some(end);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &node in order.iter().rev().skip(1) {
            let known = successors[node].iter().copied().filter(|&next| parent[next].is_some());
            let common = known.reduce(|mut a, mut b| {
                while a != b {
                    let lower = if rank[a] < rank[b] { &mut a } else { &mut b };
                    *lower = parent[*lower].unwrap_or(end);
                }
                a
            });
            changed |= std::mem::replace(&mut parent[node], common) != common;
        }
    }
    parent[..end].iter().map(|parent| parent.filter(|&node| node != end)).collect()
}

fn post_order(edges: &[Vec<usize>], root: usize) -> Vec<usize> {
    let mut seen = vec![false; edges.len()];
    let mut order = Vec::new();
    let mut stack = vec![(root, edges[root].iter())];
    while let Some((node, rest)) = stack.last_mut() {
        match rest.find(|&&next| !std::mem::replace(&mut seen[next], true)) {
            Some(&next) => stack.push((next, edges[next].iter())),
            None => {
                order.push(*node);
                stack.pop();
            }
        }
    }
    order
}

/// Gives each branch its join. Lanes that only leave the kernel are not waited for, or one early `return`
/// inside an `if` would keep the others apart for good.
pub(super) fn set_joins(program: &mut Program) {
    for routine in &program.routines {
        let first = routine.ops.start;
        let ops = &mut program.ops[routine.ops.clone()];
        let all = successors(ops, first);
        let exits: Vec<_> =
            (0..ops.len()).filter(|&op| matches!(ops[op].kind, OpKind::Exit | OpKind::Trap)).collect();
        let leaves = flood(&reversed(&all), &exits, |op| matches!(ops[op].kind, OpKind::Jump { .. }));
        let staying = |next: &Vec<usize>| match next[..] {
            [a, b] if leaves[a] != leaves[b] => vec![if leaves[a] { b } else { a }],
            _ => next.clone(),
        };
        let mut edges: Vec<_> = all.iter().map(staying).collect();
        // A loop whose only way out is to leave keeps that way out.
        let ends: Vec<_> = (0..ops.len()).filter(|&op| all[op].is_empty()).collect();
        let finishes = flood(&reversed(&edges), &ends, |_| true);
        (0..ops.len()).filter(|&op| !finishes[op]).for_each(|op| edges[op].clone_from(&all[op]));
        for (op, parent) in ops.iter_mut().zip(post_dominators(&edges)) {
            if let OpKind::Branch { join, .. } = &mut op.kind {
                *join = parent.filter(|&parent| !leaves[parent]).map(|parent| first + parent);
            }
        }
    }
}

/// The basic block of each operation, numbered in order.
pub(super) fn basic_blocks(ops: &[Op]) -> Vec<usize> {
    let mut leads = vec![false; ops.len() + 1];
    for (pc, op) in ops.iter().enumerate() {
        if let OpKind::Jump { target } | OpKind::Branch { target, .. } = op.kind {
            (leads[target], leads[pc + 1]) = (true, true);
        }
        leads[pc + 1] |= matches!(op.kind, OpKind::Return | OpKind::Exit);
    }
    let numbered = leads[..ops.len()].iter().scan(0, |block, &leads| {
        *block += usize::from(leads);
        Some(*block)
    });
    numbered.collect()
}

impl Program {
    /// True if a thread that ran the kernel's operation `pc` had gone round the barrier at `barrier`, as
    /// opposed to leaving the kernel before it. Only unoptimised code keeps the two apart.
    pub fn bypasses(&self, barrier: usize, pc: usize) -> bool {
        let Some(post_dominators) = &self.post_dominators else { return false };
        let kernel = &self.ops[self.routines[0].ops.clone()];
        let returning = reaching(kernel, &[barrier], |_| true);
        let mut chain = std::iter::successors(post_dominators[barrier], |&op| post_dominators[op]);
        chain.find(|&op| !returning[op]).is_some_and(|beyond| reaching(kernel, &[pc], |_| true)[beyond])
    }
}
