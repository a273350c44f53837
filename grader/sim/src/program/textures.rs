//! Translates the instructions that read textures, and that read and write surfaces.

use super::ZERO;
use super::builder::Builder;
use super::op::{Access, OpKind, TexelOp, TexelUse};
use super::transfers::elements;
use crate::ptx::{Mnemonic, Operand, Type};

impl Builder<'_> {
    pub(super) fn texel(&mut self, name: &mut Mnemonic, operands: &[Operand]) -> Option<()> {
        let (values, place) = match (name.opcode, operands) {
            ("sust", [place, values]) | (_, [values, place]) => (values, place),
            _ => return None,
        };
        let Operand::List(place) = place else { return None };
        let [handle, coordinates] = &place[..] else { return None };
        let coordinates =
            if let Operand::List(parts) = coordinates { parts } else { std::slice::from_ref(coordinates) };
        let geometry = name.take_any(&["1d", "2d", "3d", "a1d", "a2d", "cube"])?;
        let dimensions =
            geometry.bytes().find(u8::is_ascii_digit).map_or(3, |digit| usize::from(digit - b'0'));
        let is_layered = geometry.starts_with('a');
        let ty = if name.opcode == "tex" { *name.types.get(1)? } else { Type::Signed(32) };
        let mut point = [ZERO; 3];
        for (register, coordinate) in
            point.iter_mut().zip(coordinates.get(usize::from(is_layered)..)?.get(..dimensions)?)
        {
            *register = self.source(coordinate, ty)?;
        }
        if is_layered {
            point[2] = self.source(&coordinates[0], Type::B32)?;
        }
        let (handle, values, value_type) =
            (self.source(handle, Type::B64)?, elements(name, values)?, *name.types.first()?);
        if name.opcode == "tex" {
            let to = values.iter().map(|value| self.destination(value)).collect::<Option<Vec<_>>>()?;
            let is_usual = value_type.bits() == 32 && value_type != Type::F16x2 && to.len() == 4;
            let usage = TexelUse::Sample { is_float: ty == Type::F32 };
            return is_usual
                .then(|| _ = self.emit(OpKind::Texel(TexelOp { handle, point, dimensions, usage, to })));
        }

        // A surface gives an address, and the rest is an ordinary load or store.
        let mode = name.take_any(&["trap", "clamp", "zero"]).filter(|_| name.take("b"))?;
        let usage = TexelUse::Address {
            bytes: value_type.bytes() * values.len() as u32,
            clamps: mode == "clamp",
            traps: mode == "trap",
        };
        let [address, is_inside] = [self.temporary(), self.temporary()];
        self.emit(OpKind::Texel(TexelOp { handle, point, dimensions, usage, to: vec![address, is_inside] }));
        let stores = name.opcode == "sust";
        let register = |value| if stores { self.source(value, value_type) } else { self.destination(value) };
        let registers = values.iter().map(register).collect::<Option<Vec<_>>>()?;
        if !stores {
            registers.iter().for_each(|&to| self.copy(to, ZERO, 64));
        }
        let skip = self.emit(OpKind::Branch { condition: is_inside, when: false, target: 0, join: None });
        let access = Access {
            value_bits: value_type.bits().max(32),
            ..Access::generic(address, 0, value_type, registers)
        };
        let end = self.emit(if stores { OpKind::Store(access) } else { OpKind::Load(access) }) + 1;
        self.aim(skip, end);
        Some(())
    }
}
