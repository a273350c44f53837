//! The machine instructions that one PTX instruction becomes.

use parlab_sim::listing::{Instruction, Operand};

use super::facts::Facts;
use crate::card::CardModel;
use crate::demand::{Demand, Resource, SCHEDULERS};

/// A reciprocal is not taken out of a loop with more basic blocks than this.
const MAX_HOISTING_BLOCKS: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    #[default]
    Plain,
    /// A routine with a branch of its own, such as a division. Nothing overlaps it.
    Routine,
    Load,
    Store,
    Atomic,
    Branch,
    Barrier,
}

/// One PTX instruction on a card. One with no `slots` has become part of another.
#[derive(Clone, Debug, Default)]
pub(crate) struct Op {
    pub kind: Kind,
    /// Its machine instructions.
    pub slots: f64,
    /// The cycles in which they keep their scheduler from issuing others.
    pub issue: f64,
    /// Apart from what its requests to memory need.
    pub demand: Demand,
    /// The pipe that it needs longest, and for how many of that pipe's cycles.
    pub pipe: (usize, f64),
    pub latency: f64,
    /// The registers that it reads and writes.
    pub sources: Vec<u32>,
    pub writes: Vec<u32>,
    /// What each lane moves, if neighbouring accesses have been joined to it.
    pub joined_bytes: Option<u8>,
    /// The share of its requests that those of earlier iterations have made needless.
    pub skipped_share: f64,
    /// For an atomic: whether a warp's lanes are combined first, and whether it adds floats.
    pub combines_lanes: bool,
    pub is_float: bool,
    /// For a load: whether it passes the first-level cache by.
    pub is_uncached: bool,
}

/// How many machine instructions there are, how many of them each pipe takes, and how many follow one another.
#[derive(Clone, Copy, Default)]
pub(super) struct Mix {
    slots: f64,
    /// In the order of [`Resource::PIPES`].
    pipes: [f64; 5],
    /// Short instructions, doubles, special functions and branches.
    chain: [f64; 4],
    /// Products with a result of 64 bits.
    wide: f64,
}

const fn mix(slots: f64, pipes: [f64; 5], chain: [f64; 4]) -> Mix {
    Mix { slots, pipes, chain, wide: 0.0 }
}

pub(super) const FREE: Mix = mix(0.0, [0.0; 5], [0.0; 4]);
const ANY: Mix = mix(1.0, [0.0; 5], [1.0, 0.0, 0.0, 0.0]);
/// The assembler gives every second sum to the multiplier.
pub(super) const SUM: Mix = mix(1.0, [0.0, 0.0, 0.5, 0.5, 0.0], ANY.chain);
const SINGLE: Mix = mix(1.0, [1.0, 0.0, 0.0, 0.0, 0.0], ANY.chain);
const DOUBLE: Mix = mix(1.0, [0.0, 1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0]);
pub(super) const LOGIC: Mix = mix(1.0, [0.0, 0.0, 1.0, 0.0, 0.0], ANY.chain);
const MULTIPLY: Mix = mix(1.0, [0.0, 0.0, 0.0, 1.0, 0.0], ANY.chain);
/// A product of 64 bits goes through its pipe twice.
pub(super) const WIDE_MULTIPLY: Mix =
    Mix { wide: 1.0, ..mix(1.0, [0.0, 0.0, 0.0, 2.0, 0.0], [2.0, 0.0, 0.0, 0.0]) };
const SPECIAL: Mix = mix(1.0, [0.0, 0.0, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 0.0]);
/// Scaled before and after, in case of a subnormal number.
const SCALED_SPECIAL: Mix = mix(4.0, [2.0, 0.0, 1.0, 0.0, 1.0], [5.0, 0.0, 1.0, 0.0]);
const FLOAT_QUOTIENT: Mix = mix(11.0, [5.0, 0.0, 0.0, 0.0, 2.0], [5.0, 0.0, 1.0, 2.0]);
const FLOAT_ROOT: Mix = mix(11.0, [4.0, 0.0, 2.0, 0.0, 1.0], [4.0, 0.0, 1.0, 2.0]);
const DOUBLE_QUOTIENT: Mix = mix(22.0, [1.0, 8.0, 3.0, 0.0, 1.0], [3.0, 8.0, 1.0, 3.0]);
const DOUBLE_ROOT: Mix = mix(22.0, [0.0, 8.0, 3.0, 0.0, 1.0], [0.0, 7.0, 1.0, 2.0]);
/// An integer is divided by way of the divisor's reciprocal, which serves all divisions by it.
const RECIPROCAL: Mix = Mix { wide: 1.0, ..mix(9.0, [0.0, 0.0, 1.0, 3.0, 3.0], [4.0, 0.0, 3.0, 0.0]) };
const INTEGER_QUOTIENT: Mix = Mix { wide: 1.0, ..mix(9.0, [0.0, 0.0, 3.0, 3.0, 0.0], [15.0, 0.0, 0.0, 0.0]) };
const LONG_QUOTIENT: Mix =
    Mix { wide: 18.0, ..mix(85.0, [0.0, 0.0, 35.0, 60.0, 3.0], [68.0, 0.0, 3.0, 4.0]) };

impl Mix {
    pub fn then(self, next: Self) -> Self {
        Self {
            slots: self.slots + next.slots,
            wide: self.wide + next.wide,
            pipes: std::array::from_fn(|pipe| self.pipes[pipe] + next.pipes[pipe]),
            chain: std::array::from_fn(|link| self.chain[link] + next.chain[link]),
        }
    }

    /// So many side by side.
    fn times(self, count: f64) -> Self {
        Self {
            slots: self.slots * count,
            wide: self.wide * count,
            pipes: self.pipes.map(|uses| uses * count),
            ..self
        }
    }

    pub fn apply(self, op: &mut Op, card: &CardModel) {
        let pipes = &card.pipes;
        let units = [pipes.single, pipes.double, pipes.logic, pipes.multiply, pipes.special];
        (op.slots, op.demand, op.pipe) = (self.slots, Demand::default(), (0, 0.0));
        // A double takes two cycles to issue, and a wide product four.
        op.issue = self.slots + self.pipes[1] + 3.0 * self.wide;
        op.demand[Resource::Issue] = op.issue / SCHEDULERS;
        for (index, pipe) in Resource::PIPES.into_iter().enumerate() {
            let cycles = self.pipes[index] * units[index].interval;
            op.demand[pipe] = cycles / SCHEDULERS;
            if cycles > op.pipe.1 {
                op.pipe = (index, cycles);
            }
        }
        let links = [pipes.single.latency, pipes.double.latency, pipes.special.latency, pipes.branch_latency];
        op.latency = links.iter().zip(self.chain).map(|(latency, count)| latency * count).sum();
    }
}

/// The instruction `at` by itself.
pub(super) fn lower(facts: &Facts, at: usize, card: &CardModel) -> Op {
    let instruction = &facts.listing.instructions[at];
    let mut op = Op {
        sources: instruction.sources().collect(),
        writes: instruction.writes.clone(),
        is_float: instruction.is_float(),
        is_uncached: ["cg", "cv", "volatile", "relaxed", "acquire"].iter().any(|it| instruction.has(it)),
        ..Op::default()
    };
    let on_chip = &card.on_chip;
    let base = instruction.address.map(|(base, _)| base);
    let is_fixed = matches!(base, Some(Operand::Variable(_)));
    let mut unit = |mix: Mix, kind, resource: Option<(Resource, f64)>, latency| {
        mix.apply(&mut op, card);
        resource.into_iter().for_each(|(resource, cycles)| op.demand[resource] = cycles);
        (op.kind, op.latency) = (kind, latency);
    };
    match instruction.opcode() {
        "ld" if is_fixed && instruction.has("const") => unit(ANY.times(0.5), Kind::Plain, None, 0.0),
        "ld" if is_fixed && instruction.has("param") => {
            unit(ANY, Kind::Plain, None, on_chip.constant.latency)
        }
        "ld" | "st" if instruction.has("param") => unit(ANY.times(0.5), Kind::Plain, None, 0.0),
        "ld" | "ldu" | "suld" => unit(ANY, Kind::Load, None, on_chip.l1.latency),
        "cp" if base.is_some() => unit(ANY, Kind::Load, None, 0.0),
        "tex" => unit(ANY, Kind::Plain, Some((Resource::L1, 8.0 * on_chip.shared.interval)), card.l2.latency),
        "st" | "sust" => unit(ANY, Kind::Store, None, 0.0),
        "atom" | "red" => {
            let adds_one = instruction.reads.first().and_then(|&value| facts.number(value)) == Some(1);
            let is_uniform = base.is_some_and(|base| facts.is_uniform(base, 8));
            let combines = !instruction.is_float()
                && !["cas", "exch", "inc", "dec"].iter().any(|it| instruction.has(it))
                && (is_uniform || adds_one && instruction.has("shared"));
            unit(ANY.times(if combines && is_uniform { 6.0 } else { 1.0 }), Kind::Atomic, None, 0.0);
            op.combines_lanes = combines;
        }
        "shfl" | "match" | "redux" => {
            unit(
                ANY,
                Kind::Plain,
                Some((Resource::Shared, on_chip.shuffle.interval)),
                on_chip.shuffle.latency,
            );
        }
        "membar" | "fence" if instruction.has("cta") => {
            unit(ANY, Kind::Routine, None, on_chip.shared.latency)
        }
        "membar" | "fence" => unit(ANY, Kind::Routine, None, card.l2.latency),
        _ if instruction.is_barrier() => {
            unit(
                ANY,
                Kind::Barrier,
                Some((Resource::Barrier, on_chip.barrier.interval)),
                on_chip.barrier.latency,
            );
        }
        "call" if instruction.callee.as_ref().is_some_and(|name| name.starts_with("__nv_")) => {
            library_mix(instruction.callee.as_deref().unwrap_or_default()).apply(&mut op, card);
            op.kind = Kind::Routine;
        }
        "bra" if instruction.guard.is_none() => unit(ANY.times(0.5), Kind::Plain, None, 0.0),
        "bra" if may_diverge(facts, at) => unit(ANY.times(3.0), Kind::Branch, None, 0.0),
        "bra" | "brx" | "call" | "ret" | "exit" => unit(ANY, Kind::Branch, None, 0.0),
        "mov" if instruction.reads.iter().any(|it| matches!(it, Operand::OfBlock | Operand::OfThread)) => {
            unit(ANY, Kind::Plain, None, on_chip.shared.latency);
        }
        _ => {
            let mix =
                if instruction.is_float() { float_mix(facts, instruction) } else { integer_mix(facts, at) };
            mix.apply(&mut op, card);
            op.kind = if mix.chain[3] > 0.0 { Kind::Routine } else { Kind::Plain };
        }
    }
    op
}

/// Such a branch has an instruction before it and one after, which bring the lanes together again.
fn may_diverge(facts: &Facts, at: usize) -> bool {
    let instructions = &facts.listing.instructions;
    let target =
        instructions[at].target.filter(|&target| target > at).and_then(|target| instructions.get(target));
    target.is_some_and(|target| target.opcode() != "ret")
        && instructions[at].guard.is_some_and(|guard| !facts.is_uniform(Operand::Register(guard), 8))
}

/// NVIDIA's compilers inline the math library, and clang calls it. These are about the sizes of its usual paths.
fn library_mix(callee: &str) -> Mix {
    let name = callee.trim_start_matches("__nv_");
    if name.starts_with("fast_") {
        return SINGLE.then(SPECIAL);
    }
    let is_single = name.ends_with('f') && name != "erf" && name != "modf";
    let (singles, doubles) = match name.get(..3) {
        Some("pow") => (50.0, 85.0),
        Some("exp") => (8.0, 16.0),
        Some("log") => (18.0, 30.0),
        _ => (20.0, 22.0),
    };
    let (unit, count) = if is_single { (SINGLE, singles) } else { (DOUBLE, doubles) };
    let series = Mix { chain: unit.chain.map(|links| links * count / 2.0), ..unit.times(count) };
    series.then(LOGIC.times(count / 3.0)).then(SPECIAL)
}

fn float_mix(facts: &Facts, instruction: &Instruction) -> Mix {
    let has = |modifier| instruction.has(modifier);
    let is_approximate = has("approx") || has("full");
    let rounds = ["rni", "rzi", "rmi", "rpi"].into_iter().any(has);
    match (instruction.opcode(), has("f64")) {
        ("mov" | "neg" | "abs", _) => FREE,
        ("cvt", false) if has("sat") && !rounds => SINGLE,
        ("cvt", false) if !rounds && !has("u64") && !has("s64") => LOGIC,
        ("cvt", _) => SPECIAL,
        ("selp", true) => LOGIC.times(2.0),
        ("min" | "max", true) => DOUBLE.then(LOGIC.times(3.0)),
        ("selp" | "copysign", _) | ("min" | "max" | "setp" | "set" | "testp", false) => LOGIC,
        ("rcp" | "rsqrt", true) if has("ftz") => SPECIAL.then(ANY),
        ("rsqrt", true) => mix(12.0, [0.0, 5.0, 2.0, 0.0, 1.0], [0.0, 5.0, 1.0, 2.0]),
        ("rcp", true) => mix(13.0, [0.0, 5.0, 2.0, 0.0, 1.0], [1.0, 5.0, 1.0, 2.0]),
        ("div", true) => DOUBLE_QUOTIENT,
        ("sqrt", true) => DOUBLE_ROOT,
        // Only the upper half of a literal fits into the instruction.
        (_, true)
            if instruction.reads.iter().any(|&it| facts.number(it).is_some_and(|bits| bits as u32 != 0)) =>
        {
            Mix { slots: DOUBLE.slots + 1.0, ..DOUBLE }
        }
        (_, true) => DOUBLE,
        ("div", _) if !is_approximate => FLOAT_QUOTIENT,
        ("sqrt" | "rcp", _) if !is_approximate => FLOAT_ROOT,
        ("div", _) => SCALED_SPECIAL.then(SINGLE),
        ("sin" | "cos", _) => SINGLE.then(SPECIAL),
        ("tanh", _) => SPECIAL,
        ("sqrt" | "rcp" | "rsqrt" | "ex2" | "lg2", _) => {
            if has("ftz") {
                SPECIAL
            } else {
                SCALED_SPECIAL
            }
        }
        _ => SINGLE,
    }
}

fn integer_mix(facts: &Facts, at: usize) -> Mix {
    let instruction = &facts.listing.instructions[at];
    let has = |modifier| instruction.has(modifier);
    let is_narrow = facts.is_narrow(instruction);
    let is_long = ["s64", "u64", "b64"].into_iter().any(has) && !is_narrow;
    let halves = if is_long { 2.0 } else { 1.0 };
    let factor = instruction.reads.get(1).and_then(|&operand| facts.number(operand));
    match instruction.opcode() {
        "mov" | "cvta" | "cp" | "createpolicy" => FREE,
        "and" | "or" | "not" | "xor" if has("pred") => FREE,
        "cvt" if is_narrow => FREE,
        "mul" | "mad" if is_narrow && !has("hi") => MULTIPLY,
        "cvt" if instruction.name.ends_with("s64.s32") => LOGIC,
        "cvt" if instruction.name.ends_with(".s8") || instruction.name.ends_with("32.s16") => LOGIC,
        "cvt" => FREE,
        "add" | "sub" | "neg" | "addc" | "subc" | "shl" => SUM.times(halves),
        "mul" | "mad" if is_long && has("hi") => WIDE_MULTIPLY.times(4.0).then(ANY.times(4.0)),
        "mul" | "mad" if is_long => WIDE_MULTIPLY.then(MULTIPLY.times(2.0)),
        "mul" | "mad" | "madc" if has("hi") || has("wide") && !has("u16") && !has("s16") => WIDE_MULTIPLY,
        "mul" | "mad" | "madc" | "mul24" | "mad24" | "dp4a" | "dp2a" => MULTIPLY,
        "div" | "rem" if is_long => LONG_QUOTIENT,
        "div" | "rem" if factor.is_some() => WIDE_MULTIPLY.then(LOGIC).then(ANY),
        "div" | "rem" => {
            let divisor = instruction.reads.get(1).copied().unwrap_or(Operand::OfThread);
            let readers = divisor.register().map_or(&[][..], |register| &facts.readers[register as usize]);
            let divides_by_it = |&earlier: &usize| {
                let other = &facts.listing.instructions[earlier];
                earlier < at
                    && matches!(other.opcode(), "div" | "rem")
                    && other.reads.get(1) == Some(&divisor)
            };
            let is_hoisted =
                facts.loop_around(at).is_some_and(|body| body.blocks.len() <= MAX_HOISTING_BLOCKS)
                    && facts.is_invariant(divisor, at);
            let is_known = is_hoisted || readers.iter().any(divides_by_it);
            let signs = if has("s32") { LOGIC.times(3.0).then(ANY) } else { FREE };
            if is_known { FREE } else { RECIPROCAL }.then(INTEGER_QUOTIENT).then(signs)
        }
        "popc" | "brev" | "bfind" => SPECIAL.times(halves),
        "clz" => SPECIAL.times(halves).then(ANY),
        "min" | "max" if is_long => LOGIC.times(4.0),
        _ => LOGIC.times(halves),
    }
}
