//! A decoded arithmetic instruction.

use super::Compute;
use crate::ptx::Type;

/// How unset bits in the inputs reach the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Propagation {
    /// Any unset bit spoils the whole result.
    Whole,
    /// The bytes that change with the unset bits are spoilt, so a zero weight or an unused half is harmless.
    Bytes,
    /// Bits are only moved or masked: the result is still a copy, not a calculation.
    Bits,
}

/// What an operation on integers does, where that lets it be worked out for many threads at once.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Meaning {
    Sum,
    Difference,
    /// The low bits of `a * b + c`.
    Product {
        bits: u32,
    },
    /// `a * b + c`, with the factors widened from this type.
    WideProduct(Type),
    ShiftLeft,
    Truncation,
    /// From this type.
    Extension(Type),
    Extreme {
        ty: Type,
        is_greatest: bool,
    },
    /// `holds` is its result where the first input is less than the second, equal to it, and greater.
    Comparison {
        ty: Type,
        holds: [bool; 3],
    },
}

/// A decoded arithmetic instruction.
pub(crate) struct AluFunction {
    pub compute: Compute,
    pub inputs: Vec<Type>,
    pub result_bits: u32,
    pub spread: Propagation,
    pub meaning: Option<Meaning>,
}

impl AluFunction {
    pub(super) fn new(spread: Propagation, inputs: &[Type], result_bits: u32, compute: Compute) -> Self {
        Self { compute, inputs: inputs.to_vec(), result_bits, spread, meaning: None }
    }

    pub(super) fn meaning(self, meaning: Option<Meaning>) -> Self {
        Self { meaning, ..self }
    }

    /// A function whose `arity` inputs and result all have one type.
    pub(super) fn uniform(spread: Propagation, ty: Type, arity: usize, compute: Compute) -> Self {
        Self::new(spread, &[ty; 3][..arity], ty.bits(), compute)
    }
}
