//! One block: its warps, its shared memory, and what it has to report.

use std::sync::Mutex;

use super::Setup;
use super::context::WarpContext;
use super::profile::Profile;
use super::state::{BlockState, Shared, Stop, Workbench};
use super::warp::{Path, Warp};
use crate::alu::{LANES, Row, low_bits};
use crate::memory::{Global, Journal};
use crate::program::Input;
use crate::race::HappensBefore;

/// The bulky part of a block, which passes from a finished one to the next.
pub(super) struct Storage {
    pub warps: Vec<Warp>,
    shared: Shared,
    workbench: Workbench,
}

pub(super) struct Block {
    pub state: BlockState,
    pub storage: Option<Box<Storage>>,
    pub stop: Stop,
    /// The order as far as the journal has been committed, for global memory.
    pub committed_order: HappensBefore,
    pub committed_instructions: u64,
}

/// Storage that no block is using.
pub(super) type Pool = Mutex<Vec<Box<Storage>>>;

impl Block {
    /// `journal` and `profile` are empty.
    pub fn new(setup: &Setup, number: u64, journal: Journal, profile: Profile) -> Self {
        let warps = if setup.checks() { setup.warps() } else { 0 };
        let order = || HappensBefore::new((number % u64::from(u32::MAX)) as u32 + 1, warps);
        let state = BlockState { number, journal, order: order(), profile, ..BlockState::default() };
        Self {
            state,
            storage: None,
            stop: Stop::NotStarted,
            committed_order: order(),
            committed_instructions: 0,
        }
    }

    /// Runs until the block ends or needs something from outside. It may take the `spare` storage, and leaves
    /// its own there at its end.
    pub fn run(&mut self, setup: &Setup, global: &Global, spare: &mut Option<Box<Storage>>) {
        let mut storage = self.storage.take().unwrap_or_else(|| {
            let mut storage = spare.take().unwrap_or_else(|| Box::new(Storage::new(setup)));
            storage.reset(setup, self.state.number);
            storage
        });
        self.stop = loop {
            if let Err(stop) = self.sweep(setup, global, &mut storage) {
                break stop;
            }
        };
        *if self.stop == Stop::Finished { spare } else { &mut self.storage } = Some(storage);
    }

    /// Runs each warp as far as it can go, then opens a barrier.
    fn sweep(&mut self, setup: &Setup, global: &Global, storage: &mut Storage) -> Result<(), Stop> {
        let progress = self.state.progress;
        let block = &mut self.state;
        let mut spinning = false;
        block.waiting = None;
        for warp in &mut storage.warps {
            let shared = &mut storage.shared;
            let path = Path::default();
            let workbench = &mut storage.workbench;
            let before = block.instructions;
            let stop = (WarpContext { setup, global, block, shared, warp, path, workbench }).run_warp();
            warp.chain += block.instructions - before;
            block.chain = block.chain.max(warp.chain);
            match stop {
                Some(Stop::Spinning) => spinning = true,
                Some(stop) => return Err(stop),
                None => {}
            }
        }
        let opened = block.open_barrier(setup, global, &mut storage.warps)?;
        if opened {
            storage.warps.iter_mut().for_each(|warp| warp.chain = block.chain);
        }
        match (opened, spinning) {
            // A block may wait for another in a loop that holds a barrier.
            (true, _) if block.waiting.is_some() && block.progress == progress => Err(Stop::Spinning),
            (true, _) => Ok(()),
            (false, true) if block.progress != progress => Ok(()),
            (false, true) => Err(Stop::Spinning),
            (false, false) => Err(block.report_deadlock(setup, global, &storage.warps)),
        }
    }
}

impl Storage {
    fn new(setup: &Setup) -> Self {
        let warps = (0..setup.warps() as u32).map(|index| {
            let mut warp = Warp { index, ..Warp::default() };
            warp.registers.resize(setup.program.register_count);
            for (row, &input) in warp.registers.rows.iter_mut().zip(&setup.program.inputs) {
                match input {
                    Input::ThreadIndex(_) | Input::Lane | Input::LaneMask(_) => {
                        (0..LANES)
                            .for_each(|lane| row.set(lane, setup.input(input, 0, index * 32 + lane as u32)));
                    }
                    _ => *row = Row::splat(setup.input(input, 0, index * 32)),
                }
            }
            warp
        });
        Self { warps: warps.collect(), shared: Shared::default(), workbench: Workbench::default() }
    }

    /// Readies it for a block. Nothing that the last block left may show, even in a faulty program.
    fn reset(&mut self, setup: &Setup, block: u64) {
        let program = setup.program;
        self.shared.bytes.refill(setup.shared_bytes as usize, setup.checks());
        self.shared.origins.clear();
        let index = setup.block_index(block);
        for (row, input) in program.inputs.iter().enumerate() {
            if let Input::BlockIndex(axis) = *input {
                self.warps.iter_mut().for_each(|warp| warp.registers.rows[row].low = [index[axis]; LANES]);
            }
        }
        for warp in &mut self.warps {
            warp.restart(low_bits((setup.threads - warp.index * 32).min(32)) as u32);
            for routine in &program.routines {
                let lasting = routine.lasting.start as usize..routine.lasting.end as usize;
                warp.registers.rows[lasting].fill(Row::default());
            }
            warp.enter(&program.routines[0], 0, u32::MAX, setup.checks());
        }
    }
}
