//! The operations that the interpreter runs.

use super::Register;
use crate::alu::AluFunction;
use crate::memory::Update;
use crate::ptx::Type;
use crate::race::{AccessKind, Scope};
use crate::site::Site;

pub(crate) struct Op {
    pub kind: OpKind,
    pub site: Site,
    /// False for the extra operations that one PTX instruction may need.
    pub counted: bool,
}

pub(crate) enum OpKind {
    Move {
        to: Register,
        from: Register,
        wide: bool,
    },
    Compute {
        to: Register,
        from: [Register; 3],
        function: AluFunction,
    },
    Load(Access),
    Store(Access),
    Atomic(Atomic),
    /// A value that depends on the moment.
    ReadRuntimeValue {
        to: Register,
        what: RuntimeValue,
    },
    Jump {
        target: usize,
    },
    /// Lanes whose `condition` equals `when` jump. If the lanes part, they meet again at `join`.
    Branch {
        condition: Register,
        when: bool,
        target: usize,
        join: Option<usize>,
    },
    Call(Call),
    Return,
    Exit,
    Trap,
    Barrier(Barrier),
    Collective(Collective),
    Fence(Scope),
    Texel(TexelOp),
    Service {
        service: Service,
        args: Vec<Register>,
        result: Register,
    },
    Unsupported(String),
}

#[derive(Clone, Copy)]
pub(crate) enum RuntimeValue {
    ActiveLanes,
    Clock,
    /// Holds the address that the variable would have in a frame at the foot of the stack.
    LocalAddress(u64),
}

/// A function that the driver would supply.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Service {
    Print,
    AssertionFailed,
    Malloc,
    Free,
}

/// Whether other threads may watch an access.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strength {
    Plain,
    Volatile,
    /// An atomic, or a load or store with an explicit memory order.
    Atomic,
}

pub(crate) struct Access {
    pub base: Register,
    /// True if `base` has only 32 bits, as shared addresses may.
    pub narrow: bool,
    pub offset: u64,
    /// What makes the address a generic one.
    pub window: u64,
    pub ty: Type,
    /// One register for each element of the vector.
    pub values: Vec<Register>,
    /// The width of those registers.
    pub value_bits: u32,
    pub strength: Strength,
    pub scope: Scope,
    /// What a load is to the search for races.
    pub kind: AccessKind,
    /// A struct is copied by a run of stores. These say whether this one begins and ends its run.
    pub begins_copy: bool,
    pub ends_copy: bool,
}

impl Access {
    pub fn bytes(&self) -> u32 {
        self.ty.bytes() * self.values.len() as u32
    }

    /// The generic address for a base register that holds `base`.
    #[inline]
    pub fn address(&self, base: u64) -> u64 {
        let address = base.wrapping_add(self.offset);
        self.window.wrapping_add(if self.narrow { address & u64::from(u32::MAX) } else { address })
    }
}

/// What becomes of a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ResultUse {
    Dropped,
    /// It is at most returned, so the caller decides.
    Returned,
    Used,
}

pub(crate) struct Atomic {
    /// Its one value receives what the memory held.
    pub access: Access,
    pub update: Update,
    pub operands: [Register; 2],
    pub result_use: ResultUse,
}

pub(crate) struct Call {
    pub routine: usize,
    pub args: Vec<Register>,
    pub results: Vec<Register>,
    pub result_use: ResultUse,
}

pub(crate) struct Barrier {
    pub id: Register,
    /// The threads to wait for, if not the whole block.
    pub threads: Option<Register>,
    /// False for `bar.arrive`.
    pub waits: bool,
    /// For `bar.red`: how to combine the predicates, the predicate, and the result.
    pub reduction: Option<(BarrierReduction, Register, Register)>,
}

/// A way to combine one predicate from each thread.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum BarrierReduction {
    All,
    Any,
    Count,
}

/// An operation that the lanes named by `members` do together.
pub(crate) struct Collective {
    pub kind: CollectiveKind,
    pub members: Register,
    pub from: [Register; 3],
    pub to: Register,
    pub to_predicate: Register,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CollectiveKind {
    Sync,
    ShuffleUp,
    ShuffleDown,
    ShuffleButterfly,
    ShuffleIndex,
    All,
    Any,
    Uniform,
    Ballot,
    MatchAny(Type),
    MatchAll(Type),
    Reduce(Update),
}

/// A use of a texture or a surface.
pub(crate) struct TexelOp {
    pub handle: Register,
    /// A layer is the third.
    pub point: [Register; 3],
    pub dimensions: usize,
    pub usage: TexelUse,
    pub to: Vec<Register>,
}

#[derive(Clone, Copy)]
pub(crate) enum TexelUse {
    /// Gives four channels.
    Sample { is_float: bool },
    /// Gives the address of so many bytes, and whether they lie within the surface.
    Address { bytes: u32, clamps: bool, traps: bool },
}

/// Whether an operation reads or writes a register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OperandUse {
    Read,
    Written,
}

impl OpKind {
    /// Visits the registers that it reads, and then those that it writes.
    pub(super) fn visit(&mut self, mut visit: impl FnMut(&mut Register, OperandUse)) {
        let (read, written): (Vec<&mut Register>, Vec<&mut Register>) = match self {
            Self::Move { to, from, .. } => (vec![from], vec![to]),
            Self::Compute { to, from, .. } => (from.iter_mut().collect(), vec![to]),
            Self::Load(access) => (vec![&mut access.base], access.values.iter_mut().collect()),
            Self::Store(access) => (access.values.iter_mut().chain([&mut access.base]).collect(), vec![]),
            Self::Atomic(Atomic { access, operands, .. }) => {
                (operands.iter_mut().chain([&mut access.base]).collect(), access.values.iter_mut().collect())
            }
            Self::ReadRuntimeValue { to, .. } => (vec![], vec![to]),
            Self::Branch { condition, .. } => (vec![condition], vec![]),
            Self::Call(call) => (call.args.iter_mut().collect(), call.results.iter_mut().collect()),
            Self::Barrier(Barrier { id, threads, reduction, .. }) => {
                let (vote, result) = reduction.as_mut().map(|(_, vote, result)| (vote, result)).unzip();
                (
                    [Some(id), threads.as_mut(), vote].into_iter().flatten().collect(),
                    result.into_iter().collect(),
                )
            }
            Self::Collective(Collective { members, from, to, to_predicate, .. }) => {
                (from.iter_mut().chain([members]).collect(), vec![to, to_predicate])
            }
            Self::Texel(TexelOp { handle, point, to, .. }) => {
                (point.iter_mut().chain([handle]).collect(), to.iter_mut().collect())
            }
            Self::Service { args, result, .. } => (args.iter_mut().collect(), vec![result]),
            Self::Jump { .. }
            | Self::Return
            | Self::Exit
            | Self::Trap
            | Self::Fence(_)
            | Self::Unsupported(_) => {
                return;
            }
        };
        read.into_iter().for_each(|register| visit(register, OperandUse::Read));
        written.into_iter().for_each(|register| visit(register, OperandUse::Written));
    }
}
