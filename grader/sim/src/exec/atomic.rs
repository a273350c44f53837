//! Atomics and volatile accesses: how threads talk to each other while they run.

use super::context::{Pause, Step, WarpContext};
use super::locate::AccessTarget;
use super::registers::Origin;
use super::report::{MessageParts, Object};
use super::state::Stop;
use super::unset::Decision;
use crate::FindingKind;
use crate::alu::{Row, first_lane, lanes};
use crate::memory::address::{self, Pointee};
use crate::memory::{Effect, MemoryRequest, Word};
use crate::program::{Access, Atomic};
use crate::race::{AccessKind, SyncEvent};

/// Fruitless reads of one address after which a path lets others run.
const POLLS_BEFORE_YIELD: u32 = 16;

fn is_global(address: u64) -> bool {
    matches!(address::decode(address).0, Pointee::Buffer(_))
}

impl WarpContext<'_> {
    /// Before a read that must see other blocks' writes: waits for this block's turn if the address is
    /// global. Returns one such address, or else the first lane's.
    pub(super) fn begin_poll(&mut self, access: &Access) -> Result<u64, Pause> {
        let row = self.warp.registers.row(access.base);
        let address = |lane| access.address(row.get(lane));
        match lanes(self.path.mask).map(address).find(|&address| is_global(address)) {
            Some(_) if !self.block.has_turn => Err(Pause::Before(Stop::WantsTurn)),
            global => Ok(global.unwrap_or(address(first_lane(self.path.mask)))),
        }
    }

    /// After such a read: takes in what others have published, and yields if this is a wait.
    pub(super) fn end_poll(&mut self, address: u64, swaps: bool) -> Step {
        if matches!(address::decode(address).0, Pointee::Local { .. }) {
            return self.advance();
        }
        if self.setup.program.has_fence || swaps && !is_global(address) {
            let sync = SyncEvent::Acquire {
                warp: self.warp.index,
                mask: self.path.mask,
                global: is_global(address),
            };
            self.block.synchronize(self.setup, sync);
        }
        let fault = self.fault(FindingKind::EndlessLoop, first_lane(self.path.mask), Object::Nothing);
        self.path.pc += 1;
        let warp = &mut *self.warp;
        if warp.polled.contains(&address) {
            warp.idle_polls += 1;
        } else {
            warp.polled.rotate_right(1);
            warp.polled[0] = address;
        }
        if warp.idle_polls < POLLS_BEFORE_YIELD {
            return Ok(());
        }
        warp.idle_polls = 0;
        self.block.waiting.get_or_insert(fault);
        Err(Pause::Yield)
    }

    /// After an atomic or volatile write. Shared memory has no cache to go stale, so a lock there needs no fence.
    pub(super) fn publish(&mut self, global: bool, swaps: bool) {
        if swaps && !global {
            self.block.synchronize(self.setup, SyncEvent::Fence { device_wide: false });
        }
        if self.setup.program.has_fence || swaps && !global {
            self.block.synchronize(self.setup, SyncEvent::Release { global });
        }
    }

    pub(super) fn made_progress(&mut self) {
        self.block.progress += 1;
        self.warp.idle_polls = 0;
    }

    pub(super) fn atomic(&mut self, atomic: &Atomic) -> Step {
        let access = &atomic.access;
        let polled = if self.is_dropped(atomic.result_use) { None } else { Some(self.begin_poll(access)?) };
        self.note_store();
        self.block.extra_effort += 2 * u64::from(self.path.mask.count_ones());
        let operands = atomic.operands.map(|operand| {
            self.require_set(operand, Decision::Result);
            self.warp.registers.row(operand).clone()
        });
        let mut found = Row::default();
        let mut global = false;
        self.for_each_target(access, true, |core, target, first| {
            core.count_atomic(target, first);
            global |= matches!(target.object, Object::Buffer(_));
            core.update(atomic, target, &operands, polled.is_some(), &mut found);
        });
        self.warp.registers.write(access.values[0], &found, self.path.mask, true);
        self.publish(global, atomic.update.swaps());
        match polled {
            Some(address) => self.end_poll(address, atomic.update.swaps()),
            None => self.advance(),
        }
    }

    /// Applies an atomic lane by lane, leaving in `found` what each saw if it `observes`.
    fn update(
        &mut self,
        atomic: &Atomic,
        target: &AccessTarget,
        operands: &[Row; 2],
        observes: bool,
        found: &mut Row,
    ) {
        let update = atomic.update;
        let kind = if update.decides() { AccessKind::Decide } else { AccessKind::Accumulate };
        let request = MemoryRequest {
            observes,
            ..self.request(target, update.ty.bytes(), Effect::Update(update), kind)
        };
        let operands = |lane| [operands[0].get(lane), operands[1].get(lane)];
        let mut changed = !observes;
        let mut spoilt = 0;
        let mut saw = |lane, old: Word| {
            found.set(lane, old.value);
            changed |= update.apply(old.value, operands(lane), false) != old.value;
            spoilt |= u32::from(update.unset_after(old.unset, operands(lane)[0]).is_none()) << lane;
        };
        match target.object {
            Object::Buffer(_) => {
                self.block.journal.record(request, &target.offsets, operands);
                if observes {
                    self.block.journal.catch_up(self.global, saw);
                }
            }
            Object::Shared(_) => {
                for lane in lanes(target.mask) {
                    saw(
                        lane,
                        request.perform(&mut self.shared.bytes, target.offsets[lane], operands(lane), false),
                    );
                    self.check_shared(target, &request, lane, target.offsets[lane], false);
                }
            }
            object => self.report(
                self.fault(FindingKind::Trap, first_lane(target.mask), object),
                |MessageParts { who, name }| {
                    format!(
                        "{who} uses an atomic on {name}, but atomics work only in global and shared memory."
                    )
                },
            ),
        }
        if spoilt != 0 && self.setup.checks() {
            self.report_unset(
                Origin { site: request.site, object: target.object, calculated: true },
                spoilt,
                Decision::Result,
            );
        }
        if changed {
            self.made_progress();
        }
    }
}
