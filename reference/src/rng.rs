//! Seeded random numbers.

/// SplitMix64. It is written out here because a stored seed must give the same case in every release.
#[derive(Debug, Clone)]
pub struct Rng(u64);

impl Rng {
    /// A generator that starts from `seed`.
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// A generator for one named use of `seed`, unrelated to the other uses.
    pub fn named(seed: u64, name: &str) -> Self {
        name.bytes().fold(Self(seed), |mut rng, byte| Self(rng.bits() ^ u64::from(byte)))
    }

    /// A generator for one of the pieces of an array that are filled in parallel.
    pub(crate) fn for_piece(seed: u64, piece: usize) -> Self {
        Self(Self(seed ^ piece as u64).bits().wrapping_add(seed))
    }

    /// 64 random bits.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// Makes every bit of `bytes` random, on every core.
    pub fn fill(mut self, bytes: &mut [u8]) {
        let seed = self.bits();
        crate::parallel::for_each(bytes.chunks_mut(1 << 20), |piece, bytes| {
            let mut rng = Self::for_piece(seed, piece);
            let (words, rest) = bytes.as_chunks_mut();
            words.iter_mut().for_each(|word| *word = rng.bits().to_le_bytes());
            rest.copy_from_slice(&rng.bits().to_le_bytes()[..rest.len()]);
        });
    }

    /// A number in `0..bound`.
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.bits()) * bound as u128) >> 64) as usize
    }

    /// A number in `low..high`.
    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }
}
