//! Translates calls. Parameters live in registers: one for a scalar, one for each word of a struct.

use super::builder::Builder;
use super::op::{Access, Call, OpKind, ResultUse, Service};
use super::{Input, Register, ZERO, layout};
use crate::alu::{self, LibraryCall};
use crate::limits;
use crate::memory::address;
use crate::ptx::{Mnemonic, Operand, Type, source_name};

impl Builder<'_> {
    pub(super) fn slots_of(&mut self, index: usize) -> Option<Vec<Register>> {
        let variable =
            Some(&self.unit.variables[index]).filter(|variable| variable.bytes <= limits::MAX_PARAM_BYTES)?;
        if !self.slots.contains_key(&index) {
            let count = if variable.array { variable.bytes.div_ceil(4) } else { 1 };
            let slots = (0..count).map(|_| self.temporary()).collect();
            self.slots.insert(index, slots);
        }
        self.slots.get(&index).cloned()
    }

    /// The registers that hold a `ty` at `offset` in a parameter, and the bit at which it starts.
    fn parameter_part(&mut self, index: usize, offset: u32, ty: Type) -> Option<(Vec<Register>, u32)> {
        let variable = &self.unit.variables[index];
        let slots = self.slots_of(index)?;
        if offset.checked_add(ty.bytes())? > variable.bytes
            || ty.bits() > 64
            || !offset.is_multiple_of(ty.bytes().min(4))
        {
            return None;
        }
        if !variable.array {
            return (offset < 8).then_some((slots, offset * 8));
        }
        Some((
            slots[offset as usize / 4..(offset + ty.bytes()).div_ceil(4) as usize].to_vec(),
            offset % 4 * 8,
        ))
    }

    pub(super) fn read_parameter(
        &mut self,
        to: Register,
        to_bits: u32,
        index: usize,
        offset: u32,
        ty: Type,
    ) -> Option<()> {
        if let Some(start) = self.argument_offset(index) {
            let inside =
                offset.checked_add(ty.bytes())? <= self.unit.variables[index].bytes && ty.bits() <= 64;
            let value = self.input(Input::Argument(start.checked_add(offset).filter(|_| inside)?, ty));
            self.copy(to, value, to_bits);
            return Some(());
        }
        let (slots, start) = self.parameter_part(index, offset, ty)?;
        match slots[..] {
            [slot] if start == 0 && to_bits == ty.bits() && to_bits >= 32 => self.copy(to, slot, to_bits),
            [slot] => self.compute_into(to, alu::extract(ty, start, to_bits), &[slot]),
            _ => self.compute_into(to, alu::pack(32), &slots),
        }
        Some(())
    }

    pub(super) fn write_parameter(
        &mut self,
        index: usize,
        offset: u32,
        ty: Type,
        from: Register,
    ) -> Option<()> {
        let (slots, start) = self.parameter_part(index, offset, ty)?;
        let variable = &self.unit.variables[index];
        let slot_type = if variable.array { Type::B32 } else { Type::Bits(variable.ty.bits()) };
        match slots[..] {
            [slot] if ty.bits() == slot_type.bits() => self.copy(slot, from, ty.bits()),
            [slot] => {
                let place = self.constant((ty.bits() << 8 | start).into());
                self.compute_into(slot, alu::insert(slot_type), &[from, slot, place]);
            }
            _ => (0..).zip(slots).for_each(|(half, slot)| {
                self.compute_into(slot, alu::extract(Type::B32, half * 32, 32), &[from])
            }),
        }
        Some(())
    }

    /// Copies a parameter to its place in the frame.
    pub(super) fn spill_parameter(&mut self, index: usize) -> Option<()> {
        let variable = &self.unit.variables[index];
        let ty = Some(if variable.array { Type::B32 } else { variable.ty }).filter(|ty| ty.bits() <= 64)?;
        let base = self.variable(index, 0)?;
        for (word, slot) in (0..).zip(self.slots_of(index)?) {
            self.emit(OpKind::Store(Access::generic(base, word * 4, ty, vec![slot])));
        }
        Some(())
    }

    fn passed(&mut self, list: Option<&Operand>) -> Option<Vec<Register>> {
        let Some(Operand::List(operands)) = list else { return Some(Vec::new()) };
        let registers = operands.iter().map(|operand| match operand {
            Operand::Variable(index, _) => self.slots_of(*index),
            other => Some(vec![self.destination(other)?]),
        });
        Some(registers.collect::<Option<Vec<_>>>()?.concat())
    }

    pub(super) fn call(&mut self, name: &mut Mnemonic, operands: &[Operand]) -> Option<()> {
        name.take("uni");
        let callee = layout::callee(operands)?;
        let position = operands.iter().position(|operand| operand == callee)?;
        let results = self.passed(operands[..position].first())?;
        let args = self.passed(operands.get(position + 1))?;
        let Operand::Name(symbol) = callee else {
            let pointer = self.source(callee, Type::B64)?;
            return self.call_through(pointer, &args, &results);
        };
        let done = match self.graph.by_name.get(symbol) {
            Some(&function) => self.direct_call(function, &args, &results).map(|call| _ = self.emit(call)),
            None => self.supplied(symbol, args, results.first().copied()),
        };
        if done.is_none() {
            self.emit(OpKind::Unsupported(format!("{:.80}()", source_name(symbol))));
        }
        Some(())
    }

    fn direct_call(&self, function: usize, args: &[Register], results: &[Register]) -> Option<OpKind> {
        let routine = self.functions.iter().position(|&known| known == function)?;
        let callee = &self.program.routines[routine];
        let fits = callee.params.len() == args.len() && callee.results.len() == results.len();
        fits.then(|| {
            OpKind::Call(Call {
                routine,
                args: args.to_vec(),
                results: results.to_vec(),
                result_use: ResultUse::Used,
            })
        })
    }

    /// Tests the pointer against each function that it might be.
    fn call_through(&mut self, pointer: Register, args: &[Register], results: &[Register]) -> Option<()> {
        let mut exits = Vec::new();
        for &function in &self.graph.indirect {
            let Some(call) = self.direct_call(function, args, results) else { continue };
            let candidate = self.constant(address::of_function(function));
            let condition = self.step("setp.eq.u64", &[pointer, candidate])?;
            let next = self.program.ops.len() + 3;
            self.emit(OpKind::Branch { condition, when: false, target: next, join: None });
            self.emit(call);
            exits.push(self.emit(OpKind::Jump { target: 0 }));
        }
        let end = self.emit(OpKind::Trap) + 1;
        exits.into_iter().for_each(|exit| self.aim(exit, end));
        Some(())
    }

    /// A function that the driver or libdevice would supply.
    fn supplied(&mut self, symbol: &str, args: Vec<Register>, result: Option<Register>) -> Option<()> {
        let result = result.unwrap_or_else(|| self.temporary());
        let service = match (symbol, args.len()) {
            ("vprintf", 2) => Service::Print,
            ("__assertfail" | "__assert_fail", 4..) => Service::AssertionFailed,
            ("malloc", 1) => Service::Malloc,
            ("free", 1) => Service::Free,
            _ => return self.library_call(alu::library(symbol)?, &args, result),
        };
        self.emit(OpKind::Service { service, args, result });
        Some(())
    }

    fn library_call(&mut self, call: LibraryCall, args: &[Register], result: Register) -> Option<()> {
        match call {
            LibraryCall::Instruction(text) => {
                let mut name = Mnemonic::new(&text);
                let bits = name.types.first()?.bits();
                let function = match name.opcode {
                    "mov" => alu::extract(Type::Bits(bits), 0, bits),
                    "cvt" => alu::convert(&mut name, bits)?,
                    _ => alu::decode(&mut name)?,
                };
                (name.is_spent() && function.inputs.len() == args.len())
                    .then(|| self.compute_into(result, function, args))
            }
            LibraryCall::Values { returned, stored } => {
                let (inputs, pointers) = args.split_at(args.len().checked_sub(stored.len())?);
                for (function, &pointer) in stored.into_iter().zip(pointers) {
                    let ty = Type::Bits(function.result_bits);
                    let value = self.compute(function, inputs);
                    self.emit(OpKind::Store(Access::generic(pointer, 0, ty, vec![value])));
                }
                match returned {
                    Some(function) if function.inputs.len() != inputs.len() => return None,
                    Some(function) => self.compute_into(result, function, inputs),
                    None => self.copy(result, ZERO, 64),
                }
                Some(())
            }
        }
    }
}
