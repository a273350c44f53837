//! The ways in which a solution may be compiled.

use serde::{Deserialize, Serialize};

/// Those that can be judged come first, in order of speed.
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
    /// The same, with lines and with the language's checks: for overflow in Rust, and in C the address and
    /// undefined-behaviour sanitizers. It is never timed.
    Checked,
    /// The same, with a race detector instead.
    Races,
    /// As usual, but its kernels round every product before they add to it.
    Unfused,
    /// Not optimised, with all that a debugger needs.
    Debug,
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
            Self::Races => "with a race detector",
            Self::Debug => "for a debugger",
            Self::Unfused => "without fused multiply-add",
        }
    }
}
