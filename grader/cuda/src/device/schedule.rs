//! What a solution's requests promise about order, on the card and on the simulator alike: which copies may still
//! be using host memory, and which operations may run side by side.

use std::ops::Range;

use crate::{OperationKind, StreamId};

/// For each stream, how many of its copies of pinned memory are known to be complete.
type VectorClock = Vec<u64>;

/// Copies in one direction that the host has not waited for, each with its number on its stream.
#[derive(Default, Clone)]
struct Copies {
    list: Vec<(u64, Range<usize>)>,
    /// Covers them all. A pipeline moves through memory in order, so this settles nearly every search.
    hull: Range<usize>,
}

#[derive(Default, Clone)]
struct Queue {
    clock: VectorClock,
    uploads: Copies,
    downloads: Copies,
    /// The first step at which it is free.
    step: u64,
}

/// A copy that may still be under way.
pub(super) struct InFlight {
    pub stream: StreamId,
    pub writes_host: bool,
}

pub(super) struct Schedule {
    queues: Vec<Queue>,
    host_step: u64,
    /// The first step at which each engine is free: copies in, copies out, and kernels.
    engine_steps: [u64; 3],
}

pub(super) fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

impl Copies {
    fn add(&mut self, number: u64, host: Range<usize>) {
        let (start, end) = (self.hull.start.min(host.start), self.hull.end.max(host.end));
        self.hull = if self.list.is_empty() { host.clone() } else { start..end };
        self.list.push((number, host));
    }

    fn forget(&mut self, up_to: u64) {
        if self.list.first().is_some_and(|&(number, _)| number <= up_to) {
            let later = std::mem::take(self).list.into_iter().filter(|&(number, _)| number > up_to);
            later.for_each(|(number, host)| self.add(number, host));
        }
    }

    fn touch(&self, host: &Range<usize>, after: u64) -> bool {
        let later = self.list.iter().rev().take_while(|&&(number, _)| number > after);
        overlap(&self.hull, host) && later.into_iter().any(|(_, used)| overlap(used, host))
    }
}

impl Schedule {
    pub fn new() -> Self {
        Self { queues: vec![Queue::default()], host_step: 0, engine_steps: [0; 3] }
    }

    pub fn add_stream(&mut self) {
        self.queues.push(Queue::default());
    }

    /// A copy that conflicts with a use of `host` by a stream, or by the host itself.
    pub fn conflict(&self, user: Option<StreamId>, host: &Range<usize>, writes: bool) -> Option<InFlight> {
        let known = user.map_or(&[][..], |stream| &self.queues[stream.0 as usize].clock);
        self.queues.iter().enumerate().find_map(|(index, queue)| {
            let after = known.get(index).copied().unwrap_or(0);
            let writes_host = queue.downloads.touch(host, after);
            (writes_host || writes && queue.uploads.touch(host, after))
                .then_some(InFlight { stream: StreamId(index as u32), writes_host })
        })
    }

    pub fn add_copy(&mut self, stream: StreamId, host: Range<usize>, writes_host: bool) {
        let index = stream.0 as usize;
        let queue = &mut self.queues[stream.0 as usize];
        queue.clock.resize(queue.clock.len().max(index + 1), 0);
        queue.clock[index] += 1;
        let copies = if writes_host { &mut queue.downloads } else { &mut queue.uploads };
        copies.add(queue.clock[index], host);
    }

    pub fn join(&mut self, waiter: StreamId, other: StreamId) {
        let Queue { clock, step, .. } = &self.queues[other.0 as usize];
        let clock = clock.clone();
        let step = *step;
        let queue = &mut self.queues[waiter.0 as usize];
        queue.clock.resize(queue.clock.len().max(clock.len()), 0);
        queue.clock.iter_mut().zip(clock).for_each(|(own, other)| *own = other.max(*own));
        queue.step = queue.step.max(step);
    }

    pub fn host_waits_for(&mut self, stream: StreamId) {
        self.host_step = self.host_step.max(self.queues[stream.0 as usize].step);
        let clock = self.queues[stream.0 as usize].clock.clone();
        for (queue, complete) in self.queues.iter_mut().zip(clock) {
            queue.uploads.forget(complete);
            queue.downloads.forget(complete);
        }
    }

    pub fn host_waits_for_all(&mut self) {
        for queue in &mut self.queues {
            self.host_step = self.host_step.max(queue.step);
            (queue.uploads, queue.downloads) = Default::default();
        }
    }

    /// The earliest step at which an operation could run, if each took one step and each engine ran one at a time.
    pub fn place(&mut self, kind: OperationKind, stream: Option<StreamId>, host_waits: bool) -> u64 {
        let mut step = self.host_step;
        if let Some(stream) = stream {
            let engine = match kind {
                OperationKind::Upload => 0,
                OperationKind::Download => 1,
                _ => 2,
            };
            let queue = &mut self.queues[stream.0 as usize];
            step = step.max(queue.step).max(self.engine_steps[engine]);
            (queue.step, self.engine_steps[engine]) = (step + 1, step + 1);
        }
        if host_waits {
            self.host_step = step + 1;
        }
        step
    }

    /// Counts steps from 0 again. Every stream must be idle.
    pub fn restart(&mut self) {
        (self.host_step, self.engine_steps) = (0, [0; 3]);
        self.queues.iter_mut().for_each(|queue| queue.step = 0);
    }
}
