//! Runs a grid in waves. A wave's blocks run on all cores, then commit one by one. A block that must see
//! what others wrote goes on alone when its turn comes. Waves do not depend on the number of cores.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Setup;
use super::block::{Block, Pool};
use super::commit::Committer;
use super::lockstep::{Lockstep, Shape};
use super::profile::Profile;
use super::report::{FindingLog, MessageParts};
use super::state::Stop;
use crate::memory::{Global, Journal};
use crate::program::OpKind;
use crate::race::Use;
use crate::{Error, LineStep, Outcome, limits};

/// A block runs on one multiprocessor, which issues instructions for this many warps at a time.
const WARPS_AT_ONCE: u64 = 4;

/// Threads in a wave: enough to keep many cores busy between commits.
const WAVE_THREADS: u32 = 16_384;
/// The same for unchecked blocks that never wait for their turn, which are quick and keep nothing meanwhile.
const QUICK_WAVE_THREADS: u32 = 131_072;
/// Charged against the budget for each warp, so that a vast grid of empty blocks ends too.
const INSTRUCTIONS_PER_WARP_START: u64 = 32;
/// A wave of less effort than this is over before another core would have joined in.
const SHARED_EFFORT: u64 = 20_000;

/// What a run of blocks did.
pub(crate) struct Run {
    pub outcome: Outcome,
    /// What it did to each buffer, if the setup asks for that.
    pub uses: Vec<(usize, Use)>,
}

pub(super) struct Grid<'a> {
    setup: &'a Setup<'a>,
    global: &'a mut Global,
    /// True if only some blocks run, so that one may wait in vain through no fault of its own.
    is_sample: bool,
    pool: Pool,
    spare_journals: Vec<Journal>,
    committer: Committer,
    report: FindingLog,
    cautions: FindingLog,
    profile: Profile,
    printed: Vec<u8>,
    steps: Vec<LineStep>,
    instructions: u64,
    longest_chain: u64,
    started: u64,
    /// Effort spent by waiting blocks since anything last changed.
    idle_effort: u64,
    /// Of all the blocks that have stopped for good, and of the one that took most.
    effort: u64,
    pub greatest_effort: u64,
    /// The blocks that have run to their end or to a fault.
    pub ended: u64,
}

/// Runs every block of a launch.
pub(crate) fn run(setup: &Setup, global: &mut Global) -> Result<Run, Error> {
    let mut grid = Grid::new(setup, global, false);
    let ran =
        if setup.runs_in_lockstep() { grid.run_in_lockstep()? } else { grid.run_blocks(0..setup.blocks())? };
    Ok(grid.finish(ran))
}

impl<'a> Grid<'a> {
    pub fn new(setup: &'a Setup<'a>, global: &'a mut Global, is_sample: bool) -> Self {
        Self {
            setup,
            global,
            is_sample,
            pool: Pool::default(),
            spare_journals: Vec::new(),
            committer: Committer::default(),
            report: FindingLog::default(),
            cautions: FindingLog::default(),
            profile: Profile::new(setup),
            printed: Vec::new(),
            steps: Vec::new(),
            instructions: 0,
            longest_chain: 0,
            started: 0,
            idle_effort: 0,
            effort: 0,
            greatest_effort: 0,
            ended: 0,
        }
    }

    /// `ran` is false if a finding stopped the kernel.
    pub fn finish(self, ran: bool) -> Run {
        let setup = self.setup;
        let uses = self.committer.footprints.iter().map(|(&(buffer, usage), (footprint, site))| {
            let what = format!("kernel `{}`", setup.kernel.source_name);
            let place = setup.program.file(*site).map(str::to_owned).zip(setup.program.line(*site));
            (buffer, Use { usage, ranges: footprint.ranges(), what, place })
        });
        let (mut totals, lines) = self.profile.finish(setup.program);
        totals.warp_instructions = self.instructions;
        let mut printed = String::from_utf8_lossy(&self.printed).into_owned();
        printed.truncate(printed.floor_char_boundary(self.setup.launch.options.printed_bytes));
        let outcome = Outcome {
            findings: self.report.finish(),
            cautions: self.cautions.finish(),
            aborted: !ran,
            sampled_blocks: None,
            is_abridged: false,
            checking_effort: if setup.checks() { self.effort } else { 0 },
            printed,
            printed_truncated: self.printed.len() > self.setup.launch.options.printed_bytes,
            totals,
            longest_chain: self.longest_chain,
            lines,
            host_uses: Vec::new(),
            steps: self.steps,
        };
        Run { outcome, uses: uses.collect() }
    }

    /// Runs every block, and warp by warp only those that are declined. Returns as [`Self::run_blocks`] does.
    fn run_in_lockstep(&mut self) -> Result<bool, Error> {
        let (setup, shape) = (self.setup, Shape::of(self.setup));
        let (mut lockstep, mut next) = (Lockstep::new(setup, &shape), 0);
        while next < setup.blocks() {
            self.check_budget()?;
            let wave = lockstep.run_wave(self.global, next);
            self.instructions += wave.instructions;
            self.started += wave.declined.start - next;
            next = wave.declined.end;
            if !self.run_blocks(wave.declined)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Comes before more blocks start.
    fn check_budget(&self) -> Result<(), Error> {
        let options = self.setup.launch.options;
        let starts = self.started.saturating_mul(self.setup.warps() as u64 * INSTRUCTIONS_PER_WARP_START);
        if options.limits_launch && self.instructions.max(starts) > options.instruction_budget {
            return Err(Error::OverBudget(options.instruction_budget));
        }
        Ok(())
    }

    /// Runs the blocks with these numbers. Returns false if a finding stopped the kernel.
    pub fn run_blocks(&mut self, numbers: impl Iterator<Item = u64>) -> Result<bool, Error> {
        let setup = self.setup;
        let is_quick = !setup.checks() && !setup.program.takes_turns;
        let wave_threads = if is_quick { QUICK_WAVE_THREADS } else { WAVE_THREADS };
        let wave = (wave_threads / setup.threads.next_multiple_of(32)) as usize;
        let per_multiprocessor =
            (limits::MAX_RESIDENT_THREADS / setup.threads).min(limits::MAX_RESIDENT_BLOCKS);
        let capacity = (limits::MULTIPROCESSORS * per_multiprocessor) as usize;
        let mut numbers = numbers.peekable();
        let mut resident: Vec<Block> = Vec::new();
        while numbers.peek().is_some() || !resident.is_empty() {
            // Blocks that wait for later ones stay, as many as a card would hold.
            let waiting = resident.len();
            for number in numbers.by_ref().take(wave.min(capacity - waiting)) {
                let journal = self.spare_journals.pop().unwrap_or_default();
                resident.push(Block::new(setup, number, journal, self.profile.for_block()));
            }
            // A card hands out the results of atomics in no fixed order. In the blocks' own, work that relies on that
            // would pass. One swap shows it, and blocks that wait for earlier ones lose only one turn by it.
            // The first two stay, since they are the ones that most findings name.
            if setup.program.takes_turns && self.started == 0 && resident.len() > 3 {
                resident.swap(2, 3);
            }
            self.started += (resident.len() - waiting) as u64;
            self.run_side_by_side(&mut resident[waiting..]);
            for block in &mut resident {
                if !self.take_turn(block)? {
                    return Ok(false);
                }
            }
            resident.retain(|block| block.stop == Stop::Spinning);
            if numbers.peek().is_some() {
                self.check_budget()?;
            }
        }
        Ok(true)
    }

    fn run_side_by_side(&self, blocks: &mut [Block]) {
        let usual_effort = &self.setup.program.usual_effort[usize::from(self.setup.checks())];
        let expected = usual_effort.load(Ordering::Relaxed).saturating_mul(blocks.len() as u64);
        let is_brief = (1..SHARED_EFFORT).contains(&expected);
        let cores = if is_brief { 1 } else { rayon::current_num_threads().min(blocks.len()) };
        // Nothing after a block that ends the kernel is ever committed, so those need not run.
        let first_fatal = AtomicUsize::new(usize::MAX);
        let queue = Mutex::new(blocks.iter_mut().enumerate());
        let work = || {
            let mut spare = self.pool.lock().ok().and_then(|mut pool| pool.pop());
            while let Some((position, block)) = queue.lock().ok().and_then(|mut queue| queue.next()) {
                if position < first_fatal.load(Ordering::Relaxed) {
                    block.run(self.setup, self.global, &mut spare);
                    if matches!(block.stop, Stop::Aborted | Stop::Unsupported { .. }) {
                        first_fatal.fetch_min(position, Ordering::Relaxed);
                    }
                }
            }
            self.pool.lock().into_iter().for_each(|mut pool| pool.extend(spare.take()));
        };
        rayon::in_place_scope(|scope| {
            (1..cores).for_each(|_| scope.spawn(|_| work()));
            work();
        });
        if let Some(block) = blocks.first() {
            usual_effort.store(block.state.effort(), Ordering::Relaxed);
        }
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
                Stop::Spinning | Stop::Finished | Stop::GivenUp | Stop::Aborted => break,
                Stop::Unsupported { pc, site } => {
                    let OpKind::Unsupported(name) = &self.setup.program.ops[pc].kind else { break };
                    return Err(Error::Unsupported {
                        instruction: name.clone(),
                        line: self.setup.program.line(site),
                    });
                }
            }
            let mut spare = None;
            block.run(self.setup, self.global, &mut spare);
            self.pool.get_mut().into_iter().for_each(|pool| pool.extend(spare.take()));
        }
        let is_idle = block.stop == Stop::Spinning && block.state.progress == progress;
        if is_idle && self.is_sample {
            block.stop = Stop::GivenUp;
        }
        if block.stop != Stop::Spinning {
            self.retire(block);
        }
        if !is_idle || self.is_sample {
            self.idle_effort = 0;
            return Ok(matches!(block.stop, Stop::Spinning | Stop::Finished | Stop::GivenUp));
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
        if self.printed.len() <= self.setup.launch.options.printed_bytes {
            self.printed.append(&mut state.printed);
        }
    }

    /// Takes what is left of a block that has stopped for good.
    fn retire(&mut self, block: &mut Block) {
        let state = &mut block.state;
        self.profile.absorb(std::mem::take(&mut state.profile));
        self.steps.append(&mut state.steps);
        self.spare_journals.push(std::mem::take(&mut state.journal));
        self.longest_chain = self.longest_chain.max(state.chain).max(state.instructions / WARPS_AT_ONCE);
        self.effort += state.effort();
        self.greatest_effort = self.greatest_effort.max(state.effort());
        self.ended += u64::from(block.stop != Stop::GivenUp);
    }
}
