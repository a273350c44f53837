//! Buffers on the device, and what may go in them.

use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};

use super::{Result, connection};
use crate::wire::{DeviceOperation, Region};

/// A number, or an array of numbers such as `[f32; 4]` for CUDA's `float4`.
pub trait DeviceRepr: bytemuck::Pod {
    #[doc(hidden)]
    const ELEMENT: &'static str;
}

impl<T: DeviceRepr, const N: usize> DeviceRepr for [T; N] {
    const ELEMENT: &'static str = T::ELEMENT;
}

/// A buffer on the device, or a part of one.
pub trait DeviceSlice<T> {
    #[doc(hidden)]
    fn region(&self) -> Region;
}

/// A buffer on the device, freed when it is dropped.
#[derive(Debug)]
pub struct CudaSlice<T>(CudaView<T>);

/// A pointer into a buffer, with a length. Like a pointer in C, it does not keep the buffer alive.
#[derive(Debug, Clone, Copy)]
pub struct CudaView<T> {
    buffer: u32,
    start: usize,
    len: usize,
    element: PhantomData<T>,
}

impl<T: DeviceRepr> CudaSlice<T> {
    #[track_caller]
    pub(super) fn alloc(len: usize) -> Result<Self> {
        let buffer = connection::next_number();
        connection::tell(DeviceOperation::Alloc {
            buffer,
            bytes: (len as u64).saturating_mul(size_of::<T>() as u64),
        })?;
        Ok(Self(CudaView { buffer, start: 0, len, element: PhantomData }))
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.0.len == 0
    }

    /// Some of the elements. Panics, as a Rust slice does, if they are out of range.
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> CudaView<T> {
        self.0.slice(range)
    }

    /// Gives up automatic freeing: pass the result to [`Gpu::free`](super::Gpu::free) yourself.
    pub fn leak(self) -> CudaView<T> {
        std::mem::ManuallyDrop::new(self).0
    }
}

impl<T: DeviceRepr> CudaView<T> {
    /// Some of the elements. Panics, as a Rust slice does, if they are out of range.
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Self {
        let Range { start, end } = bounds(range, self.len);
        Self { start: self.start + start, len: end - start, ..*self }
    }
}

impl<T> Drop for CudaSlice<T> {
    fn drop(&mut self) {
        // If the device process has ended, so has the buffer.
        let _ = connection::tell(DeviceOperation::Free { buffer: self.0.buffer });
    }
}

impl<T> DeviceSlice<T> for CudaView<T> {
    fn region(&self) -> Region {
        let bytes = |elements: usize| (elements as u64).saturating_mul(size_of::<T>() as u64);
        Region { buffer: self.buffer, offset: bytes(self.start), bytes: bytes(self.len) }
    }
}

impl<T> DeviceSlice<T> for CudaSlice<T> {
    fn region(&self) -> Region {
        self.0.region()
    }
}

/// `range` within `len` elements, or a panic at the caller's line.
#[track_caller]
pub(super) fn bounds(range: impl RangeBounds<usize>, len: usize) -> Range<usize> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&before) => before + 1,
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => last + 1,
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    assert!(start <= end && end <= len, "{start}..{end} is outside a buffer of {len}");
    start..end
}
