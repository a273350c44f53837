//! Makes the inputs of a broadcast.

use super::problem::PADDING;
use crate::mpi::layout::RankLayout;
use crate::{Array, Rng, Value, Values, parallel};

/// The room after the message varies up to this, so that the buffer's size does not give the length away.
const MAX_SPARE_BYTES: usize = 64;
pub const PIECE_BYTES: usize = 1 << 16;
/// Makes the messages that are not a case's own.
const PROBING_SEED: u64 = 0x70_726f_6265;

pub fn number(value: usize) -> Value {
    Value::Array(Array::U8((value as u64).to_ne_bytes().into()))
}

pub fn inputs(buffer: Vec<u8>, length: usize, root: usize, layout: RankLayout) -> Values {
    let values = Values::default().with("buffer", Value::Array(Array::U8(buffer)));
    layout.store(values.with("length", number(length)).with("root", Value::Count(root)))
}

pub fn random(length: usize, root: usize, layout: RankLayout, seed: u64) -> Values {
    let mut buffer = vec![0; length + 1 + Rng::named(seed, "room").below(MAX_SPARE_BYTES)];
    buffer[length..].fill(PADDING);
    parallel::for_each(buffer[..length].chunks_mut(PIECE_BYTES), |piece, bytes| {
        let mut rng = Rng::for_piece(seed, piece);
        for word in bytes.chunks_mut(8) {
            // With the top bit clear, no byte of the message can be taken for junk.
            let bits = rng.bits() & 0x7f7f_7f7f_7f7f_7f7f;
            word.iter_mut().zip(bits.to_le_bytes()).for_each(|(byte, random)| *byte = random);
        }
    });
    inputs(buffer, length, root, layout)
}

/// The inputs of one call that is no case.
pub fn message(length: usize, root: usize, ranks: usize) -> Values {
    random(length, root, RankLayout { ranks, repeats: 1 }, PROBING_SEED)
}
