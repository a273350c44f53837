//! Choosing the one change most worth making to a kernel.
//!
//! Every kind of waste is put in one unit, the warp instruction, and the largest share wins. The weights only
//! rank the candidates; they predict no time.

use parlab_base::format;
use parlab_cuda::{
    Counters, KernelProfile, Limiter, LineProfile, MemorySpace, Occupancy, WARP_SIZE, WarpSample,
};
use serde::{Deserialize, Serialize};

use super::ratios::{SECTOR_BYTES, average, percent, ratio};

/// A multiprocessor issues four warp instructions in the cycle that one pass through its memory takes.
const INSTRUCTIONS_PER_PASS: u64 = 4;
/// Waste under this share of a kernel's work is not worth a student's evening.
const WORTH_MENTIONING: f64 = 0.1;
/// With fewer resident warps than this share, a multiprocessor seldom hides the wait for memory.
const LOW_OCCUPANCY: f64 = 0.25;
/// Bytes that a request moves when each thread takes one word.
const FULL_REQUEST_BYTES: u64 = 128;

/// One change, in plain words.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KernelAdvice {
    /// What it is about.
    pub topic: Topic,
    /// The line to look at.
    pub line: Option<u32>,
    /// What was seen, and what to try.
    pub text: String,
}

/// What a piece of [`KernelAdvice`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    /// Requests touch more sectors than their bytes need.
    Coalescing,
    /// Threads of a warp queue for one bank of shared memory.
    BankConflicts,
    /// Threads of a warp queue for one address.
    AtomicContention,
    /// Arrays or spilled registers live in memory.
    LocalMemory,
    /// Threads of a warp take different paths.
    Divergence,
    /// A block ends in a warp that is partly empty.
    BlockSize,
    /// Threads move less than a word at a time.
    NarrowAccess,
    /// Too few warps fit a multiprocessor.
    Occupancy,
    /// The grid leaves much of the card idle.
    TooFewBlocks,
    /// Arithmetic is in `double`, and the data is not.
    DoublePrecision,
    /// The same values are loaded again and again.
    Reuse,
    /// Other kernels do nearly all the work.
    MinorKernel,
    /// Nothing is wasted; what is left is the arithmetic itself.
    Arithmetic,
}

/// A piece of advice and the share of the kernel's work that it could save.
type Candidate = Option<(f64, KernelAdvice)>;

/// `all` holds the counters of this kernel and of the others that ran with it.
pub(super) fn advise(
    profile: &KernelProfile,
    all: &Counters,
    occupancy: &Occupancy,
    source: &str,
) -> KernelAdvice {
    if (work(&profile.totals) as f64) < WORTH_MENTIONING * work(all) as f64 {
        let text = "Nothing yet: this kernel does under a tenth of the work.".to_owned();
        return KernelAdvice { topic: Topic::MinorKernel, line: None, text };
    }
    let candidates = [
        coalescing(profile),
        bank_conflicts(profile),
        atomic_contention(profile),
        local_memory(profile),
        divergence(profile),
        block_size(profile),
        narrow_access(profile),
    ];
    let worthwhile = candidates.into_iter().flatten().filter(|(share, _)| *share >= WORTH_MENTIONING);
    let best = worthwhile.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, advice)| advice);
    best.or_else(|| low_occupancy(profile, occupancy)).unwrap_or_else(|| arithmetic(profile, source))
}

/// What the counters have to say on one topic, however little is wasted.
pub(super) fn about(topic: Topic, profile: &KernelProfile, source: &str) -> Option<KernelAdvice> {
    let candidate = match topic {
        Topic::Coalescing => coalescing(profile),
        Topic::BankConflicts => bank_conflicts(profile),
        Topic::AtomicContention => atomic_contention(profile),
        Topic::LocalMemory => local_memory(profile),
        Topic::Divergence => divergence(profile),
        Topic::NarrowAccess => narrow_access(profile),
        Topic::Arithmetic => {
            return costly_call(profile, source)
                .map(|(line, remedy)| on(line, topic, format!("Line {} {remedy}.", line.line)));
        }
        _ => None,
    };
    candidate.map(|(_, advice)| advice)
}

/// The kernel's instructions and its passes through memory, in warp instructions.
fn work(totals: &Counters) -> u64 {
    let shared = totals.shared_load_requests + totals.shared_store_requests + totals.bank_conflicts();
    let global = totals.global_load_sectors + totals.global_store_sectors;
    let others = totals.atomic_requests + totals.atomic_conflicts + totals.local_requests;
    totals.warp_instructions + INSTRUCTIONS_PER_PASS * (shared + global + others)
}

/// The share of the kernel's work that `wasted_passes` accounts for, and the line that wastes most.
fn worst_line(
    profile: &KernelProfile,
    wasted_passes: impl Fn(&LineProfile) -> u64,
) -> Option<(f64, &LineProfile)> {
    let line = profile.lines.iter().rev().max_by_key(|line| wasted_passes(line))?;
    let wasted: u64 = profile.lines.iter().map(wasted_passes).sum();
    (wasted > 0).then(|| (ratio(INSTRUCTIONS_PER_PASS * wasted, work(&profile.totals)), line))
}

fn worst_sample(line: &LineProfile, space: MemorySpace) -> Option<&WarpSample> {
    let samples = line.samples.iter().filter(|sample| sample.space == space);
    samples.max_by_key(|sample| sample.cost.saturating_sub(sample.ideal_cost))
}

/// The bytes from one thread's address to the next thread's, if most neighbours agree on it.
fn stride(sample: &WarpSample) -> Option<u64> {
    let steps: Vec<_> =
        sample.offsets.windows(2).filter_map(|pair| Some(pair[1]?.abs_diff(pair[0]?))).collect();
    let is_usual = |step: &u64| steps.iter().filter(|other| *other == step).count() * 4 >= steps.len() * 3;
    steps.iter().copied().find(is_usual)
}

fn verb(sample: &WarpSample) -> &'static str {
    if sample.store { "write" } else { "read" }
}

fn on(line: &LineProfile, topic: Topic, text: String) -> KernelAdvice {
    KernelAdvice { topic, line: Some(line.line), text }
}

/// Whether a line only picks from sectors that a wide load of the same buffer brings into the cache anyway,
/// as when each thread takes 16 pixels and then one more from either side.
fn rereads_wide_load(profile: &KernelProfile, line: &LineProfile) -> bool {
    let Some(narrow) = worst_sample(line, MemorySpace::Global).filter(|sample| !sample.store) else {
        return false;
    };
    profile.lines.iter().flat_map(|line| &line.samples).any(|wide| {
        let covers =
            wide.bytes_per_lane > narrow.bytes_per_lane && stride(narrow) == Some(wide.bytes_per_lane.into());
        covers && !wide.store && wide.buffer == narrow.buffer
    })
}

fn coalescing(profile: &KernelProfile) -> Candidate {
    let (share, line) = worst_line(profile, |line| {
        let moved = line.counters.global_load_sectors + line.counters.global_store_sectors;
        let ideal = line.counters.global_load_ideal_sectors + line.counters.global_store_ideal_sectors;
        if rereads_wide_load(profile, line) { 0 } else { moved.saturating_sub(ideal) }
    })?;
    let sample = worst_sample(line, MemorySpace::Global)?;
    let (pattern, remedy) = match stride(sample) {
        // A run that merely starts off a boundary shares its extra sector with the next warp.
        Some(step) if step == u64::from(sample.bytes_per_lane) && sample.cost <= sample.ideal_cost + 1 => {
            return None;
        }
        Some(step) if step == u64::from(sample.bytes_per_lane) => (
            "in several short runs".to_owned(),
            "Make the block 32 threads wide along x, so that a warp stays within one row",
        ),
        Some(step) => (
            format!("{step} bytes apart"),
            "Let neighbouring threads touch neighbouring elements: put `threadIdx.x` in the index that varies \
             fastest, and keep each field of a structure in an array of its own",
        ),
        None => (
            "at scattered addresses".to_owned(),
            "Move the data in order through a tile in shared memory, and pick from it there",
        ),
    };
    let text = format!(
        "On line {} the threads of a warp {} `{}` {pattern}, so one request moves {} sectors where {} would do. \
         {remedy}.",
        line.line,
        verb(sample),
        sample.buffer,
        sample.cost,
        sample.ideal_cost
    );
    Some((share, on(line, Topic::Coalescing, text)))
}

fn bank_conflicts(profile: &KernelProfile) -> Candidate {
    let (share, line) = worst_line(profile, |line| line.counters.bank_conflicts())?;
    let sample = worst_sample(line, MemorySpace::Shared)?;
    let remedy = match stride(sample) {
        Some(step) if step >= 64 => "If they walk down a column, make each row one element longer",
        _ => "Let neighbouring threads touch neighbouring words",
    };
    let text = format!(
        "On line {} the threads of a warp {} different words of `{}` that lie in the same bank, so one request \
         takes {} passes where {} would do. {remedy}.",
        line.line,
        verb(sample),
        sample.buffer,
        sample.cost,
        sample.ideal_cost
    );
    Some((share, on(line, Topic::BankConflicts, text)))
}

fn atomic_contention(profile: &KernelProfile) -> Candidate {
    let (share, line) = worst_line(profile, |line| line.counters.atomic_conflicts)?;
    let text = format!(
        "On line {}, {} threads of a warp queue behind another for the same address. Combine their values first, \
         with shuffles or in shared memory, and let one thread do the atomic.",
        line.line,
        average(line.counters.atomic_conflicts, line.counters.atomic_requests)
    );
    Some((share, on(line, Topic::AtomicContention, text)))
}

fn local_memory(profile: &KernelProfile) -> Candidate {
    let resources = &profile.kernel.resources;
    if resources.spill_bytes > 0 {
        // Spills are added after PTX, so they are not counted, and rank just above the threshold.
        let text = format!(
            "The compiler ran out of registers and spills {} bytes of each thread to memory. Keep fewer values \
             alive at once, or loosen `__launch_bounds__`.",
            resources.spill_bytes
        );
        return Some((2.0 * WORTH_MENTIONING, KernelAdvice { topic: Topic::LocalMemory, line: None, text }));
    }
    let (share, line) = worst_line(profile, |line| line.counters.local_requests)?;
    let text = format!(
        "Line {} uses an array that lives in local memory, which is as far away as global memory. An array stays \
         in registers only if every index is known when compiling: give its loops fixed bounds and `#pragma unroll`.",
        line.line
    );
    Some((share, on(line, Topic::LocalMemory, text)))
}

/// The share of a block's lanes that hold a thread.
fn filled_share(profile: &KernelProfile) -> f64 {
    let threads = profile.shape.threads_per_block();
    ratio(threads, threads.next_multiple_of(WARP_SIZE.into()))
}

fn divergence(profile: &KernelProfile) -> Candidate {
    let totals = &profile.totals;
    let line = profile.lines.iter().rev().max_by_key(|line| line.counters.divergent_branches)?;
    // A guard that splits one warp at the end of the data is as it should be.
    let warps = profile.shape.blocks() * profile.shape.threads_per_block().div_ceil(WARP_SIZE.into());
    if ratio(line.counters.divergent_branches, line.counters.branches.min(warps * profile.launches)) < 0.25 {
        return None;
    }
    let busy = ratio(totals.thread_instructions, totals.warp_instructions * u64::from(WARP_SIZE));
    let share = (filled_share(profile) - busy) * ratio(totals.warp_instructions, work(totals));
    let text = format!(
        "The threads of a warp disagree at a branch on line {}, so the warp runs both paths, and \
         over the kernel only {} of its 32 threads are at work. Give neighbouring threads the same path.",
        line.line,
        average(totals.thread_instructions, totals.warp_instructions)
    );
    Some((share, on(line, Topic::Divergence, text)))
}

fn block_size(profile: &KernelProfile) -> Candidate {
    let idle = 1.0 - filled_share(profile);
    let text = format!(
        "A warp has 32 threads, so a block of {} leaves {} of its lanes empty. Use a multiple of 32, such as 128 \
         or 256.",
        profile.shape.threads_per_block(),
        percent(idle)
    );
    Some((idle, KernelAdvice { topic: Topic::BlockSize, line: None, text }))
}

fn narrow_access(profile: &KernelProfile) -> Candidate {
    let is_narrow = |sample: &&WarpSample| {
        sample.space == MemorySpace::Global
            && sample.bytes_per_lane < 4
            && stride(sample) == Some(sample.bytes_per_lane.into())
    };
    let requests =
        |line: &LineProfile| line.counters.global_load_requests + line.counters.global_store_requests;
    let narrow =
        || profile.lines.iter().filter_map(|line| Some((line, line.samples.iter().find(is_narrow)?)));
    let (line, sample) = narrow().max_by_key(|(line, _)| requests(line))?;
    let bytes = u64::from(sample.bytes_per_lane) * u64::from(WARP_SIZE);
    let spare = narrow().map(|(line, _)| requests(line)).sum::<u64>() * (FULL_REQUEST_BYTES - bytes)
        / FULL_REQUEST_BYTES;
    let text = format!(
        "On line {} each thread {}s `{}` {} at a time, so a whole request moves only {bytes} bytes. Give each thread \
         several neighbouring elements, moved as one `unsigned` or `uint4`.",
        line.line,
        verb(sample),
        sample.buffer,
        format::counted(sample.bytes_per_lane as usize, "byte", "bytes")
    );
    // A request occupies the memory pipeline as long as a full one does.
    let share =
        ratio(INSTRUCTIONS_PER_PASS * spare * (FULL_REQUEST_BYTES / SECTOR_BYTES), work(&profile.totals));
    Some((share.min(0.5), on(line, Topic::NarrowAccess, text)))
}

fn low_occupancy(profile: &KernelProfile, occupancy: &Occupancy) -> Option<KernelAdvice> {
    let remedy = match occupancy.limited_by {
        Limiter::Blocks => "Use larger blocks, such as 128 or 256 threads",
        _ if occupancy.share() >= LOW_OCCUPANCY => return None,
        Limiter::Threads => return None,
        Limiter::SharedMemory => "Use less shared memory a block, or share it among more threads",
        Limiter::Registers => "Keep fewer values in registers, unless each thread has much independent work",
    };
    let text = format!(
        "With blocks of {} threads a multiprocessor holds only {} of its {} warps, too few to hide the wait for \
         memory. {remedy}.",
        profile.shape.threads_per_block(),
        occupancy.warps,
        occupancy.most_warps
    );
    Some(KernelAdvice { topic: Topic::Occupancy, line: None, text })
}

/// A square root or a division is one PTX instruction and a dozen on a card, so counts alone would miss it.
fn costly_call<'a>(profile: &'a KernelProfile, source: &str) -> Option<(&'a LineProfile, &'static str)> {
    let code = |line: &LineProfile| {
        let text = source.lines().nth(line.line.saturating_sub(1) as usize).unwrap_or_default();
        text.split("//").next().unwrap_or_default()
    };
    let calls = |line: &LineProfile, names: [&str; 2]| {
        code(line).split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| names.contains(&word))
    };
    let share = |line: &LineProfile| ratio(line.counters.warp_instructions, profile.totals.warp_instructions);
    let busy = || profile.lines.iter().filter(|line| share(line) >= 0.02);
    let costly = busy().find(|line| calls(line, ["pow", "powf"])).map(|line| {
        (line, "calls `pow`, which takes dozens of instructions. Multiply instead, with `rsqrt` for a half power")
    });
    let divides = busy().any(|line| code(line).contains('/'));
    costly.or_else(|| {
        let line = busy().find(|line| divides && calls(line, ["sqrt", "sqrtf"]))?;
        Some((
            line,
            "takes a square root, and a division is near. If it divides by that root, one `rsqrt` does both",
        ))
    })
}

fn arithmetic(profile: &KernelProfile, source: &str) -> KernelAdvice {
    let share = |line: &LineProfile| ratio(line.counters.warp_instructions, profile.totals.warp_instructions);
    let opening = "Memory and branches waste little.";
    if let Some((line, remedy)) = costly_call(profile, source) {
        return on(line, Topic::Arithmetic, format!("{opening} Line {} {remedy}.", line.line));
    }
    match profile.lines.iter().rev().max_by_key(|line| line.counters.warp_instructions) {
        Some(line) => {
            let text = format!(
                "{opening} What is left is to do less: line {} runs {} of the instructions.",
                line.line,
                percent(share(line))
            );
            on(line, Topic::Arithmetic, text)
        }
        None => {
            KernelAdvice { topic: Topic::Arithmetic, line: None, text: "The kernel does no work.".to_owned() }
        }
    }
}
