//! Applies journals to global memory, in one order, and looks for races in them.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Setup;
use super::block::Block;
use super::report::{Fault, FindingLog, MessageParts, Object};
use crate::FindingKind;
use crate::memory::{BufferKind, Effect, Global, JournalEntry, MemoryRequest, Word};
use crate::race::{AccessCheck, Footprint, HappensBefore, Releases, Shadow, Usage};
use crate::site::Site;

#[derive(Default)]
pub(super) struct Committer {
    shadows: FxHashMap<usize, Shadow>,
    releases: Releases,
    /// For each buffer and usage, the bytes touched and the first line to touch them.
    pub footprints: BTreeMap<(usize, Usage), (Footprint, Site)>,
}

/// A lane, its offset and its operands.
type LaneUpdate = (usize, u32, [u64; 2]);

impl Committer {
    pub fn commit(&mut self, setup: &Setup, global: &mut Global, block: &mut Block) {
        let state = &mut block.state;
        let order = &mut block.committed_order;
        for &entry in &state.journal.entries {
            match entry {
                JournalEntry::Sync(sync) => order.apply(sync, Some(&mut self.releases)),
                JournalEntry::Pieces { buffer, count, size, offsets, data } => {
                    let (offsets, data) = state.journal.pieces(count, offsets, data);
                    // Only a checked launch can say who wrote to a buffer that another block has freed.
                    if global.buffers[buffer].kind != BufferKind::Freed {
                        global.buffers[buffer].bytes.scatter(offsets, size, data);
                    }
                }
                JournalEntry::Access { request, offsets, operands } => {
                    let parts = || state.journal.parts(request, offsets, operands);
                    if setup.tracks_footprints {
                        self.add_footprint(request, parts());
                    }
                    self.apply(setup, global, &mut state.report, order, request, parts());
                }
            }
        }
        state.journal.clear();
    }

    fn add_footprint(&mut self, request: MemoryRequest, parts: impl Iterator<Item = LaneUpdate>) {
        let usage = match request.effect {
            Effect::Read => Usage::Read,
            Effect::Write => Usage::Write,
            Effect::Update(_) => Usage::Atomic,
        };
        let (footprint, _) =
            self.footprints.entry((request.buffer, usage)).or_insert((Footprint::default(), request.site));
        parts.for_each(|(_, offset, _)| footprint.add(offset, request.size));
    }

    fn apply(
        &mut self,
        setup: &Setup,
        global: &mut Global,
        report: &mut FindingLog,
        order: &HappensBefore,
        request: MemoryRequest,
        parts: impl Iterator<Item = LaneUpdate>,
    ) {
        let object = Object::Buffer(request.buffer as u32);
        let site = request.site;
        let block = u64::from(order.block - 1);
        let fault = |kind, lane: usize| Fault {
            object,
            ..Fault::new(kind, site, block, request.warp * 32 + lane as u32)
        };
        if global.buffers[request.buffer].kind == BufferKind::Freed {
            let fault = fault(FindingKind::UseAfterFree, crate::alu::first_lane(request.mask));
            return report.add(setup, global, fault, |MessageParts { who, name }| {
                format!("{who} uses {name}, which another block frees.")
            });
        }
        if matches!(request.effect, Effect::Read) && !setup.may_write(request.buffer) {
            return;
        }
        let shadow = self.shadows.entry(request.buffer).or_default();
        for (lane, offset, operands) in parts {
            if !matches!(request.effect, Effect::Read) {
                global.before_write(request.buffer, offset);
            }
            let old = request.perform(&mut global.buffers[request.buffer].bytes, offset, operands, true);
            if !setup.checks() {
                continue;
            }
            let touch = request.record(order, lane);
            let silent = old == Word { value: operands[0], unset: operands[1] };
            let probe = AccessCheck { touch, silent, observes: request.observes };
            if let Some(earlier) = shadow.access(offset, request.size, probe, |earlier| {
                order.follows_any(&self.releases, touch, earlier)
            }) {
                report.add_race(setup, global, object, offset, [touch, earlier]);
            }
            if matches!(request.effect, Effect::Update(update) if update.unset_after(old.unset, operands[0]).is_none())
            {
                report.add(setup, global, fault(FindingKind::UnsetMemory, lane), |MessageParts { who, name }| {
                    format!("{who} atomically updates a part of {name} that nothing has written. New device memory holds junk, not zeros: clear it first.")
                });
            }
        }
    }
}
