//! What the model says of a launch, or of several of one kernel.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// With this share of the time, memory is about two thirds busy, and hiding its latency would gain little.
const BUSY_MEMORY: f64 = 0.3;

/// What limits a kernel's speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    MemoryBandwidth,
    L2Cache,
    L1Cache,
    SharedMemory,
    ConstantCache,
    InstructionIssue,
    SinglePrecision,
    DoublePrecision,
    IntegerArithmetic,
    SpecialFunctions,
    Atomics,
    Barriers,
    /// The multiprocessors are full, or as full as the kernel's resources let them be, and their warps wait.
    Latency,
    /// The same, because the grid does not fill them.
    TooFewBlocks,
    BlockStarts,
    LaunchOverhead,
}

/// A kind of change to a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Remedy {
    Coalesce,
    AvoidBankConflicts,
    CombineAtomics,
    AvoidLocalMemory,
    Converge,
    FillWarps,
    AvoidDoubles,
    CheaperFunctions,
    MoreBlocks,
    MoreResidentWarps,
    /// Four elements to a thread, in a quarter of the blocks.
    MoreWorkAThread,
    /// Each load serves twice the arithmetic.
    ReuseLoads,
}

/// The most that a change would save.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Saving {
    pub remedy: Remedy,
    /// Where most of it lies.
    pub line: Option<u32>,
    pub seconds: f64,
}

/// A line's share of the time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LineTime {
    pub line: u32,
    pub seconds: f64,
}

/// Times and counts are sums over the launches.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LaunchEstimate {
    pub seconds: f64,
    /// That time, divided by how much it depends on each limit.
    pub limits: BTreeMap<Limit, f64>,
    /// In order. What no line causes, such as the launch itself, is left out.
    pub lines: Vec<LineTime>,
    /// The largest first.
    pub savings: Vec<Saving>,
    pub blocks: u64,
    pub sampled_blocks: u64,
    /// Machine instructions, counted once a warp.
    pub instructions: f64,
    /// What moves to and from device memory.
    pub memory_bytes: f64,
    /// Whether a loop that may end early was too long to follow, and was taken to run to its count.
    pub assumes_counts: bool,
}

impl LaunchEstimate {
    pub fn bound_by(&self) -> Limit {
        let on_memory =
            self.limits.get(&Limit::MemoryBandwidth).map_or(0.0, |seconds| seconds / self.seconds);
        match self.limits.iter().max_by(|a, b| a.1.total_cmp(b.1)).map(|(&limit, _)| limit) {
            Some(Limit::Latency | Limit::TooFewBlocks) if on_memory >= BUSY_MEMORY => Limit::MemoryBandwidth,
            most => most.unwrap_or(Limit::LaunchOverhead),
        }
    }

    /// Adds another launch of the kernel.
    pub fn add(&mut self, other: &Self) {
        self.seconds += other.seconds;
        other.limits.iter().for_each(|(&limit, seconds)| *self.limits.entry(limit).or_default() += seconds);
        for &LineTime { line, seconds } in &other.lines {
            match self.lines.binary_search_by_key(&line, |known| known.line) {
                Ok(index) => self.lines[index].seconds += seconds,
                Err(index) => self.lines.insert(index, LineTime { line, seconds }),
            }
        }
        for saving in &other.savings {
            match self.savings.iter_mut().find(|known| known.remedy == saving.remedy) {
                Some(known) => known.seconds += saving.seconds,
                None => self.savings.push(*saving),
            }
        }
        self.savings.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        self.blocks = self.blocks.saturating_add(other.blocks);
        self.sampled_blocks += other.sampled_blocks;
        self.instructions += other.instructions;
        self.memory_bytes += other.memory_bytes;
        self.assumes_counts |= other.assumes_counts;
    }
}

impl Limit {
    /// What follows "bound by".
    pub fn words(self) -> &'static str {
        match self {
            Self::MemoryBandwidth => "memory bandwidth",
            Self::L2Cache => "traffic to the second-level cache",
            Self::L1Cache => "requests to the first-level cache",
            Self::SharedMemory => "shared memory and shuffles",
            Self::ConstantCache => "the constant cache",
            Self::InstructionIssue => "the number of instructions",
            Self::SinglePrecision => "single-precision arithmetic",
            Self::DoublePrecision => "double-precision arithmetic",
            Self::IntegerArithmetic => "integer arithmetic and comparisons",
            Self::SpecialFunctions => "special functions and conversions",
            Self::Atomics => "atomics",
            Self::Barriers => "barriers",
            Self::Latency => "latency, with too little work under way to hide it",
            Self::TooFewBlocks => "latency, with too few blocks to fill the card",
            Self::BlockStarts => "the rate at which blocks can start",
            Self::LaunchOverhead => "the cost of a launch",
        }
    }
}
