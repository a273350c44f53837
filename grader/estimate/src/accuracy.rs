//! How far the model has been found from the built-in cards. `tests/estimates/` holds it to these figures.

use crate::card::CardModel;

/// The median of |estimated / measured - 1| in percent: over the kernels that were set aside while the model was built.
const MEDIAN_ERRORS: [(&str, u32); 2] = [("h100", 6), ("h200", 6)];

impl CardModel {
    /// `None` for a card that is not built in, on which no error has been measured.
    pub fn median_error_percent(&self) -> Option<u32> {
        let (_, percent) = MEDIAN_ERRORS.iter().find(|(name, _)| *name == self.name)?;
        (Self::built_in(&self.name).as_ref() == Some(self)).then_some(*percent)
    }

    /// Bytes read plus written in a copy, and flops in `float` and in `double`, each for a second.
    pub fn ceilings(&self) -> [f64; 3] {
        let flops =
            |interval: f64| 2.0 * 128.0 / interval * f64::from(self.chip.multiprocessors) * self.clock_hz;
        [
            self.dram.copy_bytes_per_cycle * self.clock_hz,
            flops(self.pipes.single.interval),
            flops(self.pipes.double.interval),
        ]
    }
}
