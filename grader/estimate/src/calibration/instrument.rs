//! Times microbenchmarks in cycles.

use crate::card::Chip;

/// The buffer that every kernel is given. It must be many times any card's cache.
pub const BUFFER_BYTES: u32 = 1 << 30;

/// One launch.
#[derive(Clone, Debug)]
pub struct Microbenchmark {
    pub kernel: String,
    pub blocks: u32,
    pub threads: u32,
    pub shared_bytes: u32,
    pub numbers: Vec<u32>,
}

/// Gives the seconds that a launch takes when it is repeated.
pub type Timer<'a, E> = dyn FnMut(&Microbenchmark) -> Result<f64, E> + 'a;

impl std::fmt::Display for Microbenchmark {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { kernel, blocks, threads, shared_bytes, numbers } = self;
        write!(formatter, "{kernel}<<<{blocks}, {threads}, {shared_bytes}>>>{numbers:?}")
    }
}

/// Blocks and threads.
pub(super) type Shape = (u32, u32);

pub(super) const ONE_WARP: Shape = (1, 32);

pub(super) struct Instrument<'a, 'b, E> {
    timer: &'a mut Timer<'b, E>,
    pub chip: Chip,
    pub clock_hz: f64,
    pub empty_seconds: f64,
}

impl<'a, 'b, E> Instrument<'a, 'b, E> {
    pub fn new(timer: &'a mut Timer<'b, E>, chip: Chip) -> Result<Self, E> {
        let mut instrument = Self { timer, chip, clock_hz: 1.0, empty_seconds: 0.0 };
        // An idle card runs slowly.
        instrument.cycles("single_rate", instrument.full(), &[50_000])?;
        instrument.clock_hz = 1.0 / instrument.round("spin", ONE_WARP, 2_000_000, &[])?;
        instrument.empty_seconds = instrument.cycles("nothing", ONE_WARP, &[])? / instrument.clock_hz;
        Ok(instrument)
    }

    /// 32 warps on every multiprocessor, which any card holds.
    pub fn busy(&self) -> Shape {
        (4 * self.chip.multiprocessors, 256)
    }

    pub fn full(&self) -> Shape {
        (self.chip.threads / 256 * self.chip.multiprocessors, 256)
    }

    /// Beyond those of an empty launch.
    pub fn cycles(&mut self, kernel: &str, shape: Shape, numbers: &[u32]) -> Result<f64, E> {
        self.cycles_with_shared(kernel, shape, 0, numbers)
    }

    pub fn cycles_with_shared(
        &mut self,
        kernel: &str,
        shape: Shape,
        shared_bytes: u32,
        numbers: &[u32],
    ) -> Result<f64, E> {
        let (blocks, threads) = shape;
        let launch = Microbenchmark {
            kernel: kernel.to_owned(),
            blocks,
            threads,
            shared_bytes,
            numbers: numbers.to_vec(),
        };
        Ok(((self.timer)(&launch)? - self.empty_seconds) * self.clock_hz)
    }

    /// The cycles of one round, of a kernel whose first number counts them. Its start and its end cancel out.
    pub fn round(&mut self, kernel: &str, shape: Shape, rounds: u32, rest: &[u32]) -> Result<f64, E> {
        let few = self.cycles(kernel, shape, &[&[rounds], rest].concat())?;
        let many = self.cycles(kernel, shape, &[&[3 * rounds], rest].concat())?;
        Ok((many - few) / f64::from(2 * rounds))
    }
}
