//! What a launch is given and what it returns.

use crate::{Counters, Finding, Follow, LineProfile, LineStep, Stream};

/// The default for [`Options::instruction_budget`].
pub const DEFAULT_INSTRUCTION_BUDGET: u64 = 2_000_000_000;

/// One kernel launch.
#[derive(Clone, Debug, Default)]
pub struct Launch<'a> {
    /// The kernel's PTX name, or its name in the source if only one kernel has it.
    pub kernel: &'a str,
    /// Blocks in the grid.
    pub grid: [u32; 3],
    /// Threads in a block.
    pub block: [u32; 3],
    /// Bytes of `extern __shared__` memory for each block.
    pub dynamic_shared_bytes: u32,
    /// The little-endian bytes of each argument. A pointer is the 8 bytes of a device address.
    pub args: &'a [Vec<u8>],
    /// The parameters' names in the source, by position; may be short or empty. A finding names a buffer
    /// after the parameter that points into it, and otherwise by its label.
    pub arg_names: &'a [String],
    /// The stream that the launch is queued on.
    pub stream: Stream,
    /// Whether its blocks can meet at a barrier across the grid.
    pub cooperative: bool,
    /// What to check and count.
    pub options: Options,
}

/// What a launch checks and counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Look for races, unset values and mismatched barriers. Bad addresses are always found.
    pub checks: bool,
    /// With checks on, which blocks of a large launch get them. `None` checks every block of every launch.
    pub sampling: Option<Sampling>,
    /// Save time in two ways, which can hide a race outside the sample. Blocks that are neither checked nor counted run
    /// in lockstep, and leave [`Outcome::longest_chain`] out. A launch that is repeated very often is checked less.
    pub shortcuts: bool,
    /// Fill in [`Outcome::totals`] and [`Outcome::lines`].
    pub counters: bool,
    /// Warp instructions that the whole launch may run. One block may use a tenth of this, or of the default
    /// if that is more, with memory accesses weighing extra; beyond that it is taken for an endless loop.
    pub instruction_budget: u64,
    /// Without this, that budget limits only each block, and a launch may be of any size.
    pub limits_launch: bool,
    /// The `printf` output that is kept.
    pub printed_bytes: usize,
    /// Record the path of this thread, for [`Machine::take_path`](crate::Machine::take_path). Counters must be off.
    pub follow: Option<Follow>,
}

/// What checking may cost. Effort is counted in warp instructions, with memory accesses weighing extra.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampling {
    /// A launch that would take more effort than this to check is large, and only a sample of it is checked.
    pub allowance: u64,
    /// The effort after which a block of the sample is checked no further. A launch of a few blocks may then
    /// divide the whole of [`Options::instruction_budget`] among them.
    pub block_effort: Option<u64>,
}

impl Sampling {
    /// The effort that a series of launches shares. Each may take half of what is left.
    const EFFORT: u64 = 2_000_000;
    /// A launch that takes no more effort than this to check is small, however many came before it.
    const SMALL_LAUNCH_EFFORT: u64 = 10_000;
    const BLOCK_EFFORT: u64 = 4_000_000;

    /// For the next launch of a series that has `spent` so much on checks. With `limits_blocks`, a long block of the
    /// sample is checked only in part.
    pub fn after(spent: u64, limits_blocks: bool) -> Self {
        let allowance = Self::SMALL_LAUNCH_EFFORT.max(Self::EFFORT.saturating_sub(spent) / 2);
        Self { allowance, block_effort: limits_blocks.then_some(Self::BLOCK_EFFORT) }
    }
}

impl Default for Options {
    /// Checks on in every block, counters off, the default budget.
    fn default() -> Self {
        Self {
            checks: true,
            sampling: None,
            shortcuts: false,
            counters: false,
            instruction_budget: DEFAULT_INSTRUCTION_BUDGET,
            limits_launch: true,
            printed_bytes: crate::limits::MAX_PRINTED_BYTES,
            follow: None,
        }
    }
}

/// What a launch did. It is the same on every run, whatever the number of cores.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// The faults found, in the order in which they came to light; at most [`MAX_FINDINGS`](crate::limits::MAX_FINDINGS).
    pub findings: Vec<Finding>,
    /// What CUDA leaves undefined but today's cards accept. None of it stops or fails a kernel.
    pub cautions: Vec<Finding>,
    /// True if a fault stopped the kernel before its end, so that its output is incomplete.
    pub aborted: bool,
    /// For a large launch, the blocks that had every check. The others had only their addresses checked.
    pub sampled_blocks: Option<u64>,
    /// True if the sample was cut short, because launches like this one have been checked so much.
    pub is_abridged: bool,
    /// The effort that was spent with every check on.
    pub checking_effort: u64,
    /// What the kernel printed; at most [`Options::printed_bytes`].
    pub printed: String,
    /// True if it printed more than that.
    pub printed_truncated: bool,
    /// Counters for the whole launch. With counters off, only `warp_instructions` is filled in.
    pub totals: Counters,
    /// The most instructions that had to run one after another: those of a warp, and of the warps that it waited for
    /// at barriers. Of a block's warps, only four run at a time.
    pub longest_chain: u64,
    /// Counters for each line of the user's file that ran, in order.
    pub lines: Vec<LineProfile>,
    /// What the checked blocks did to memory that the host shares.
    pub host_uses: Vec<HostUse>,
    /// Those of the thread that was followed.
    pub steps: Vec<LineStep>,
}

/// A kernel's use of one buffer that the host shares.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostUse {
    /// The host's address of the buffer.
    pub start: u64,
    /// The host's addresses that were touched, ascending.
    pub ranges: Vec<std::ops::Range<u64>>,
    /// Whether they were changed.
    pub writes: bool,
}

impl Outcome {
    /// The finding that stopped the kernel, if one did. Races in global memory may come to light after it.
    pub fn stopped_by(&self) -> Option<&Finding> {
        self.findings.iter().rfind(|finding| finding.kind.can_stop_kernel()).filter(|_| self.aborted)
    }
}
