//! What the simulator can find wrong with a program.

use serde::{Deserialize, Serialize};

/// The kind of fault. Its JSON form is the name in snake case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    /// An access outside the buffer or array that its address came from, or through a wild pointer.
    OutOfBounds,
    /// An access whose address is not a multiple of its size.
    Misaligned,
    /// Two threads touch the same shared memory with nothing to order them, and one writes.
    SharedRace,
    /// Two threads touch the same global memory with nothing to order them, and one writes.
    GlobalRace,
    /// Two streams touch the same memory with no wait between them, and one writes.
    StreamRace,
    /// A barrier that only some threads reach.
    DivergentBarrier,
    /// A shuffle, vote or `__syncwarp` whose mask does not match the threads that run it.
    WarpMask,
    /// A value read from memory that nothing had written decided a result, a branch or an address.
    UnsetMemory,
    /// A variable that was never given a value decided a result, a branch or an address.
    UnsetVariable,
    /// An access to a buffer that was freed or to a returned function's variable, or a second free.
    UseAfterFree,
    /// A buffer that was never freed. Only the host knows when its program ends, so it raises this itself.
    Leak,
    /// The instruction budget ran out, or threads wait for something that cannot happen.
    EndlessLoop,
    /// A failed `assert`.
    AssertionFailed,
    /// `__trap()`, a call through a bad pointer, or a write to constant memory.
    Trap,
    /// Calls nested deeper than a thread's stack allows.
    StackOverflow,
    /// The host uses a device address. This kind and those after it are found only in a whole program.
    DeviceMemoryOnHost,
    /// A kernel uses ordinary memory of the host.
    HostMemoryOnDevice,
    /// A number of elements is passed where a size in bytes is due.
    CountForBytes,
    /// A copy's kind does not match its pointers.
    WrongDirection,
    /// The host does not wait for work whose memory it then touches, or whose output is lost.
    MissingWait,
    /// A launch or a call failed, and the program never looked.
    UncheckedError,
    /// Memory is freed a second time.
    DoubleFree,
    /// A call is given a pointer of the wrong kind.
    InvalidCall,
    /// The host's code was ended by a signal.
    HostCrash,
    /// Two of the host's threads touch the same memory with nothing to order them, and one writes.
    DataRace,
    /// The host's code does something that C leaves undefined, such as a signed overflow.
    UndefinedBehaviour,
}

impl FindingKind {
    /// The name used in JSON, such as `out_of_bounds`.
    pub fn name(self) -> &'static str {
        match self {
            Self::OutOfBounds => "out_of_bounds",
            Self::Misaligned => "misaligned",
            Self::SharedRace => "shared_race",
            Self::GlobalRace => "global_race",
            Self::StreamRace => "stream_race",
            Self::DivergentBarrier => "divergent_barrier",
            Self::WarpMask => "warp_mask",
            Self::UnsetMemory => "unset_memory",
            Self::UnsetVariable => "unset_variable",
            Self::UseAfterFree => "use_after_free",
            Self::Leak => "leak",
            Self::EndlessLoop => "endless_loop",
            Self::AssertionFailed => "assertion_failed",
            Self::Trap => "trap",
            Self::StackOverflow => "stack_overflow",
            Self::DeviceMemoryOnHost => "device_memory_on_host",
            Self::HostMemoryOnDevice => "host_memory_on_device",
            Self::CountForBytes => "count_for_bytes",
            Self::WrongDirection => "wrong_direction",
            Self::MissingWait => "missing_wait",
            Self::UncheckedError => "unchecked_error",
            Self::DoubleFree => "double_free",
            Self::InvalidCall => "invalid_call",
            Self::HostCrash => "host_crash",
            Self::DataRace => "data_race",
            Self::UndefinedBehaviour => "undefined_behaviour",
        }
    }

    pub(crate) fn can_stop_kernel(self) -> bool {
        use FindingKind::*;
        matches!(self, DivergentBarrier | WarpMask | EndlessLoop | AssertionFailed | Trap | StackOverflow)
    }
}

/// One fault, reported once for each kind, pair of lines and buffer. A caution has the same form.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// What went wrong.
    pub kind: FindingKind,
    /// The file at fault. It is empty for a fault of the host until the host names its own file.
    #[serde(default)]
    pub file: String,
    /// The line in the user's file, from 1. `None` for a fault of the host, or without line information.
    pub line: Option<u32>,
    /// The other access of a race, the other barrier, or where an unset value was used.
    pub other_line: Option<u32>,
    /// The file of that line, if it is another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub other_file: Option<String>,
    /// The address of a bad access, unless that is to shared or local memory.
    #[serde(skip)]
    pub address: Option<u64>,
    /// The kernel that was running.
    pub kernel: Option<String>,
    /// `threadIdx` of the first thread at fault.
    pub thread: Option<[u32; 3]>,
    /// `blockIdx` of that thread.
    pub block: Option<[u32; 3]>,
    /// The buffer or array, by the name the kernel knows it by.
    pub buffer: Option<String>,
    /// What happened and what to try, in plain words. It names thread, block and buffer, but not `line`.
    pub message: String,
}

impl Finding {
    /// A finding with no place in a kernel.
    pub fn new(kind: FindingKind, buffer: Option<&str>, message: String) -> Self {
        let buffer = buffer.map(str::to_owned);
        Self {
            kind,
            file: String::new(),
            line: None,
            other_line: None,
            other_file: None,
            address: None,
            kernel: None,
            thread: None,
            block: None,
            buffer,
            message,
        }
    }

    /// Gives it its other line.
    pub fn set_other(&mut self, file: String, line: u32) {
        (self.other_line, self.other_file) = (Some(line), Some(file).filter(|file| *file != self.file));
    }
}
