//! A kernel's optimised PTX with its basic blocks and loops, for a model of a card to read.

use std::collections::BTreeSet;
use std::ops::Range;

/// A kernel and the functions that it calls, one after another.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// The kernel's come first.
    pub instructions: Vec<Instruction>,
    /// The width of each register. A predicate has one bit.
    pub register_bits: Vec<u32>,
    /// They cover the instructions in order. A barrier or a call ends one too.
    pub blocks: Vec<BasicBlock>,
    /// One for each header.
    pub loops: Vec<Loop>,
}

/// One PTX instruction.
#[derive(Clone, Debug, Default)]
pub struct Instruction {
    /// The opcode with its modifiers, such as `ld.global.f32`.
    pub name: String,
    /// The user's line, unless it belongs to a library's function.
    pub line: Option<u32>,
    /// The predicate that decides whether it runs.
    pub guard: Option<u32>,
    /// The registers that it writes.
    pub writes: Vec<u32>,
    /// Its other operands, apart from an address.
    pub reads: Vec<Operand>,
    /// The base and the offset of the address that it uses.
    pub address: Option<(Operand, i64)>,
    /// The instruction that it may jump to.
    pub target: Option<usize>,
    /// The function that it calls by name.
    pub callee: Option<String>,
    /// Whether `#pragma unroll` has already decided about the loop that it is in.
    pub forbids_unrolling: bool,
}

/// What an instruction reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// By its number.
    Register(u32),
    /// The bits of a literal.
    Number(i64),
    /// The address of a variable, or a parameter of the kernel, by a number of its own.
    Variable(usize),
    /// A special register that is the same in a whole block, such as `blockIdx.x`.
    OfBlock,
    /// Any other, such as `threadIdx.x`, or a value that is passed in a call.
    OfThread,
}

/// Instructions that always run together.
#[derive(Clone, Debug)]
pub struct BasicBlock {
    /// Its part of the listing.
    pub instructions: Range<usize>,
    /// The blocks of the same function that may follow it.
    pub successors: Vec<usize>,
}

/// A natural loop.
#[derive(Clone, Debug)]
pub struct Loop {
    /// The block that begins each iteration.
    pub header: usize,
    /// All its blocks.
    pub blocks: BTreeSet<usize>,
}

impl Instruction {
    /// The name without its modifiers.
    pub fn opcode(&self) -> &str {
        self.name.split('.').next().unwrap_or_default()
    }

    /// Whether this is one of its modifiers or types.
    pub fn has(&self, modifier: &str) -> bool {
        self.name.split('.').skip(1).any(|own| own == modifier)
    }

    /// Whether any of its types is a floating-point one.
    pub fn is_float(&self) -> bool {
        ["f16", "f16x2", "bf16", "bf16x2", "f32", "f64"].iter().any(|ty| self.has(ty))
    }

    /// Whether it waits for the whole block.
    pub fn is_barrier(&self) -> bool {
        matches!(self.opcode(), "bar" | "barrier") && !self.has("warp") && !self.has("arrive")
    }

    /// Every register that it reads.
    pub fn sources(&self) -> impl Iterator<Item = u32> {
        let operands = self.reads.iter().copied().chain(self.address.map(|(base, _)| base));
        operands.filter_map(Operand::register).chain(self.guard)
    }

    fn jumps(&self) -> bool {
        matches!(self.opcode(), "bra" | "ret" | "exit" | "trap")
    }
}

impl Operand {
    /// Its register, if it is one.
    pub fn register(self) -> Option<u32> {
        if let Self::Register(register) = self { Some(register) } else { None }
    }
}

impl Listing {
    /// `entries` are the first instructions of the functions.
    pub(crate) fn new(instructions: Vec<Instruction>, register_bits: Vec<u32>, entries: &[usize]) -> Self {
        let blocks = basic_blocks(&instructions, entries);
        let loops = natural_loops(&blocks);
        Self { instructions, register_bits, blocks, loops }
    }

    /// The blocks from which each block can be entered.
    pub fn predecessors(&self) -> Vec<Vec<usize>> {
        predecessors(&self.blocks)
    }

    /// The instruction that ends a block.
    pub fn last_of(&self, block: usize) -> &Instruction {
        &self.instructions[self.blocks[block].instructions.end - 1]
    }
}

fn basic_blocks(instructions: &[Instruction], entries: &[usize]) -> Vec<BasicBlock> {
    let mut leaders: BTreeSet<usize> = entries.iter().copied().chain([instructions.len()]).collect();
    for (index, instruction) in instructions.iter().enumerate() {
        leaders.extend(instruction.target);
        if instruction.jumps() || instruction.is_barrier() || matches!(instruction.opcode(), "call" | "brx") {
            leaders.insert(index + 1);
        }
    }
    let leaders = Vec::from_iter(leaders);
    let block = |pair: &[usize]| {
        let last = &instructions[pair[1] - 1];
        let goes_on = (!last.jumps() || last.guard.is_some()) && !entries.contains(&pair[1]);
        let next = goes_on.then_some(pair[1]).into_iter().chain(last.target);
        let next = next.filter(|&first| first < instructions.len());
        let successors = next.filter_map(|first| leaders.binary_search(&first).ok()).collect();
        BasicBlock { instructions: pair[0]..pair[1], successors }
    };
    leaders.windows(2).map(block).collect()
}

fn predecessors(blocks: &[BasicBlock]) -> Vec<Vec<usize>> {
    let mut predecessors = vec![Vec::new(); blocks.len()];
    for (index, block) in blocks.iter().enumerate() {
        block.successors.iter().for_each(|&next| predecessors[next].push(index));
    }
    predecessors
}

/// An edge to a block that a depth-first search has not finished with closes a loop.
fn natural_loops(blocks: &[BasicBlock]) -> Vec<Loop> {
    let predecessors = predecessors(blocks);
    let (mut seen, mut open) = (vec![false; blocks.len()], vec![false; blocks.len()]);
    let mut latches = vec![Vec::new(); blocks.len()];
    for root in 0..blocks.len() {
        let mut stack = if seen[root] { Vec::new() } else { vec![(root, 0)] };
        while let Some((block, edge)) = stack.pop() {
            let next = blocks[block].successors.get(edge).copied();
            (seen[block], open[block]) = (true, next.is_some());
            let Some(next) = next else { continue };
            stack.push((block, edge + 1));
            if open[next] {
                latches[next].push(block);
            } else if !seen[next] {
                stack.push((next, 0));
            }
        }
    }
    let found = latches.into_iter().enumerate().filter(|(_, latches)| !latches.is_empty());
    let body = |(header, mut todo): (usize, Vec<usize>)| {
        let mut blocks = BTreeSet::from([header]);
        while let Some(block) = todo.pop() {
            if blocks.insert(block) {
                todo.extend(&predecessors[block]);
            }
        }
        Loop { header, blocks }
    };
    found.map(body).collect()
}
