//! The figures of one multiprocessor.

use super::instrument::{Instrument, ONE_WARP};
use crate::card::{Launches, OnChip, Pipes, Transfer, Unit};

/// In a round of an instruction's kernel, and in one of loads.
const INSTRUCTIONS: f64 = 128.0;
const LOADS: f64 = 16.0;
/// Under [`Instrument::busy`].
const WARPS: f64 = 32.0;
const WARPS_OF_A_SCHEDULER: f64 = 8.0;

/// `warps` share the unit.
fn unit<E>(card: &mut Instrument<E>, name: &str, warps: f64) -> Result<Unit, E> {
    Ok(Unit {
        interval: card.round(&format!("{name}_rate"), card.busy(), 100, &[])? / INSTRUCTIONS / warps,
        latency: card.round(&format!("{name}_latency"), ONE_WARP, 400, &[])? / INSTRUCTIONS,
    })
}

pub(super) fn pipes<E>(card: &mut Instrument<E>) -> Result<Pipes, E> {
    let jump = card.round("jumps", ONE_WARP, 20_000, &[])?;
    let mut pipe = |name| unit(card, name, WARPS_OF_A_SCHEDULER);
    let logic = pipe("logic")?;
    Ok(Pipes {
        // A round of that loop is a sum, a comparison, the wait for it, and the jump.
        branch_latency: (jump - 2.0 * logic.latency) / 2.0,
        single: pipe("single")?,
        double: pipe("double_")?,
        multiply: pipe("multiply")?,
        special: pipe("special")?,
        logic,
    })
}

/// The wait for a load, among `words` of which no line is used again before all the others.
pub(super) fn chase<E>(card: &mut Instrument<E>, pipes: &Pipes, words: u32) -> Result<f64, E> {
    let arithmetic = 2.0 * pipes.logic.latency + 2.0 * pipes.multiply.latency;
    Ok(card.round("chase", (1, 1), 10_000, &[words, 17 * 32])? - arithmetic)
}

pub(super) fn on_chip<E>(card: &mut Instrument<E>, pipes: &Pipes) -> Result<OnChip, E> {
    let busy = card.busy();
    let mut alone = |stride| Ok(card.round("cached_loads", ONE_WARP, 300, &[stride])? / LOADS);
    let pass_latency = (alone(32)? - alone(16)?) / 16.0;
    let mut barrier = |threads| Ok(card.round("barrier_latency", (1, threads), 100, &[])? / INSTRUCTIONS);
    let (one, all) = (barrier(32)?, barrier(1024)?);
    let each = (all - one) / 31.0;
    // An eighth of the multiprocessors, which the second-level cache can keep up with, pass over a few megabytes.
    let few = card.chip.multiprocessors.div_ceil(8);
    let mut port = |kernel, count: u32, stride, units: u32| {
        Ok(card.round(kernel, (few, 1024), 4, &[count, stride])? * f64::from(few) / f64::from(units))
    };
    let (wide, sectors, lines) = (few * 8192, few * 4096, few * 8192);
    Ok(OnChip {
        pass_latency,
        reads: Transfer {
            sector: port("read_wide", wide, 1, sectors)?,
            line: port("read_words", lines, 32, lines)?,
        },
        writes: Transfer {
            sector: port("write_wide", wide, 1, sectors)?,
            line: port("write_words", lines, 32, lines)?,
        },
        l1: Unit {
            interval: card.round("cached_loads", busy, 50, &[1025])? / LOADS / WARPS / 32.0,
            latency: chase(card, pipes, 1024)?,
        },
        shared: Unit {
            interval: card.round("shared_loads", busy, 50, &[32])? / LOADS / WARPS / 32.0,
            latency: card.round("shared_chase", ONE_WARP, 10_000, &[])?,
        },
        constant: unit(card, "constant", WARPS)?,
        shuffle: unit(card, "shuffle", WARPS)?,
        barrier: Unit { interval: each, latency: one - each },
    })
}

pub(super) fn launches<E>(card: &mut Instrument<E>) -> Result<Launches, E> {
    const EACH: u32 = 2000;
    let (blocks, over_half) = (EACH * card.chip.multiprocessors, card.chip.shared_bytes / 2 + 1024);
    let mut block = |threads, shared| {
        Ok(card.cycles_with_shared("nothing", (blocks, threads), shared, &[])? / f64::from(EACH))
    };
    // With over half of the shared memory, a block starts only when the one before has ended.
    let (one, all) = (block(32, over_half)?, block(1024, over_half)?);
    let warp_latency = ((all - one) / 31.0).max(0.01);
    let block = Unit { interval: block(64, 0)?, latency: one - warp_latency };
    Ok(Launches { empty_seconds: card.empty_seconds, block, warp_latency })
}
