//! What can be told about a listing's registers without running it.

use parlab_sim::listing::{Instruction, Listing, Loop, Operand};

/// The assembler knows where it has put an array, and arrays nearly always begin at a multiple of 16 bytes.
const VARIABLE_ZEROS: u32 = 4;
const ALL_ZEROS: u32 = 16;

pub(super) struct Facts<'a> {
    pub listing: &'a Listing,
    /// For each register, the instructions that write it and those that read it.
    writers: Vec<Vec<usize>>,
    pub readers: Vec<Vec<usize>>,
    /// For each register, how many of its low bits are always zero.
    zeros: Vec<u32>,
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
        let mut facts = Self { listing, writers, readers, zeros: vec![ALL_ZEROS; registers], block_of };
        while facts.lower_zeros() {}
        facts
    }

    fn lower_zeros(&mut self) -> bool {
        let mut changed = false;
        for instruction in &self.listing.instructions {
            let zeros = self.zeros_of_result(instruction);
            for &register in &instruction.writes {
                let known = &mut self.zeros[register as usize];
                changed |= zeros < *known;
                *known = zeros.min(*known);
            }
        }
        changed
    }

    fn zeros_of_result(&self, instruction: &Instruction) -> u32 {
        let zeros = |operand: &Operand| self.zeros(*operand);
        match (instruction.opcode(), &instruction.reads[..]) {
            _ if instruction.is_float() || instruction.has("hi") || instruction.writes.len() > 1 => 0,
            ("mov" | "cvt" | "cvta", [a]) => zeros(a),
            ("add" | "sub" | "or" | "xor" | "selp", [a, b, ..]) => zeros(a).min(zeros(b)),
            ("and", [a, b]) => zeros(a).max(zeros(b)),
            ("mul", [a, b]) => zeros(a) + zeros(b),
            ("mad", [a, b, c]) => (zeros(a) + zeros(b)).min(zeros(c)),
            ("shl", [a, Operand::Number(bits)]) => zeros(a) + (*bits).clamp(0, 64) as u32,
            _ => 0,
        }
    }

    pub fn zeros(&self, operand: Operand) -> u32 {
        match operand {
            Operand::Register(register) => self.zeros[register as usize],
            Operand::Number(number) => number.trailing_zeros().min(ALL_ZEROS),
            Operand::Variable(_) => VARIABLE_ZEROS,
            _ => 0,
        }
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
