//! Images made from a seed.

use crate::formats::image::MAX_PIXELS;
use crate::{BadInput, Rng, Settings, parallel};

/// The keys of a recipe.
pub(crate) const SETTINGS: [&str; 3] = ["width", "height", "contrast"];
pub(super) const MIXED_CONTRAST: [u8; 8] = [7, 15, 31, 31, 63, 63, 127, 255];

/// Width, height, and the masks that limit the noise's contrast.
pub(super) fn read_recipe(recipe: &Settings) -> Result<(usize, usize, [u8; 8]), BadInput> {
    recipe.allow(&SETTINGS)?;
    let width = recipe.count("width", None, 1..=MAX_PIXELS)?;
    let height = recipe.count("height", None, 1..=MAX_PIXELS / width)?;
    // Plain noise saturates most outputs at 255, which hides mistakes; faint noise alone never tests saturation.
    let contrasts = [("mixed", MIXED_CONTRAST), ("low", [63; 8]), ("full", [255; 8])];
    Ok((width, height, recipe.choice("contrast", &contrasts)?))
}

pub(super) fn noise(len: usize, masks: [u8; 8], seed: u64) -> Vec<u8> {
    let mut pixels = vec![0; len];
    parallel::for_each(pixels.chunks_mut(1 << 16), |chunk, pixels| {
        let mut rng = Rng::for_piece(seed, chunk);
        for run in pixels.chunks_mut(16) {
            let mask = masks[rng.below(masks.len())];
            let bits = (u128::from(rng.bits()) << 64 | u128::from(rng.bits())).to_le_bytes();
            run.iter_mut().zip(bits).for_each(|(pixel, bits)| *pixel = (bits & mask) + (255 - mask) / 2);
        }
    });
    pixels
}
