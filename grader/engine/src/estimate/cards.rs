//! The card that estimates are for: one that is built in, one from a file, or this machine's own.

use std::path::Path;
use std::time::Duration;

use parlab_base::error::{Error, Result};
use parlab_base::{files, format, terminal};
use parlab_cuda::{CardModel, MeasuredCard};
use parlab_runner::device::gpus::Gpus;
use parlab_runner::device::lease::Lease;
use parlab_runner::device::queries;

/// Far more than the slowest card needs.
const MEASURING_TIME: Duration = Duration::from_secs(600);

/// `name` is a built-in card, or else a file in `folder`.
pub fn open_card(name: &str, folder: &Path) -> Result<CardModel> {
    let path = folder.join(name);
    if let Some(card) = CardModel::built_in(name) {
        return Ok(card);
    } else if !path.is_file() {
        return Err(Error::usage(format!(
            "{name:?} is neither a built-in card nor a file; {} are built in, and `parlab cuda measure` makes the file \
             of another",
            format::listed(&CardModel::built_in_names())
        )));
    }
    CardModel::parse(&files::read_text(&path)?).map_err(|why| {
        Error::in_file(&path, format!("this is no card's file from `parlab cuda measure`: {why}"))
    })
}

/// Without a `name`, the card is named after its product.
pub fn measure_card(gpus: &Gpus, name: Option<&str>) -> Result<MeasuredCard> {
    let lease = Lease::default();
    let mut device = gpus.best(&lease);
    device.acquire().map_err(|failure| Error::machine(failure.message))?;
    let product = &device.spec.target.name;
    let words = product.split(|letter: char| !letter.is_ascii_alphanumeric());
    let words: Vec<_> =
        words.filter(|word| !["", "NVIDIA", "GeForce", "Tesla"].contains(word)).take(4).collect();
    let name = name.map_or_else(|| words.join("-").to_lowercase(), str::to_owned);
    CardModel::parse(&CardModel { name: name.clone(), ..CardModel::default() }.to_file())
        .map_err(|why| Error::usage(format!("{why}; give another with --name")))?;
    terminal::stage(&format!("Measuring the {product}"));
    let measured = queries::measure_card(&gpus.toolchain, device.spec.ordinal, &name, MEASURING_TIME)
        .map_err(|failure| {
            Error::machine(format!("the {product} could not be measured: {}", failure.message))
        })?;
    let card = CardModel::parse(&measured.card.to_file()).map_err(|why| {
        Error::machine(format!(
            "the times make no sense ({why}); measure again while nothing else uses the card"
        ))
    })?;
    Ok(MeasuredCard { card, ..measured })
}
