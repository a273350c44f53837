//! Counts requests, sectors and bank conflicts, line by line.

use super::context::WarpContext;
use super::costs::{self, distinct};
use super::locate::AccessTarget;
use super::report::{Object, object_name};
use crate::alu::LANES;
use crate::memory::{BufferKind, Global};
use crate::program::Access;
use crate::{MemorySpace, WarpSample};

/// The memory whose traffic an access to `object` counts as, if any.
#[inline(always)]
pub(super) fn space_of(global: &Global, object: Object) -> Option<MemorySpace> {
    match object {
        Object::Buffer(buffer) => {
            (global.buffers[buffer as usize].kind != BufferKind::Constant).then_some(MemorySpace::Global)
        }
        Object::Shared(_) => Some(MemorySpace::Shared),
        _ => None,
    }
}

impl WarpContext<'_> {
    /// A request that reaches several objects counts once, with its `first`.
    pub(super) fn count_request(&mut self, access: &Access, target: &AccessTarget, store: bool, first: bool) {
        let Some(counters) = self.counters() else { return };
        if let Object::Local(_) = target.object {
            counters.local_requests += u64::from(first);
        }
        let Some(space) = space_of(self.global, target.object) else { return };
        let (site, size) = (self.site(), access.bytes());
        let (cost, ideal_cost) =
            costs::of(&target.offsets, target.start.wrapping_neg(), target.mask, size, space, store);
        self.block.profile.at(site).add_request(space, store, first.into(), cost.into(), ideal_cost.into());
        let key = (site, space, store);
        if !self.block.profile.is_best(key, (cost, ideal_cost), target.mask.count_ones()) {
            return;
        }
        let offset = |lane: usize| {
            (target.mask >> lane & 1 != 0).then(|| (target.offsets[lane] - target.start).into())
        };
        let sample = WarpSample {
            space,
            store,
            buffer: object_name(self.setup, self.global, target.object).unwrap_or_default(),
            bytes_per_lane: size,
            offsets: (0..LANES).map(offset).collect(),
            cost,
            ideal_cost,
            block: self.setup.block_index(self.block.number),
            warp: self.warp.index,
        };
        self.block.profile.keep(key, sample);
    }

    pub(super) fn count_atomic(&mut self, target: &AccessTarget, first: bool) {
        if let Some(counters) = self.counters() {
            counters.atomic_requests += u64::from(first);
            counters.atomic_conflicts +=
                u64::from(target.mask.count_ones()) - distinct(&target.offsets, target.mask, 1).1 as u64;
        }
    }
}
