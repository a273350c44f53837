//! The ways in which a solution may be compiled.

use serde::{Deserialize, Serialize};

/// They come in order of speed. All but the first are made only for a solution that has failed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Build {
    /// Fully optimised, for the processor at hand.
    #[default]
    Usual,
    /// Fully optimised, for an x86-64 processor that has AVX2.
    NoAvx512,
    /// Optimised for a generic processor, with no loop made into SIMD.
    NotVectorised,
    /// Not optimised, for a generic processor.
    Unoptimised,
    /// The same, with checks for overflow, and with lines. It explains failures, and is never timed.
    Checked,
}

impl Build {
    /// Those that may stand in for the usual one, best first.
    pub const SPARE: [Self; 3] = [Self::NoAvx512, Self::NotVectorised, Self::Unoptimised];

    /// This completes "built ...".
    pub fn words(self) -> &'static str {
        match self {
            Self::Usual => "as usual",
            Self::NoAvx512 => "without AVX-512",
            Self::NotVectorised => "without the vectoriser",
            Self::Unoptimised => "without optimisation",
            Self::Checked => "with overflow checks",
        }
    }
}
