//! A kernel's possible changes, in the order of the time that each would save.

use parlab_base::format::counted;
use parlab_cuda::{KernelEstimate, KernelProfile, Limit, Remedy, Saving};
use serde::{Deserialize, Serialize};

use super::advice::{self, KernelAdvice, Topic};

/// A smaller share of a kernel's time is within the model's error.
const WORTH_MENTIONING: f64 = 0.1;
const MOST_CHANGES: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RankedAdvice {
    #[serde(flatten)]
    pub advice: KernelAdvice,
    /// The most that it would save, by the estimate.
    pub seconds: f64,
}

/// With the kernel's counters and its source, the advice names the very buffer and pattern.
pub fn rank(kernel: &KernelEstimate, counted: Option<(&KernelProfile, &str)>) -> Vec<RankedAdvice> {
    let worthwhile =
        kernel.time.savings.iter().filter(|saving| saving.seconds >= WORTH_MENTIONING * kernel.time.seconds);
    let ranked = |saving: &Saving| {
        let (topic, text) = in_general(saving, kernel);
        let particular = counted.and_then(|(profile, source)| advice::about(topic, profile, source));
        let particular = particular.filter(|advice| {
            advice.line.is_none()
                || advice.line == saving.line
                || topic == Topic::Divergence
                || topic == Topic::NarrowAccess
        });
        RankedAdvice {
            advice: particular.unwrap_or(KernelAdvice { topic, line: saving.line, text }),
            seconds: saving.seconds,
        }
    };
    worthwhile.take(MOST_CHANGES).map(ranked).collect()
}

/// For a kernel that no change is worth making to.
pub(super) fn nothing(kernel: &KernelEstimate, is_minor: bool) -> KernelAdvice {
    if is_minor {
        let text = "Nothing yet: this kernel takes under a tenth of the time.".to_owned();
        return KernelAdvice { topic: Topic::MinorKernel, line: None, text };
    }
    let longest =
        kernel.time.lines.iter().max_by(|a, b| a.seconds.total_cmp(&b.seconds)).map(|longest| longest.line);
    let (line, rest) = match (kernel.bound_by, longest) {
        (_, None) => (None, "It does almost no work.".to_owned()),
        (Limit::MemoryBandwidth, _) => {
            (longest, "What is left is to move fewer bytes, as by joining two kernels.".to_owned())
        }
        (_, Some(line)) => (longest, format!("What is left is to do less, above all on line {line}.")),
    };
    KernelAdvice {
        topic: Topic::Arithmetic,
        line,
        text: format!("Nothing wastes a tenth of its time. {rest}"),
    }
}

fn in_general(saving: &Saving, kernel: &KernelEstimate) -> (Topic, String) {
    let line = saving.line.map_or_else(|| "The kernel".to_owned(), |line| format!("Line {line}"));
    let blocks = counted(kernel.shape.blocks() as usize, "block", "blocks");
    let threads = counted(kernel.shape.threads_per_block() as usize, "thread", "threads");
    match saving.remedy {
        Remedy::Coalesce => (
            Topic::Coalescing,
            format!("{line} touches addresses that lie apart. Let neighbouring threads touch neighbouring elements."),
        ),
        Remedy::AvoidBankConflicts => (
            Topic::BankConflicts,
            format!("{line} has bank conflicts. If a warp walks down a column, make each row one element longer."),
        ),
        Remedy::CombineAtomics => (
            Topic::AtomicContention,
            format!("{line} waits for its atomics. Combine the values of a warp or a block first, so that fewer are needed."),
        ),
        Remedy::AvoidLocalMemory => (
            Topic::LocalMemory,
            format!("{line} keeps values in local memory. Index its arrays with constants, and keep fewer values alive."),
        ),
        Remedy::Converge => (
            Topic::Divergence,
            format!("{line} runs with many of a warp's threads idle. Give neighbouring threads the same path."),
        ),
        Remedy::FillWarps => (
            Topic::BlockSize,
            format!("A warp has 32 lanes, and a block of {threads} leaves some empty. Use a multiple of 32, such as 256."),
        ),
        Remedy::AvoidDoubles => (
            Topic::DoublePrecision,
            format!(
                "{line} computes in `double`, though the data is not. If `float` is enough, write `0.5f` for `0.5`, \
                 and `expf` for `exp`."
            ),
        ),
        Remedy::CheaperFunctions => (
            Topic::Arithmetic,
            format!(
                "{line} divides, or calls a function that takes many instructions. Take it out of the loop, multiply \
                 by a reciprocal, or use an intrinsic such as `rsqrtf` or `__expf`."
            ),
        ),
        Remedy::MoreBlocks => (
            Topic::TooFewBlocks,
            format!("A grid of {blocks} of {threads} does not fill the card. Divide the work among more threads."),
        ),
        Remedy::MoreResidentWarps => (
            Topic::Occupancy,
            "Too few warps fit a multiprocessor to hide their waits. Use fewer registers or less shared memory, or \
             blocks of another size."
                .to_owned(),
        ),
        Remedy::MoreWorkAThread => (
            Topic::NarrowAccess,
            format!(
                "A block of {threads} has so little to do that it mostly starts, and waits for one load. Give each \
                 thread several elements, and load them together."
            ),
        ),
        Remedy::ReuseLoads => (
            Topic::Reuse,
            format!(
                "{line} loads values that other threads load too. Let each thread compute several results, so that a \
                 value in a register serves them all."
            ),
        ),
    }
}
