//! Calls and returns.

use std::sync::Arc;

use super::context::{Pause, Step, WarpContext};
use super::report::MessageParts;
use super::warp::{Frame, Warp};
use crate::program::{Call, OpKind, ResultUse, Routine};
use crate::{FindingKind, limits};

impl Warp {
    /// Makes room for a routine's local memory, and marks it and the routine's variables as unset.
    pub(super) fn enter(&mut self, routine: &Routine, stack_start: u32, mask: u32, checks: bool) {
        let words = stack_start / 4..(stack_start + routine.frame_bytes) / 4;
        if self.local.rows.len() < words.end as usize {
            self.local.resize(words.end as usize);
        }
        if checks {
            self.local.mark_all_unset(words, mask);
            self.registers.mark_all_unset(routine.lasting.clone(), mask);
        }
    }
}

impl WarpContext<'_> {
    pub(super) fn call(&mut self, call: &Call) -> Step {
        let callee = &self.setup.program.routines[call.routine];
        let frames = &self.path.frames;
        let stack_start = self.path.stack_end(self.setup.program);
        if frames.len() >= limits::MAX_CALL_DEPTH
            || stack_start.saturating_add(callee.frame_bytes) > limits::MAX_LOCAL_BYTES
        {
            return self.abort(FindingKind::StackOverflow, |MessageParts { who, .. }| {
                format!("{who} runs out of stack. Check that the recursion ends, or turn it into a loop.")
            });
        }
        let recursive = frames.iter().any(|frame| frame.routine == call.routine);
        let saved = recursive.then(|| Arc::new(self.warp.registers.saved(callee.registers.clone())));
        let args = recursive.then(|| self.warp.registers.saved(call.args.iter().copied()));
        let lanes = self.writable_lanes();
        let result_dropped = self.is_dropped(call.result_use);
        self.warp.enter(callee, stack_start, lanes, self.setup.checks());
        match args {
            Some(args) => self.warp.registers.restore(callee.params.iter().copied(), &args, lanes),
            None => callee
                .params
                .iter()
                .zip(&call.args)
                .for_each(|(&to, &from)| self.warp.registers.copy(to, from, lanes, true)),
        }
        let moved = call.args.len() + if recursive { callee.registers.len() * 4 } else { 0 };
        self.block.extra_effort +=
            (moved + callee.lasting.len() / 8 + callee.frame_bytes as usize / 32) as u64;
        let outcome = self.pace(callee.ops.start);
        let call_pc = self.path.pc;
        let site = self.site();
        self.path.frames.push(Frame {
            call_pc,
            routine: call.routine,
            stack_start,
            site,
            result_dropped,
            saved,
        });
        self.path.pc = callee.ops.start;
        outcome
    }

    pub(super) fn is_dropped(&self, result_use: ResultUse) -> bool {
        match result_use {
            ResultUse::Returned => self.path.frames.last().is_some_and(|frame| frame.result_dropped),
            result_use => result_use == ResultUse::Dropped,
        }
    }

    pub(super) fn finish_call(&mut self) -> Step {
        let program = self.setup.program;
        let lanes = self.writable_lanes();
        let frame = self.path.frames.pop().ok_or(Pause::Exited)?;
        let OpKind::Call(call) = &program.ops[frame.call_pc].kind else { return Err(Pause::Exited) };
        let callee = &program.routines[frame.routine];
        let registers = &mut self.warp.registers;
        if let Some(saved) = &frame.saved {
            let results = registers.saved(callee.results.iter().copied());
            registers.restore(callee.registers.clone(), saved, lanes);
            registers.restore(call.results.iter().copied(), &results, lanes);
        } else {
            call.results
                .iter()
                .zip(&callee.results)
                .for_each(|(&to, &from)| registers.copy(to, from, lanes, true));
        }
        self.path.pc = frame.call_pc + 1;
        Ok(())
    }
}
