//! Streams: allocation, copies and launches, in order.

use std::sync::Arc;

use super::{CudaSlice, DeviceRepr, DeviceSlice, Error, Result, connection};
use crate::wire::{Bytes, DeviceOperation, PIECE_BYTES, Region};

/// A queue of work for the device. What goes on one stream happens in order.
#[derive(Debug, Clone)]
pub struct CudaStream(Option<Arc<OwnedStream>>);

/// A stream that the device may hand out again, once it is dropped and its work is done.
#[derive(Debug)]
struct OwnedStream(u32);

impl Drop for OwnedStream {
    fn drop(&mut self) {
        // If the device process has ended, so has the stream.
        let _ = connection::tell(DeviceOperation::ReleaseStream { stream: self.0 });
    }
}

impl CudaStream {
    pub(super) fn default_stream() -> Self {
        Self(None)
    }

    pub(super) fn owning(number: u32) -> Self {
        Self(Some(Arc::new(OwnedStream(number))))
    }

    pub(super) fn number(&self) -> u32 {
        self.0.as_ref().map_or(0, |owned| owned.0)
    }

    /// A buffer of `len` elements that holds junk, as from `cudaMalloc`.
    #[track_caller]
    pub fn alloc<T: DeviceRepr>(&self, len: usize) -> Result<CudaSlice<T>> {
        CudaSlice::alloc(len)
    }

    /// A buffer of `len` zeros.
    #[track_caller]
    pub fn alloc_zeros<T: DeviceRepr>(&self, len: usize) -> Result<CudaSlice<T>> {
        let mut buffer = CudaSlice::alloc(len)?;
        self.memset_zeros(&mut buffer)?;
        Ok(buffer)
    }

    /// Sets every byte of `buffer` to zero.
    #[track_caller]
    pub fn memset_zeros<T: DeviceRepr>(&self, buffer: &mut impl DeviceSlice<T>) -> Result<()> {
        connection::tell(DeviceOperation::Zero { stream: self.number(), region: buffer.region() })
    }

    /// A new buffer that holds a copy of `host`.
    #[track_caller]
    pub fn clone_htod<T: DeviceRepr>(&self, host: &[T]) -> Result<CudaSlice<T>> {
        let mut buffer = CudaSlice::alloc(host.len())?;
        self.memcpy_htod(host, &mut buffer)?;
        Ok(buffer)
    }

    /// Copies all of `host` to the start of `device`.
    #[track_caller]
    pub fn memcpy_htod<T: DeviceRepr>(&self, host: &[T], device: &mut impl DeviceSlice<T>) -> Result<()> {
        let bytes: &[u8] = bytemuck::cast_slice(host);
        let to = front::<T>(device.region(), bytes.len() as u64)?;
        if let Some(offset) = connection::arena_offset(bytes) {
            return connection::ask(DeviceOperation::UploadFromArena { stream: self.number(), to, offset })
                .map(drop);
        }
        for (index, data) in bytes.chunks(PIECE_BYTES).enumerate() {
            connection::tell(DeviceOperation::Upload {
                stream: self.number(),
                to: piece(&to, index),
                data: Bytes(data.to_vec()),
            })?;
        }
        Ok(())
    }

    /// Waits for the stream, and copies all of `device` to the start of `host`.
    #[track_caller]
    pub fn memcpy_dtoh<T: DeviceRepr>(&self, device: &impl DeviceSlice<T>, host: &mut [T]) -> Result<()> {
        let from = device.region();
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(host);
        fits::<T>(from.bytes, bytes.len() as u64)?;
        if let Some(offset) = connection::arena_offset(bytes) {
            return connection::ask(DeviceOperation::DownloadToArena { stream: self.number(), from, offset })
                .map(drop);
        }
        for (index, data) in bytes[..from.bytes as usize].chunks_mut(PIECE_BYTES).enumerate() {
            data.copy_from_slice(
                &connection::ask(DeviceOperation::Download {
                    stream: self.number(),
                    from: piece(&from, index),
                })?
                .1,
            );
        }
        Ok(())
    }

    /// Waits for the stream, and returns a copy of `device`.
    #[track_caller]
    pub fn clone_dtoh<T: DeviceRepr>(&self, device: &impl DeviceSlice<T>) -> Result<Vec<T>> {
        let mut host = vec![T::zeroed(); device.region().bytes as usize / size_of::<T>().max(1)];
        self.memcpy_dtoh(device, &mut host)?;
        Ok(host)
    }

    /// Copies all of `from` to the start of `to`, on the device.
    #[track_caller]
    pub fn memcpy_dtod<T: DeviceRepr>(
        &self,
        from: &impl DeviceSlice<T>,
        to: &mut impl DeviceSlice<T>,
    ) -> Result<()> {
        let from = from.region();
        connection::tell(DeviceOperation::Copy {
            stream: self.number(),
            to: front::<T>(to.region(), from.bytes)?,
            from,
        })
    }

    /// Copies `host`, of at most 1 MiB, to the `__constant__` or `__device__` variable called `name`.
    #[track_caller]
    pub fn memcpy_to_symbol<T: DeviceRepr>(&self, name: &str, host: &[T]) -> Result<()> {
        let data = Bytes(bytemuck::cast_slice(host).to_vec());
        fits::<T>(data.0.len() as u64, PIECE_BYTES as u64)?;
        connection::tell(DeviceOperation::WriteSymbol { stream: self.number(), name: name.to_owned(), data })
    }

    /// Makes later work on this stream wait for what `other` holds now. The host does not wait.
    #[track_caller]
    pub fn join(&self, other: &CudaStream) -> Result<()> {
        connection::tell(DeviceOperation::Join { stream: self.number(), other: other.number() })
    }

    /// Waits for all the work on this stream.
    #[track_caller]
    pub fn synchronize(&self) -> Result<()> {
        connection::ask(DeviceOperation::SynchronizeStream { stream: self.number() }).map(drop)
    }
}

#[track_caller]
pub(super) fn fits<T>(bytes: u64, room_bytes: u64) -> Result<()> {
    if bytes <= room_bytes {
        return Ok(());
    }
    let line = std::panic::Location::caller().line();
    let size = size_of::<T>() as u64;
    Err(Error(format!(
        "the copy on line {line} has {} elements, and room for only {}",
        bytes / size,
        room_bytes / size
    )))
}

#[track_caller]
pub(super) fn front<T>(region: Region, bytes: u64) -> Result<Region> {
    fits::<T>(bytes, region.bytes)?;
    Ok(Region { bytes, ..region })
}

fn piece(region: &Region, index: usize) -> Region {
    let skipped = (index * PIECE_BYTES) as u64;
    Region {
        offset: region.offset + skipped,
        bytes: (region.bytes - skipped).min(PIECE_BYTES as u64),
        ..*region
    }
}
