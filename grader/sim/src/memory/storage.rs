//! Where the bytes of a buffer are: with the simulator, or in memory that the host shares.

use std::ops::{Deref, DerefMut};

/// Memory that the host reads and writes by itself between launches.
pub trait HostMemory: std::fmt::Debug + Send + Sync {
    /// The buffer's bytes, and at least 8 more.
    fn bytes(&self) -> &[u8];
    /// The same.
    fn bytes_mut(&mut self) -> &mut [u8];
}

#[derive(Debug)]
pub(super) enum Storage {
    Own(Vec<u8>),
    /// With the length of the part that counts.
    Host(Box<dyn HostMemory>, usize),
}

impl Default for Storage {
    fn default() -> Self {
        Self::Own(Vec::new())
    }
}

impl Deref for Storage {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Own(bytes) => bytes,
            Self::Host(memory, length) => &memory.bytes()[..*length],
        }
    }
}

impl DerefMut for Storage {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Own(bytes) => bytes,
            Self::Host(memory, length) => &mut memory.bytes_mut()[..*length],
        }
    }
}
