//! Registers, and the values that the first of them hold.

use crate::ptx::Type;

/// A row of a warp's register file.
pub(crate) type Register = u32;
/// The register that always holds zero.
pub(crate) const ZERO: Register = 0;

/// A value that is fixed for a thread's whole life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Input {
    Value(u64),
    /// The address of a module's variable, plus an offset.
    Variable(usize, i64),
    /// What the kernel's arguments hold at this offset.
    Argument(u32, Type),
    GridSize(usize),
    BlockSize(usize),
    DynamicSharedBytes,
    /// 32 bits, from this one on, of the address at which the blocks of a cooperative launch meet.
    GridWorkspace(u32),
    BlockIndex(usize),
    ThreadIndex(usize),
    Lane,
    Warp,
    /// The lanes below, equal to and above this one, as chosen.
    LaneMask([bool; 3]),
}

/// Whose a register is, before rows are allotted.
#[derive(Clone, Copy)]
pub(super) enum Owner {
    Input(Input),
    Routine(usize),
}
