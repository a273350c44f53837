//! Translates instructions that work on registers alone.

use super::builder::Builder;
use super::{Register, ZERO};
use crate::alu::{self, AluFunction, Format};
use crate::ptx::{Mnemonic, Number, Operand, Type};

impl Builder<'_> {
    pub(super) fn arithmetic(&mut self, name: &mut Mnemonic, operands: &[Operand]) -> Option<()> {
        let (to, inputs) = operands.split_first()?;
        let function = match (name.opcode, inputs) {
            ("mov", [from]) => return self.mov(name.only_type()?, to, from),
            ("setp", _) => return self.set_predicates(name, to, inputs),
            ("set", _) => return self.set_number(name, to, inputs),
            ("slct", [a, b, c]) => return self.select_by_sign(name, to, [a, b, c]),
            ("bfi", [part, whole, start, length]) => {
                return self.insert_field(name, to, [part, whole, start, length]);
            }
            ("addc" | "subc" | "madc", _) => return self.with_carry(name, to, inputs),
            ("add" | "sub" | "mad", _) if name.take("cc") => return self.with_carry(name, to, inputs),
            ("add", [frame @ Operand::FramePointer(_), Operand::Number(Number::Int(offset))]) => {
                return self.frame_address(to, frame, *offset);
            }
            ("lop3", [rest @ .., Operand::Number(table)]) => {
                return self.apply(alu::lookup(table.bits(Type::B32) as u32), to, rest);
            }
            ("selp", _) => alu::select(name.only_type()?),
            ("testp", _) => alu::compare(name, name.only_type()?)?,
            ("cvt", _) => alu::convert(name, self.width(to).filter(|&bits| bits <= 64)?)?,
            _ => alu::decode(name)?,
        };
        self.apply(function, to, inputs)
    }

    fn sources(&mut self, operands: &[Operand], types: &[Type]) -> Option<Vec<Register>> {
        if operands.len() != types.len() {
            return None;
        }
        operands.iter().zip(types).map(|(operand, &ty)| self.source(operand, ty)).collect()
    }

    fn apply(&mut self, function: AluFunction, to: &Operand, inputs: &[Operand]) -> Option<()> {
        let inputs = self.sources(inputs, &function.inputs)?;
        let to = self.destination(to)?;
        self.compute_into(to, function, &inputs);
        Some(())
    }

    /// The address of a local variable. It is marked with that variable, so that an overrun into its
    /// neighbour is seen.
    fn frame_address(&mut self, to: &Operand, frame: &Operand, offset: i64) -> Option<()> {
        let marked = self.current.frame_variables.get(&offset).map_or(offset, |&marked| marked as i64);
        let add = alu::decode(&mut Mnemonic::new("add.u64"))?;
        self.apply(add, to, &[frame.clone(), Operand::Number(Number::Int(marked))])
    }

    fn mov(&mut self, ty: Type, to: &Operand, from: &Operand) -> Option<()> {
        let whole = self.source(from, ty).filter(|_| ty.bits() <= 64)?;
        let Operand::List(parts) = to else {
            let to = self.destination(to)?;
            self.copy(to, whole, ty.bits());
            return Some(());
        };
        let bits = part_bits(parts, ty)?;
        for (index, part) in (0..).zip(parts) {
            let to = self.destination(part)?;
            self.compute_into(to, alu::extract(Type::Bits(bits), index * bits, bits), &[whole]);
        }
        Some(())
    }

    /// The value of `{a, b}` or `{a, b, c, d}`.
    pub(super) fn packed(&mut self, parts: &[Operand], ty: Type) -> Option<Register> {
        let mut bits = part_bits(parts, ty)?;
        let mut values = self.sources(parts, &vec![Type::Bits(bits); parts.len()])?;
        while values.len() > 1 {
            values = values.chunks(2).map(|pair| self.compute(alu::pack(bits), pair)).collect();
            bits *= 2;
        }
        values.pop()
    }

    /// The comparison of the first two inputs: one predicate, or two for a pair of halves.
    fn comparisons(&mut self, name: &mut Mnemonic, ty: Type, inputs: &[Operand]) -> Option<Vec<Register>> {
        let values = self.sources(inputs.get(..2)?, &[ty, ty])?;
        let mut outcomes = Vec::new();
        if matches!(ty, Type::F16x2 | Type::Bf16x2) {
            let upper =
                [0, 1].map(|side| self.compute(alu::extract(Type::Bits(16), 16, 16), &[values[side]]));
            outcomes.push(self.compute(alu::compare(&mut name.clone(), ty)?, &upper));
            let lower = [0, 1].map(|side| self.compute(alu::extract(Type::Bits(16), 0, 16), &[values[side]]));
            outcomes.insert(0, self.compute(alu::compare(name, ty)?, &lower));
        } else {
            outcomes.push(self.compute(alu::compare(name, ty)?, &values));
        }
        Some(outcomes)
    }

    /// Applies a trailing `.and`, `.or` or `.xor` with the third input.
    fn combined(
        &mut self,
        name: &mut Mnemonic,
        outcomes: Vec<Register>,
        inputs: &[Operand],
    ) -> Option<Vec<Register>> {
        match (name.take_any(&["and", "or", "xor"]), inputs) {
            (None, [_, _]) => Some(outcomes),
            (Some(logic), [_, _, other]) => {
                let other = self.source(other, Type::Pred)?;
                outcomes
                    .into_iter()
                    .map(|outcome| self.step(&format!("{logic}.pred"), &[outcome, other]))
                    .collect()
            }
            _ => None,
        }
    }

    fn set_predicates(&mut self, name: &mut Mnemonic, to: &Operand, inputs: &[Operand]) -> Option<()> {
        let ty = name.only_type()?;
        let Operand::List(targets) = to else {
            if inputs.len() == 2 {
                return self.apply(alu::compare(name, ty)?, to, inputs);
            }
            return self.set_predicates(name, &Operand::List(vec![to.clone()]), inputs);
        };
        let mut outcomes = self.comparisons(name, ty, inputs)?;
        if outcomes.len() < targets.len() {
            outcomes.push(self.step("not.pred", &[outcomes[0]])?);
        }
        for (target, outcome) in targets.iter().zip(self.combined(name, outcomes, inputs)?) {
            let to = self.destination(target)?;
            self.copy(to, outcome, 32);
        }
        Some(())
    }

    /// `set`: true is 1.0 for a float result and all ones for an integer.
    fn set_number(&mut self, name: &mut Mnemonic, to: &Operand, inputs: &[Operand]) -> Option<()> {
        let [result, ty] = name.types[..] else { return None };
        let outcomes = self.comparisons(name, ty, inputs)?;
        let truth = self.constant(Format::of(result).map_or(u64::MAX, Format::one));
        let outcomes = self.combined(name, outcomes, inputs)?.into_iter();
        let numbers: Vec<_> =
            outcomes.map(|outcome| self.compute(alu::select(result), &[truth, ZERO, outcome])).collect();
        let value = if numbers.len() == 2 { self.compute(alu::pack(16), &numbers) } else { numbers[0] };
        let to = self.destination(to)?;
        self.copy(to, value, result.bits());
        Some(())
    }

    fn select_by_sign(&mut self, name: &mut Mnemonic, to: &Operand, [a, b, c]: [&Operand; 3]) -> Option<()> {
        let [ty, tested] = name.types[..] else { return None };
        let comparison = match tested {
            Type::F32 if name.take("ftz") => "setp.ge.ftz.f32",
            Type::F32 => "setp.ge.f32",
            _ => "setp.ge.s32",
        };
        let tested = self.source(c, tested)?;
        let inputs = [self.source(a, ty)?, self.source(b, ty)?, self.step(comparison, &[tested, ZERO])?];
        let to = self.destination(to)?;
        self.compute_into(to, alu::select(ty), &inputs);
        Some(())
    }

    fn insert_field(
        &mut self,
        name: &Mnemonic,
        to: &Operand,
        [part, whole, start, length]: [&Operand; 4],
    ) -> Option<()> {
        let ty = name.only_type()?;
        let place = [self.source(start, Type::B32)?, self.source(length, Type::B32)?];
        let inputs = [self.source(part, ty)?, self.source(whole, ty)?, self.compute(alu::pack(8), &place)];
        let to = self.destination(to)?;
        self.compute_into(to, alu::insert(ty), &inputs);
        Some(())
    }

    /// The extended-precision instructions. `.cc` has already been taken from those without a carry in.
    fn with_carry(&mut self, name: &mut Mnemonic, to: &Operand, inputs: &[Operand]) -> Option<()> {
        let ty = name.only_type().filter(|ty| ty.is_integer() && ty.bits() <= 64)?;
        let carries_in = name.opcode.ends_with('c');
        let subtract = name.opcode.starts_with("sub");
        let carry = if carries_in { self.current.carry } else { self.constant(subtract.into()) };
        let terms = match self.sources(inputs, &vec![ty; inputs.len()])?[..] {
            [a, b, c] if name.opcode.starts_with("mad") => {
                let part = name.take_any(&["lo", "hi"])?;
                let sign = if ty.is_signed() { 's' } else { 'u' };
                [self.step(&format!("mul.{part}.{sign}{}", ty.bits()), &[a, b])?, c, carry]
            }
            [a, b] => [a, b, carry],
            _ => return None,
        };
        let sum = self.compute(alu::sum_with_carry(ty, subtract), &terms);
        if name.take("cc") || !carries_in {
            self.compute_into(self.current.carry, alu::carry_out(ty, subtract), &terms);
        }
        let to = self.destination(to)?;
        self.copy(to, sum, ty.bits());
        Some(())
    }
}

fn part_bits(parts: &[Operand], whole: Type) -> Option<u32> {
    (matches!(parts.len(), 1 | 2 | 4) && whole.bits() <= 64).then(|| whole.bits() / parts.len() as u32)
}
