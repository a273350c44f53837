//! What an operation can reach while it runs, and how it ends.

use super::Setup;
use super::recorder::Moment;
use super::report::{Fault, MessageParts, Object};
use super::state::{BlockState, Shared, Stop, Workbench};
use super::warp::{Path, State, Warp};
use crate::alu::first_lane;
use crate::memory::Global;
use crate::site::Site;
use crate::{Counters, FindingKind};

/// One warp with all that it can reach.
pub(super) struct WarpContext<'a> {
    pub setup: &'a Setup<'a>,
    pub global: &'a Global,
    pub block: &'a mut BlockState,
    pub shared: &'a mut Shared,
    pub warp: &'a mut Warp,
    /// The path being run, which is out of the warp's list meanwhile.
    pub path: Path,
    pub workbench: &'a mut Workbench,
}

/// Why a path cannot go on for now.
pub(super) enum Pause {
    Exited,
    Wait(State),
    /// It is polling memory in vain, so others should run.
    Yield,
    /// The block stops before this operation, and will try it again.
    Before(Stop),
    /// The block stops after it.
    After(Stop),
}

/// An operation's outcome. One that is carried out moves the pc itself.
pub(super) type Step = Result<(), Pause>;

impl WarpContext<'_> {
    #[inline(always)]
    pub fn writable_lanes(&self) -> u32 {
        self.warp.writable(self.path.mask)
    }

    #[inline(always)]
    pub fn advance(&mut self) -> Step {
        self.path.pc += 1;
        Ok(())
    }

    /// The user's line for the current operation.
    #[inline]
    pub fn site(&self) -> Site {
        self.path.site(self.setup.program)
    }

    /// The current line's counters, if counting is on.
    #[inline]
    pub fn counters(&mut self) -> Option<&mut Counters> {
        self.setup.launch.options.counters.then(|| self.site()).map(|site| self.block.profile.at(site))
    }

    /// Shows the coming operation to the block's recorder, if it has one. Returns where arithmetic must next stop.
    #[inline(always)]
    pub fn show_recorder(&mut self, join_pc: usize) -> usize {
        let Some(recorder) = &mut self.block.recorder else { return join_pc };
        let Path { pc, mask, .. } = self.path;
        let (program, warp, registers) =
            (self.setup.program, self.warp.index as usize, &mut self.warp.registers);
        let next = recorder.observe(Moment { program, global: self.global, warp, pc, mask, registers });
        if join_pc > pc { next.min(join_pc) } else { next }
    }

    pub fn thread(&self, lane: usize) -> u32 {
        self.warp.index * 32 + lane as u32
    }

    pub fn fault(&self, kind: FindingKind, lane: usize, object: Object) -> Fault {
        Fault { object, ..Fault::new(kind, self.site(), self.block.number, self.thread(lane)) }
    }

    pub fn report(&mut self, fault: Fault, message: impl FnOnce(&MessageParts) -> String) {
        self.block.report.add(self.setup, self.global, fault, message);
    }

    /// Reports a fault of the first active lane, and stops the kernel.
    pub fn abort(&mut self, kind: FindingKind, message: impl FnOnce(&MessageParts) -> String) -> Step {
        self.report(self.fault(kind, first_lane(self.path.mask), Object::Nothing), message);
        Err(Pause::Before(Stop::Aborted))
    }
}
