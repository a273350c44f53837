//! Runs one block by itself, for its recording. Its writes are never committed.

use std::sync::Arc;

use super::Setup;
use super::block::Block;
use super::profile::Profile;
use super::recorder::Recorder;
use super::state::Stop;
use crate::memory::{Global, Journal};
use crate::program::{OpKind, Watched};
use crate::recording::{Abridgement, Recording};
use crate::{Error, Outcome};

/// Returns its counters too. `setup` must count, must not check, and must give up after the abridgement's effort.
pub(crate) fn record(
    setup: &Setup,
    global: &Global,
    watched: &Arc<Watched>,
    number: u64,
    abridgement: Abridgement,
) -> Result<(Recording, Outcome), Error> {
    let mut block = Block::new(setup, number, Journal::default(), Profile::new(setup));
    block.state.has_turn = true;
    block.state.recorder = Some(Box::new(Recorder::new(Arc::clone(watched), abridgement, setup.warps())));
    while matches!(block.stop, Stop::NotStarted | Stop::WantsTurn) {
        block.run(setup, global, &mut None);
    }
    if let Stop::Unsupported { pc, site } = block.stop
        && let OpKind::Unsupported(name) = &setup.program.ops[pc].kind
    {
        return Err(Error::Unsupported { instruction: name.clone(), line: setup.program.line(site) });
    }
    let recording = block.state.recorder.take().map(|recorder| recorder.recording).unwrap_or_default();
    let recording =
        Recording { effort: block.state.effort(), is_complete: block.stop != Stop::GivenUp, ..recording };
    let (totals, lines) = block.state.profile.finish(setup.program);
    Ok((recording, Outcome { totals, lines, ..Outcome::default() }))
}
