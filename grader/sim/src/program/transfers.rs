//! Translates loads, stores, atomics and address conversions.

use super::builder::Builder;
use super::op::{Access, Atomic, OpKind, ResultUse, Strength};
use super::{Register, ZERO};
use crate::memory::{Update, address};
use crate::ptx::{Mnemonic, Operand, Space, Type};
use crate::race::{AccessKind, Scope};

/// Modifiers that choose a cache, which the simulator has no use for.
fn is_hint(modifier: &str) -> bool {
    const HINTS: [&str; 9] = ["nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "weak"];
    HINTS.contains(&modifier) || modifier.starts_with("L1::") || modifier.starts_with("L2::")
}

/// Every block is a cluster of its own, since the simulator launches no larger ones.
pub(super) fn take_scope(name: &mut Mnemonic) -> Option<Scope> {
    let scope = name.take_any(&["cta", "cluster", "gl", "gpu", "sys"])?;
    Some(if matches!(scope, "cta" | "cluster") { Scope::Block } else { Scope::Device })
}

pub(super) fn take_space(name: &mut Mnemonic) -> Space {
    match name.take_any(&[
        "global",
        "const",
        "shared",
        "shared::cta",
        "local",
        "param",
        "param::entry",
        "param::func",
    ]) {
        None => Space::Generic,
        Some("global") => Space::Global,
        Some("const") => Space::Const,
        Some("local") => Space::Local,
        Some("shared" | "shared::cta") => Space::Shared,
        Some(_) => Space::Param,
    }
}

/// The elements of a vector operand, or the one scalar.
pub(super) fn elements<'a>(name: &mut Mnemonic, operand: &'a Operand) -> Option<&'a [Operand]> {
    let count = name.take_any(&["v2", "v4", "v8"]).map_or(Some(1), |vector| vector[1..].parse().ok())?;
    let parts = if let Operand::List(parts) = operand { parts } else { std::slice::from_ref(operand) };
    (parts.len() == count).then_some(parts)
}

impl Access {
    /// A plain access at a generic address.
    pub(super) fn generic(base: Register, offset: u64, ty: Type, values: Vec<Register>) -> Self {
        Self {
            base,
            narrow: false,
            offset,
            window: 0,
            ty,
            values,
            value_bits: ty.bits(),
            strength: Strength::Plain,
            scope: Scope::Device,
            kind: AccessKind::Read,
            begins_copy: true,
            ends_copy: true,
        }
    }
}

impl Builder<'_> {
    pub(super) fn transfer(&mut self, name: &mut Mnemonic, operands: &[Operand]) -> Option<()> {
        let space = take_space(name);
        // A cache policy is an extra last operand.
        let operands = if name.take("L2::cache_hint") { operands.split_last()?.1 } else { operands };
        self.program.has_system_scope |= name.clone().take("sys");
        let scope = take_scope(name).unwrap_or(Scope::Device);
        name.ignore(is_hint);
        let order = name.take_any(&["volatile", "relaxed", "acquire", "release", "acq_rel"]);
        if matches!(order, Some("release" | "acq_rel")) {
            self.emit(OpKind::Fence(scope));
        }
        let strength = match order {
            None => Strength::Plain,
            Some("volatile") => Strength::Volatile,
            Some(_) => Strength::Atomic,
        };
        match (name.opcode, operands) {
            ("ld" | "ldu", [to, at]) => self.load(name, space, (strength, scope), to, at),
            ("st", [at, from]) => self.store(name, space, (strength, scope), at, from),
            ("atom", [to, at, inputs @ ..]) => self.atomic(name, space, scope, Some(to), at, inputs),
            ("red", [at, inputs @ ..]) => self.atomic(name, space, scope, None, at, inputs),
            ("cvta", [to, from]) => self.convert_address(name, space, to, from),
            ("isspacep", [to, from]) => self.test_space(space, to, from),
            ("cp", _) if name.take("async") => self.copy_async(name, operands),
            _ => None,
        }
    }

    pub(super) fn access(
        &mut self,
        space: Space,
        at: &Operand,
        ty: Type,
        values: Vec<Register>,
    ) -> Option<Access> {
        let Operand::Address(base, offset) = at else { return None };
        let shared = match **base {
            Operand::Variable(index, _) => self.unit.variables[index].space == Space::Shared,
            _ => space == Space::Shared,
        };
        let access = Access::generic(self.source(base, Type::B64)?, *offset as u64, ty, values);
        let narrow = self.width(base).is_some_and(|bits| bits < 64);
        (ty.bits() <= 64).then_some(Access {
            narrow,
            window: if shared { address::SHARED } else { 0 },
            ..access
        })
    }

    /// The `.param` variable and offset that `at` names directly.
    fn named_parameter(&self, at: &Operand) -> Option<(usize, u32)> {
        let Operand::Address(base, offset) = at else { return None };
        let Operand::Variable(index, _) = **base else { return None };
        (self.unit.variables[index].space == Space::Param).then_some((index, u32::try_from(*offset).ok()?))
    }

    fn load(
        &mut self,
        name: &mut Mnemonic,
        space: Space,
        (strength, scope): (Strength, Scope),
        to: &Operand,
        at: &Operand,
    ) -> Option<()> {
        let ty = name.only_type()?;
        let parts = elements(name, to)?;
        let value_bits = parts.iter().filter_map(|part| self.width(part)).max().unwrap_or(32).min(64);
        let values = parts.iter().map(|part| self.destination(part)).collect::<Option<Vec<_>>>()?;
        if let Some((variable, offset)) = self.named_parameter(at) {
            return (0..).zip(values).try_for_each(|(index, to)| {
                self.read_parameter(to, value_bits, variable, offset.checked_add(index * ty.bytes())?, ty)
            });
        }
        let access = self.access(space, at, ty, values)?;
        let kind = if strength == Strength::Atomic { AccessKind::AtomicRead } else { AccessKind::Read };
        self.emit(OpKind::Load(Access { strength, scope, kind, value_bits, ..access }));
        Some(())
    }

    fn store(
        &mut self,
        name: &mut Mnemonic,
        space: Space,
        (strength, scope): (Strength, Scope),
        at: &Operand,
        from: &Operand,
    ) -> Option<()> {
        let ty = name.only_type()?;
        let parts = elements(name, from)?;
        let values = parts.iter().map(|part| self.source(part, ty)).collect::<Option<Vec<_>>>()?;
        if let Some((variable, offset)) = self.named_parameter(at) {
            return (0..).zip(values).try_for_each(|(index, from)| {
                self.write_parameter(variable, offset.checked_add(index * ty.bytes())?, ty, from)
            });
        }
        let access = self.access(space, at, ty, values)?;
        self.emit(OpKind::Store(Access { strength, scope, ..access }));
        Some(())
    }

    /// A vector atomic is atomic only element by element, and is translated so.
    fn atomic(
        &mut self,
        name: &mut Mnemonic,
        space: Space,
        scope: Scope,
        to: Option<&Operand>,
        at: &Operand,
        inputs: &[Operand],
    ) -> Option<()> {
        let update = Update::decode(name)?;
        let ty = update.ty;
        let results = match to {
            Some(to) => elements(&mut name.clone(), to)?,
            None => &[],
        };
        for (index, first) in elements(name, inputs.first()?)?.iter().enumerate() {
            let second = inputs.get(1).map_or(Some(ZERO), |second| self.source(second, ty))?;
            let operands = [self.source(first, ty)?, second];
            let result = match results.get(index) {
                Some(result) => self.destination(result)?,
                None => self.temporary(),
            };
            let access = self.access(space, at, ty, vec![result])?;
            let mut access = Access { strength: Strength::Atomic, scope, ..access };
            access.offset = access.offset.wrapping_add(index as u64 * u64::from(ty.bytes()));
            self.emit(OpKind::Atomic(Atomic { access, update, operands, result_use: ResultUse::Used }));
        }
        Some(())
    }

    fn convert_address(
        &mut self,
        name: &mut Mnemonic,
        space: Space,
        to: &Operand,
        from: &Operand,
    ) -> Option<()> {
        let opcode = if name.take("to") { "sub.u64" } else { "add.u64" };
        let mut value = self.source(from, name.only_type().filter(|ty| ty.bits() == 64)?)?;
        if space == Space::Shared {
            let window = self.constant(address::SHARED);
            value = self.step(opcode, &[value, window])?;
        }
        let to = self.destination(to)?;
        self.copy(to, value, 64);
        Some(())
    }

    fn test_space(&mut self, space: Space, to: &Operand, from: &Operand) -> Option<()> {
        let addresses = address::range_of(space)?;
        let [start, span] =
            [*addresses.start(), addresses.end() - addresses.start()].map(|value| self.constant(value));
        let value = self.source(from, Type::B64)?;
        let distance = self.step("sub.u64", &[value, start])?;
        let to = self.destination(to)?;
        let inside = self.step("setp.le.u64", &[distance, span])?;
        self.copy(to, inside, 32);
        Some(())
    }

    /// `cp.async` finishes at once, so its commits and waits have nothing to do.
    fn copy_async(&mut self, name: &mut Mnemonic, operands: &[Operand]) -> Option<()> {
        if name.take_any(&["commit_group", "wait_group", "wait_all"]).is_some()
            || name.take("mbarrier") && name.take("arrive")
        {
            return Some(());
        }
        let [to, from, size @ Operand::Number(bytes), rest @ ..] = operands else { return None };
        let words = Some(bytes.bits(Type::B32) / 4).filter(|words| [1, 2, 4].contains(words))?;
        if !name.take("global") || rest.iter().any(|source_size| source_size != size) {
            return None;
        }
        let values: Vec<_> = (0..words).map(|_| self.temporary()).collect();
        let load = self.access(Space::Global, from, Type::B32, values.clone())?;
        self.emit(OpKind::Load(load));
        let store = self.access(Space::Shared, to, Type::B32, values)?;
        self.emit(OpKind::Store(store));
        Some(())
    }
}
