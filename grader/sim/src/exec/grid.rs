//! Runs a grid in waves. A wave's blocks run on all cores, then commit one by one. A block that must see
//! what others wrote goes on alone when its turn comes. Waves do not depend on the number of cores.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::iter::{ParallelBridge, ParallelIterator};

use super::Setup;
use super::block::{Block, Pool};
use super::commit::Committer;
use super::profile::Profile;
use super::report::{FindingLog, MessageParts};
use super::state::Stop;
use crate::memory::Global;
use crate::program::OpKind;
use crate::race::Use;
use crate::{Error, Outcome, limits};

/// Threads in a wave: enough to keep many cores busy between commits.
const WAVE_THREADS: u32 = 16_384;
/// Charged against the budget for each warp, so that a vast grid of empty blocks ends too.
const INSTRUCTIONS_PER_WARP_START: u64 = 32;

struct Grid<'a> {
    setup: &'a Setup<'a>,
    global: &'a mut Global,
    pool: Pool,
    committer: Committer,
    report: FindingLog,
    cautions: FindingLog,
    profile: Profile,
    printed: Vec<u8>,
    instructions: u64,
    started: u64,
    /// Effort spent by waiting blocks since anything last changed.
    idle_effort: u64,
}

/// Runs a launch. Also returns what it did to each buffer, if the setup asks for that.
pub(crate) fn run(setup: &Setup, global: &mut Global) -> Result<(Outcome, Vec<(usize, Use)>), Error> {
    let (pool, committer, report, cautions, printed) = Default::default();
    let profile = Profile::new(setup);
    let mut grid = Grid {
        setup,
        global,
        pool,
        committer,
        report,
        cautions,
        profile,
        printed,
        instructions: 0,
        started: 0,
        idle_effort: 0,
    };
    let aborted = !grid.run_waves()?;
    let uses = grid.committer.footprints.iter().map(|(&(buffer, usage), (footprint, site))| {
        let what = format!("kernel `{}`", setup.kernel.source_name);
        (buffer, Use { usage, ranges: footprint.ranges(), what, line: setup.program.line(*site) })
    });
    let (mut totals, lines) = grid.profile.finish(setup.program);
    totals.warp_instructions = grid.instructions;
    let printed_truncated = grid.printed.len() > limits::MAX_PRINTED_BYTES;
    let mut printed = String::from_utf8_lossy(&grid.printed).into_owned();
    printed.truncate(printed.floor_char_boundary(limits::MAX_PRINTED_BYTES));
    Ok((
        Outcome {
            findings: grid.report.finish(),
            cautions: grid.cautions.finish(),
            aborted,
            printed,
            printed_truncated,
            totals,
            lines,
        },
        uses.collect(),
    ))
}

impl Grid<'_> {
    /// Returns false if a finding stopped the kernel.
    fn run_waves(&mut self) -> Result<bool, Error> {
        let setup = self.setup;
        let wave = (WAVE_THREADS / setup.threads.next_multiple_of(32)) as usize;
        let per_multiprocessor =
            (limits::MAX_RESIDENT_THREADS / setup.threads).min(limits::MAX_RESIDENT_BLOCKS);
        let capacity = (limits::MULTIPROCESSORS * per_multiprocessor) as usize;
        let mut resident: Vec<Block> = Vec::new();
        while self.started < setup.blocks() || !resident.is_empty() {
            // Blocks that wait for later ones stay, as many as a card would hold.
            let waiting = resident.len();
            let room = wave.min(capacity - resident.len());
            resident
                .extend((self.started..setup.blocks()).take(room).map(|number| Block::new(setup, number)));
            self.started += (resident.len() - waiting) as u64;
            self.run_side_by_side(&mut resident[waiting..]);
            for block in &mut resident {
                if !self.take_turn(block)? {
                    return Ok(false);
                }
            }
            resident.retain(|block| block.stop != Stop::Finished);
            let budget = setup.launch.options.instruction_budget;
            let charged =
                self.instructions.max(self.started * setup.warps() as u64 * INSTRUCTIONS_PER_WARP_START);
            if charged > budget && self.started < setup.blocks() {
                return Err(Error::OverBudget(budget));
            }
        }
        Ok(true)
    }

    fn run_side_by_side(&self, blocks: &mut [Block]) {
        if let [only] = blocks {
            return only.run(self.setup, self.global, &self.pool);
        }
        // Nothing after a block that ends the kernel is ever committed, so those need not run.
        let first_fatal = AtomicUsize::new(usize::MAX);
        blocks.iter_mut().enumerate().par_bridge().for_each(|(position, block)| {
            if position < first_fatal.load(Ordering::Relaxed) {
                block.run(self.setup, self.global, &self.pool);
                if matches!(block.stop, Stop::Aborted | Stop::Unsupported { .. }) {
                    first_fatal.fetch_min(position, Ordering::Relaxed);
                }
            }
        });
    }

    /// Commits a block and runs it alone until it ends or waits. Returns false if it stops the kernel.
    fn take_turn(&mut self, block: &mut Block) -> Result<bool, Error> {
        let progress = block.state.progress;
        let effort = block.state.effort();
        block.state.has_turn = true;
        if block.stop == Stop::Spinning {
            block.stop = Stop::WantsTurn;
        }
        loop {
            self.collect(block);
            match block.stop {
                Stop::NotStarted | Stop::WantsTurn => {}
                Stop::WantsHeap { warp } => block.serve_heap(self.setup, self.global, warp),
                Stop::Spinning | Stop::Finished | Stop::Aborted => break,
                Stop::Unsupported { pc, site } => {
                    let OpKind::Unsupported(name) = &self.setup.program.ops[pc].kind else { break };
                    return Err(Error::Unsupported {
                        instruction: name.clone(),
                        line: self.setup.program.line(site),
                    });
                }
            }
            block.run(self.setup, self.global, &self.pool);
        }
        if block.stop != Stop::Spinning || block.state.progress != progress {
            self.idle_effort = 0;
            return Ok(matches!(block.stop, Stop::Spinning | Stop::Finished));
        }
        self.idle_effort += block.state.effort() - effort;
        let Some(fault) = block.state.waiting.filter(|_| self.idle_effort > self.setup.idle_limit()) else {
            return Ok(true);
        };
        self.report.add(self.setup, self.global, fault, |MessageParts { who, .. }| {
            format!(
                "{who} waits here for a value that no running thread will write. Check that every lock is released, \
                 and that no block waits for more blocks than a card runs at once."
            )
        });
        Ok(false)
    }

    fn collect(&mut self, block: &mut Block) {
        self.committer.commit(self.setup, self.global, block);
        let state = &mut block.state;
        self.report.absorb(&mut state.report);
        self.cautions.absorb(&mut state.cautions);
        self.instructions +=
            state.instructions - std::mem::replace(&mut block.committed_instructions, state.instructions);
        if self.printed.len() <= limits::MAX_PRINTED_BYTES {
            self.printed.append(&mut state.printed);
        }
        if matches!(block.stop, Stop::Finished | Stop::Aborted) {
            self.profile.absorb(std::mem::take(&mut state.profile));
        }
    }
}
