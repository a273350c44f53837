//! A card's figures, from the times of the kernels in `microbenchmarks.cu`.

mod instrument;
mod memory;
mod multiprocessor;

use serde::{Deserialize, Serialize};

use crate::card::{CardModel, Chip, FORMAT, Host};
use instrument::Instrument;
pub use instrument::{BUFFER_BYTES, Microbenchmark, Timer};

/// The kernels. Each takes a buffer of zeros, and then unsigned numbers.
pub const SOURCE: &str = include_str!("microbenchmarks.cu");

/// What is known of a card before any kernel has run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Description {
    pub name: String,
    pub product: String,
    pub chip: Chip,
    pub host: Host,
}

/// Runs the microbenchmarks with `timer`.
pub fn calibrate<E>(card: Description, timer: &mut Timer<E>) -> Result<CardModel, E> {
    let Description { name, product, chip, host } = card;
    let mut instrument = Instrument::new(timer, chip)?;
    let pipes = multiprocessor::pipes(&mut instrument)?;
    let on_chip = multiprocessor::on_chip(&mut instrument, &pipes)?;
    let (l2, dram) = memory::levels(&mut instrument, &pipes)?;
    Ok(CardModel {
        format: FORMAT,
        name,
        product,
        clock_hz: instrument.clock_hz,
        atomics: memory::atomics(&mut instrument, &l2)?,
        launches: multiprocessor::launches(&mut instrument)?,
        chip,
        pipes,
        on_chip,
        l2,
        dram,
        host,
    })
}
