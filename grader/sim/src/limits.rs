//! The limits of the simulated card (compute capability 9.0) and of the simulator itself.

/// The architecture to compile for.
pub const ARCHITECTURE: u32 = 90;
/// Threads in a block.
pub const MAX_BLOCK_THREADS: u32 = 1024;
/// Each dimension of a block.
pub const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
/// Each dimension of a grid.
pub const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
/// Static shared memory of a block, in bytes.
pub const MAX_STATIC_SHARED_BYTES: u32 = 48 * 1024;
/// Static and dynamic shared memory of a block, in bytes, for a kernel that has opted in to the most.
pub const MAX_SHARED_BYTES: u32 = 227 * 1024;
/// Multiprocessors. With the next two, this bounds how many blocks can wait for each other.
pub const MULTIPROCESSORS: u32 = 132;
/// Threads that one multiprocessor holds at once.
pub const MAX_RESIDENT_THREADS: u32 = 2048;
/// Blocks that one multiprocessor holds at once.
pub const MAX_RESIDENT_BLOCKS: u32 = 32;
/// What a kernel's `malloc` can hand out, in bytes.
pub const HEAP_BYTES: u64 = 8 << 20;
/// All `__constant__` variables of a module, in bytes.
pub const MAX_CONSTANT_BYTES: u64 = 64 * 1024;
/// All parameters of a kernel, in bytes.
pub const MAX_PARAM_BYTES: u32 = 32_764;
/// Local memory of a thread, in bytes.
pub const MAX_LOCAL_BYTES: u32 = 512 * 1024;
/// Nested calls of a thread.
pub const MAX_CALL_DEPTH: usize = 256;
/// Global memory of [`Machine::default`](crate::Machine), in bytes.
pub const DEFAULT_MEMORY_BYTES: u64 = 1 << 30;
/// Findings that one launch reports.
pub const MAX_FINDINGS: usize = 20;
/// Bytes of `printf` output that one launch keeps.
pub const MAX_PRINTED_BYTES: usize = 64 * 1024;
/// Length of a PTX module, in bytes.
pub const MAX_PTX_BYTES: usize = 64 << 20;
