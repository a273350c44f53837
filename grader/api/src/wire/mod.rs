//! What the grader, the solution process and the device process say to each other.
//!
//! Both ends are always built from the same source, so any message may change.

mod codec;
pub mod ranks;

use codec::message;
pub use codec::{Bytes, MAX_FRAME_BYTES, Wire, receive, send};

/// The descriptor on which a child talks to the grader.
pub const CONTROL_FD: i32 = 3;
/// The descriptor of the shared memory that holds the arrays.
pub const ARENA_FD: i32 = 4;
/// The descriptor on which the solution and the device process talk.
pub const DEVICE_FD: i32 = 5;
/// Host data outside the arena travels in pieces of this size.
pub const PIECE_BYTES: usize = 1 << 20;
/// The front of a GPU solution's arena, from which pinned memory is allocated. Untouched, it takes no room.
pub const POOL_BYTES: u64 = 256 << 20;

message! {
    /// From the grader: call the solution once for each list of arguments.
    struct CallBatch { arena_bytes: u64, threads: u32, real_bytes: u8, tunables: Vec<Tunable>, calls: Vec<Vec<Argument>> }
}

message! {
    /// A value for [`crate::tunable`].
    struct Tunable { name: String, value: u32 }
}

message! {
    /// One argument of the solution's function. Arrays come in the order of their offsets.
    enum Argument {
        Array { offset: u64, bytes: u64 },
        Count { value: u64 },
        Real { value: f64 },
    }
}

message! {
    /// From the solution process to the grader.
    enum SolutionStatus {
        Ready,
        Done,
        Panicked { message: String, file: String, line: u32 },
        /// The GPU solution returned an error.
        Failed { message: String },
        /// As `Done`, for a job that asked who wrote what.
        Watched { writes: Vec<PageWrite> },
        /// As `Done`, in a process whose threads are sampled.
        Sampled { effort: Effort },
    }
}

message! {
    /// Nanoseconds of processor time: of all threads; on the longest chain, where threads that work at the same time
    /// count as one; of a thread that worked alone; that the answer needed; the longest stretch of that without a change
    /// to the arrays; and during which a decoy was read.
    struct Effort { work: u64, chain: u64, serial: u64, needed: u64, unchanged: u64, misled: u64 }
}

message! {
    /// A stretch of the last array, the thread that first wrote to it, and when.
    struct PageWrite { offset: u64, bytes: u64, thread: u32, microseconds: u64 }
}

message! {
    /// A stretch of a device buffer.
    struct Region { buffer: u32, offset: u64, bytes: u64 }
}

message! {
    /// One argument of a kernel. `element` is a Rust type's name, such as `f32`.
    enum KernelArgument {
        Pointer { region: Region, element: String },
        Scalar { bits: u64, element: String },
    }
}

message! {
    /// From the solution to the device process, with the line of host code that asked.
    struct DeviceRequest { file: String, line: u32, operation: DeviceOperation }
}

message! {
    /// The solution numbers its own buffers and streams, so that most operations need no answer.
    enum DeviceOperation {
        /// Answered with the number of multiprocessors.
        Multiprocessors,
        /// Answered with the kernel's number.
        LoadFunction { name: String },
        NewContext,
        NewStream { stream: u32 },
        Alloc { buffer: u32, bytes: u64 },
        Free { buffer: u32 },
        Zero { stream: u32, region: Region },
        Upload { stream: u32, to: Region, data: Bytes },
        /// Answered.
        UploadFromArena { stream: u32, to: Region, offset: u64 },
        /// Answered with the data.
        Download { stream: u32, from: Region },
        /// Answered.
        DownloadToArena { stream: u32, from: Region, offset: u64 },
        Copy { stream: u32, from: Region, to: Region },
        WriteSymbol { stream: u32, name: String, data: Bytes },
        Launch {
            stream: u32, kernel: u32, grid: [u32; 3], block: [u32; 3], shared_bytes: u32,
            arguments: Vec<KernelArgument>
        },
        Join { stream: u32, other: u32 },
        /// Answered.
        SynchronizeStream { stream: u32 },
        /// Answered.
        Synchronize,
        /// Gives a number to a stretch of the arena. Other `host` regions count from the start of such a stretch.
        Pin { host: Region },
        /// Answered with its offset in the arena.
        AllocPinned { buffer: u32, bytes: u64 },
        /// Answered once every stream is idle.
        Unpin { buffer: u32 },
        /// Answered if no copy under way conflicts with the host's use of it.
        TouchPinned { host: Region, writes: bool },
        UploadPinned { stream: u32, to: Region, host: Region },
        DownloadPinned { stream: u32, from: Region, host: Region },
        ReleaseStream { stream: u32 },
        /// Frees the buffer that starts there.
        FreeAt { region: Region },
    }
}

impl DeviceOperation {
    /// Whether the solution waits for an [`DeviceResponse`].
    pub fn is_answered(&self) -> bool {
        matches!(
            self,
            Self::Multiprocessors
                | Self::LoadFunction { .. }
                | Self::UploadFromArena { .. }
                | Self::Download { .. }
                | Self::DownloadToArena { .. }
                | Self::SynchronizeStream { .. }
                | Self::Synchronize
                | Self::AllocPinned { .. }
                | Self::Unpin { .. }
                | Self::TouchPinned { .. }
        )
    }
}

message! {
    /// From the device process to the solution.
    enum DeviceResponse {
        Done { number: u32, data: Bytes },
        /// This operation failed, or an earlier one did.
        Failed { message: String },
    }
}

/// The hidden command of parlab that gives a simulator to a program which the grader has not started.
pub const ALONE_COMMAND: &str = "__simulator";
/// If set, it names a folder that holds one call, which the program makes by itself.
pub const REPLAY_VARIABLE: &str = "PARLAB_REPLAY";
/// In that folder: the [`CallBatch`], and the arena.
pub const REPLAY_FILES: [&str; 2] = ["call", "arena"];
