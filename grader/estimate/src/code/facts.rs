//! What can be told about a listing's registers without running it.

use parlab_sim::listing::{Instruction, Listing, Loop, Operand};

use super::alignment::Alignment;

pub(super) struct Facts<'a> {
    pub listing: &'a Listing,
    /// For each register, the instructions that write it and those that read it.
    writers: Vec<Vec<usize>>,
    pub readers: Vec<Vec<usize>>,
    pub alignment: Alignment,
    /// For each register, whether it only ever becomes an address in one of the small memories.
    narrow: Vec<bool>,
    /// For each instruction.
    pub block_of: Vec<usize>,
}

impl<'a> Facts<'a> {
    pub fn new(listing: &'a Listing) -> Self {
        let registers = listing.register_bits.len();
        let (mut writers, mut readers) = (vec![Vec::new(); registers], vec![Vec::new(); registers]);
        for (index, instruction) in listing.instructions.iter().enumerate() {
            instruction.writes.iter().for_each(|&register| writers[register as usize].push(index));
            instruction.sources().for_each(|register| readers[register as usize].push(index));
        }
        let blocks = listing.blocks.iter().enumerate();
        let block_of =
            blocks.flat_map(|(index, block)| block.instructions.clone().map(move |_| index)).collect();
        let mut facts = Self {
            listing,
            writers,
            readers,
            alignment: Alignment::new(listing),
            narrow: vec![true; registers],
            block_of,
        };
        while facts.widen() {}
        facts
    }

    fn widen(&mut self) -> bool {
        let mut changed = false;
        for instruction in self.listing.instructions.iter().rev() {
            let is_small = ["shared", "local", "const"].iter().any(|space| instruction.has(space));
            let passes_on = self.is_narrow(instruction);
            let base = instruction.address.map(|(base, _)| base).filter(|_| !is_small);
            for register in instruction
                .reads
                .iter()
                .copied()
                .filter(|_| !passes_on)
                .chain(base)
                .filter_map(Operand::register)
            {
                changed |= std::mem::take(&mut self.narrow[register as usize]);
            }
        }
        changed
    }

    /// Whether the assembler works its result out in 32 bits, although NVRTC has written 64.
    pub fn is_narrow(&self, instruction: &Instruction) -> bool {
        matches!(instruction.opcode(), "add" | "sub" | "mul" | "mad" | "shl" | "cvt" | "mov" | "and" | "or")
            && matches!(instruction.writes[..], [only] if self.narrow[only as usize])
    }

    /// The instruction that writes an operand, if only one does.
    pub fn writer(&self, operand: Operand) -> Option<usize> {
        match self.writers[operand.register()? as usize][..] {
            [only] => Some(only),
            _ => None,
        }
    }

    /// The literal that an operand is, or is a copy of.
    pub fn number(&self, operand: Operand) -> Option<i64> {
        let copied =
            self.writer(operand).map(|at| &self.listing.instructions[at]).filter(|it| it.opcode() == "mov");
        match copied.map_or(&[operand][..], |copy| &copy.reads[..]) {
            &[Operand::Number(number)] => Some(number),
            _ => None,
        }
    }

    /// Whether it comes only from the kernel's arguments and the block's index, in at most `depth` steps.
    pub fn is_uniform(&self, operand: Operand, depth: u32) -> bool {
        let follows = |at: usize| {
            let instruction = &self.listing.instructions[at];
            let mut operands =
                instruction.reads.iter().copied().chain(instruction.address.map(|(base, _)| base));
            (instruction.address.is_none() || instruction.has("param"))
                && operands.all(|operand| self.is_uniform(operand, depth - 1))
        };
        match operand {
            Operand::Register(_) => depth > 0 && self.writer(operand).is_some_and(follows),
            other => other != Operand::OfThread,
        }
    }

    /// If an operand is set once and then only stepped by a literal: the instruction that sets it, and the step.
    pub fn induction(&self, operand: Operand) -> Option<(&Instruction, i64)> {
        let &[first, second] = &self.writers[operand.register()? as usize][..] else { return None };
        let (start, step) = (&self.listing.instructions[first], &self.listing.instructions[second]);
        match step.reads[..] {
            [own, Operand::Number(by)] if own == operand && step.opcode() == "add" => Some((start, by)),
            _ => None,
        }
    }

    /// Whether the instruction `at` is in a loop of one block that counts from one literal to another.
    pub fn has_fixed_count(&self, at: usize) -> bool {
        let body = self.loop_around(at).filter(|body| body.blocks.len() == 1);
        let guard = body.and_then(|body| self.listing.last_of(body.header).guard);
        let test = guard.and_then(|guard| self.writer(Operand::Register(guard)));
        let Some(&[counter, bound]) = test.map(|test| &self.listing.instructions[test].reads[..]) else {
            return false;
        };
        let starts_at_literal =
            |(start, _): (&Instruction, _)| matches!(start.reads[..], [from] if self.number(from).is_some());
        self.number(bound).is_some() && self.induction(counter).is_some_and(starts_at_literal)
    }

    /// The innermost.
    pub fn loop_around(&self, at: usize) -> Option<&Loop> {
        let around = self.listing.loops.iter().filter(|body| body.blocks.contains(&self.block_of[at]));
        around.min_by_key(|body| body.blocks.len())
    }

    /// Whether the instruction `at` is in a loop that does not change `operand`.
    pub fn is_invariant(&self, operand: Operand, at: usize) -> bool {
        self.loop_around(at).is_some_and(|body| {
            let writers = operand.register().map_or(&[][..], |register| &self.writers[register as usize]);
            writers.iter().all(|&writer| !body.blocks.contains(&self.block_of[writer]))
        })
    }
}
