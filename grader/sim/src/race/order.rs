//! Which earlier accesses happen before a thread's next one.
//!
//! A block has one clock, which ticks at each synchronisation; "ordered" is then a comparison of times.
//! A fence stands after its thread's own accesses and those already ordered before them. It publishes them
//! once that thread, or one that it has met since, writes a flag.

use super::releases::{Fence, Known, Releases};
use super::{AccessRecord, Scope};
use crate::alu::{LANES, lanes};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SyncEvent {
    Barrier,
    /// `whole` if `mask` holds every lane that has not exited.
    Warp {
        warp: u32,
        mask: u32,
        whole: bool,
    },
    Fence {
        warp: u32,
        mask: u32,
        scope: Scope,
    },
    /// An atomic or volatile write to the address `flag`.
    Release {
        thread: u32,
        flag: u64,
        scope: Scope,
    },
    /// An atomic or volatile read. A volatile one orders plain accesses only from the next fence or barrier on.
    Acquire {
        thread: u32,
        flag: u64,
        scope: Scope,
        volatile: bool,
    },
}

/// What one thread has taken in from flags.
#[derive(Clone, Copy, Default)]
struct Acquired {
    /// What its plain accesses follow.
    plain: Known,
    /// What its volatile and atomic accesses follow, which is no less.
    strong: Known,
}

/// What a warp's lanes know. Each time is the first that is *not* ordered before them.
#[derive(Clone, Default)]
struct WarpOrder {
    whole: u32,
    /// After a `__syncwarp` on part of the warp: what each lane knows of each other.
    pairs: Option<Box<[[u32; LANES]; LANES]>>,
    /// The time of its last `__syncwarp`.
    met: u32,
    acquired: Option<Box<[Acquired; LANES]>>,
    /// For each scope, the lanes that come after a fence.
    fenced: [u32; 2],
}

#[derive(Default)]
pub(crate) struct HappensBefore {
    /// The block's number, from 1.
    pub block: u32,
    pub now: u32,
    barrier: u32,
    warps: Vec<WarpOrder>,
    /// The most that any thread knows, and the most that any knew at the last barrier.
    known_to_any: Known,
    known_to_all: Known,
    /// For each scope, the fences that no write to a flag has followed yet.
    unpublished: [Vec<Fence>; 2],
    /// The releases within the block, which are numbered by their times.
    releases: Releases,
}

impl HappensBefore {
    pub fn new(block: u32, warps: usize) -> Self {
        Self { block, warps: vec![WarpOrder::default(); warps], ..Self::default() }
    }

    /// Applies `sync` within the block and, given the launch's releases, between blocks.
    pub fn apply(&mut self, sync: SyncEvent, device: Option<&mut Releases>) {
        self.now = self.now.saturating_add(1);
        match sync {
            SyncEvent::Barrier => self.pass_barrier(),
            SyncEvent::Warp { warp, mask, whole } => {
                self.warps[warp as usize].synchronize(mask, whole, self.now)
            }
            SyncEvent::Fence { warp, mask, scope } => {
                self.fence(warp, mask, Scope::Block);
                if scope == Scope::Device && device.is_some() {
                    self.fence(warp, mask, Scope::Device);
                }
            }
            SyncEvent::Release { thread, flag, scope } => {
                self.release(thread, flag, device.filter(|_| scope == Scope::Device))
            }
            SyncEvent::Acquire { thread, flag, scope, volatile } => {
                let afar = device.filter(|_| scope == Scope::Device).map(|device| device.read(flag));
                self.acquire(thread, self.releases.read(flag).join(afar.unwrap_or_default()), volatile);
            }
        }
    }

    /// The lanes of a warp that come after a fence of any scope.
    pub fn fenced_lanes(&self, warp: u32) -> u32 {
        self.warps.get(warp as usize).map_or(0, |warp| warp.fenced[Scope::Block as usize])
    }

    /// True if `earlier`, an access by this block, happens before `now`.
    #[inline]
    pub fn follows(&self, now: AccessRecord, earlier: AccessRecord) -> bool {
        self.has_met(now.thread(), earlier.thread(), earlier.time)
            || self.releases.cover_up_to(self.known_at(now).block, self.block, earlier.thread(), earlier.time)
    }

    /// The same for an access by any block.
    #[inline]
    pub fn follows_any(&self, device: &Releases, now: AccessRecord, earlier: AccessRecord) -> bool {
        if earlier.block == self.block {
            return self.follows(now, earlier);
        }
        device.cover_up_to(self.known_at(now).device, earlier.block, earlier.thread(), earlier.time)
    }

    /// True if `thread` is `other`, or has met it at a barrier or a `__syncwarp` since `time`.
    #[inline]
    fn has_met(&self, thread: u32, other: u32, time: u32) -> bool {
        time < self.barrier
            || other == thread
            || other / 32 == thread / 32
                && time < self.warps[thread as usize / LANES].last_met(thread as usize, other as usize)
    }

    #[inline]
    fn known_at(&self, access: AccessRecord) -> Known {
        let Acquired { plain, strong } = self.acquired(access.thread());
        if access.kind().is_volatile() || access.kind().is_atomic() { strong } else { plain }
    }

    #[inline]
    fn acquired(&self, thread: u32) -> Acquired {
        let own = self.warps[thread as usize / LANES].acquired.as_ref();
        let own = own.map(|lanes| lanes[thread as usize % LANES]).unwrap_or_default();
        Acquired { plain: own.plain.join(self.known_to_all), strong: own.strong.join(self.known_to_all) }
    }

    fn pass_barrier(&mut self) {
        self.barrier = self.now;
        self.known_to_all = self.known_to_any;
        for scope in 0..2 {
            if self.warps.iter().any(|warp| warp.fenced[scope] != 0) {
                self.warps.iter_mut().for_each(|warp| warp.fenced[scope] = u32::MAX);
            }
        }
    }

    fn fence(&mut self, warp: u32, mask: u32, scope: Scope) {
        let threads = lanes(mask).map(|lane| warp * 32 + lane as u32);
        let acquired = threads.map(|thread| self.acquired(thread).strong.block).max().unwrap_or(0);
        let order = &mut self.warps[warp as usize];
        order.fenced[scope as usize] |= mask;
        if let Some(acquired) = &mut order.acquired {
            lanes(mask).for_each(|lane| acquired[lane].plain = acquired[lane].strong);
        }
        let unpublished = &mut self.unpublished[scope as usize];
        // This fence stands for the lanes' earlier ones, back to where they last met another thread.
        let since = unpublished.partition_point(|fence| fence.time < self.barrier.max(order.met));
        let superseded = |fence: &mut Fence| fence.warp == warp && fence.mask & !mask == 0;
        unpublished.extract_if(since.., superseded).for_each(drop);
        unpublished.push(Fence {
            warp,
            mask,
            time: self.now,
            // What the lanes have acquired within the block is passed on to other blocks with all before it.
            block_time: if scope == Scope::Device { self.barrier.max(acquired) } else { self.barrier },
            lane_times: std::array::from_fn(|other| {
                lanes(mask).map(|lane| order.last_met(lane, other)).max().unwrap_or(0)
            }),
        });
    }

    fn release(&mut self, thread: u32, flag: u64, device: Option<&mut Releases>) {
        let known = self.acquired(thread).strong;
        if let Some(device) = device {
            device.latest = device.latest.saturating_add(1);
            let fences = self.take_fences_before(thread, Scope::Device);
            fences.iter().for_each(|(fence, mask)| device.publish(self.block, fence, *mask));
            let fenced = !fences.is_empty() || self.is_fenced(thread, Scope::Device);
            device.raise(flag, Known { block: 0, device: if fenced { device.latest } else { known.device } });
        }
        let fences = self.take_fences_before(thread, Scope::Block);
        self.releases.latest = self.now;
        fences.iter().for_each(|(fence, mask)| self.releases.publish(self.block, fence, *mask));
        let fenced = !fences.is_empty() || self.is_fenced(thread, Scope::Block);
        self.releases.raise(flag, Known { block: if fenced { self.now } else { known.block }, ..known });
    }

    fn is_fenced(&self, thread: u32, scope: Scope) -> bool {
        self.warps[thread as usize / LANES].fenced[scope as usize] >> (thread % 32) & 1 != 0
    }

    /// The unpublished fences that happen before what `thread` does now, each with the lanes in which it does.
    fn take_fences_before(&mut self, thread: u32, scope: Scope) -> Vec<(Fence, u32)> {
        let known = self.acquired(thread).strong.block;
        let mut unpublished = std::mem::take(&mut self.unpublished[scope as usize]);
        let mut taken = Vec::new();
        unpublished.retain_mut(|fence| {
            if fence.time > self.barrier.max(known) && fence.warp != thread / 32 {
                return true;
            }
            let is_before = |&lane: &usize| {
                let (other, time) = (fence.warp * 32 + lane as u32, fence.time - 1);
                self.has_met(thread, other, time) || self.releases.cover_up_to(known, self.block, other, time)
            };
            let before = lanes(fence.mask).filter(is_before).fold(0, |mask, lane| mask | 1 << lane);
            taken.extend((before != 0).then(|| (fence.clone(), before)));
            fence.mask &= !before;
            fence.mask != 0
        });
        self.unpublished[scope as usize] = unpublished;
        taken
    }

    fn acquire(&mut self, thread: u32, known: Known, volatile: bool) {
        self.known_to_any = self.known_to_any.join(known);
        let lanes = self.warps[thread as usize / LANES].acquired.get_or_insert_default();
        let own = &mut lanes[thread as usize % LANES];
        own.strong = own.strong.join(known);
        if !volatile {
            own.plain = own.plain.join(known);
        }
    }
}

impl WarpOrder {
    #[inline]
    fn last_met(&self, lane: usize, other: usize) -> u32 {
        self.pairs.as_ref().map_or(0, |pairs| pairs[lane % LANES][other % LANES]).max(self.whole)
    }

    fn synchronize(&mut self, mask: u32, whole: bool, now: u32) {
        self.met = now;
        self.fenced.iter_mut().filter(|fenced| **fenced & mask != 0).for_each(|fenced| *fenced |= mask);
        if let Some(acquired) = &mut self.acquired {
            let known = lanes(mask).fold(Known::default(), |known, lane| known.join(acquired[lane].strong));
            lanes(mask).for_each(|lane| acquired[lane] = Acquired { plain: known, strong: known });
        }
        if whole {
            self.whole = now;
            return;
        }
        let pairs = self.pairs.get_or_insert_default();
        let mut pooled = [0; LANES];
        for lane in lanes(mask) {
            pooled = std::array::from_fn(|other| pooled[other].max(pairs[lane][other]));
            pooled[lane] = now;
        }
        lanes(mask).for_each(|lane| pairs[lane] = pooled);
    }
}
