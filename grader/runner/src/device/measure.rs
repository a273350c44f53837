//! Measures a card for estimates. This is the device process's side of `parlab cuda measure`.

use parlab_cuda::{Card, DeviceError, MeasuredCard, Toolchain};

pub(super) fn run(toolchain: &Toolchain, ordinal: u32, name: &str) -> parlab_cuda::Result<MeasuredCard> {
    let mut card = Card::open(toolchain, ordinal).map_err(|error| DeviceError::Machine(error.to_string()))?;
    parlab_cuda::measure_card(card.as_mut(), name)
}
