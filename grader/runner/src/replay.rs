//! Saves one call, which a program then makes by itself, as often as a debugger starts it.

use std::fs::File;
use std::io;
use std::path::Path;

use parlab_api::wire::{self, REPLAY_FILES};
use parlab_reference::{Precision, Signature, Values};

use crate::arena::Arena;
use crate::call::Call;

/// Names the folder to the program.
pub const VARIABLE: &str = wire::REPLAY_VARIABLE;

pub fn save(folder: &Path, signature: &Signature, inputs: &Values, call: &Call) -> io::Result<()> {
    let [job, arena] = REPLAY_FILES.map(|name| File::create_new(folder.join(name)));
    let precision = inputs.precision().unwrap_or(Precision::F64);
    wire::send(job?, &Arena::in_file(arena?).load_job(signature, precision, &[inputs], call)?)
}
