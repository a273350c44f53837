//! The Sobel edge filter: 8-bit gray in and out, borders clamped, `min(255, round(sqrt(gx^2 + gy^2)))`.

#[cfg(test)]
mod baseline;
mod batch;
mod diagnose;
mod figures;
mod generate;
mod image;
mod judge;
mod oracle;
mod single;

pub use batch::SobelBatch;
pub(crate) use generate::SETTINGS;
pub(crate) use image::{Crop, Image};
pub use oracle::expected;
pub use single::Sobel;

#[cfg(test)]
mod tests {
    use super::generate::{MIXED_CONTRAST, noise};
    use super::*;

    #[test]
    fn the_baseline_and_the_integer_oracle_agree_at_every_small_size() {
        for (width, height) in (1..20).flat_map(|width| (1..20).map(move |height| (width, height))) {
            let input = noise(width * height, MIXED_CONTRAST, (width * 100 + height) as u64);
            let mut output = vec![0; input.len()];
            baseline::sobel(&input, &mut output, width, height);
            assert_eq!(output, expected(&input, width), "{width} x {height}");
        }
    }
}
