//! The read-modify-write operations of `atom`, `red` and `redux`.

use crate::alu::Format;
use crate::ptx::{Mnemonic, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum AtomicOperation {
    Add,
    Increment,
    Decrement,
    Min,
    Max,
    And,
    Or,
    Xor,
    Exchange,
    CompareAndSwap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Update {
    operation: AtomicOperation,
    pub ty: Type,
}

impl Update {
    pub fn decode(name: &mut Mnemonic) -> Option<Self> {
        use AtomicOperation::*;
        const NAMES: [(&str, AtomicOperation); 10] = [
            ("add", Add),
            ("inc", Increment),
            ("dec", Decrement),
            ("min", Min),
            ("max", Max),
            ("and", And),
            ("or", Or),
            ("xor", Xor),
            ("exch", Exchange),
            ("cas", CompareAndSwap),
        ];
        let &(_, operation) = NAMES.iter().find(|(modifier, _)| name.take(modifier))?;
        let ty = name.only_type().filter(|ty| ty.bits() <= 64)?;
        name.take("noftz");
        (ty.is_integer() || ty.is_float() && operation == Add).then_some(Self { operation, ty })
    }

    /// True if the outcome depends on a test of the old value, rather than accumulating onto it.
    pub fn decides(self) -> bool {
        !matches!(
            self.operation,
            AtomicOperation::Add
                | AtomicOperation::Increment
                | AtomicOperation::Decrement
                | AtomicOperation::Xor
        )
    }

    /// True for the operations that locks are made of.
    pub fn swaps(self) -> bool {
        matches!(self.operation, AtomicOperation::Exchange | AtomicOperation::CompareAndSwap)
    }

    /// The bits that stay unset after the update, or `None` if it makes use of unset bits.
    pub fn unset_after(self, unset: u64, operand: u64) -> Option<u64> {
        match self.operation {
            AtomicOperation::Exchange => Some(0),
            AtomicOperation::And => Some(unset & operand),
            AtomicOperation::Or => Some(unset & !operand),
            _ => (unset == 0).then_some(0),
        }
    }

    /// The new value. In global memory, the card flushes subnormal floats to zero.
    #[inline]
    pub fn apply(self, old: u64, [a, b]: [u64; 2], global: bool) -> u64 {
        let ty = self.ty;
        let new = match self.operation {
            AtomicOperation::Add if ty == Type::F32 => single_sum(old, a, global),
            AtomicOperation::Add if ty.is_float() => float_sum(ty, old, a, global),
            AtomicOperation::Add => old.wrapping_add(a),
            AtomicOperation::Increment if ty.value(old) >= ty.value(a) => 0,
            AtomicOperation::Increment => old.wrapping_add(1),
            AtomicOperation::Decrement if ty.value(old) == 0 || ty.value(old) > ty.value(a) => a,
            AtomicOperation::Decrement => old.wrapping_sub(1),
            AtomicOperation::Min => ty.value(old).min(ty.value(a)) as u64,
            AtomicOperation::Max => ty.value(old).max(ty.value(a)) as u64,
            AtomicOperation::And => old & a,
            AtomicOperation::Or => old | a,
            AtomicOperation::Xor => old ^ a,
            AtomicOperation::Exchange => a,
            AtomicOperation::CompareAndSwap if ty.value(old) == ty.value(a) => b,
            AtomicOperation::CompareAndSwap => old,
        };
        Type::Bits(ty.bits()).extend(new)
    }
}

/// As [`float_sum`], on the host's own floats in the usual case.
#[inline]
fn single_sum(a: u64, b: u64, flush: bool) -> u64 {
    let [x, y] = [a, b].map(|bits| f32::from_bits(bits as u32));
    let is_usual = x.is_normal() && y.is_normal() && (x + y).is_normal();
    if is_usual { (x + y).to_bits().into() } else { float_sum(Type::F32, a, b, flush) }
}

fn float_sum(ty: Type, a: u64, b: u64, flush_singles: bool) -> u64 {
    let Some(format) = Format::of(ty) else { return a };
    let flush = |bits| if flush_singles && ty == Type::F32 { format.flush(bits) } else { bits };
    // A double has over twice the digits of the narrower formats, so rounding twice does no harm.
    let sum = |a, b| flush(format.narrow(format.widen(flush(a)) + format.widen(flush(b))));
    if matches!(ty, Type::F16x2 | Type::Bf16x2) { sum(a, b) | sum(a >> 16, b >> 16) << 16 } else { sum(a, b) }
}
