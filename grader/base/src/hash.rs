//! Hashes, cache keys and seeds.

use sha2::{Digest, Sha256};

use crate::error::{OrMachine, Result};

/// The SHA-256 of `bytes`, in hexadecimal.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// A short name that changes whenever any of `parts` does.
pub fn key(parts: &[&str]) -> String {
    let joined: String = parts.iter().map(|part| format!("{}:{part}", part.len())).collect();
    sha256(joined)[..32].to_owned()
}

/// The seed for one use of `seed`. It is a hash, so that an input reveals nothing of the other inputs.
pub fn derive_seed(seed: u64, purpose: &str) -> u64 {
    Sha256::digest(format!("{seed}/{purpose}"))
        .iter()
        .take(8)
        .fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

/// A seed that no solution can foresee, and that JSON readers keep exactly.
pub fn random_seed() -> Result<u64> {
    getrandom::u64().map(|bits| bits >> 11).or_machine("draw a random seed; pass --seed")
}
