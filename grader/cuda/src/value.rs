//! Handles, typed arguments and the description of a launch.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A loaded source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ModuleId(pub u32);

/// A kernel of a loaded module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct KernelId(pub u32);

/// An allocation. Ids count up from 0 and are never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BufferId(pub u32);

/// A queue of operations. Ids count up from [`StreamId::DEFAULT`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StreamId(pub u32);

impl StreamId {
    /// The stream that every device starts with. It does not wait for the others.
    pub const DEFAULT: Self = Self(0);
}

/// A position in a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BufferOffset {
    /// The allocation.
    pub buffer: BufferId,
    /// Bytes from its start.
    pub offset: usize,
}

impl BufferId {
    /// The place `offset` bytes into this buffer.
    pub fn at(self, offset: usize) -> BufferOffset {
        BufferOffset { buffer: self, offset }
    }
}

/// The type of a scalar, or of a buffer's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "each variant is the Rust type of the same name")]
pub enum ScalarType {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
}

impl ScalarType {
    /// Every type.
    pub const ALL: [Self; 11] = {
        use ScalarType::*;
        [I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64]
    };

    /// The size of one value.
    pub fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// Whether this is a floating-point type.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// Whether this is a signed integer type.
    pub fn is_signed_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }
}

impl fmt::Display for ScalarType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let class = match self {
            ty if ty.is_float() => 'f',
            ty if ty.is_signed_integer() => 'i',
            _ => 'u',
        };
        write!(f, "{class}{}", self.bytes() * 8)
    }
}

/// One argument of a launch. Numbers convert with `Arg::from(1.5f32)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Arg {
    /// A pointer into a buffer.
    Buffer {
        /// Where it points.
        place: BufferOffset,
        /// What the host code keeps in the buffer.
        element: ScalarType,
    },
    /// A number.
    Scalar {
        /// Its type.
        ty: ScalarType,
        /// Its bit pattern, in the low bytes.
        bits: u64,
    },
}

impl Arg {
    /// A pointer to the start of a buffer.
    pub fn buffer(buffer: BufferId, element: ScalarType) -> Self {
        Self::Buffer { place: buffer.at(0), element }
    }
}

macro_rules! scalar_args {
    ($($rust:ty => $ty:ident),*) => {$(
        impl From<$rust> for Arg {
            fn from(value: $rust) -> Self {
                let mut bytes = [0; 8];
                bytes[..size_of::<$rust>()].copy_from_slice(&value.to_le_bytes());
                Self::Scalar { ty: ScalarType::$ty, bits: u64::from_le_bytes(bytes) }
            }
        }
    )*};
}
scalar_args!(i8 => I8, u8 => U8, i16 => I16, u16 => U16, i32 => I32, u32 => U32, i64 => I64, u64 => U64);
scalar_args!(f32 => F32, f64 => F64);

/// The shape of a launch: `<<<grid, block, shared_bytes>>>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LaunchShape {
    /// Blocks along x, y and z.
    pub grid: [u32; 3],
    /// Threads of a block along x, y and z.
    pub block: [u32; 3],
    /// Dynamic shared memory of a block.
    pub shared_bytes: u32,
}

impl LaunchShape {
    /// A one-dimensional launch with no dynamic shared memory.
    pub fn linear(blocks: u32, threads_per_block: u32) -> Self {
        Self { grid: [blocks, 1, 1], block: [threads_per_block, 1, 1], shared_bytes: 0 }
    }

    /// Threads in a block.
    pub fn threads_per_block(&self) -> u64 {
        volume(self.block)
    }

    /// Blocks in the grid.
    pub fn blocks(&self) -> u64 {
        volume(self.grid)
    }
}

fn volume(extent: [u32; 3]) -> u64 {
    extent.iter().fold(1u64, |volume, &side| volume.saturating_mul(side.into()))
}
