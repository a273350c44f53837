//! Atomics and volatile accesses: how threads talk to each other while they run.

use super::context::{Pause, Step, WarpContext};
use super::locate::AccessTarget;
use super::registers::Origin;
use super::report::{MessageParts, Object};
use super::state::Stop;
use super::unset::Decision;
use crate::FindingKind;
use crate::alu::{LANES, Row, first_lane, lanes};
use crate::memory::address::{self, Pointee};
use crate::memory::{Effect, MemoryRequest, Word};
use crate::program::{Access, Atomic, Strength};
use crate::race::{AccessKind, Scope, SyncEvent};

/// Fruitless reads of one address after which a path lets others run.
const POLLS_BEFORE_YIELD: u32 = 16;

fn is_global(address: u64) -> bool {
    matches!(address::decode(address).0, Pointee::Buffer(_) | Pointee::Host)
}

fn is_local(address: u64) -> bool {
    matches!(address::decode(address).0, Pointee::Local { .. })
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

    /// After such a read: yields if this is a wait.
    pub(super) fn end_poll(&mut self, address: u64) -> Step {
        if is_local(address) {
            return self.advance();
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

    pub(super) fn fence(&mut self, scope: Scope) {
        let sync = SyncEvent::Fence { warp: self.warp.index, mask: self.path.mask, scope };
        self.block.synchronize(self.setup, sync);
    }

    /// Each lane's address, if the access can put others in order and that is being checked.
    #[inline]
    pub(super) fn flags_of(&self, access: &Access) -> Option<Box<[u64; LANES]>> {
        let row = self.warp.registers.row(access.base);
        (access.strength != Strength::Plain && self.setup.checks())
            .then(|| Box::new(std::array::from_fn(|lane| access.address(row.get(lane)))))
    }

    /// A word that the block has polled is a flag, also when it is read again for the value that it carries.
    pub(super) fn kind_of_read(&self, kind: AccessKind, flags: &[u64; LANES]) -> AccessKind {
        let is_polled = || lanes(self.path.mask).all(|lane| self.block.flags.contains(&flags[lane]));
        if kind == AccessKind::VolatileRead && is_polled() { AccessKind::Relay } else { kind }
    }

    /// Lane by lane, takes in what was published at the address of an access and publishes what was fenced.
    /// Shared memory has no cache to go stale, so an atomic that `swaps` there, as a lock does, needs no fence.
    pub(super) fn pass_flags(
        &mut self,
        access: &Access,
        flags: &[u64; LANES],
        kind: AccessKind,
        swaps: bool,
    ) {
        let mask = self.path.mask;
        let is_shared_lock = swaps && !is_global(flags[first_lane(mask)]);
        if is_shared_lock {
            self.fence(Scope::Block);
        }
        let reads = !kind.stores() && kind != AccessKind::Accumulate;
        for lane in lanes(mask).filter(|&lane| !is_local(flags[lane])) {
            let (thread, flag) = (self.thread(lane), flags[lane]);
            if reads && kind != AccessKind::VolatileRead {
                self.block.flags.insert(flag);
            }
            if !self.setup.program.has_fence && !is_shared_lock {
                continue;
            }
            let scope = if is_global(flag) { access.scope } else { Scope::Block };
            if reads {
                let volatile = kind.is_volatile();
                self.block.synchronize(self.setup, SyncEvent::Acquire { thread, flag, scope, volatile });
            }
            if kind.writes() {
                self.block.synchronize(self.setup, SyncEvent::Release { thread, flag, scope });
            }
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
        let flags = self.flags_of(access);
        self.for_each_target(access, true, |core, target, first| {
            core.count_atomic(target, first);
            core.update(atomic, target, &operands, polled.is_some(), &mut found);
        });
        self.warp.registers.write(access.values[0], &found, self.path.mask, true);
        // An atomic whose result is dropped has learned nothing, so it only publishes.
        let kind = if polled.is_some() { AccessKind::Decide } else { AccessKind::Accumulate };
        flags.inspect(|flags| self.pass_flags(access, flags, kind, atomic.update.swaps()));
        match polled {
            Some(address) => self.end_poll(address),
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
        let only_looks = observes && lanes(target.mask).all(|lane| operands[0].low[lane] == 0);
        let kind = if update.decides() || only_looks { AccessKind::Decide } else { AccessKind::Accumulate };
        let request =
            MemoryRequest { observes, ..self.request(target, &atomic.access, Effect::Update(update), kind) };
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
