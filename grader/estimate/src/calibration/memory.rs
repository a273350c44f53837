//! The figures of the second-level cache and of device memory.

use super::instrument::{BUFFER_BYTES, Instrument, ONE_WARP, Shape};
use super::multiprocessor::chase;
use crate::card::{Atomics, Dram, L2, Pipes, Transfer, Unit};
use crate::queueing::blend;

const WORDS: u32 = BUFFER_BYTES / 4;
/// Too much for a first-level cache, and little for a second.
const CACHED_WORDS: u32 = 1 << 18;
/// The expected number in the fullest of 32 banks, when 32 lanes pick theirs at random.
const FULLEST_BANK: f64 = 3.53;

/// The cycles of the whole card for one group of `together` lanes.
fn at_random<E>(
    card: &mut Instrument<E>,
    kernel: &str,
    rounds: u32,
    words: u32,
    together: u32,
) -> Result<f64, E> {
    let (blocks, threads) = card.full();
    Ok(card.round(kernel, (blocks, threads), rounds, &[words, together])?
        / f64::from(blocks * threads / together))
}

/// The cycles for one of the elements that lie `stride` apart in the first `words`. A kernel's element has `width` words.
fn stream<E>(
    card: &mut Instrument<E>,
    kernel: &str,
    shape: Shape,
    words: u32,
    (width, stride): (u32, u32),
) -> Result<f64, E> {
    // A block of the deepest kernel takes 2,048 elements at a time.
    let count = (words / width / stride / 2048).max(1) * 2048;
    let passes = (WORDS / 8 / words).clamp(1, 32);
    Ok(card.round(kernel, shape, passes, &[count, stride])? / f64::from(count))
}

/// The bytes that the cache holds, and the cycles for a random read that misses it. Among S bytes, C / S of them hit.
fn capacity<E>(card: &mut Instrument<E>) -> Result<(f64, f64), E> {
    let sizes = (CACHED_WORDS.ilog2()..=WORDS.ilog2()).map(|power| 1 << power);
    let timed = |words: u32| Ok((4.0 * f64::from(words), at_random(card, "random_reads", 32, words, 1)?));
    let times = sizes.map(timed).collect::<Result<Vec<_>, E>>()?;
    let ((_, quickest), (largest, slowest)) = (times[0], times[times.len() - 1]);
    let mostly_missed = times.iter().find(|(_, time)| *time >= quickest + 0.6 * (slowest - quickest));
    let (size, time) = mostly_missed.copied().unwrap_or((largest, slowest));
    let refine = |(_, miss): (f64, f64), _| {
        let bytes = (size * (1.0 - time / miss)).max(times[0].0);
        (bytes, slowest / (1.0 - bytes / largest))
    };
    Ok((0..8).fold((0.0, slowest), refine))
}

/// Reads `words` with one load under way in each warp. Where latency and bandwidth would allow about the same speed,
/// the measured one tells how sharply the one gives way to the other.
fn knee<E>(card: &mut Instrument<E>, words: u32, by_bandwidth: f64) -> Result<f64, E> {
    let multiprocessors = card.chip.multiprocessors;
    let alone = stream(card, "read_singly", (multiprocessors, 32), words.min(WORDS / 4), (4, 1))?;
    let warps = (alone / by_bandwidth).round().clamp(2.0, 32.0);
    let measured = stream(card, "read_singly", (multiprocessors, 32 * warps as u32), words, (4, 1))?;
    let knees = (10..=160).map(|tenths| f64::from(tenths) / 10.0);
    let miss = |knee: f64| (blend(alone / warps, by_bandwidth, knee) - measured).abs();
    Ok(knees.min_by(|a, b| miss(*a).total_cmp(&miss(*b))).unwrap_or(1.0))
}

/// The most words, as a power of two, that half of the cache holds.
fn held_words(bytes: f64) -> u32 {
    (1 << ((bytes / 8.0) as u32).max(1).ilog2()).max(CACHED_WORDS)
}

pub(super) fn levels<E>(card: &mut Instrument<E>, pipes: &Pipes) -> Result<(L2, Dram), E> {
    let (bytes, scattered_read) = capacity(card)?;
    let (held, full, warps) = (held_words(bytes), card.full(), (card.chip.multiprocessors, 32));
    let wide_read = stream(card, "read_wide", full, held, (4, 1))?;
    let l2 = L2 {
        bytes,
        latency: chase(card, pipes, CACHED_WORDS)?,
        knee: knee(card, held, wide_read)?,
        partial_sector: stream(card, "write_words", full, held, (1, 8))?,
        strided_line: stream(card, "write_words", full, held, (1, 33))?,
        reads: Transfer { sector: 2.0 * wide_read, line: at_random(card, "random_reads", 32, held, 1)? },
        writes: Transfer {
            sector: 2.0 * stream(card, "write_wide", full, held, (4, 1))?,
            line: at_random(card, "random_writes", 16, held, 1)?,
        },
    };
    // What a round of so many loads takes longer from device memory than from the cache.
    let mut beyond = |kernel| {
        // Enough lines that none is still in the cache when the launch is repeated.
        let rounds = (held / 4).div_ceil(warps.0);
        Ok((card.cycles(kernel, warps, &[rounds, WORDS])? - card.cycles(kernel, warps, &[rounds, held])?)
            / f64::from(rounds))
    };
    let (one, eight) = (beyond("one_load")?, beyond("eight_loads")?);
    let mut apart = |stride| stream(card, "read_words", full, WORDS, (1, stride));
    let (sector, two, four) = (apart(8)?, apart(16)?, apart(32)?);
    let wide_read = stream(card, "read_wide", full, WORDS, (4, 1))?;
    let dram = Dram {
        latency: l2.latency + one,
        latency_spread: ((eight - one) / 8f64.ln()).max(0.01),
        knee: knee(card, WORDS, wide_read)?,
        fetch_bytes: [(four, 3.5, 128), (two, 1.5, 64)]
            .iter()
            .find(|it| it.0 > it.1 * sector)
            .map_or(32, |it| it.2),
        read_bytes_per_cycle: 16.0 / wide_read,
        write_bytes_per_cycle: 16.0 / stream(card, "write_wide", full, WORDS, (4, 1))?,
        copy_bytes_per_cycle: f64::from(BUFFER_BYTES)
            / card.cycles("copy", (BUFFER_BYTES / 32 / 256, 256), &[])?,
        scattered_read,
        scattered_write: at_random(card, "random_writes", 64, WORDS, 8)?
            / (1.0 - bytes / f64::from(BUFFER_BYTES)),
    };
    Ok((l2, dram))
}

pub(super) fn atomics<E>(card: &mut Instrument<E>, l2: &L2) -> Result<Atomics, E> {
    let multiprocessors = f64::from(card.chip.multiprocessors);
    Ok(Atomics {
        spread: at_random(card, "random_adds", 16, held_words(l2.bytes), 1)?,
        one_slice: at_random(card, "random_adds", 2, 1, 1)?,
        one_float: at_random(card, "random_float_adds", 2, 1, 1)?,
        contended_swap: at_random(card, "shared_float_adds", 8, 1, 1)? * multiprocessors,
        swap: Unit {
            interval: at_random(card, "shared_float_adds", 64, 1024, 1)? * multiprocessors * 32.0
                / FULLEST_BANK,
            latency: card.round("shared_float_adds", ONE_WARP, 128, &[1, 1])? / 32.0,
        },
    })
}
