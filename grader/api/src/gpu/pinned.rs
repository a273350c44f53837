//! Pinned host memory, which the card reads and writes by itself while the host goes on.

use std::marker::PhantomData;
use std::ops::{Deref, RangeBounds};

use super::memory::bounds;
use super::stream::{fits, front};
use super::{CudaStream, DeviceRepr, DeviceSlice, Error, Gpu, Result, connection};
use crate::wire::{DeviceOperation, Region};

/// Pinned host memory that copies may read. Dropping it waits for every stream, as `cudaFreeHost` does.
#[derive(Debug)]
pub struct PinnedSlice<'a, T> {
    number: u32,
    /// Where it lies in the memory that the device process shares.
    offset: u64,
    len: usize,
    /// The address of the array that it is a copy of, and must be copied back to.
    original: Option<usize>,
    memory: PhantomData<&'a [T]>,
}

/// Pinned host memory that copies may also write.
#[derive(Debug)]
pub struct PinnedSliceMut<'a, T>(PinnedSlice<'a, T>);

/// A part of pinned memory, to copy from.
#[derive(Debug, Clone)]
pub struct PinnedView<'a, T>(Region, PhantomData<&'a [T]>);

/// A part of pinned memory, to copy to.
#[derive(Debug)]
pub struct PinnedViewMut<'a, T>(Region, PhantomData<&'a mut [T]>);

impl Gpu {
    /// Pins one of the arrays that your function was given, or a part of it, as `cudaHostRegister` does.
    ///
    /// Locking pages is slow, so they stay locked for later calls of your function.
    #[track_caller]
    pub fn pin<'a, T: DeviceRepr>(&self, host: &'a [T]) -> Result<PinnedSlice<'a, T>> {
        if connection::is_alone() {
            let mut copy = self.alloc_pinned(host.len())?;
            copy.write(..)?.copy_from_slice(host);
            return Ok(copy.0);
        }
        let line = std::panic::Location::caller().line();
        let offset = connection::arena_offset(bytemuck::cast_slice(host)).ok_or_else(|| {
            Error(format!(
                "line {line} pins memory of your own; only your function's arrays can be pinned where they \
                 lie, so use `alloc_pinned`"
            ))
        })?;
        let number = connection::next_number();
        connection::tell(DeviceOperation::Pin {
            host: Region { buffer: number, offset, bytes: size_of_val(host) as u64 },
        })?;
        Ok(PinnedSlice { number, offset, len: host.len(), original: None, memory: PhantomData })
    }

    /// As [`Gpu::pin`], for an array that copies will write.
    #[track_caller]
    pub fn pin_mut<'a, T: DeviceRepr>(&self, host: &'a mut [T]) -> Result<PinnedSliceMut<'a, T>> {
        let original = connection::is_alone().then(|| host.as_mut_ptr().expose_provenance());
        let mut pinned = self.pin(host)?;
        pinned.original = original;
        Ok(PinnedSliceMut(pinned))
    }

    /// `len` elements of pinned memory that hold junk, as from `cudaMallocHost`. There are 256 MiB in all.
    #[track_caller]
    pub fn alloc_pinned<T: DeviceRepr>(&self, len: usize) -> Result<PinnedSliceMut<'static, T>> {
        let number = connection::next_number();
        let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
        let (offset, _) = connection::ask(DeviceOperation::AllocPinned { buffer: number, bytes })?;
        Ok(PinnedSliceMut(PinnedSlice {
            number,
            offset: offset.into(),
            len,
            original: None,
            memory: PhantomData,
        }))
    }
}

impl<T: DeviceRepr> PinnedSlice<'_, T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Some of the elements, to copy from. Panics, as a Rust slice does, if they are out of range.
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> PinnedView<'_, T> {
        PinnedView(self.region(range), PhantomData)
    }

    /// Some of the elements, for the host to read. It is an error if a copy to them may still be under way.
    #[track_caller]
    pub fn read(&self, range: impl RangeBounds<usize>) -> Result<&[T]> {
        let elements = self.claim(range, false)?;
        // SAFETY: see `claim`. No copy can be queued to these elements while `self` is borrowed.
        Ok(unsafe { &*elements })
    }

    #[track_caller]
    fn region(&self, range: impl RangeBounds<usize>) -> Region {
        let range = bounds(range, self.len);
        let size = size_of::<T>() as u64;
        Region { buffer: self.number, offset: range.start as u64 * size, bytes: range.len() as u64 * size }
    }

    /// The elements lie in the arena, aligned, and any bits are a valid `T`. The device process has confirmed
    /// that they are still pinned, and that no copy under way conflicts with this use of them.
    #[track_caller]
    fn claim(&self, range: impl RangeBounds<usize>, writes: bool) -> Result<*mut [T]> {
        let host = self.region(range);
        let (offset, len) = (self.offset + host.offset, host.bytes as usize / size_of::<T>().max(1));
        connection::ask(DeviceOperation::TouchPinned { host, writes })?;
        Ok(std::ptr::slice_from_raw_parts_mut(connection::arena_pointer(offset).cast(), len))
    }
}

impl<T: DeviceRepr> PinnedSliceMut<'_, T> {
    /// Some of the elements, to copy to. Panics, as a Rust slice does, if they are out of range.
    #[track_caller]
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> PinnedViewMut<'_, T> {
        PinnedViewMut(self.0.region(range), PhantomData)
    }

    /// Some of the elements, for the host to write. It is an error if a copy to or from them may still be under way.
    #[track_caller]
    pub fn write(&mut self, range: impl RangeBounds<usize>) -> Result<&mut [T]> {
        let elements = self.0.claim(range, true)?;
        // SAFETY: see `claim`. Nothing else reaches these elements while `self` is borrowed.
        Ok(unsafe { &mut *elements })
    }
}

impl<'a, T> Deref for PinnedSliceMut<'a, T> {
    type Target = PinnedSlice<'a, T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T> Drop for PinnedSlice<'_, T> {
    fn drop(&mut self) {
        if let Some(original) = self.original
            && connection::ask(DeviceOperation::Synchronize).is_ok()
        {
            let to = std::ptr::with_exposed_provenance_mut(original);
            // SAFETY: the original is borrowed mutably for as long as `self` lives, and no copy is under way.
            unsafe { connection::arena_pointer(self.offset).copy_to(to, self.len * size_of::<T>()) };
        }
        // A failure is the device's first error, which the grader reports.
        let _ = connection::ask(DeviceOperation::Unpin { buffer: self.number });
    }
}

impl CudaStream {
    /// Queues a copy of all of `host` to the start of `device`, and returns at once.
    #[track_caller]
    pub fn memcpy_htod_async<T: DeviceRepr>(
        &self,
        host: PinnedView<'_, T>,
        device: &mut impl DeviceSlice<T>,
    ) -> Result<()> {
        let to = front::<T>(device.region(), host.0.bytes)?;
        connection::tell(DeviceOperation::UploadPinned { stream: self.number(), to, host: host.0 })
    }

    /// Queues a copy of all of `device` to the start of `host`, and returns at once.
    #[track_caller]
    pub fn memcpy_dtoh_async<T: DeviceRepr>(
        &self,
        device: &impl DeviceSlice<T>,
        host: PinnedViewMut<'_, T>,
    ) -> Result<()> {
        let from = device.region();
        fits::<T>(from.bytes, host.0.bytes)?;
        let host = Region { bytes: from.bytes, ..host.0 };
        connection::tell(DeviceOperation::DownloadPinned { stream: self.number(), from, host })
    }
}
