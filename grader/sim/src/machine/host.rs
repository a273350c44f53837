//! What a whole program needs beyond buffers: memory that the host shares, textures, and the heap's size.

use super::Machine;
use crate::memory::{BufferKind, Bytes, HostMemory, address};
use crate::{Error, Texture};

impl Machine {
    /// The global memory that is not allocated.
    pub fn free_bytes(&self) -> u64 {
        self.global.free_bytes()
    }

    /// Says whether an allocation would succeed.
    pub fn check_room(&self, bytes: u64) -> Result<(), Error> {
        self.global.check_room(bytes)
    }

    /// Allocates a buffer whose bytes are `memory`, which the host has at `start`. Kernels reach it there, and an
    /// address within `margin` of it is taken to have come from it. It is never unset.
    pub fn alloc_on_host(
        &mut self,
        bytes: u64,
        start: u64,
        memory: Box<dyn HostMemory>,
        margin: u64,
    ) -> Result<(), Error> {
        let buffer =
            self.global.add(bytes, "", BufferKind::Host, || Bytes::of_host(memory, bytes as usize))?;
        self.global.map_host(buffer, start, margin);
        Ok(())
    }

    /// The same for the buffer at `address`, which keeps that address too.
    pub fn move_to_host(&mut self, address: u64, start: u64, memory: Box<dyn HostMemory>, margin: u64) {
        if let Some((buffer, _)) = self.global.find(address) {
            let bytes = &mut self.global.buffers[buffer].bytes;
            *bytes = Bytes::of_host(memory, bytes.len());
            self.global.map_host(buffer, start, margin);
        }
    }

    /// Lets kernels reach the buffer at `address` at the host's address `start` too. It keeps its own bytes.
    pub fn map_host(&mut self, address: u64, start: u64) {
        if let Some((buffer, _)) = self.global.find(address) {
            self.global.map_host(buffer, start, 0);
        }
    }

    /// Undoes [`Self::map_host`].
    pub fn unmap_host(&mut self, start: u64) {
        self.global.unmap_host(start);
    }

    /// The bytes of the buffer at `address`, outside any stream.
    pub fn contents(&self, address: u64) -> &[u8] {
        let bytes = self.global.find(address).map(|(buffer, _)| &self.global.buffers[buffer].bytes);
        bytes.map_or(&[], |bytes| bytes.data(0..bytes.len()))
    }

    /// Replaces them, if `data` has their size.
    pub fn replace_contents(&mut self, address: u64, data: &[u8]) {
        let bytes = self.global.find(address).map(|(buffer, _)| &mut self.global.buffers[buffer].bytes);
        if let Some(bytes) = bytes.filter(|bytes| bytes.len() == data.len()) {
            bytes.overwrite(0..data.len()).copy_from_slice(data);
        }
    }

    /// Where the buffer starts that `address` came from: at the host's address, if it has one.
    pub fn start_of(&self, address: u64) -> Option<u64> {
        let (buffer, _) = self.global.find(address)?;
        Some(self.global.buffers[buffer].on_host.unwrap_or(address::of_buffer(buffer)))
    }

    /// Changes what findings call the buffer at `address`.
    pub fn relabel(&mut self, address: u64, label: &str) {
        if let Some((buffer, _)) = self.global.find(address) {
            label.clone_into(&mut self.global.buffers[buffer].label);
        }
    }

    /// Sets what a kernel's `malloc` can hand out.
    pub fn set_heap_bytes(&mut self, bytes: u64) {
        self.global.heap_bytes = bytes;
    }

    /// Returns the handle, which is never 0. The texels must lie within one buffer.
    pub fn create_texture(&mut self, texture: Texture) -> u64 {
        self.global.textures.push(Some(texture));
        self.global.textures.len() as u64
    }

    /// Returns whether there was such a texture.
    pub fn destroy_texture(&mut self, handle: u64) -> bool {
        self.global.textures.get_mut(handle.wrapping_sub(1) as usize).and_then(Option::take).is_some()
    }
}
